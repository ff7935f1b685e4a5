"""KServe's v1 protocol, with the paths that TensorFlow Serving has for versions and labels."""

import msgspec
from fastapi import APIRouter, Response
from typing_extensions import TypedDict

from gnb.api.decoding import json_text
from gnb.api.decoding.frames import read_frame
from gnb.api.endpoint import Call, Endpoint, Job, Protocol, Reply, json_response, to_json
from gnb.api.errors import Refusal
from gnb.api.protocols.openapi import FRAME, LABELS, Schema, named_reply, one_of, operation, record
from gnb.api.protocols.references import reference_in, version_headers
from gnb.api.protocols.v2.protocol import InferenceFailure, ModelReady, model_ready
from gnb.api.service import CurrentService, Service
from gnb.bayes.scoring import Prediction

TITLE = "KServe v1"
MODEL = "/v1/models/{name}"


class ModelNames(TypedDict):
    models: list[str]


class _Request(msgspec.Struct, gc=False):
    instances: msgspec.Raw = msgspec.Raw()
    inputs: msgspec.Raw = msgspec.Raw()


_REQUEST = msgspec.json.Decoder(_Request)

router = APIRouter(tags=[TITLE])
router.get(MODEL, response_model=ModelReady, summary="Can this model be served?")(model_ready)


@router.get("/v1/models", response_model=ModelNames, summary="List the models' names")
async def models(service: CurrentService) -> Response:
    return json_response({"models": list(service.catalog.entries)})


@router.post(MODEL + ":explain", include_in_schema=False)
async def explain() -> Response:
    raise Refusal(400, "This call is not supported. Use POST /model/{reference}/explain.")


def read_instances(service: Service, call: Call) -> Job:
    served = service.served_now(reference_in(call.params))
    key, frame = json_text.only_field(json_text.parse(_REQUEST, call.body, ("body",)))
    # To `inputs`, KServe answers with `predictions` and TensorFlow Serving with `outputs`.
    keys = ("predictions", "outputs") if key == "inputs" else ("predictions",)

    def write(prediction: Prediction) -> Reply:
        labels = served.labels[prediction.best].tolist()
        return Reply(to_json(dict.fromkeys(keys, labels)), headers=version_headers(served))

    return Job(served, read_frame(served.decoder, frame, ("body", key)), write)


def _examples(observation: Schema) -> dict[str, object]:
    row = list(observation.values())
    return {"Lists": {"instances": [row]}, "Objects": {"instances": [observation]}}


_REPLY = record({"predictions": LABELS}, outputs=LABELS | {"description": "Only for `inputs`."})
_BODY = one_of({"instances": FRAME, "inputs": FRAME})
_PREDICT = operation("Predict the class of instances", _BODY, named_reply(_REPLY))

KSERVE_V1 = Protocol(
    title=TITLE,
    description="For clients of KServe's first protocol. A label is an alias.",
    owns=lambda path: path.startswith("/v1/"),
    error_body=lambda refusal: {"error": refusal.detail},
    error_type=InferenceFailure,
    endpoints=[
        # Those servers read any body as JSON, so their users' `curl -d` names no type.
        Endpoint(f"{path}:predict", read_instances, _PREDICT, _examples, media_types=None)
        for path in (MODEL, MODEL + "/versions/{version}", MODEL + "/labels/{label}")
    ],
    router=router,
    probes=[MODEL],
    statuses={422: 400},
)
