"""The joint bell: one Gaussian over several numbers, with a covariance for each class.

It sees how the inputs move together, which their own bells cannot.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, ClassVar, Self

import numpy as np
from msgspec.structs import replace

from gnb.bayes.arrays import Flags, Floats, Grid, Integers, as_grid
from gnb.bayes.terms.term import BaseTerm, Context, Likelihoods, Smoothing, padded

RIDGE = 1e-4  # on the diagonal, so that duplicate inputs leave a covariance that can be inverted
MIN_OWN_ROWS = 10
MAX_DEVIATIONS = 1e6  # further out, rounding would outweigh the differences between classes

_LOG_2_PI = math.log(2 * math.pi)


class Joint(BaseTerm, kw_only=True, frozen=True, tag="joint"):
    """Of (value - center) / scale. Grids are classes by inputs; each class has a square matrix."""

    is_own: ClassVar[bool] = False

    center: tuple[float, ...]
    scale: tuple[float, ...]
    # What a missing cell counts as in learning. It is fixed beforehand, so that statistics merge
    # without sums by pairs, whose differences would give away a row with a rare gap.
    stand_ins: Grid
    count: Grid = ()  # the cells that were measured
    mean: Grid = ()
    comoments: tuple[Grid, ...] = ()
    covariance: tuple[Grid, ...] = ()

    def learn(self, values: Sequence[Floats], labels: Integers, context: Context) -> Self:
        standard = (np.transpose(values) - self.center) / self.scale
        count, mean, comoments = self._statistics(len(context.class_count))
        for label in np.unique(labels).tolist():
            own = standard[labels == label]
            missing = np.isnan(own)
            own = np.where(missing, self.stand_ins[label], own)
            centred, gap = own - own.mean(axis=0), own.mean(axis=0) - mean[label]
            share = len(own) / context.class_count[label]  # Chan, Golub and LeVeque's update
            comoments[label] += centred.T @ centred + np.outer(gap, gap) * len(own) * (1 - share)
            mean[label] += gap * share
            count[label] += len(own) - missing.sum(axis=0)
        return self._holding(count, mean, comoments)

    def with_classes(self, class_total: int) -> Self:
        wider = replace(self, stand_ins=as_grid(padded(self.stand_ins, class_total)))
        return wider._holding(*self._statistics(class_total))

    def marginal(self, inputs: Sequence[int]) -> Self:
        """Return the fitted bell of only some of its inputs, which are then numbered from 0."""
        at = [self.inputs.index(row) for row in inputs]
        center, scale = np.array([self.center, self.scale])[:, at].tolist()
        return replace(
            self,
            inputs=tuple(range(len(at))),
            center=tuple(center),
            scale=tuple(scale),
            mean=as_grid(np.array(self.mean)[:, at]),
            covariance=tuple(map(as_grid, np.array(self.covariance)[:, at][:, :, at])),
        )

    def _statistics(self, class_total: int) -> list[Floats]:
        width = len(self.inputs)
        if not self.count:
            return [np.zeros((class_total, *[width] * axes)) for axes in (1, 1, 2)]
        return [padded(each, class_total) for each in (self.count, self.mean, self.comoments)]

    def _holding(self, count: Floats, mean: Floats, comoments: Floats) -> Self:
        matrices = tuple(map(as_grid, comoments))
        return replace(self, count=as_grid(count), mean=as_grid(mean), comoments=matrices)

    @classmethod
    def smooth(cls, terms: Sequence[Self], context: Context) -> list[Self]:
        [term] = terms
        count, comoments = np.array(term.count), np.array(term.comoments)
        comoments = _hiding_small_classes(comoments, context.class_count)
        covariance = _covariances(comoments, count, context.smoothing)
        matrices = tuple(map(as_grid, comoments)), tuple(map(as_grid, covariance))
        return [replace(term, comoments=matrices[0], covariance=matrices[1])]

    def remark(self) -> str:
        return "in the joint bell"

    @classmethod
    def likelihoods(cls, terms: Sequence[Self]) -> Likelihoods:
        [term] = terms
        return _JointBell(term)

    @classmethod
    def shared_parameters(cls, terms: Sequence[Self], class_total: int) -> dict[str, Any]:
        keys = "weight", "inputs", "center", "scale", "mean", "covariance"
        return {"joint": {key: getattr(terms[0], key) for key in keys}} if terms else {}


def _hiding_small_classes(comoments: Floats, rows: Floats) -> Floats:
    """The co-moments of few rows span just those rows, so such classes get a share of a pool's."""
    enough = max(MIN_OWN_ROWS, comoments.shape[1] + 2)
    small, degrees = rows < enough, np.maximum(rows - 1, 0)
    # Unless they hide each other, they stay out of the pool, from which theirs could be worked out.
    pool = small if degrees[small].sum() >= enough else ~small
    shared = comoments[pool].sum(axis=0) / max(degrees[pool].sum(), 1)
    return np.where(small[:, None, None], degrees[:, None, None] * shared, comoments)


def _covariances(comoments: Floats, count: Floats, how: Smoothing) -> Floats:
    """Each input's spread is over the cells that were measured, so that gaps do not narrow it."""
    measured = np.sqrt(np.maximum(count.sum(axis=0), 1))
    pooled = comoments.sum(axis=0) / np.outer(measured, measured)
    own = np.sqrt(count + 1)
    covariance: Floats = (comoments + pooled) / (own[:, :, None] * own[:, None, :])
    covariance += (how.covariance_pooling or 0) * (pooled - covariance)
    diagonal = np.eye(len(pooled))
    covariance *= 1 - (how.covariance_shrinkage or 0) * (1 - diagonal)
    return covariance + RIDGE * diagonal


class _JointBell(Likelihoods):
    def __init__(self, term: Joint) -> None:
        self._weight, self._covariance = term.weight, np.array(term.covariance)
        self._center, self._scale = np.array([term.center, term.scale])[:, :, None]
        self._mean = np.array(term.mean)[:, :, None]
        self._precision = np.linalg.inv(self._covariance)
        self.row_cells = self._precision.size
        self._whitening = lru_cache(maxsize=16)(partial(_whitening, self._covariance))
        factors = np.linalg.cholesky(self._covariance).diagonal(axis1=1, axis2=2)
        self._offset = (2 * np.log(factors) + _LOG_2_PI).sum(axis=1, keepdims=True)

    def totals(self, values: Floats) -> tuple[Floats, None]:
        gaps, missing = self._gaps(values), np.isnan(values)
        if any_missing := np.count_nonzero(missing):
            np.copyto(gaps, 0, where=missing)
        pulls = self._precision @ gaps
        deviance = np.einsum("cir,cir->cr", gaps, pulls) + self._offset
        if any_missing:
            absent = missing.sum(axis=0)
            for total in np.flatnonzero(np.bincount(absent)[1:]).tolist():
                rows = np.flatnonzero(absent == total + 1)
                deviance[:, rows] += self._marginalised(pulls, missing, rows)
        return -0.5 * self._weight * deviance, None

    def _marginalised(self, pulls: Floats, missing: Flags, rows: Integers) -> Floats:
        """Return what leaving their missing inputs out adds to rows that lack as many of them.

        With those inputs m and the pulls g, that is logdet P[m,m] - g[m]' inv(P[m,m]) g[m].
        Gaussian elimination gives both, for all rows at once.
        """
        absent = missing.T[rows].nonzero()[1].reshape(len(rows), -1).T
        matrix, pull = self._precision[:, absent[:, None], absent], pulls[:, absent, rows]
        change = np.full((len(pulls), len(rows)), -len(absent) * _LOG_2_PI)
        for _ in absent:
            pivot, first = matrix[:, 0, 0], pull[:, 0]
            change += np.log(pivot) - first * first / pivot
            ratios = matrix[:, 1:, 0] / pivot[:, None]
            pull = pull[:, 1:] - ratios * first[:, None]
            matrix = matrix[:, 1:, 1:] - ratios[:, :, None] * matrix[:, None, 0, 1:]
        return change

    def term_scores(self, values: Floats) -> Floats:
        return self.totals(values)[0][:, None]

    def conditionals(self, values: Floats) -> Floats:
        whole, inputs = self.totals(values)[0], np.arange(len(values))[:, None]
        others = (self.totals(np.where(inputs == at, np.nan, values))[0] for at in inputs)
        return np.stack([whole - each for each in others], axis=1)

    def contributions(self, values: Floats) -> Floats:
        """Share by the symmetric root of the correlations, which favours no order and no unit."""
        gaps = self._gaps(values)
        shares = np.zeros_like(gaps)
        for pattern, rows in _by_pattern(~np.isnan(values)).items():
            measured, whitening, offsets = self._whitening(pattern)
            whitened = whitening @ gaps.take(rows, axis=2).take(measured, axis=1)
            shares[:, measured[:, None], rows] = whitened * whitened + offsets
        return -0.5 * self._weight * shares

    def _gaps(self, values: Floats) -> Floats:
        standard = (values - self._center) / self._scale
        gaps: Floats = (
            np.minimum(np.maximum(standard, -MAX_DEVIATIONS), MAX_DEVIATIONS) - self._mean
        )
        return gaps


def _by_pattern(measured: Flags) -> dict[bytes, list[int]]:
    """Return the rows that have each set of inputs."""
    rows = defaultdict(list)
    for row, pattern in enumerate(measured.T):
        rows[pattern.tobytes()].append(row)
    return rows


def _whitening(covariance: Floats, pattern: bytes) -> tuple[Integers, Floats, Floats]:
    """Return a pattern's inputs and, by class, their inverse root and shares of the log volume."""
    measured = np.flatnonzero(np.frombuffer(pattern, dtype=bool))
    covariance = covariance[:, measured[:, None], measured]
    deviations = np.sqrt(covariance.diagonal(axis1=1, axis2=2))[:, :, None]
    sizes, axes = np.linalg.eigh(covariance / deviations / deviations.mT)
    root = axes / np.sqrt(sizes)[:, None] @ axes.mT / deviations.mT
    log_volume = axes**2 @ np.log(sizes)[:, :, None] + 2 * np.log(deviations)
    return measured, root, log_volume + _LOG_2_PI
