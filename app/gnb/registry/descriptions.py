"""A version as plain data, for `gnb show --json` and the HTTP routes."""

from typing import Any

import msgspec

from gnb.bayes.model import Feature
from gnb.bayes.terms.gaussian import Gaussian
from gnb.registry.store import Version

_DESCRIPTIVE = ("name", "type", "description", "unit", "example", "categories", "missing_values")
_LEARNED = (
    "name",
    "type",
    "weight",
    "missing_values",
    "fill",
    "transform",
    "categories",
    "frequencies",
)


def describe(version: Version) -> dict[str, Any]:
    artifact = version.artifact
    return {
        "model": version.name,
        "version": version.number,
        "description": artifact.description,
        "target": artifact.target,
        "classes": artifact.model.classes,
        "features": [_fields(feature, _DESCRIPTIVE) for feature in artifact.model.features],
        "ignored": artifact.model.ignored,
        "metrics": msgspec.to_builtins(artifact.metrics),
        "notes": artifact.notes,
        "provenance": msgspec.to_builtins(artifact.provenance),
        "no_joblib": artifact.no_joblib,
    }


def parameters(version: Version) -> dict[str, Any]:
    """Return all that is needed to recompute a probability."""
    model = version.artifact.model
    gaussians = [feature for feature in model.features if isinstance(feature, Gaussian)]
    classes = range(len(model.classes))
    return {
        "model": version.name,
        "version": version.number,
        "classes": model.classes,
        "features": [_fields(feature, _LEARNED) for feature in model.features],
        "class_prior": model.class_prior,
        "theta": [[feature.theta[at] for feature in gaussians] for at in classes],
        "var": [[feature.var[at] for feature in gaussians] for at in classes],
        "var_smoothing": model.smoothing.var_smoothing,
        "bias": model.bias,
        "class_count": model.class_count,
        "smoothing": msgspec.to_builtins(model.smoothing),
        "missing": model.missing,
        "outlier_limit": model.outlier_limit,
    }


def _fields(feature: Feature, names: tuple[str, ...]) -> dict[str, Any]:
    content = msgspec.to_builtins(feature)
    return {name: content[name] for name in names if name in content}
