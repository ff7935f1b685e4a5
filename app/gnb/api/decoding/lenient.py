"""Bodies with `"strict": false`, in which an object may lack features and hold anything else."""

from collections.abc import Iterator

from gnb.api.decoding.decoder import PIECE_BYTES, Decoder, Tidy
from gnb.api.decoding.json_text import cut_by_depth
from gnb.api.decoding.schemas import Schemas
from gnb.api.errors import Invalid, Location
from gnb.bayes.arrays import Floats
from gnb.errors import listing
from gnb.registry.store import Version
from gnb.settings import Settings

# A few bytes can stand for a row of any width here. So the limits on bytes become limits on values,
# by what a value takes at the least in a strict body.
LEAST_VALUE_BYTES = 2


class LenientDecoder(Decoder):
    strict = False

    def __init__(self, version: Version, settings: Settings, schemas: Schemas) -> None:
        super().__init__(version, settings, schemas)
        self.row_bytes = LEAST_VALUE_BYTES * len(schemas.names)
        self.max_rows = max(1, min(self.max_rows, settings.max_body_bytes // self.row_bytes))

    def one(self, observation: object, loc: Location) -> Floats:
        return super().one(self._as_list(observation, loc), loc)

    def many(
        self, observations: object, loc: Location, first_row: int = 0, tidy: Tidy | None = None
    ) -> Floats:
        return super().many(observations, loc, first_row, self._as_list)

    def _cut(self, text: bytes, fast: bool) -> Iterator[bytes]:
        return cut_by_depth(text, PIECE_BYTES, PIECE_BYTES // self.row_bytes)

    def _as_list(self, observation: object, loc: Location) -> object:
        if not isinstance(observation, dict):
            return observation
        names = self.schemas.names
        if observation.keys().isdisjoint(names):
            message = f"This has none of the model's features, which are {listing(names)}."
            raise Invalid.at(loc, message, "missing")
        return list(map(observation.get, names))
