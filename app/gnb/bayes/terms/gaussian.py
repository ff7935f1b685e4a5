"""A number: a bell curve for each class."""

import math
from collections.abc import Sequence
from itertools import repeat
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import to_builtins
from msgspec.structs import replace

from gnb.bayes import chi_square, moments
from gnb.bayes.arrays import Flags, Floats, Integers
from gnb.bayes.inputs import Input
from gnb.bayes.moments import Moments
from gnb.bayes.terms.term import BaseTerm, Context, Likelihoods, Spread, Steps, padded, weights
from gnb.errors import UserError

OUTLIER_LEVEL = 0.999
MAX_EXPANDED_GAP = 1e3  # in variances; further from the centre, a square would lose digits
MAX_DEVIATIONS = 1e100  # further out, a square could overflow


class Gaussian(BaseTerm, kw_only=True, frozen=True, tag="gaussian"):
    """On one input, after its transform. Lists have an entry for each class."""

    count: tuple[float, ...] = ()
    mean: tuple[float, ...] = ()
    squares: tuple[float, ...] = ()
    theta: tuple[float, ...] = ()
    var: tuple[float, ...] = ()

    @property
    def moments(self) -> Moments:
        return Moments(*np.array([self.count, self.mean, self.squares]))

    def learn(self, values: Sequence[Floats], labels: Integers, context: Context) -> Self:
        learned = moments.measure(values[0], labels, len(context.class_count))
        return self._holding(*(moments.merge(self.moments, learned) if self.count else learned))

    def with_classes(self, class_total: int) -> Self:
        return self._holding(*(padded(each, class_total) for each in self.moments))

    def _holding(self, *statistics: Floats) -> Self:
        count, mean, squares = (tuple(each.tolist()) for each in statistics)
        return replace(self, count=count, mean=mean, squares=squares)

    @classmethod
    def smooth(cls, terms: Sequence[Self], context: Context) -> list[Self]:
        how = context.smoothing
        size, mean, squares = known = _with_fills(terms, context)
        centre, total = moments.overall(known)
        pooled = squares.sum(1, keepdims=True) / np.maximum(size.sum(1, keepdims=True), 1)
        var = (squares + how.pooled_rows * pooled) / np.maximum(size + how.pooled_rows, 1)
        var += how.pooled_share * (pooled - var)
        # A class in which the input was never measured is taken to be like all rows together.
        theta, var = np.where(size > 0, mean, centre), np.where(size > 0, var, total)
        var += how.var_smoothing * (total if how.per_feature else total.max())
        var[(var == 0) & (total == 0)] = 1  # a constant says nothing, at any variance
        if var.min() < 1e-300:
            name = context.inputs[terms[var.min(axis=1).argmin()].inputs[0]].name
            raise UserError(
                f"{name!r} has no variance within a class, so it has no bell curve. "
                "Raise --var-smoothing above 0, or rescale or leave out the column."
            )
        return [
            replace(term, theta=tuple(means), var=tuple(variances))
            for term, means, variances in zip(terms, theta.tolist(), var.tolist(), strict=True)
        ]

    @classmethod
    def likelihoods(cls, terms: Sequence[Self]) -> Likelihoods:
        return _Bells(terms)

    @classmethod
    def shared_parameters(cls, terms: Sequence[Self], class_total: int) -> dict[str, Any]:
        return {
            "theta": [[term.theta[at] for term in terms] for at in range(class_total)],
            "var": [[term.var[at] for term in terms] for at in range(class_total)],
        }

    def parameters(self, place: int, feature: Input) -> dict[str, Any]:
        return {
            "missing_values": feature.missing_values,
            "fill": feature.fill,
            "transform": to_builtins(feature.transform),
        }

    def steps(self, place: int, value: float) -> Steps:
        deviations = list(map(math.sqrt, self.var))
        if math.isnan(value):
            return {"mean": self.theta, "deviation": deviations}
        value = min(max(value, -1e300), 1e300)  # JSON has no infinity
        heights = list(map(_height, repeat(value), self.theta, self.var))
        return {
            "scored_value": value,
            "mean": self.theta,
            "deviation": deviations,
            "density": heights,
        }

    def spread(self) -> Spread:
        rows, _, squares = self.moments
        return Spread(rows, squares / np.maximum(rows, 1), np.array(self.var))

    @np.errstate(all="ignore")
    def densities(self, feature: Input, values: Floats, classes: slice = slice(None)) -> Floats:
        """Return (classes, values) densities, per unit of the value that the user sends."""
        theta, var = np.array([self.theta[classes], self.var[classes]])[:, :, None]
        heights: Floats = np.exp(-0.5 * np.square(feature.transformed(values) - theta) / var)
        heights /= np.sqrt(2 * np.pi * var)
        if feature.transform:
            return np.nan_to_num(heights * feature.transform.slope(values))
        return heights

    def landmarks(self, feature: Input, at: int, points: int = 29) -> Floats:
        """Return values across the visible part of a class's curve, however narrow that is."""
        values: Floats = self.theta[at] + np.linspace(-3.5, 3.5, points) * math.sqrt(self.var[at])
        if feature.transform:
            values = feature.transform.inverse(values)
            values = values[np.isfinite(values)]
        [heights] = self.densities(feature, values, slice(at, at + 1))
        return values.compress(heights >= heights.max(initial=0) / 100)


def _height(value: float, mean: float, var: float) -> float:
    """For one value, where NumPy would take ten times as long."""
    gap = value - mean
    return math.exp(-0.5 * gap * gap / var) / math.sqrt(math.tau * var)


def _with_fills(terms: Sequence[Gaussian], context: Context) -> Moments:
    """Return (terms, classes) moments in which each missing cell counts as its input's `fill`."""
    known = Moments(*np.array([(t.count, t.mean, t.squares) for t in terms]).swapaxes(0, 1))
    inputs = [context.inputs[term.inputs[0]] for term in terms]
    if all(each.fill is None for each in inputs):
        return known
    fills = np.array([each.transformed(np.array([each.fill], dtype=float)) for each in inputs])
    filled = np.where(np.isnan(fills), 0, context.class_count - known.size)
    return moments.merge(known, Moments(filled, np.nan_to_num(fills), np.zeros_like(filled)))


class _Squares(NamedTuple):
    """For each class, a row's score and its distance are both offsets plus factors times gaps."""

    centre: Floats  # what the gaps are measured from
    factors: Floats
    offsets: Floats  # (classes, score or distance, inputs)
    whole_offset: Floats  # their sum, for a row with every input


def _squares(theta: Floats, var: Floats, peak: Floats, slope: Floats) -> _Squares:
    """Where it loses no digits, multiply the squares out around one centre for all classes.

    The squares are then shared, and the rest is one matrix product.
    """
    factors = np.stack([slope, 1 / var], axis=1)
    offsets = np.stack([peak, np.zeros_like(var)], axis=1)
    centre = np.average(theta, axis=0, weights=1 / var)
    if ((theta - centre) ** 2 / var).max() > MAX_EXPANDED_GAP:
        return _Squares(theta[:, :, None].copy(), factors, offsets, offsets.sum(2, keepdims=True))
    shifts = (theta - centre)[:, None]
    offsets += factors * shifts**2
    factors = np.concatenate([factors, -2 * factors * shifts], axis=2).reshape(2 * len(var), -1)
    return _Squares(centre[:, None], factors, offsets, offsets.sum(2, keepdims=True))


class _Bells(Likelihoods):
    def __init__(self, terms: Sequence[Gaussian]) -> None:
        theta = np.array([term.theta for term in terms]).T
        var = np.array([term.var for term in terms]).T
        self._theta, self._var = theta[:, :, None], var[:, :, None]
        self._largest_gap = MAX_DEVIATIONS * np.sqrt(np.minimum(self._var.min(axis=0), 1e100))
        self._peak = -0.5 * weights(terms) * np.log(2 * np.pi * var)
        self._slope = -0.5 * weights(terms) / var
        self._squares = _squares(theta, var, self._peak, self._slope)
        if self._squares.centre.ndim == 3:
            self.row_cells = theta.size
        degrees = range(1, len(terms) + 1)
        self._cuts = np.array([0, *(chi_square.quantile(OUTLIER_LEVEL, n) for n in degrees)])

    def contributions(self, values: Floats) -> Floats:
        squares = np.square(np.minimum(np.abs(values - self._theta), self._largest_gap))
        contributions = self._peak[:, :, None] + self._slope[:, :, None] * squares
        return np.where(np.isnan(values), 0.0, contributions)

    def totals(self, values: Floats) -> tuple[Floats, Floats]:
        centre, factors, offsets, whole_offset = self._squares
        gaps, missing = values - centre, np.isnan(values)
        offset, cut = whole_offset, self._cuts[-1]
        if np.count_nonzero(missing):
            np.copyto(gaps, 0, where=missing)
            absent = missing.sum(axis=0, dtype=np.int32)  # quicker than in 64 bits
            offset, cut = offsets @ ~missing, self._cuts[::-1].take(absent)
        if gaps.ndim == 2:  # all classes share the centre
            sums = factors @ np.concatenate([gaps * gaps, gaps])
            sums = sums.reshape(len(offsets), 2, values.shape[1])
        else:
            sums = factors @ np.square(gaps, out=gaps)
        sums += offset
        # An overflow may leave NaN, which must mean only that there is no value: 0 / 0.
        return sums[:, 0], np.fmin(np.minimum.reduce(sums[:, 1]), np.inf) / cut

    def culprits(self, values: Floats, limit: float) -> Flags:
        """Flag the fewest inputs without which the row would be ordinary."""
        flags = np.zeros(len(values), dtype=bool)
        distances = (np.square(values - self._theta) / self._var)[..., 0]
        while (left := np.flatnonzero(~flags & ~np.isnan(distances[0]))).size:
            nearest = distances[distances[:, left].sum(axis=1).argmin(), left]
            if nearest.sum() <= limit * self._cuts[left.size]:
                break
            flags[left[nearest.argmax()]] = True
        return flags
