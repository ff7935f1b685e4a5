"""Puts the application together, and runs its background work."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from gnb import __version__
from gnb.api.monitoring import logs
from gnb.api.pages import routes
from gnb.api.pages.openapi import Documents
from gnb.api.protocols.kserve_v1 import KSERVE_V1
from gnb.api.protocols.mlflow import MLFLOW
from gnb.api.protocols.native.protocol import NATIVE
from gnb.api.protocols.references import NOTES_HEADER, VERSION_HEADER
from gnb.api.protocols.v2.binary import JSON_LENGTH
from gnb.api.protocols.v2.protocol import OPEN_INFERENCE
from gnb.api.service import Service
from gnb.api.transport.gateway import Gateway
from gnb.registry.catalog import Catalog
from gnb.settings import Settings

PROTOCOLS = [NATIVE, OPEN_INFERENCE, KSERVE_V1, MLFLOW]
SUM_SECONDS = 0.5
EXPOSED = ["x-request-id", "retry-after", VERSION_HEADER, NOTES_HEADER, JSON_LENGTH.decode()]

log = logging.getLogger("gnb")


def create_app(settings: Settings) -> ASGIApp:
    return with_cors(create_gateway(settings), settings)


def create_gateway(settings: Settings, catalog: Catalog | None = None) -> Gateway:
    logs.configure("gnb", settings.log_level)
    service = Service(settings, catalog or Catalog(settings.registry))
    app = FastAPI(
        title="gnb-service",
        version=__version__,
        description="Gaussian Naive Bayes models. `null` means that a value was not measured.",
        openapi_url=None,
        redirect_slashes=False,  # behind a proxy, the redirect would lose the prefix
        lifespan=_background_work,
        exception_handlers={HTTPException: _to_gateway, Exception: _to_gateway},
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    for router in (*(protocol.router for protocol in PROTOCOLS), routes.router):
        app.include_router(router)
    app.state.service = service
    app.state.documents = Documents(app, service, PROTOCOLS)
    return Gateway(app, service, PROTOCOLS)


def with_cors(gateway: Gateway, settings: Settings) -> ASGIApp:
    if origins := settings.cors_origins:
        return CORSMiddleware(gateway, origins, ["GET", "POST"], ["*"], expose_headers=EXPOSED)
    return gateway


async def _to_gateway(_: Request, failure: Exception) -> Response:
    """The gateway formats every error, so FastAPI must answer none."""
    raise failure


@asynccontextmanager
async def _background_work(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    tasks = [
        asyncio.create_task(
            _every(service.settings.poll_seconds, lambda: asyncio.to_thread(service.refresh))
        ),
        asyncio.create_task(_every(SUM_SECONDS, service.monitor.sum_counts)),
    ]
    if prediction_log := service.prediction_log:
        seconds = service.settings.prediction_log_seconds
        tasks.append(asyncio.create_task(_every(seconds, prediction_log.flush)))
    gc.freeze()  # or each full collection would walk every module, in the middle of a request
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        if prediction_log:
            await prediction_log.close()
        await service.monitor.sum_counts()


async def _every(seconds: float, work: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await work()
        except Exception:
            log.exception("background work failed")
