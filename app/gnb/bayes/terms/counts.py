"""A group of counts, such as words in a message: one multinomial for each class."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from gnb.bayes.arrays import Flags, Floats, Grid, Integers, as_grid
from gnb.bayes.inputs import Input
from gnb.bayes.terms.term import BaseTerm, Context, Likelihoods, Steps, padded

MAX_ORDINARY_COUNT = 1e12


class Counts(BaseTerm, kw_only=True, frozen=True, tag="count"):
    """`totals` and `frequencies` are inputs by classes."""

    totals: Grid = ()
    frequencies: Grid = ()

    def learn(self, values: Sequence[Floats], labels: Integers, context: Context) -> Self:
        class_total = len(context.class_count)
        totals = [np.bincount(labels, np.fmax(counts, 0), class_total) for counts in values]
        return replace(self, totals=as_grid(np.array(totals) + np.array(self.totals or 0.0)))

    def with_classes(self, class_total: int) -> Self:
        return replace(self, totals=as_grid(padded(self.totals, class_total, axis=1)))

    @classmethod
    def smooth(cls, terms: Sequence[Self], context: Context) -> list[Self]:
        smoothed = (np.array(term.totals) + context.smoothing.alpha for term in terms)
        return [
            replace(term, frequencies=as_grid(totals / totals.sum(axis=0)))
            for term, totals in zip(terms, smoothed, strict=True)
        ]

    @classmethod
    def likelihoods(cls, terms: Sequence[Self]) -> Likelihoods:
        return _Multinomials(terms)

    def parameters(self, place: int, feature: Input) -> dict[str, Any]:
        return {"missing_values": feature.missing_values, "frequencies": self.frequencies[place]}

    def steps(self, place: int, value: float) -> Steps:
        return {"frequency": self.frequencies[place]}


class _Multinomials(Likelihoods):
    """All classes share the multinomial coefficient, so it is left out."""

    def __init__(self, terms: Sequence[Counts]) -> None:
        [term] = terms
        self._slope = term.weight * np.log(term.frequencies).T

    def contributions(self, values: Floats) -> Floats:
        contributions: Floats = self._slope[:, :, None] * np.minimum(np.fmax(values, 0), 1e200)
        return contributions

    def term_scores(self, values: Floats) -> Floats:
        return np.add.reduce(self.contributions(values), axis=1, keepdims=True)

    def totals(self, values: Floats) -> tuple[Floats, Floats]:
        largest = np.fmax.reduce(values)
        outlier_scores = np.where(largest > MAX_ORDINARY_COUNT, np.inf, largest * 0)
        return self._slope @ np.fmax(values, 0), outlier_scores

    def culprits(self, values: Floats, limit: float) -> Flags:
        return values[:, 0] > MAX_ORDINARY_COUNT
