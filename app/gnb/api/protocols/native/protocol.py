"""Our own protocol: its endpoints, its open paths and the form of its errors."""

from functools import partial
from typing import Any

from gnb.api.endpoint import CSV, JSON, Endpoint, Protocol
from gnb.api.protocols.native import routes
from gnb.api.protocols.native.predictions import ENVELOPE, READERS

PREDICTIONS = "Predictions"

_SUMMARIES = {
    "predict": "Predict the class",
    "predict_proba": "Predict the class, with probabilities",
    "explain": "Explain one prediction",
}
_REPLIES = {
    "predict": ["OnePrediction", "ManyPredictions"],
    "predict_proba": ["OneWithProbabilities", "ManyWithProbabilities"],
    "explain": ["Explanation"],
}
_VALUE = {"type": ["string", "number", "boolean", "null"]}
# The components for any model. Each version has its own, such as `iris.1.Observation`.
SCHEMAS = {
    "Observation": {
        "type": "object",
        "additionalProperties": _VALUE,
        "description": "Values by name.",
    },
    "Row": {"type": "array", "items": _VALUE, "description": "Values in the model's order."},
}
# In words, since openapi-python-client warns of any request body that is declared as CSV.
CSV_HELP = f"The body may also be a table, one observation a row, sent as `{CSV}`."


def component(name: str) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{name}"}


def _takes_csv(action: str, names_model: bool) -> bool:
    return action != "explain" and not names_model


def operation(action: str, schema_prefix: str = "", *, names_model: bool) -> dict[str, Any]:
    """Return the OpenAPI operation of one action. A prefix such as `iris.1.` picks a version."""
    observation = {"anyOf": [component(schema_prefix + name) for name in SCHEMAS]}
    envelope = ENVELOPE.json_schema()
    named = (
        {"model": envelope["properties"]["model"] | {"description": routes.REFERENCE_HELP}}
        if names_model
        else {}
    )
    forms: dict[str, Any] = {"observation": observation}
    if action != "explain":
        forms["observations"] = {"type": "array", "items": observation}
    bodies = [
        envelope
        | {"title": key.title(), "properties": named | {key: form}, "required": [*named, key]}
        for key, form in forms.items()
    ]
    request = {"required": True, "content": {JSON: {"schema": {"oneOf": bodies}}}}
    answers: dict[str, Any] = {JSON: {"schema": {"anyOf": list(map(component, _REPLIES[action]))}}}
    if _takes_csv(action, names_model):
        request["description"] = f"{CSV_HELP} Add `Accept: {CSV}` to get a table back."
        answers[CSV] = {"schema": {"type": "string"}}
    return {
        "tags": [PREDICTIONS],
        "summary": _SUMMARIES[action],
        "requestBody": request,
        "responses": {
            "200": {"description": "The answer, and the version that gave it.", "content": answers}
        },
    }


def examples(action: str, observation: dict[str, Any]) -> dict[str, object]:
    one: dict[str, object] = {"One observation": {"observation": observation}}
    return (
        one if action == "explain" else one | {"Many": {"observations": [[*observation.values()]]}}
    )


def _endpoint(action: str, prefix: str) -> Endpoint:
    names_model = not prefix
    return Endpoint(
        f"{prefix}/{action}",
        READERS[action],
        operation(action, names_model=names_model),
        partial(examples, action),
        (JSON, CSV) if _takes_csv(action, names_model) else (JSON,),
        slow=action == "explain",
    )


PROTOCOL = Protocol(
    title=PREDICTIONS,
    description="For any model, named in the body or in the path.",
    owns=lambda _: True,
    error_body=lambda refusal: {"detail": refusal.problems or refusal.detail},
    error_schema=component("Failure"),
    endpoints=[
        _endpoint(action, prefix) for prefix in ("", "/model/{reference}") for action in READERS
    ],
    router=routes.router,
    probes=["/health", "/ready", "/", "/docs", "/redoc", "/openapi.json", "/static/{file}"],
)
