"""Why a row got its probabilities: every step of the formula, as one would do it by hand."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.scoring import Prediction, Scorer
from gnb.bayes.words import class_keys

MAX_CONTRIBUTIONS = 1 << 19  # classes * inputs * rows at a time


@np.errstate(all="ignore")
def explain(
    scorer: Scorer,
    values: Floats,
    prediction: Prediction,
    shown: list[Any],
    encode: Callable[[dict[str, Any]], object] | None = None,
) -> dict[str, Any]:
    """Explain one (features, 1) row. `shown` holds its values as the user wrote them.

    `encode` replaces each entry of `features` as soon as it is made. Kept as Python objects, a
    large model's entries take hundreds of megabytes.
    """
    model, keys = scorer.model, class_keys(scorer.model.classes)

    def by_class(numbers: Iterable[float]) -> dict[str, float]:
        return dict(zip(keys, numbers))  # noqa: B905, since `strict` doubles the time of this

    measured = scorer.inputs.measured(values)
    prepared = scorer.inputs.prepared(measured)
    shares = [likelihoods.contributions(prepared[rows]) for _, rows, likelihoods in scorer.blocks]
    contributions = scorer.added_up(shares)
    second, pushes = _beside_runner_up(scorer, contributions, prediction.best)
    culprits = _culprits(scorer, measured) if prediction.outliers.item() else ()
    by_feature, extras = contributions[:, :, 0].T.tolist(), _extra_shares(scorer, shares)
    features, push_of = [], {}
    for row, (feature, term, place) in enumerate(scorer.features):
        push_of[feature.name] = pushes.item(row)
        entry: dict[str, Any] = {
            "name": feature.name,
            "type": term.type,
            "value": shown[row],
            "missing": math.isnan(measured.item(row)),
            "outlier": row in culprits,
            "weight": term.weight,
            "push": push_of[feature.name],
        }
        for step, numbers in term.steps(place, prepared.item(row)).items():
            entry[step] = numbers if isinstance(numbers, float) else by_class(numbers)
        entry["contributions"] = by_class(by_feature[row])
        for kind, by_row in extras.items():
            if row in by_row:
                entry[kind] = by_class(by_row[row])
        features.append(encode(entry) if encode else entry)
    ranked = sorted(push_of, key=lambda name: push_of[name], reverse=True)
    return {
        "runner_up": model.classes[second.item()],
        "supporting": [name for name in ranked if push_of[name] > 0],
        "opposing": [name for name in reversed(ranked) if push_of[name] < 0],
        "prior": by_class(model.class_prior),
        "baseline": by_class(scorer.baseline.ravel().tolist()),
        "scores": by_class((scorer.baseline + contributions.sum(axis=1)).ravel().tolist()),
        "features": features,
    }


@np.errstate(all="ignore")
def reasons(scorer: Scorer, values: Floats, best: Integers, most: int) -> Integers:
    """Return (most, rows): each row's measured `supporting` inputs, strongest first, then -1."""
    found = np.full((most, len(best)), -1)
    step = max(1, MAX_CONTRIBUTIONS // (len(scorer.model.classes) * len(values)))
    for start in range(0, len(best), step):
        part = np.s_[..., start : start + step]
        _, pushes = _beside_runner_up(scorer, scorer.contributions(values[part]), best[part])
        pushes[np.isnan(scorer.inputs.measured(values[part]))] = 0
        ranked = np.argsort(-pushes, axis=0, kind="stable")[:most]
        found[: len(ranked)][part] = np.where(np.take_along_axis(pushes, ranked, 0) > 0, ranked, -1)
    return found


def _beside_runner_up(
    scorer: Scorer, contributions: Floats, best: Integers
) -> tuple[Integers, Floats]:
    """Return each row's runner-up, and the (inputs, rows) pushes of the prediction past it."""
    rows = np.arange(len(best))
    # Differences come first, since a huge term that classes share would round the others away.
    pushes = contributions[best, :, rows].T - contributions
    scores = scorer.baseline + np.log(scorer.decider.costs) - pushes.sum(axis=1)
    scores[best, rows] = -np.inf
    second = scores.argmax(axis=0)
    return second, pushes[second, :, rows].T


def _extra_shares(scorer: Scorer, shares: list[Floats]) -> dict[str, dict[int, list[float]]]:
    """Return what the terms that are not an input's own give to each input, by their type."""
    extras = {}
    for block, share in zip(scorer.blocks, shares, strict=True):
        if not (first := next(iter(block.terms.values()))).is_own:
            rows = (row for term in block.terms.values() for row in term.inputs)
            extras[first.type] = dict(zip(rows, share[:, :, 0].T.tolist(), strict=True))
    return extras


def _culprits(scorer: Scorer, measured: Floats) -> set[int]:
    """Return the inputs that made the row an outlier."""
    beyond = scorer.inputs.out_of_reach(measured)
    flags = np.zeros(len(measured), dtype=bool) if beyond is None else beyond[:, 0]
    others = np.where(flags[:, None], np.nan, scorer.inputs.prepared(measured))
    for _, rows, likelihoods in scorer.blocks:
        flags[rows] |= likelihoods.culprits(others[rows], scorer.model.outlier_limit)
    return set(np.flatnonzero(flags).tolist())
