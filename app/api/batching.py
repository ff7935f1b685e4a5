"""Scoring the requests of one turn of the event loop together.

NumPy takes about as long for thirty rows as for one. Nobody waits for a timer: the first request
only lets those that have already arrived catch up.
"""

import asyncio

import numpy as np

from app.api.monitor import Monitor
from app.bayes.feature import Floats
from app.bayes.scoring import Prediction
from app.registry.store import Version

MAX_JOINED_ROWS = 64

_Waiting = list[tuple[Floats, asyncio.Future[Prediction]]]


class Batcher:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._waiting: dict[Version, _Waiting] = {}

    async def predict(self, version: Version, values: Floats) -> Prediction:
        if values.shape[1] > MAX_JOINED_ROWS:
            return self._score(version, values)
        if version in self._waiting:
            answer = asyncio.get_running_loop().create_future()
            self._waiting[version].append((values, answer))
            return await answer  # type: ignore[no-any-return]
        others = self._waiting[version] = []
        try:
            await asyncio.sleep(0)
        finally:  # even if this request is cancelled, the others are answered
            del self._waiting[version]
            prediction = (
                self._score_with(others, version, values)
                if others
                else self._score(version, values)
            )
        return prediction

    def _score_with(self, others: _Waiting, version: Version, values: Floats) -> Prediction:
        try:
            joined = np.concatenate([values, *(theirs for theirs, _ in others)], axis=1)
            prediction = self._score(version, joined)
        except Exception as failure:
            for _, answer in others:
                if not answer.cancelled():
                    answer.set_exception(failure)
            raise
        stop = values.shape[1]
        for theirs, answer in others:
            start, stop = stop, stop + theirs.shape[1]
            if not answer.cancelled():
                answer.set_result(prediction.rows(start, stop))
        return prediction.rows(0, values.shape[1])

    def _score(self, version: Version, values: Floats) -> Prediction:
        prediction = version.scorer.predict(values)
        self._monitor.count_rows(version, values, prediction)
        return prediction
