"""The one prediction handler: read the body, validate, score, write."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from msgspec.structs import replace
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from gnb.api.endpoint import CSV, Call, Endpoint, Job, Reply
from gnb.api.errors import Refusal
from gnb.api.service import Service
from gnb.api.transport import bodies
from gnb.api.transport.batching import Batcher
from gnb.api.transport.headers import is_compressed
from gnb.bayes.scoring import Prediction
from gnb.errors import TooLarge

MAX_INLINE_PROBABILITIES = 100_000
LOST_BODY = (
    "The body did not reach the application: uvicorn's default parser drops it from a request "
    "with an Upgrade header. Run `gnb serve`, or uvicorn with --http h11."
)

Result = TypeVar("Result")


class Handler:
    def __init__(self, service: Service) -> None:
        bodies.keep_small_buffers()
        self.budget = bodies.Budget(service.settings)
        self._service, self._limit = service, service.settings.max_body_bytes
        self.batcher = Batcher(service.monitor)
        # Large jobs run one at a time, which bounds their memory and leaves the event loop free.
        self._large_jobs = ThreadPoolExecutor(1, "large-jobs")
        self._slow_jobs = ThreadPoolExecutor(2, "slow-jobs")
        self._large_turn = asyncio.Lock()
        # A refusal should reach the client before its connection is dropped for taking too long.
        self._queue_seconds = service.settings.client_timeout_seconds / 2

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
        if declared > bodies.TINY_BYTES:
            self.budget.check(declared)
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        body = message.get("body", b"")
        if message.get("more_body"):
            body = await bodies.read_rest(body, receive, declared, self.budget, self._limit)
        elif len(body) > declared:
            bodies.check_length(len(body), self._limit)
        elif len(body) < declared:
            raise Refusal(400, LOST_BODY)
        call = Call(body, media_type, headers, params)
        if len(body) > bodies.SMALL_BYTES:
            return await self._large(endpoint, call)
        if b"content-encoding" in headers:
            try:
                call = _inflated(call, min(bodies.SMALL_BYTES, self._limit))
            except TooLarge:
                return await self._large(endpoint, call)
        if endpoint.slow or media_type == CSV:
            with self.budget.holding(len(call.body)):
                job = await _run(self._slow_jobs, endpoint.read, self._service, call)
        else:
            job = endpoint.read(self._service, call)
        if _has_a_large_reply(job):
            del job  # only the body, which is small, should wait in the queue
            return await self._large(endpoint, call)
        prediction = await self.batcher.predict(job)
        if endpoint.slow or media_type == CSV:
            return await _run(self._slow_jobs, job.write, prediction)
        return job.write(prediction)

    def job_at_once(
        self,
        endpoint: Endpoint,
        params: Mapping[str, str],
        headers: Mapping[bytes, bytes],
        body: bytes,
    ) -> Job | None:
        """Read a small body that has all arrived, unless it needs a thread."""
        media_type = bodies.check_media_type(headers, endpoint.media_types)
        if (
            endpoint.slow
            or media_type == CSV
            or b"content-encoding" in headers
            or len(body) > self._limit
        ):
            return None
        job = endpoint.read(self._service, Call(body, media_type, headers, params))
        return None if _has_a_large_reply(job) else job

    async def _large(self, endpoint: Endpoint, call: Call) -> Reply:
        with self.budget.holding(len(call.body)):
            async with self._turn():
                job, prediction, reply = await _run(
                    self._large_jobs, self._whole_job, endpoint, call
                )
        self._service.monitor.count_rows(job.served.version, job.values, prediction)
        return reply

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """Bytes alone do not bound the queue: a few compressed kilobytes can be seconds of work."""
        async with AsyncExitStack() as turn:
            try:
                async with asyncio.timeout(self._queue_seconds):
                    await turn.enter_async_context(self._large_turn)
                    while self.budget.overdrawn:  # by replies that clients have yet to take
                        await asyncio.sleep(0.02)
            except TimeoutError:
                raise bodies.busy() from None
            yield

    def _whole_job(self, endpoint: Endpoint, call: Call) -> tuple[Job, Prediction, Reply]:
        call = _inflated(call, self._limit)
        if huge := len(call.body) > bodies.HUGE_BYTES:
            bodies.release_freed_memory()
        job = endpoint.read(self._service, call)
        if huge:
            bodies.release_freed_memory()
        prediction = job.served.version.scorer.predict(job.values)
        return job, prediction, job.write(prediction)


def _has_a_large_reply(job: Job) -> bool:
    return int(job.values.shape[1]) * len(job.served.classes) > MAX_INLINE_PROBABILITIES


def _inflated(call: Call, limit: int) -> Call:
    if not is_compressed(call.headers):
        return call
    headers = {name: value for name, value in call.headers.items() if name != b"content-encoding"}
    return replace(call, body=bodies.inflated(call.body, limit), headers=headers)


async def _run(threads: ThreadPoolExecutor, work: Callable[..., Result], *given: object) -> Result:
    return await asyncio.get_running_loop().run_in_executor(threads, work, *given)
