"""Why a row got its probabilities: every step of the formula, as one would do it by hand."""

import math
from typing import Any

import numpy as np

from gnb.bayes.feature import Flags, Floats, Label
from gnb.bayes.model import Feature
from gnb.bayes.scoring import Scorer
from gnb.bayes.terms.categorical import UNKNOWN, Categorical
from gnb.bayes.terms.counts import MAX_ORDINARY_COUNT, Count
from gnb.bayes.terms.gaussian import Gaussian, Gaussians, Preparation


def class_keys(classes: tuple[Label, ...]) -> list[str]:
    """Return the labels as JSON writes them when they are an object's keys."""
    return [str(label).lower() if isinstance(label, bool) else str(label) for label in classes]


@np.errstate(all="ignore")
def explain(scorer: Scorer, values: Floats, shown: list[Any]) -> dict[str, Any]:
    """Explain one (features, 1) row. `shown` holds its values as the user wrote them."""
    model, keys = scorer.model, class_keys(scorer.model.classes)

    def by_class(numbers: Any) -> dict[str, float]:
        return dict(zip(keys, np.asarray(numbers).tolist(), strict=True))

    terms = scorer.terms(values)[:, :, 0]
    best, second = np.argsort(-scorer.scores(values)[0][:, 0], kind="stable")[:2]
    pushes = terms[best] - terms[second]
    culprits = _culprits(scorer, values)
    features = []
    for row, feature in enumerate(model.features):
        facts, steps = _steps(feature, values[row])
        features.append(
            {"name": feature.name, "type": feature.type, "value": shown[row], **facts}
            | {"outlier": bool(culprits[row]), "weight": feature.weight, "push": float(pushes[row])}
            | {step: by_class(numbers) for step, numbers in steps.items()}
            | {"contributions": by_class(terms[:, row])}
        )
    ranked = np.argsort(-pushes, kind="stable")
    return {
        "runner_up": model.classes[second],
        "supporting": [model.features[row].name for row in ranked if pushes[row] > 0],
        "opposing": [model.features[row].name for row in ranked[::-1] if pushes[row] < 0],
        "prior": by_class(model.class_prior),
        "baseline": by_class(scorer.baseline[:, 0]),
        "scores": by_class(scorer.baseline[:, 0] + terms.sum(axis=1)),
        "features": features,
    }


def _steps(feature: Feature, value: Floats) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return what became of one value, and the numbers for each class that lead to its term."""
    if isinstance(feature, Gaussian):
        return _gaussian_steps(feature, value)
    if not isinstance(feature, Categorical):
        return {"missing": math.isnan(feature.measured(value)[0])}, {
            "frequency": feature.frequencies
        }
    if value[0] >= 0:
        return {"missing": False}, {
            "frequency": [row[int(value[0])] for row in feature.frequencies]
        }
    return {"missing": math.isnan(value[0])}, {}


def _gaussian_steps(feature: Gaussian, value: Floats) -> tuple[dict[str, Any], dict[str, Any]]:
    measured = feature.measured(value)
    used = np.clip(Preparation([feature]).prepared(measured[None])[0, 0], -1e300, 1e300)
    facts: dict[str, Any] = {"missing": math.isnan(measured[0])}
    deviation = np.sqrt(feature.var)
    steps = {"mean": feature.theta, "deviation": deviation}
    if not math.isnan(used):
        facts["scored_value"] = float(used)
        height = np.exp(-0.5 * np.square((used - np.array(feature.theta)) / deviation))
        steps["density"] = height / (deviation * math.sqrt(2 * math.pi))
    return facts, steps


def _culprits(scorer: Scorer, values: Floats) -> Flags:
    """Flag the features that made the row an outlier."""
    flags = np.zeros(len(values), dtype=bool)
    for block, rows in scorer.blocks:
        if isinstance(block, Gaussians):
            flags[rows] = block.culprits(values[rows], scorer.model.outlier_limit)
    for row, feature in enumerate(scorer.model.features):
        flags[row] |= isinstance(feature, Categorical) and values[row, 0] == UNKNOWN
        flags[row] |= isinstance(feature, Count) and values[row, 0] > MAX_ORDINARY_COUNT
    return flags
