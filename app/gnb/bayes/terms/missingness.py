"""Whether an input was measured at all, where that differs between the classes."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from msgspec.structs import replace

from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.inputs import Input
from gnb.bayes.terms.term import BaseTerm, Context, Likelihoods, padded, weights

POOLED_ROWS = 2  # imaginary rows in each class that have the rate of all rows together


class Missingness(BaseTerm, kw_only=True, frozen=True, tag="missingness"):
    """On one input, beside its own term. Lists have an entry for each class."""

    is_own: ClassVar[bool] = False

    missing: tuple[float, ...] = ()
    rates: tuple[float, ...] = ()

    def learn(self, values: Sequence[Floats], labels: Integers, context: Context) -> Self:
        missing = np.bincount(labels, np.isnan(values[0]), len(context.class_count))
        return replace(self, missing=tuple((missing + np.array(self.missing or 0.0)).tolist()))

    def with_classes(self, class_total: int) -> Self:
        return replace(self, missing=tuple(padded(self.missing, class_total).tolist()))

    @classmethod
    def smooth(cls, terms: Sequence[Self], context: Context) -> list[Self]:
        missing, rows = np.array([term.missing for term in terms]), context.class_count
        overall = (missing.sum(axis=1, keepdims=True) + 0.5) / (rows.sum() + 1)
        rates = ((missing + POOLED_ROWS * overall) / (rows + POOLED_ROWS)).tolist()
        return [replace(term, rates=tuple(own)) for term, own in zip(terms, rates, strict=True)]

    @classmethod
    def likelihoods(cls, terms: Sequence[Self]) -> Likelihoods:
        return _Rates(terms)

    def remark(self) -> str:
        return "a gap is evidence"

    def parameters(self, place: int, feature: Input) -> dict[str, Any]:
        return {"missingness": {"weight": self.weight, "rates": self.rates}}


class _Rates(Likelihoods):
    def __init__(self, terms: Sequence[Missingness]) -> None:
        rates = np.array([term.rates for term in terms]).T
        self._if_measured = weights(terms) * np.log1p(-rates)
        self._step = weights(terms) * np.log(rates) - self._if_measured
        self._all_measured = self._if_measured.sum(axis=1, keepdims=True)

    def contributions(self, values: Floats) -> Floats:
        shares: Floats = self._step[:, :, None] * np.isnan(values) + self._if_measured[:, :, None]
        return shares

    def totals(self, values: Floats) -> tuple[Floats, None]:
        return self._all_measured + self._step @ np.isnan(values), None
