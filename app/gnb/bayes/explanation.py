"""Why a row got its probabilities: every step of the formula, as one would do it by hand."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gnb.bayes.arrays import Flags, Floats, Integers
from gnb.bayes.scoring import Scorer
from gnb.bayes.words import class_keys

MAX_CONTRIBUTIONS = 1 << 19  # classes * inputs * rows at a time


@np.errstate(all="ignore")
def explain(scorer: Scorer, values: Floats, shown: list[Any]) -> dict[str, Any]:
    """Explain one (features, 1) row. `shown` holds its values as the user wrote them."""
    model, keys = scorer.model, class_keys(scorer.model.classes)

    def by_class(numbers: Any) -> dict[str, float]:
        return dict(zip(keys, np.asarray(numbers).tolist(), strict=True))

    measured = scorer.inputs.measured(values)
    prepared, missing = scorer.inputs.prepared(measured)[:, 0], np.isnan(measured[:, 0])
    weighed = _weighed(scorer, values, scorer.predict(values).best)
    contributions, second, pushes = (each[..., 0] for each in weighed)
    culprits = _culprits(scorer, measured)
    features = [
        {"name": feature.name, "type": term.type, "value": shown[row]}
        | {"missing": bool(missing[row]), "outlier": bool(culprits[row])}
        | {"weight": term.weight, "push": float(pushes[row])}
        | {
            step: by_class(numbers) if np.ndim(numbers) else numbers
            for step, numbers in term.steps(place, float(prepared[row])).items()
        }
        | {"contributions": by_class(contributions[:, row])}
        for row, (feature, term, place) in enumerate(model.features)
    ]
    for kind, row, share in _extra_shares(scorer, prepared):
        features[row][kind] = by_class(share)
    ranked = np.argsort(-pushes, kind="stable")
    return {
        "runner_up": model.classes[int(second)],
        "supporting": [model.inputs[row].name for row in ranked if pushes[row] > 0],
        "opposing": [model.inputs[row].name for row in ranked[::-1] if pushes[row] < 0],
        "prior": by_class(model.class_prior),
        "baseline": by_class(scorer.baseline[:, 0]),
        "scores": by_class(scorer.baseline[:, 0] + contributions.sum(axis=1)),
        "features": features,
    }


@np.errstate(all="ignore")
def reasons(scorer: Scorer, values: Floats, best: Integers, most: int) -> Integers:
    """Return (most, rows): each row's measured `supporting` inputs, strongest first, then -1."""
    found = np.full((most, len(best)), -1)
    step = max(1, MAX_CONTRIBUTIONS // (len(scorer.model.classes) * len(values)))
    for start in range(0, len(best), step):
        part = np.s_[..., start : start + step]
        _, _, pushes = _weighed(scorer, values[part], best[part])
        pushes[np.isnan(scorer.inputs.measured(values[part]))] = 0
        ranked = np.argsort(-pushes, axis=0, kind="stable")[:most]
        found[: len(ranked)][part] = np.where(np.take_along_axis(pushes, ranked, 0) > 0, ranked, -1)
    return found


def _weighed(scorer: Scorer, values: Floats, best: Integers) -> tuple[Floats, Integers, Floats]:
    """Return the contributions, each row's runner-up, and the (inputs, rows) pushes past it."""
    contributions, rows = scorer.contributions(values), np.arange(len(best))
    scores = scorer.scores(values)[0] + np.log(scorer.decider.costs)
    scores[best, rows] = -np.inf
    second = scores.argmax(axis=0)
    return contributions, second, (contributions[best, :, rows] - contributions[second, :, rows]).T


def _extra_shares(scorer: Scorer, prepared: Floats) -> Iterator[tuple[str, int, Floats]]:
    """Yield what each term that is not an input's own gives it, by the term's type."""
    for terms, rows, likelihoods in scorer.blocks:
        if not (first := next(iter(terms.values()))).is_own:
            shares = likelihoods.contributions(prepared[rows, None])[:, :, 0].T
            for row, share in zip(np.arange(len(prepared))[rows].tolist(), shares, strict=True):
                yield first.type, row, share


def _culprits(scorer: Scorer, measured: Floats) -> Flags:
    """Flag the inputs that made the row an outlier."""
    beyond = scorer.inputs.out_of_reach(measured)
    flags = np.zeros(len(measured), dtype=bool) if beyond is None else beyond[:, 0]
    others = np.where(flags[:, None], np.nan, scorer.inputs.prepared(measured))
    for _, rows, likelihoods in scorer.blocks:
        flags[rows] |= likelihoods.culprits(others[rows], scorer.model.outlier_limit)
    return flags
