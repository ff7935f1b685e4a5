"""A group of counts, such as words in a message: one multinomial for each class."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec.structs import replace

from gnb.bayes.feature import Floats, Integers, Markers, NumericFeature, Smoothing, weights, widened

MAX_ORDINARY_COUNT = 1e12


class Count(NumericFeature, kw_only=True, frozen=True, tag="count"):
    """One member of the group. Lists have an entry for each class."""

    totals: tuple[float, ...] = ()
    frequencies: tuple[float, ...] = ()

    def learn(self, values: Floats, labels: Integers, class_total: int) -> Self:
        counts = np.fmax(self.measured(values), 0)
        totals = np.bincount(labels, counts, class_total) + np.array(self.totals or 0.0)
        return replace(self, totals=tuple(totals.tolist()))

    def widen(self, positions: list[int], class_total: int) -> Self:
        return replace(self, totals=tuple(widened(self.totals, positions, class_total).tolist()))


def smooth(features: Sequence[Count], _: Floats, how: Smoothing) -> list[Count]:
    padded = np.array([feature.totals for feature in features]) + how.alpha
    shares = (padded / padded.sum(axis=0)).tolist()
    return [replace(f, frequencies=tuple(row)) for f, row in zip(features, shares, strict=True)]


class Counts:
    """The `Likelihoods` of counts. All classes share the multinomial coefficient, so it goes."""

    def __init__(self, features: Sequence[Count]) -> None:
        self._markers = Markers(features)
        self._slope = weights(features) * np.log([feature.frequencies for feature in features]).T

    def terms(self, values: Floats) -> Floats:
        counts = np.fmax(self._markers.measured(values), 0)
        terms: Floats = self._slope[:, :, None] * np.minimum(counts, 1e200)
        return terms

    def totals(self, values: Floats) -> tuple[Floats, Floats]:
        values = self._markers.measured(values)
        largest = np.fmax.reduce(values)
        strangeness = np.where(largest > MAX_ORDINARY_COUNT, np.inf, largest * 0)
        return self._slope @ np.fmax(values, 0), strangeness
