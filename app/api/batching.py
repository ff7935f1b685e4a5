"""Scoring the requests of one turn of the event loop together.

NumPy takes about as long for thirty rows as for one. Nobody waits for a timer: each request steps
aside once, so that those that have already arrived can join it.
"""

import asyncio

import numpy as np

from app.api.monitor import Monitor
from app.bayes.feature import Floats
from app.bayes.scoring import Prediction
from app.registry.store import Version

MAX_JOINED_ROWS = 64
PATIENCE = 15  # requests that go straight through after one has stepped aside for nobody


class _Batch:
    def __init__(self) -> None:
        self.parts: list[Floats] = []
        self.rows = 0
        self.prediction: Prediction | None = None


class Batcher:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._open: dict[Version, _Batch] = {}
        self._straight_through = 0

    async def predict(self, version: Version, values: Floats) -> Prediction:
        if self._straight_through or values.shape[1] > MAX_JOINED_ROWS:
            self._straight_through = max(0, self._straight_through - 1)
            return self._score(version, values)
        batch = self._open.get(version) or self._open.setdefault(version, _Batch())
        start = batch.rows
        stop = batch.rows = start + values.shape[1]
        batch.parts.append(values)
        await asyncio.sleep(0)
        if batch.prediction is None:  # the first to come back scores for all
            if len(batch.parts) == len(self._open) == 1:
                self._straight_through = PATIENCE
            self._open.pop(version, None)
            batch.prediction = self._score(version, np.concatenate(batch.parts, axis=1))
        return batch.prediction.rows(start, stop)

    def _score(self, version: Version, values: Floats) -> Prediction:
        prediction = version.scorer.predict(values)
        self._monitor.count_rows(version, values, prediction)
        return prediction
