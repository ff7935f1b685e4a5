"""What the prediction log keeps of a request until it is written."""

from collections.abc import Sequence

import orjson
from msgspec import Struct

from gnb.bayes.arrays import Floats
from gnb.bayes.categories import Spellings
from gnb.bayes.scoring import Prediction

# What Python's objects take beside the numbers, roughly.
BATCH_BYTES, REQUEST_BYTES, ROW_BYTES, TEXT_BYTES = 1_000, 200, 16, 64


class LoggedRequest(Struct, gc=False):
    request_id: bytes
    rows: int
    ids: Sequence[str | int | None] | None
    spellings: Spellings | None = None  # of the categories that the version does not list


class LoggedBatch(Struct, gc=False):
    """Requests that were scored together. Their rows follow each other."""

    microseconds: int  # since 1970
    values: Floats
    prediction: Prediction
    requests: list[LoggedRequest]

    def held_bytes(self) -> int:
        numbers = self.values.nbytes + self.prediction.probabilities.nbytes
        lists = [each.ids for each in self.requests if each.ids]
        for each in self.requests:
            if each.spellings:
                lists += [texts for _, texts in each.spellings.values()]
        texts = len(orjson.dumps(lists)) + TEXT_BYTES * sum(map(len, lists))
        objects = BATCH_BYTES + REQUEST_BYTES * len(self.requests)
        return numbers + texts + objects + ROW_BYTES * len(self.prediction.best)
