"""Why a row got its probabilities: every step of the formula, as one would do it by hand."""

import math
from collections.abc import Collection, Iterable, Iterator
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import astuple

from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.inputs import Input
from gnb.bayes.scoring import Prediction, Scorer
from gnb.bayes.terms import Term
from gnb.bayes.words import class_keys

MAX_CONTRIBUTIONS = 1 << 19  # classes * inputs * rows at a time

Entry = dict[str, Any]


class Parts(NamedTuple):
    """The numbers behind one row's prediction. Lists run over inputs, and then over classes."""

    measured: list[float]
    prepared: list[float]
    contributions: list[list[float]]
    pushes: list[float]
    scores: list[float]  # by class
    runner_up: int
    extras: dict[str, dict[int, list[float]]]  # of terms that are not an input's own, by type
    culprits: Collection[int]


class Explained(Prediction, kw_only=True):
    parts: list[Parts]

    def rows(self, start: int, stop: int) -> "Explained":
        return Explained(*astuple(Prediction.rows(self, start, stop)), parts=self.parts[start:stop])


@np.errstate(all="ignore")
def with_parts(scorer: Scorer, values: Floats, prediction: Prediction) -> Explained:
    """Do NumPy's share of explaining, which takes about as long for thirty rows as for one."""
    measured = scorer.inputs.measured(values)
    prepared = scorer.inputs.prepared(measured)
    shares = [likelihoods.contributions(prepared[rows]) for _, rows, likelihoods in scorer.blocks]
    contributions = scorer.added_up(shares)
    second, pushes = _beside_runner_up(scorer, contributions, prediction.best)
    scores = scorer.baseline + contributions.sum(axis=1)
    by_row = (
        each.T.tolist() for each in (measured, prepared, contributions, pushes, scores, second)
    )
    culprits = (
        _culprits(scorer, measured[:, [row]]) if is_outlier else ()
        for row, is_outlier in enumerate(prediction.outliers.tolist())
    )
    parts = list(map(Parts, *by_row, _extra_shares(scorer, shares), culprits))
    return Explained(*astuple(prediction), parts=parts)


def explain(scorer: Scorer, parts: Parts, shown: list[Any]) -> tuple[Entry, Iterator[Entry]]:
    """Return one row's explanation, and the entries of its `features`, which are made as needed.

    `shown` holds the row's values as the user wrote them.
    """
    model, keys = scorer.model, class_keys(scorer.model.classes)

    def by_class(numbers: Iterable[float]) -> dict[str, float]:
        return dict(zip(keys, numbers))  # noqa: B905, since `strict` doubles the time of this

    def entry(at: int, feature: Input, term: Term, place: int) -> Entry:
        found: Entry = {
            "name": feature.name,
            "type": term.type,
            "value": shown[at],
            "missing": math.isnan(parts.measured[at]),
            "outlier": at in parts.culprits,
            "weight": term.weight,
            "push": parts.pushes[at],
        }
        for step, numbers in term.steps(place, parts.prepared[at]).items():
            found[step] = numbers if isinstance(numbers, float) else by_class(numbers)
        found["contributions"] = by_class(parts.contributions[at])
        for kind, by_input in parts.extras.items():
            if at in by_input:
                found[kind] = by_class(by_input[at])
        return found

    ranked = sorted(zip(parts.pushes, model.names, strict=True), key=itemgetter(0), reverse=True)
    overall = {
        "runner_up": model.classes[parts.runner_up],
        "supporting": [name for push, name in ranked if push > 0],
        "opposing": [name for push, name in reversed(ranked) if push < 0],
        "prior": by_class(model.class_prior),
        "baseline": by_class(scorer.baseline.ravel().tolist()),
        "scores": by_class(parts.scores),
    }
    return overall, (entry(at, *feature) for at, feature in enumerate(scorer.features))


@np.errstate(all="ignore")
def reasons(scorer: Scorer, values: Floats, best: Integers, most: int) -> Integers:
    """Return (most, rows): each row's measured `supporting` inputs, strongest first, then -1."""
    found = np.full((most, len(best)), -1)
    step = max(1, MAX_CONTRIBUTIONS // (len(scorer.model.classes) * len(values)))
    for start in range(0, len(best), step):
        part = slice(start, start + step)
        _, pushes = _beside_runner_up(scorer, scorer.contributions(values[:, part]), best[part])
        pushes[np.isnan(scorer.inputs.measured(values[:, part]))] = 0
        ranked = np.argsort(-pushes, axis=0, kind="stable")[:most]
        supports = np.take_along_axis(pushes, ranked, axis=0) > 0
        found[: len(ranked), part] = np.where(supports, ranked, -1)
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


def _extra_shares(scorer: Scorer, shares: list[Floats]) -> list[dict[str, dict[int, list[float]]]]:
    """Return each row's `Parts.extras`."""
    extras: list[dict[str, dict[int, list[float]]]] = [{} for _ in range(shares[0].shape[2])]
    for block, share in zip(scorer.blocks, shares, strict=True):
        if not (first := next(iter(block.terms.values()))).is_own:
            inputs = [at for term in block.terms.values() for at in term.inputs]
            for of_row, by_input in zip(extras, share.T.tolist(), strict=True):
                of_row[first.type] = dict(zip(inputs, by_input, strict=True))
    return extras


def _culprits(scorer: Scorer, measured: Floats) -> set[int]:
    """Return the inputs that made the row an outlier."""
    beyond = scorer.inputs.out_of_reach(measured)
    flags = np.zeros(len(measured), dtype=bool) if beyond is None else beyond[:, 0]
    others = np.where(flags[:, None], np.nan, scorer.inputs.prepared(measured))
    for _, rows, likelihoods in scorer.blocks:
        flags[rows] |= likelihoods.culprits(others[rows], scorer.model.outlier_limit)
    return set(np.flatnonzero(flags).tolist())
