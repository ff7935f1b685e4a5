"""The one prediction handler: read the body, validate, score, write."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from starlette.requests import ClientDisconnect
from starlette.types import Receive

from app.api import bodies
from app.api.batching import Batcher
from app.api.exchange import CSV, Call, Endpoint, Job, Reply
from app.api.service import Service
from app.bayes.scoring import Prediction

MAX_INLINE_PROBABILITIES = 100_000


class Answerer:
    def __init__(self, service: Service) -> None:
        self.budget = bodies.Budget(service.settings)
        self._service, self._limit = service, service.settings.max_body_bytes
        self._batcher = Batcher(service.monitor)
        # Large jobs run one at a time, which bounds their memory and leaves the event loop free.
        self._large_jobs = ThreadPoolExecutor(1, "large-jobs")
        self._slow_jobs = ThreadPoolExecutor(2, "slow-jobs")
        self._large_turn = asyncio.Lock()

    async def answer(
        self,
        endpoint: Endpoint,
        params: Mapping[str, str],
        headers: Mapping[bytes, bytes],
        receive: Receive,
    ) -> Reply:
        media_type = bodies.check_media_type(headers, endpoint.media_types)
        declared = int(headers.get(b"content-length", 0))
        bodies.check_length(declared, self._limit)
        if declared > bodies.SMALL_BYTES:
            self.budget.check(declared)
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        body = message.get("body", b"")
        if message.get("more_body"):
            body = await bodies.read_rest(body, receive, declared, self.budget, self._limit)
        elif len(body) > declared:
            bodies.check_length(len(body), self._limit)
        call = Call(body, media_type, headers, params)
        if len(body) > bodies.SMALL_BYTES or b"content-encoding" in headers:
            return await self._large(endpoint, call)
        if endpoint.slow or media_type == CSV:
            job = await asyncio.wrap_future(
                self._slow_jobs.submit(endpoint.read, self._service, call)
            )
        else:
            job = endpoint.read(self._service, call)
        if job.values.shape[1] * len(job.served.classes) > MAX_INLINE_PROBABILITIES:
            del job  # only the body, which is small, should wait in the queue
            return await self._large(endpoint, call)
        prediction = await self._batcher.predict(job.served.version, job.values)
        if endpoint.slow or media_type == CSV:
            return await asyncio.wrap_future(self._slow_jobs.submit(job.write, prediction))
        return job.write(prediction)

    async def _large(self, endpoint: Endpoint, call: Call) -> Reply:
        self.budget.held += len(call.body)
        try:
            async with self._large_turn:
                self.budget.check()  # replies that clients are slow to take count too
                work = self._large_jobs.submit(self._whole_job, endpoint, call)
                job, prediction, reply = await asyncio.wrap_future(work)
        finally:
            self.budget.held -= len(call.body)
        self._service.monitor.count_rows(job.served.version, job.values, prediction)
        return reply

    def _whole_job(self, endpoint: Endpoint, call: Call) -> tuple[Job, Prediction, Reply]:
        encoding = call.headers.get(b"content-encoding", b"identity")
        if encoding != b"identity":
            call = call._replace(body=bodies.inflated(call.body, encoding, self._limit))
        job = endpoint.read(self._service, call)
        prediction = job.served.version.scorer.predict(job.values)
        return job, prediction, job.write(prediction)
