"""Text and yes/no values: a smoothed frequency for each category in each class."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from gnb.bayes.arrays import Flags, Floats, Grid, Integers, as_grid
from gnb.bayes.categories import UNKNOWN
from gnb.bayes.inputs import Input
from gnb.bayes.terms.term import BaseTerm, Context, Likelihoods, Steps, padded


class Categorical(BaseTerm, kw_only=True, frozen=True, tag="categorical"):
    """On one input. `counts` and `frequencies` are classes by categories."""

    counts: Grid = ()
    frequencies: Grid = ()

    def learn(self, values: Sequence[Floats], labels: Integers, context: Context) -> Self:
        shape = len(context.class_count), len(self._categories(context.inputs))
        known = values[0] >= 0
        cells = labels[known] * shape[1] + values[0][known].astype(np.intp)
        counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        return replace(self, counts=as_grid(counts + np.array(self.counts or 0.0)))

    def with_classes(self, class_total: int) -> Self:
        return replace(self, counts=as_grid(padded(self.counts, class_total)))

    def with_categories(self, old: Sequence[Input], new: Sequence[Input]) -> Self:
        places = old[self.inputs[0]].places_in(new[self.inputs[0]])
        counts = np.zeros((len(self.counts), len(self._categories(new))))
        np.add.at(counts.T, places, np.transpose(self.counts))
        return replace(self, counts=as_grid(counts))

    @classmethod
    def smooth(cls, terms: Sequence[Self], context: Context) -> list[Self]:
        smoothed = (np.array(term.counts) + context.smoothing.alpha for term in terms)
        return [
            replace(term, frequencies=as_grid(counts / counts.sum(axis=1, keepdims=True)))
            for term, counts in zip(terms, smoothed, strict=True)
        ]

    @classmethod
    def likelihoods(cls, terms: Sequence[Self]) -> Likelihoods:
        return _Tables(terms)

    def parameters(self, place: int, feature: Input) -> dict[str, Any]:
        flags = {key: True for key in ("has_blank", "has_pool", "is_code") if getattr(feature, key)}
        return {"categories": feature.categories, "frequencies": self.frequencies} | flags

    def steps(self, place: int, value: float) -> Steps:
        if not value >= 0:
            return {}
        return {"frequency": [shares[int(value)] for shares in self.frequencies]}

    def _categories(self, inputs: Sequence[Input]) -> tuple[str, ...]:
        return inputs[self.inputs[0]].categories or ()


class _Tables(Likelihoods):
    """An unknown category drops its term, as a missing one does, but makes the row an outlier."""

    def __init__(self, terms: Sequence[Categorical]) -> None:
        # One table for all terms; each has a column for missing and one for unknown first.
        parts = [np.pad(t.weight * np.log(t.frequencies), ((0, 0), (2, 0))) for t in terms]
        self._table = np.hstack(parts)
        self.row_cells = len(self._table) * len(terms)
        self._origins = np.cumsum([2] + [part.shape[1] for part in parts[:-1]])[:, None]
        self._outlier_scores = np.hstack(
            [[np.nan, np.inf] + [0] * len(term.frequencies[0]) for term in terms]
        )

    def contributions(self, values: Floats) -> Floats:
        return self._table.take(self._columns(values), axis=1)

    def totals(self, values: Floats) -> tuple[Floats, Floats]:
        columns = self._columns(values)
        scores = np.add.reduce(self._table.take(columns, axis=1), axis=1)
        return scores, np.fmax.reduce(self._outlier_scores.take(columns))

    def culprits(self, values: Floats, limit: float) -> Flags:
        unknown: Flags = values[:, 0] == UNKNOWN
        return unknown

    def _columns(self, values: Floats) -> Integers:
        columns: Integers = np.fmax(values, UNKNOWN - 1).astype(np.intp) + self._origins
        return columns
