"""Scoring the requests of one turn of the event loop together.

NumPy takes about as long for thirty rows as for one. Nobody waits for a timer: the jobs are scored
as soon as the loop has read the requests that had already arrived. A batch that could take long,
as a few outliers do on a large model, is scored in a thread.
"""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from msgspec import Struct

from gnb.api.endpoint import Job, Reply
from gnb.bayes.arrays import Floats
from gnb.bayes.explanation import with_parts
from gnb.bayes.scoring import Prediction
from gnb.registry.store import Version

MAX_LOOP_PROBABILITIES = 100_000  # a larger job leaves the event loop, and a larger batch is full
MAX_LOOP_CELLS = 1_000_000  # rows * `Scorer.row_cells`

Outcome = Reply | Exception
Deliver = Callable[[Outcome], None]
_Key = tuple[Version, bool]  # and whether the jobs explain


class _Batch(Struct):
    jobs: list[Job] = []
    deliveries: list[Deliver] = []
    rows: int = 0


class Batcher:
    def __init__(self, scored: Callable[[Sequence[Job], Floats, Prediction], None]) -> None:
        self._scored = scored
        self._open: dict[_Key, _Batch] = {}
        self._threads = ThreadPoolExecutor(2, "scoring")

    def submit(self, job: Job, deliver: Deliver) -> None:
        """`deliver` is called in a later turn of the loop, and must not raise."""
        key = job.served.version, job.explains
        batch = self._open.get(key)
        if batch is None or batch.rows * len(job.served.classes) > MAX_LOOP_PROBABILITIES:
            batch = self._open[key] = _Batch()
            asyncio.get_running_loop().call_soon(self._close, key, batch)
        batch.jobs.append(job)
        batch.deliveries.append(deliver)
        batch.rows += job.values.shape[1]

    async def answer(self, job: Job) -> Reply:
        future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self.submit(job, lambda outcome: None if future.done() else future.set_result(outcome))
        if isinstance(outcome := await future, Exception):
            raise outcome
        return outcome

    def _close(self, key: _Key, batch: _Batch) -> None:
        self._open.pop(key, None)
        jobs, scorer = batch.jobs, batch.jobs[0].served.version.scorer
        values = jobs[0].values if len(jobs) == 1 else np.concatenate([j.values for j in jobs], 1)
        predict = partial(scorer.predict, values)
        if batch.rows * scorer.row_cells <= MAX_LOOP_CELLS:
            self._reply(batch, values, predict)
        else:
            done = asyncio.wrap_future(self._threads.submit(predict))
            done.add_done_callback(lambda _: self._reply(batch, values, done.result))

    def _reply(self, batch: _Batch, values: Floats, predict: Callable[[], Prediction]) -> None:
        jobs, deliveries = batch.jobs, batch.deliveries
        alone = len(jobs) == 1
        try:
            prediction = predict()
            self._scored(jobs, values, prediction)
            if jobs[0].explains:
                prediction = with_parts(jobs[0].served.version.scorer, values, prediction)
        except Exception as failure:
            for deliver in deliveries:
                deliver(failure)
            return
        stop = 0
        for at, job in enumerate(jobs):
            start, stop = stop, stop + job.values.shape[1]
            try:
                reply = job.write(prediction if alone else prediction.rows(start, stop))
            except Exception as failure:
                deliveries[at](failure)
            else:
                deliveries[at](reply)
