"""From observations in any form to a valid (features, rows) matrix: the one validation path."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from pydantic_core import from_json

from app.api.errors import MAX_PROBLEMS, Invalid, Location, Problem
from app.api.quick import QuickRows
from app.api.schemas import Schemas
from app.bayes.feature import Floats
from app.errors import TooLarge
from app.registry.store import Version
from app.settings import Settings

# Larger JSON is never turned into Python objects whole: that could take 30 times its size.
MAX_PARSED_BYTES = 4 << 20
PIECE_BYTES = 256 << 10
MAX_UNCOUNTED_ITEMS = 2_000_000


class _AnyList(msgspec.Struct, array_like=True, gc=False):
    """Decodes a list into nothing, for counting."""


class _AnyObject(msgspec.Struct, gc=False):
    """Decodes an object into nothing, for counting."""


def parse_json(text: bytes, loc: Location = ("body",)) -> Any:
    """Parse with pydantic, which lets NaN through so that the schema can say where it is."""
    if len(text) > MAX_PARSED_BYTES:
        raise Invalid.at(
            loc, f"This is over {MAX_PARSED_BYTES >> 20} MiB, and not a list of observations."
        )
    try:
        return from_json(text)
    except ValueError as cause:
        raise Invalid.at(loc, f"Invalid JSON: {cause}.", "json_invalid") from None


class Decoder:
    """Each method raises `Invalid` or `TooLarge`. `loc` says where in the body its input is."""

    def __init__(self, version: Version, settings: Settings) -> None:
        self.schemas = Schemas(version)
        self._model = version.artifact.model
        by_classes = settings.max_probabilities // len(self._model.classes)
        self.max_rows = max(1, min(settings.max_observations, by_classes))

    @cached_property
    def _quick(self) -> QuickRows:
        return QuickRows(self._model, self.schemas)

    def check_size(self, rows: int) -> None:
        if rows > self.max_rows:
            raise TooLarge(
                f"A request to this model may hold {self.max_rows:,} observations, and this one "
                "has more. Send them in parts, or use `gnb predict`."
            )

    def one(self, observation: object, loc: Location) -> Floats:
        return np.array([self.schemas.row(observation, loc)], dtype=float).T

    def many(self, observations: object, loc: Location, first_row: int = 0) -> Floats:
        """Decode parsed JSON: a list of objects or of lists."""
        if not isinstance(observations, list):
            raise Invalid.at(loc, "Input should be a valid list of observations.", "list_type")
        self.check_size(len(observations))
        numbered = enumerate(observations, first_row)
        rows = _all_valid(lambda item: self.schemas.row(item[1], (*loc, item[0])), numbered)
        return np.array(rows, dtype=float).reshape(len(rows), len(self.schemas.names)).T

    def many_from_json(self, text: bytes, loc: Location) -> Floats:
        """Decode the text of a JSON array, in time and memory that follow its size."""
        if len(text) <= MAX_PARSED_BYTES and (values := self._quick.decode(text)) is not None:
            self.check_size(values.shape[1])
            return values
        if len(text) <= PIECE_BYTES:
            return self.many(parse_json(text, loc), loc)

        def decode(numbered: tuple[int, bytes]) -> Floats:
            first_row, piece = numbered
            values = self._quick.decode(piece)
            if values is None:
                return self.many(parse_json(piece, (*loc, first_row)), loc, first_row)
            return values

        return np.hstack([self.many([], loc), *_all_valid(decode, _pieces(self._split(text, loc)))])

    def _split(self, text: bytes, loc: Location) -> list[msgspec.Raw]:
        try:
            if text.count(b",") > MAX_UNCOUNTED_ITEMS:
                row: Any = _AnyObject if b"{" in text[:64] else _AnyList
                self.check_size(len(msgspec.json.decode(text, type=list[row])))
            rows = msgspec.json.decode(text, type=list[msgspec.Raw])
        except (msgspec.DecodeError, RecursionError) as cause:
            raise Invalid.at(loc, f"Send a list of objects or a list of lists: {cause}.") from None
        self.check_size(len(rows))
        return rows


def _all_valid(decode: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Decode every item, or raise with the first problems."""
    decoded = []
    problems: list[Problem] = []
    for item in items:
        try:
            decoded.append(decode(item))
        except Invalid as invalid:
            problems += invalid.problems
            if len(problems) >= MAX_PROBLEMS:
                break
    if problems:
        raise Invalid(problems)
    return decoded


def _pieces(rows: Sequence[msgspec.Raw]) -> Iterator[tuple[int, bytes]]:
    """Yield short JSON arrays of the rows, each with the number of its first row."""
    ends = np.cumsum(np.fromiter(map(len, rows), int, len(rows)))
    starts = np.flatnonzero(np.diff(ends // PIECE_BYTES, prepend=-1)).tolist()
    for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False):
        yield start, b"[%b]" % b",".join(rows[start:stop])
