"""A version as plain data, for `gnb show --json` and the HTTP routes."""

from typing import Any

import msgspec

from gnb.bayes.model import Feature
from gnb.bayes.scoring import Prediction
from gnb.registry.store import Version


def describe(version: Version) -> dict[str, Any]:
    artifact = version.artifact
    return {
        "model": version.name,
        "version": version.number,
        "description": artifact.description,
        "target": artifact.target,
        "classes": artifact.model.classes,
        "features": list(map(_described, artifact.model.features)),
        "decision": msgspec.to_builtins(artifact.model.rule),
        "ignored": artifact.model.ignored,
        "metrics": msgspec.to_builtins(artifact.metrics),
        "notes": artifact.notes,
        "provenance": msgspec.to_builtins(artifact.provenance),
        "no_joblib": artifact.no_joblib,
    }


def _described(feature: Feature) -> dict[str, Any]:
    own = feature.input
    keys = "description", "unit", "example", "missing_values" if own.is_number else "categories"
    return {"name": own.name, "type": feature.term.type} | {key: getattr(own, key) for key in keys}


def one_answer(version: Version, prediction: Prediction, probabilities: bool) -> dict[str, Any]:
    """Return the reply to one row, which an explanation starts with too."""
    content = {
        "model": version.name,
        "version": version.number,
        "prediction": version.artifact.model.classes[prediction.best.item()],
        "outlier": prediction.outliers.item(),
    }
    if prediction.unsure is not None:
        content["unsure"] = prediction.unsure.item()
    if probabilities:
        shares = prediction.probabilities.ravel().tolist()
        content["probabilities"] = dict(zip(version.class_keys, shares, strict=True))
    return content


def parameters(version: Version) -> dict[str, Any]:
    """Return all that is needed to recompute a probability."""
    model = version.artifact.model
    features = [
        {"name": feature.name, "type": term.type, "weight": term.weight}
        for feature, term, _ in model.features
    ]
    smoothing = msgspec.structs.asdict(model.smoothing)
    shared: dict[str, Any] = {}
    for kind, terms in model.by_kind():
        shared |= kind.shared_parameters(list(terms.values()), len(model.classes))
    for term in model.terms:
        for place, row in enumerate(term.inputs):
            features[row] |= term.parameters(place, model.inputs[row])
    return {
        "model": version.name,
        "version": version.number,
        "classes": model.classes,
        "features": features,
        "class_prior": model.class_prior,
        **shared,
        "var_smoothing": model.smoothing.var_smoothing,
        "bias": model.bias,
        "class_count": model.class_count,
        "smoothing": {key: value for key, value in smoothing.items() if value is not None},
        "missing": model.missing,
        "outlier_limit": model.outlier_limit,
        "decision": msgspec.to_builtins(model.rule),
    }
