"""Whether live rows come from the same distribution as the training rows, judged from counts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gnb.bayes import chi_square
from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.inputs import Input

MIN_ROWS = 200
FALSE_ALARM_RATE = 0.001  # of a whole window, shared among the features
MIN_EXPECTED = 8  # rows of the smaller sample in a group, for the chi-square law to hold


class Comparison(NamedTuple):
    p_value: float
    distance: float  # the share of rows that would have to change bins, from 0 to 1


def bin_total(feature: Input, edges: Sequence[float]) -> int:
    """Return how many bins there are. The last is for missing values."""
    return len(feature.categories or edges) + 2


def bins(feature: Input, edges: Sequence[float], values: Floats) -> Integers:
    """Return each value's bin: the gap between edges, or the category with unknown ones next."""
    if feature.categories:
        found = np.where(values < 0, len(feature.categories), values)
    else:
        values = feature.measured(values)
        found = np.searchsorted(edges, values, side="right")
    return np.where(np.isnan(values), bin_total(feature, edges) - 1, found).astype(np.intp)


def compare(training: Floats, live: Floats, *, ordered: bool) -> Comparison:
    """Test two samples' bin counts for a change in shape, missing rate or, if ordered, rank."""
    order = np.arange(len(live) - 1) if ordered else np.argsort((training + live)[:-1])
    present = np.array([training[order], live[order]])
    missing = np.array([present.sum(axis=1), [training[-1], live[-1]]]).T
    tests = [_homogeneity(present), _homogeneity(missing), _shift(present) if ordered else 1.0]
    distance = np.abs(training / training.sum() - live / live.sum()).sum() / 2
    return Comparison(min(1.0, len(tests) * min(tests)), float(distance))


def _homogeneity(table: Floats) -> float:
    """Return the p-value of Pearson's test on a (2, bins) table, with thin bins joined."""
    sizes = table.sum(axis=1)
    if not sizes.all():
        return 1.0
    needed = MIN_EXPECTED * sizes.sum() / sizes.min()
    groups = [np.zeros(2)]
    for column in table.T:
        if groups[-1].sum() >= needed:
            groups.append(np.zeros(2))
        groups[-1] += column
    if len(groups) > 1 and groups[-1].sum() < needed:
        last = groups.pop()
        groups[-1] += last
    if len(groups) < 2:
        return _rare_bin(table)
    observed = np.array(groups).T
    expected = np.outer(sizes, observed.sum(axis=0)) / sizes.sum()
    return chi_square.tail(((observed - expected) ** 2 / expected).sum(), len(groups) - 1)


def _rare_bin(table: Floats) -> float:
    """Return Chernoff's bound, for when all bins but one are too thin for Pearson's test."""
    rare = table.sum(axis=1) - table[:, table.sum(axis=0).argmax()]
    expected = rare.sum() * table.sum(axis=1) / table.sum()
    surprise = sum(
        seen * math.log(seen / due) for seen, due in zip(rare, expected, strict=True) if seen
    )
    return min(1.0, 2 * math.exp(-surprise))


def _shift(table: Floats) -> float:
    """Return the two-sided p-value of the Mann-Whitney test, with each bin a tie."""
    sizes, ties = table.sum(axis=1), table.sum(axis=0)
    total = sizes.sum()
    if sizes.min() < MIN_EXPECTED or (total - ties.max()) * sizes.min() < MIN_EXPECTED * total:
        return 1.0
    ranks = np.cumsum(ties) - ties / 2 - total / 2
    variance = sizes.prod() * (ties * ranks**2).sum() / (total * (total - 1))
    return math.erfc(abs(table[1] @ ranks) / math.sqrt(2 * variance))
