"""Our own protocol: its endpoints and their OpenAPI, its open paths and the form of its errors."""

from functools import partial
from typing import Any

from gnb.api.decoding.schemas import SCALAR_SCHEMA
from gnb.api.endpoint import CSV, FILE, JSON, Endpoint, Protocol
from gnb.api.protocols.native import replies, routes
from gnb.api.protocols.native.envelope import ENVELOPE
from gnb.api.protocols.native.predictions import ACTIONS, read_prediction
from gnb.api.protocols.openapi import CSV_HELP, component
from gnb.api.protocols.references import REFERENCE_HELP

_SUMMARIES = {
    "predict": "Predict the class",
    "predict_proba": "Predict the class, with probabilities",
    "explain": "Explain one prediction",
}
_REPLIES: dict[str, list[type]] = {
    "predict": [replies.OnePrediction, replies.ManyPredictions],
    "predict_proba": [replies.OneWithProbabilities, replies.ManyWithProbabilities],
    "explain": [replies.Explanation],
}
_ENVELOPE = ENVELOPE.json_schema()
# The components for any model. Each version has its own, such as `iris.1.Observation`.
SCHEMAS = {
    "Observation": {
        "type": "object",
        "additionalProperties": SCALAR_SCHEMA,
        "description": "Values by name.",
    },
    "Row": {"type": "array", "items": SCALAR_SCHEMA, "description": "Values in the model's order."},
}


def _takes_csv(action: str, names_model: bool) -> bool:
    return action != "explain" and not names_model


def _body(key: str, form: dict[str, Any], id_key: str, names_model: bool) -> dict[str, Any]:
    known = _ENVELOPE["properties"]
    named = {"model": known["model"] | {"description": REFERENCE_HELP}} if names_model else {}
    properties = named | {key: form, id_key: known[id_key], "strict": known["strict"]}
    return _ENVELOPE | {"title": key.title(), "properties": properties, "required": [*named, key]}


def action_operation(action: str, schema_prefix: str = "", *, names_model: bool) -> dict[str, Any]:
    """Return the OpenAPI operation of one action. A prefix such as `iris.1.` picks a version."""
    observation = {"anyOf": [component(schema_prefix + name) for name in SCHEMAS]}
    bodies = [_body("observation", observation, "id", names_model)]
    if action != "explain":
        bodies += [
            _body("observations", {"type": "array", "items": observation}, "ids", names_model)
        ]
    request = {"required": True, "content": {JSON: {"schema": {"oneOf": bodies}}}}
    kinds = [component(reply.__name__) for reply in _REPLIES[action]]
    answers: dict[str, Any] = {JSON: {"schema": {"anyOf": kinds}}}
    if _takes_csv(action, names_model):
        request["description"] = (
            f"{CSV_HELP} Send a workbook or another file as `{FILE}`. "
            f"Add `Accept: {CSV}` to get a table back."
        )
        answers[CSV] = {"schema": {"type": "string"}}
    return {
        "summary": _SUMMARIES[action],
        "requestBody": request,
        "responses": {
            "200": {"description": "The answer, and the version that gave it.", "content": answers}
        },
    }


def action_examples(action: str, observation: dict[str, Any]) -> dict[str, object]:
    bodies: dict[str, object] = {"One observation": {"observation": observation}}
    if action != "explain":
        bodies["Many"] = {"observations": [list(observation.values())]}
    return bodies


def _endpoint(action: str, prefix: str) -> Endpoint:
    names_model = not prefix
    return Endpoint(
        f"{prefix}/{action}",
        partial(read_prediction, action),
        action_operation(action, names_model=names_model),
        partial(action_examples, action),
        (JSON, CSV, FILE) if _takes_csv(action, names_model) else (JSON,),
    )


NATIVE = Protocol(
    title="Predictions",
    description="For any model, named in the body or in the path.",
    owns=lambda _: True,
    error_body=lambda refusal: {"detail": refusal.problems or refusal.detail},
    error_type=replies.Failure,
    reply_types=[reply for action in _REPLIES for reply in _REPLIES[action]],
    endpoints=[
        _endpoint(action, prefix) for prefix in ("", "/model/{reference}") for action in ACTIONS
    ],
    router=routes.router,
    cached=["/models", "/model/{reference}", "/model/{reference}/params"],
    probes=["/health", "/ready", "/", "/docs", "/redoc", "/openapi.json", "/static/{file}"],
)
