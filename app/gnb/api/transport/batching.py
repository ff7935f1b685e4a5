"""Scoring the requests of one turn of the event loop together.

NumPy takes about as long for thirty rows as for one. Nobody waits for a timer: the jobs are scored
as soon as the loop has read the requests that had already arrived.
"""

import asyncio
from collections.abc import Callable

import numpy as np

from gnb.api.endpoint import Job
from gnb.api.monitoring.monitor import Monitor
from gnb.bayes.feature import Floats
from gnb.bayes.scoring import Prediction
from gnb.registry.store import Version

MAX_JOINED_PROBABILITIES = 100_000

Deliver = Callable[[Prediction | Exception], None]


class _Batch:
    def __init__(self) -> None:
        self.jobs: list[tuple[Floats, Deliver]] = []
        self.rows = 0


class Batcher:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._open: dict[Version, _Batch] = {}

    def submit(self, job: Job, deliver: Deliver) -> None:
        """`deliver` is called in the next turn of the loop, and must not raise."""
        version = job.served.version
        batch = self._open.get(version)
        if batch is None or batch.rows * len(job.served.classes) > MAX_JOINED_PROBABILITIES:
            batch = self._open[version] = _Batch()
            asyncio.get_running_loop().call_soon(self._score, version, batch.jobs)
        batch.jobs.append((job.values, deliver))
        batch.rows += job.values.shape[1]

    async def predict(self, job: Job) -> Prediction:
        answer: asyncio.Future[Prediction | Exception] = asyncio.get_running_loop().create_future()
        self.submit(job, lambda outcome: None if answer.done() else answer.set_result(outcome))
        if isinstance(outcome := await answer, Exception):
            raise outcome
        return outcome

    def _score(self, version: Version, batch: list[tuple[Floats, Deliver]]) -> None:
        self._open.pop(version, None)
        try:
            values = (
                np.concatenate([each for each, _ in batch], axis=1) if batch[1:] else batch[0][0]
            )
            prediction = version.scorer.predict(values)
            self._monitor.count_rows(version, values, prediction)
        except Exception as failure:
            for _, deliver in batch:
                deliver(failure)
            return
        stop = 0
        for own, deliver in batch:
            start, stop = stop, stop + own.shape[1]
            deliver(prediction if own is values else prediction.rows(start, stop))
