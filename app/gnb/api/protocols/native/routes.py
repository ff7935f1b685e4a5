"""Our own routes that do not predict."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, PlainTextResponse

from gnb.api.endpoint import json_response
from gnb.api.monitoring.drift import drift_report
from gnb.api.protocols.native import replies
from gnb.api.protocols.references import Reference
from gnb.api.service import CurrentService
from gnb.errors import Damaged
from gnb.registry.descriptions import describe, parameters
from gnb.registry.findings import findings
from gnb.registry.store import Version
from gnb.web.curves import curves
from gnb.web.ranking import ranked

MODELS, OPERATIONS = "Models", "Operations"
MAX_CURVES = 10

Classes = Annotated[list[str], Query(default_factory=list, max_length=MAX_CURVES)]

Route = TypeVar("Route", bound=Callable[..., Any])

router = APIRouter()


def _get(path: str, tag: str, reply: Any, summary: str) -> Callable[[Route], Route]:
    """`reply` is the schema of a JSON reply, or the class of any other."""
    kind = "response_class" if issubclass(reply, Response) else "response_model"
    return router.get(path, tags=[tag], summary=summary, **{kind: reply})


@_get("/models", MODELS, replies.Models, "List the models")
def models(service: CurrentService) -> Response:
    return json_response({"models": service.catalog.describe_all()})


@_get("/model/{reference}", MODELS, replies.Description, "Describe a version")
def model(reference: Reference, service: CurrentService) -> Response:
    served = service.served(reference)
    schema = {"schema": served.decoder.schemas.observation_schema}
    listed = service.catalog.describe(served.version.name)
    return json_response(describe(served.version) | _assessed(served.version) | listed | schema)


def _assessed(version: Version) -> dict[str, Any]:
    try:
        summary, found = version.brief_summary, findings(version)
    except Damaged:  # the version still predicts, and `problems` says what is wrong
        summary, found = None, []
    return {
        "findings": [each._asdict() for each in found],
        "ranking": [each.name for each in ranked(version.artifact.model, summary)],
    }


@_get("/model/{reference}/params", MODELS, replies.Parameters, "Get the learned parameters")
def params(reference: Reference, service: CurrentService) -> Response:
    return json_response(parameters(service.catalog.get(reference)))


@_get("/model/{reference}/curves", MODELS, replies.Curves, "Get a feature's bell curves")
def feature_curves(
    reference: Reference, service: CurrentService, classes: Classes, feature: str = ""
) -> Response:
    """The defaults are the first feature and the first ten classes."""
    served = service.served(reference)
    version, model = served.version, served.version.artifact.model
    points = curves(model, feature or model.names[0], classes or served.class_keys[:MAX_CURVES])
    return json_response({"model": version.name, "version": version.number} | points)


@_get("/model/{reference}/report", MODELS, HTMLResponse, "Get the training report")
def report(reference: Reference, service: CurrentService) -> Response:
    from gnb.web.report.page import render

    return HTMLResponse(render(service.catalog.get(reference)))


@_get(
    "/model/{reference}/drift",
    MODELS,
    replies.Drift,
    "Compare recent inputs with the training data",
)
async def drift(reference: Reference, service: CurrentService) -> Response:
    version = (await service.load(reference)).version
    counts = await service.monitor.of_all_workers()
    window = service.settings.drift_window_rows
    return json_response(await run_in_threadpool(drift_report, version, counts, window))


@_get("/health", OPERATIONS, replies.Status, "Is the process alive?")
async def health() -> Response:
    return json_response({"status": "ok"})


@_get("/ready", OPERATIONS, replies.Status, "Can any model be served?")
async def ready(service: CurrentService) -> Response:
    service.check_ready()
    return json_response({"status": "ready"})


@_get("/metrics", OPERATIONS, PlainTextResponse, "Get Prometheus metrics")
async def metrics(service: CurrentService) -> Response:
    from gnb.api.monitoring.metrics import MEDIA_TYPE, exposition

    counts = await service.monitor.of_all_workers()
    window = service.settings.drift_window_rows
    text = await run_in_threadpool(exposition, service.catalog, counts, window)
    return Response(text, media_type=MEDIA_TYPE)
