"""The one prediction handler: inflate, read, score and write, and where that work runs.

Small jobs run on the event loop, and are scored in batches. Slow ones run in threads.
Large ones queue for one thread, which bounds their memory and leaves the event loop free.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext

from msgspec import Struct
from msgspec.structs import replace
from starlette.types import Receive

from gnb.api.endpoint import Call, Endpoint, Job, Reply, TurnedOutLarge, TurnedOutSlow
from gnb.api.monitoring.logged_rows import LoggedRequest
from gnb.api.service import NotLoaded, Service
from gnb.api.transport import bodies, malloc
from gnb.api.transport.batching import MAX_LOOP_PROBABILITIES, Batcher, Deliver
from gnb.api.transport.headers import RequestHeaders, is_compressed
from gnb.bayes.arrays import Floats
from gnb.bayes.categories import UNLISTED, take_unlisted
from gnb.bayes.explanation import with_parts
from gnb.bayes.scoring import Prediction
from gnb.errors import TooLarge

TRIAL = b"x-gnb-trial"  # "true" keeps a request's rows out of the counts and the prediction log


class Request(Struct):
    """What the gateway knows of a request before its body."""

    id: bytes
    started: float
    method: str
    headers: RequestHeaders
    path: str  # without the server's prefix
    endpoint: Endpoint | None  # None unless it is a prediction
    params: Mapping[str, str]


class Handler:
    def __init__(self, service: Service) -> None:
        malloc.share_freed_memory()
        malloc.keep_freed_memory()
        self.budget = bodies.Budget(service.settings)
        self._service, self._limit = service, service.settings.max_body_bytes
        self._log = service.prediction_log
        self._batcher = Batcher(self._scored)
        self._slow_threads = ThreadPoolExecutor(2, "slow-jobs")
        self._large_thread = ThreadPoolExecutor(1, "large-jobs")
        self._large_turn = asyncio.Lock()
        # A refusal should reach the client before its connection is dropped for taking too long.
        self._queue_seconds = service.settings.client_timeout_seconds / 2

    async def answer(self, endpoint: Endpoint, request: Request, receive: Receive) -> Reply:
        media_type = bodies.check_media_type(request.headers, endpoint.media_types)
        body = await bodies.read(receive, request.headers, self.budget, self._limit)
        call = Call(body, media_type, request.headers, request.params, request.id)
        threads = self._threads_for(call)
        while True:
            try:
                if threads is None:
                    return await self._batcher.answer(self._read(endpoint, call))
                return await self._in_threads(threads, endpoint, call)
            except TurnedOutSlow:
                threads = self._slow_threads
            except TurnedOutLarge:
                threads = self._large_thread
            except NotLoaded as missing:
                with self.budget.holding(len(body)):
                    await self._service.load(missing.reference)

    def offer(self, endpoint: Endpoint, request: Request, body: bytes, deliver: Deliver) -> bool:
        """Answer with no task, if the event loop can. If this declines or raises, use `answer`."""
        media_type = bodies.check_media_type(request.headers, endpoint.media_types)
        call = Call(body, media_type, request.headers, request.params, request.id)
        if len(body) > self._limit or self._threads_for(call):
            return False
        self._batcher.submit(self._read(endpoint, call), deliver)
        return True

    def _threads_for(self, call: Call) -> ThreadPoolExecutor | None:
        """None stands for the event loop."""
        if len(call.body) > bodies.SMALL_BYTES:
            return self._large_thread
        # A trial cannot join a batch, since that is counted as a whole.
        return self._slow_threads if TRIAL in call.headers else None

    def _read(self, endpoint: Endpoint, call: Call) -> Job:
        if b"content-encoding" in call.headers and is_compressed(call.headers):
            limit = self._limit if call.queued else min(self._limit, bodies.SMALL_BYTES)
            try:
                call = replace(call, body=bodies.inflated(call.body, limit))
            except TooLarge:
                if call.queued:
                    raise
                raise TurnedOutLarge from None
        if huge := len(call.body) > bodies.HUGE_BYTES:
            malloc.release_freed_memory()
        job = self._read_to_log(endpoint, call) if self._log else endpoint.read(self._service, call)
        if huge:
            malloc.release_freed_memory()
        probabilities = job.values.shape[1] * len(job.served.classes)
        if probabilities > MAX_LOOP_PROBABILITIES and not call.queued:
            raise TurnedOutLarge
        return job

    def _read_to_log(self, endpoint: Endpoint, call: Call) -> Job:
        unlisted: dict[str, int] = {}
        token = UNLISTED.set(unlisted)
        try:
            job = endpoint.read(self._service, call)
        finally:
            UNLISTED.reset(token)
        job.logged = LoggedRequest(call.request_id, job.values.shape[1], job.ids)
        if unlisted:
            codes = job.served.version.scorer.inputs.codes
            job.logged.spellings = take_unlisted(job.values, list(unlisted), codes)
        return job

    def _scored(self, jobs: Sequence[Job], values: Floats, prediction: Prediction) -> None:
        """Every scored job but a trial passes here, on the event loop.

        The jobs are of one version, and their rows follow each other in `values` and `prediction`.
        """
        version = jobs[0].served.version
        self._service.monitor.count_rows(version, values, prediction)
        if self._log and values.size:
            self._log.add(version, values, prediction, [job.logged for job in jobs if job.logged])

    async def _in_threads(
        self, threads: ThreadPoolExecutor, endpoint: Endpoint, call: Call
    ) -> Reply:
        run = asyncio.get_running_loop().run_in_executor
        call.on_loop, call.queued = False, threads is self._large_thread

        def read_and_score() -> tuple[Job, Prediction]:
            job = self._read(endpoint, call)
            return job, job.served.version.scorer.predict(job.values)

        with self.budget.holding(len(call.body)):
            async with self._turn() if call.queued else nullcontext():
                job, prediction = await run(threads, read_and_score)
                if call.headers.get(TRIAL) != b"true":
                    self._scored([job], job.values, prediction)
                if job.explains:
                    scorer = job.served.version.scorer
                    prediction = await run(threads, with_parts, scorer, job.values, prediction)
                return await run(threads, job.write, prediction)

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """Bytes alone do not bound the queue: a few compressed kilobytes can be seconds of work."""
        async with AsyncExitStack() as turn:
            try:
                async with asyncio.timeout(self._queue_seconds):
                    await turn.enter_async_context(self._large_turn)
                    while self.budget.waits_for_clients:
                        await asyncio.sleep(0.02)
            except TimeoutError:
                raise bodies.busy() from None
            yield
