"""Our own protocol: its endpoints, its open paths and the form of its errors."""

from functools import partial
from typing import Any

from app.api import routes
from app.api.exchange import CSV, JSON, Endpoint, Protocol
from app.api.predictions import ENVELOPE, READERS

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
ANY_OBSERVATION = {
    "type": ["object", "array"],
    "description": "Values by name, or in the model's order.",
}


def component(name: str) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{name}"}


def operation(action: str, observation: dict[str, Any], *, names_model: bool) -> dict[str, Any]:
    """Return the OpenAPI operation of one action, for observations of this schema."""
    envelope = ENVELOPE.json_schema()
    named = (
        {"model": envelope["properties"]["model"] | {"description": routes.REFERENCE_HELP}}
        if names_model
        else {}
    )
    forms = {"observation": observation}
    if action != "explain":
        forms["observations"] = {"type": "array", "items": observation}
    bodies = [
        envelope
        | {"title": key.title(), "properties": named | {key: form}, "required": [*named, key]}
        for key, form in forms.items()
    ]
    content: dict[str, Any] = {JSON: {"schema": {"oneOf": bodies}}}
    answers: dict[str, Any] = {JSON: {"schema": {"anyOf": list(map(component, _REPLIES[action]))}}}
    if action != "explain" and not names_model:
        content[CSV], answers[CSV] = {"schema": {"type": "string"}}, {"schema": {"type": "string"}}
    return {
        "tags": [PREDICTIONS],
        "summary": _SUMMARIES[action],
        "requestBody": {"required": True, "content": content},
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
    described = operation(action, ANY_OBSERVATION, names_model=not prefix)
    media_types = tuple(described["requestBody"]["content"])
    return Endpoint(
        f"{prefix}/{action}",
        READERS[action],
        described,
        partial(examples, action),
        media_types,
        slow=action == "explain",
    )


PROTOCOL = Protocol(
    title=PREDICTIONS,
    description="For any model, named in the body or in the path.",
    owns=lambda _: True,
    word=lambda refusal: {"detail": refusal.problems or refusal.detail},
    error_schema=component("Failure"),
    endpoints=[
        _endpoint(action, prefix) for prefix in ("", "/model/{reference}") for action in READERS
    ],
    router=routes.router,
    probes=["/health", "/ready", "/", "/docs", "/redoc", "/openapi.json", "/static/{file}"],
)
