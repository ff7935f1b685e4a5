"""The Open Inference Protocol (v2) over REST, as MLServer, KServe and Triton speak it."""

from typing import Any, Literal

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from typing_extensions import TypedDict

from gnb import __version__
from gnb.api.decoding import json_text
from gnb.api.endpoint import JSON, Endpoint, Protocol, json_response, to_json
from gnb.api.errors import Refusal
from gnb.api.protocols.openapi import path_parameter
from gnb.api.protocols.references import if_ready, reference_in, version_headers
from gnb.api.protocols.v2.inference import read_inference
from gnb.api.protocols.v2.openapi import INDEX, INFER, tensor_examples
from gnb.api.protocols.v2.outputs import PREDICT, PREDICT_PROBA, labels_of
from gnb.api.service import CurrentService, Served
from gnb.api.transport import bodies

TITLE = "Open Inference Protocol"
MODEL = "/v2/models/{name}"
VERSION = MODEL + "/versions/{version}"
MAX_INDEX_BYTES = 4096


class ServerMetadata(TypedDict):
    name: str
    version: str
    extensions: list[str]


class ServerHealth(TypedDict):
    live: bool
    ready: bool


class ModelReady(TypedDict):
    name: str
    ready: bool


class TensorMetadata(TypedDict):
    name: str
    datatype: str
    shape: list[int]


class ModelMetadata(TypedDict):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]
    properties: dict[str, str]


class IndexEntry(TypedDict):
    name: str
    version: str
    state: Literal["READY", "UNAVAILABLE"]
    reason: str


class InferenceFailure(TypedDict):
    """A failure in the Open Inference Protocol or in KServe v1."""

    error: str


class _IndexRequest(msgspec.Struct):
    ready: bool | None = None


_INDEX_REQUEST = msgspec.json.Decoder(_IndexRequest)
# A handler that several routes share cannot declare this part of their paths.
_WITH_VERSION = {"parameters": [path_parameter("version")]}

router = APIRouter(tags=[TITLE])


@router.get("/v2", response_model=ServerMetadata, summary="Describe the server")
@router.get("/v2/", include_in_schema=False)
async def server_metadata() -> Response:
    extensions = ["binary_tensor_data", "model_repository"]
    return json_response({"name": "gnb-service", "version": __version__, "extensions": extensions})


@router.get("/v2/health/live", response_model=dict[str, bool], summary="Is the process alive?")
async def live() -> Response:
    return json_response({"live": True})


@router.get("/v2/health/ready", response_model=ServerHealth, summary="Can any model be served?")
async def ready(service: CurrentService) -> Response:
    service.check_ready()
    return json_response({"live": True, "ready": True})  # the specification shows `live` here


@router.get(
    VERSION + "/ready",
    response_model=ModelReady,
    summary="Can this version be served?",
    openapi_extra=_WITH_VERSION,
)
@router.get(MODEL + "/ready", response_model=ModelReady, summary="Can this model be served?")
async def model_ready(name: str, service: CurrentService, request: Request) -> Response:
    return await if_ready(service, request, json_response({"name": name, "ready": True}))


@router.get(
    VERSION,
    response_model=ModelMetadata,
    summary="Describe a version's tensors",
    openapi_extra=_WITH_VERSION,
)
@router.get(MODEL, response_model=ModelMetadata, summary="Describe a model's tensors")
def model_metadata(name: str, service: CurrentService, request: Request) -> Response:
    served = service.served(reference_in(request.path_params))
    versions = service.catalog.describe(served.version.name)["versions"]
    response = json_response(_metadata(served, versions))
    response.raw_headers += version_headers(served)
    return response


@router.post(
    "/v2/repository/index",
    response_model=list[IndexEntry],
    summary="List every version",
    openapi_extra={"requestBody": {"content": {JSON: INDEX}}},
)
async def index(service: CurrentService, request: Request) -> Response:
    body = b""
    async for part in request.stream():
        body += part
        bodies.check_length(len(body), MAX_INDEX_BYTES)
    only_ready = json_text.parse(_INDEX_REQUEST, body or b"{}", ("body",)).ready
    entries = _index(await run_in_threadpool(service.catalog.describe_all))
    return json_response([each for each in entries if not (only_ready and each["reason"])])


@router.post("/v2/repository/models/{name}/load", include_in_schema=False)
@router.post("/v2/repository/models/{name}/unload", include_in_schema=False)
async def load_or_unload() -> Response:
    raise Refusal(
        400,
        "Load and unload calls are not supported: the server follows its registry. "
        "Use `gnb import`, `gnb promote` or `gnb delete`.",
    )


def _metadata(served: Served, versions: list[int]) -> ModelMetadata:
    names, codes = served.decoder.schemas.names, served.decoder.schemas.codes
    columns = [
        _tensor(name, "BYTES" if at in codes else "FP64", 1) for at, name in enumerate(names)
    ]
    return ModelMetadata(
        name=served.version.name,
        versions=list(map(str, versions)),
        platform="gnb_json",
        inputs=columns if codes else [_tensor("input-0", "FP64", len(names))],
        outputs=[
            _tensor(PREDICT, labels_of(served).datatype, 1),
            _tensor(PREDICT_PROBA, "FP64", len(served.classes)),
        ],
        # A property must be text, so the lists are JSON.
        properties={
            "features": to_json(names).decode(),
            "classes": to_json(served.classes).decode(),
        },
    )


def _tensor(name: str, datatype: str, width: int) -> TensorMetadata:
    return TensorMetadata(name=name, datatype=datatype, shape=[-1, width])


def _index(models: list[dict[str, Any]]) -> list[IndexEntry]:
    return [
        IndexEntry(
            name=model["name"],
            version=version,
            state="UNAVAILABLE" if version in model["problems"] else "READY",
            reason=model["problems"].get(version, ""),
        )
        for model in models
        for version in map(str, model["versions"])
    ]


OPEN_INFERENCE = Protocol(
    title=TITLE,
    description="For clients of MLServer, KServe and Triton. A version may also be an alias.",
    owns=lambda path: path == "/v2" or path.startswith("/v2/"),
    error_body=lambda refusal: {"error": refusal.detail},
    error_type=InferenceFailure,
    # tritonclient sends no content type.
    endpoints=[
        Endpoint(f"{path}/infer", read_inference, INFER, tensor_examples, media_types=None)
        for path in (MODEL, VERSION)
    ],
    router=router,
    probes=["/v2/health/live", "/v2/health/ready", f"{MODEL}/ready", f"{VERSION}/ready"],
    statuses={422: 400},
)
