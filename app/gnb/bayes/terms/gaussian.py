"""Numbers: a bell curve for each class."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec.structs import replace

from gnb.bayes import chi_square, moments
from gnb.bayes.feature import (
    Flags,
    Floats,
    Integers,
    Markers,
    NumericFeature,
    Smoothing,
    weights,
    widened,
)
from gnb.bayes.moments import Moments
from gnb.bayes.transform import Transform, Transforms

OUTLIER_LEVEL = 0.999
MAX_EXPANDED_GAP = 1e3  # in variances; further from the centre, a square would lose digits
MAX_DEVIATIONS = 1e100  # further out, a square could overflow


class Gaussian(NumericFeature, kw_only=True, frozen=True, tag="gaussian"):
    """Lists have an entry for each class, and describe the transformed value if there is one."""

    fill: float | None = None  # stands in for a missing value, in place of dropping its term
    transform: Transform | None = None
    count: tuple[float, ...] = ()
    mean: tuple[float, ...] = ()
    squares: tuple[float, ...] = ()
    theta: tuple[float, ...] = ()
    var: tuple[float, ...] = ()

    @property
    def moments(self) -> Moments:
        return Moments(*np.array([self.count, self.mean, self.squares]))

    def transformed(self, values: Floats) -> Floats:
        return Transforms([self.transform]).apply(values[None])[0] if self.transform else values

    def learn(self, values: Floats, labels: Integers, class_total: int) -> Self:
        learned = moments.measure(self.transformed(self.measured(values)), labels, class_total)
        return self._holding(*(moments.merge(self.moments, learned) if self.count else learned))

    def widen(self, positions: list[int], class_total: int) -> Self:
        return self._holding(*(widened(each, positions, class_total) for each in self.moments))

    def _holding(self, *statistics: Floats) -> Self:
        count, mean, squares = (tuple(each.tolist()) for each in statistics)
        return replace(self, count=count, mean=mean, squares=squares)


def smooth(features: Sequence[Gaussian], class_count: Floats, how: Smoothing) -> list[Gaussian]:
    """Return the features with `theta` and `var` worked out from their statistics."""
    size, mean, squares = known = _with_fills(features, class_count)
    centre, total = moments.overall(known)
    pooled = squares.sum(1, keepdims=True) / np.maximum(size.sum(1, keepdims=True), 1)
    var = (squares + how.pooled_rows * pooled) / np.maximum(size + how.pooled_rows, 1)
    var += how.pooled_share * (pooled - var)
    # A class in which the feature was never measured is taken to be like all rows together.
    theta, var = np.where(size > 0, mean, centre), np.where(size > 0, var, total)
    var += how.var_smoothing * (total if how.per_feature else total.max())
    var[(var == 0) & (total == 0)] = 1  # a constant says nothing, at any variance
    return [
        replace(feature, theta=tuple(means), var=tuple(variances))
        for feature, means, variances in zip(features, theta.tolist(), var.tolist(), strict=True)
    ]


def _with_fills(features: Sequence[Gaussian], class_count: Floats) -> Moments:
    """Return (features, classes) moments in which each missing cell counts as its `fill`."""
    known = Moments(*np.array([(f.count, f.mean, f.squares) for f in features]).swapaxes(0, 1))
    if all(feature.fill is None for feature in features):
        return known
    fills = np.array([f.transformed(np.array([f.fill], dtype=float)) for f in features])
    filled = np.where(np.isnan(fills), 0, class_count - known.size)
    return moments.merge(known, Moments(filled, np.nan_to_num(fills), np.zeros_like(filled)))


class Preparation(Markers):
    """Takes a (features, rows) matrix from the user's values to those the bell curves describe."""

    def __init__(self, features: Sequence[Gaussian]) -> None:
        super().__init__(features)
        fills = np.array([[feature.fill] for feature in features], dtype=float)
        self.fills = None if np.isnan(fills).all() else fills
        transforms = [feature.transform for feature in features if feature.transform]
        self._transforms = Transforms(transforms) if transforms else None
        self._rows: Flags | slice = slice(None)
        if len(transforms) < len(features):
            self._rows = np.array([feature.transform is not None for feature in features])

    def prepared(self, measured: Floats) -> Floats:
        if self.fills is not None:
            measured = np.where(np.isnan(measured), self.fills, measured)
        if self._transforms is None:
            return measured
        prepared = measured.copy()
        prepared[self._rows] = self._transforms.apply(measured[self._rows])
        return prepared

    def out_of_reach(self, measured: Floats) -> Flags | None:
        """Return (features, rows) flags, or None if there is none to set."""
        if self._transforms is None:
            return None
        beyond = self._transforms.out_of_reach(measured[self._rows])
        if not np.count_nonzero(beyond):
            return None
        flags = np.zeros(measured.shape, dtype=bool)
        flags[self._rows] = beyond
        return flags


class Gaussians:
    """The `Likelihoods` of Gaussian features."""

    def __init__(self, features: Sequence[Gaussian]) -> None:
        self.preparation = Preparation(features)
        theta = np.array([feature.theta for feature in features]).T
        var = np.array([feature.var for feature in features]).T
        self._theta = np.ascontiguousarray(theta[:, :, None])
        self._var = var[:, :, None]
        self._peak = -0.5 * weights(features) * np.log(2 * np.pi * var)
        self._slope = -0.5 * weights(features) / var
        # A row's scores and its distances are both a constant plus factors times squared gaps.
        self._factors = np.stack([self._slope, 1 / var], axis=1)
        self._constants = np.stack([self._peak, np.zeros_like(var)], axis=1)
        self._centre, self._expanded = self._theta, None
        centre = np.average(theta, axis=0, weights=1 / var)
        if ((theta - centre) ** 2 / var).max() <= MAX_EXPANDED_GAP:
            # Multiplied out, the squares are shared by all classes, and the rest is one product.
            offsets = (theta - centre)[:, None]
            self._centre = centre[:, None]
            self._constants += self._factors * offsets**2
            linear = -2 * self._factors * offsets
            self._expanded = np.concatenate([self._factors, linear], axis=2).reshape(
                2 * len(var), -1
            )
        self._constant = self._constants.sum(axis=2, keepdims=True)
        degrees = range(1, len(features) + 1)
        self._cuts = np.array([0, *(chi_square.quantile(OUTLIER_LEVEL, n) for n in degrees)])

    def terms(self, values: Floats) -> Floats:
        prepared = self.preparation.prepared(self.preparation.measured(values))
        limit = MAX_DEVIATIONS * np.sqrt(np.minimum(self._var.min(axis=0), 1e100))
        squares = np.square(np.clip(prepared - self._theta, -limit, limit))
        terms = self._peak[:, :, None] + self._slope[:, :, None] * squares
        return np.where(np.isnan(prepared), 0.0, terms)

    def totals(self, values: Floats) -> tuple[Floats, Floats]:
        measured = self.preparation.measured(values)
        prepared = self.preparation.prepared(measured)
        gaps, missing = prepared - self._centre, np.isnan(prepared)
        constant, cut = self._constant, self._cuts[-1]
        if np.count_nonzero(missing):
            np.copyto(gaps, 0, where=missing)
            constant, cut = self._constants @ ~missing, self._cuts[::-1][missing.sum(axis=0)]
        if self._expanded is None:
            sums = self._factors @ np.square(gaps, out=gaps)
        else:
            sums = self._expanded @ np.concatenate([gaps * gaps, gaps])
            sums = sums.reshape(len(self._factors), 2, values.shape[1])
        sums += constant
        # An overflow may leave NaN, which must mean only that there is no value: 0 / 0.
        strangeness = np.fmin(np.minimum.reduce(sums[:, 1]), np.inf) / cut
        if self.preparation.fills is not None:
            strangeness[np.isnan(measured).all(axis=0)] = np.nan
        if (beyond := self.preparation.out_of_reach(measured)) is not None:
            strangeness[beyond.any(axis=0)] = np.inf
        return sums[:, 0], strangeness

    def culprits(self, values: Floats, limit: float) -> Flags:
        """Flag the fewest features of one (features, 1) row without which it would be ordinary."""
        measured = self.preparation.measured(values)
        beyond = self.preparation.out_of_reach(measured)
        flags = np.zeros(len(values), dtype=bool) if beyond is None else beyond[:, 0]
        distances = (np.square(self.preparation.prepared(measured) - self._theta) / self._var)[
            ..., 0
        ]
        while (left := np.flatnonzero(~flags & ~np.isnan(distances[0]))).size:
            nearest = distances[distances[:, left].sum(axis=1).argmin(), left]
            if nearest.sum() <= limit * self._cuts[left.size]:
                break
            flags[left[nearest.argmax()]] = True
        return flags
