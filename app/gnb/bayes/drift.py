"""Whether live rows come from the same distribution as the training rows, judged from counts."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from gnb.bayes import chi_square
from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.inputs import Input, Inputs

MIN_ROWS = 200
FALSE_ALARM_RATE = 0.001  # of a whole window, shared among the features
TESTS = 3  # of each feature
MIN_EXPECTED = 8  # rows of the smaller sample in a group, for the chi-square law to hold


class Comparison(NamedTuple):
    """Each has an entry for each feature."""

    p_value: Floats
    distance: Floats  # the share of rows that would have to change bins, from 0 to 1


def bin_total(feature: Input, edges: Sequence[float]) -> int:
    """Return how many bins there are. The last is for missing values."""
    return len(feature.categories or edges) + 2


def bins(feature: Input, edges: Sequence[float], values: Floats) -> Integers:
    """Return each value's bin: the gap between edges, or the category with unknown ones next."""
    found: Integers = Bins([feature], [edges]).find(values[None])[0]
    return found


class Bins:
    """The bins of several features, which are numbered one feature after another."""

    def __init__(self, features: Sequence[Input], edges: Sequence[Sequence[float]]) -> None:
        self._inputs = Inputs(features)
        self._totals = np.array(list(map(bin_total, features, edges)))
        self.missing = np.cumsum(self._totals) - 1  # each feature's last bin
        self.starts = self.missing + 1 - self._totals
        self._is_number = np.array([each.is_number for each in features])
        # Each feature's first edge, then each one's second, and so on.
        self._edges = np.array(list(zip_longest(*edges, fillvalue=np.nan)))

    def find(self, values: Floats) -> Integers:
        """Return the bin of each of the (features, rows) values."""
        values = np.ascontiguousarray(self._inputs.measured(values))
        passed = np.zeros(values.shape, dtype=np.uint16)
        for edges in self._edges:
            passed += values >= edges[:, None]
        category = np.where(values < 0, self._totals[:, None] - 2, values)
        found = np.where(self._is_number[:, None], passed, category) + self.starts[:, None]
        bins: Integers = np.where(np.isnan(values), self.missing[:, None], found).astype(np.intp)
        return bins

    def compare(self, training: Floats, live: Floats) -> Comparison:
        """Test each feature, given two samples' counts of all the bins."""
        found = np.empty((2, len(self._totals)))
        samples = np.append(training, 0), np.append(live, 0)
        for features, places in self._alike:
            tables = (each[places] for each in samples)
            found[:, features] = compare(*tables, ordered=self._is_number[features[0]])
        return Comparison(*found)

    @cached_property
    def _alike(self) -> list[tuple[Integers, Integers]]:
        """Features that are tested together, and their bins, filled up with an empty one at -1."""
        groups = defaultdict(list)
        for at, total in enumerate(self._totals.tolist()):
            groups[self._is_number[at], total.bit_length()].append(at)
        alike = []
        for features in map(np.array, groups.values()):
            places = self.starts[features, None] + np.arange(self._totals[features].max())
            places[places >= self.missing[features, None]] = -1
            places[:, -1] = self.missing[features]
            alike.append((features, places))
        return alike


@np.errstate(all="ignore")  # a test that cannot be made is worked out, and then not used
def compare(training: Floats, live: Floats, *, ordered: bool) -> Comparison:
    """Test two samples' (features, bins) counts for a change in shape, missing rate or rank."""
    table = np.array([training, live], dtype=float).reshape(2, -1, live.shape[-1])
    present = table[..., :-1]
    if not ordered:
        order = np.argsort(present.sum(axis=0, keepdims=True), kind="stable")
        present = np.take_along_axis(present, order, axis=-1)
    missing = np.stack([present.sum(axis=-1), table[..., -1]], axis=-1)
    p_values = np.minimum(_homogeneity(present), _homogeneity(missing))
    if ordered:
        p_values = np.minimum(p_values, _shift(present))
    shares = table / table.sum(axis=-1, keepdims=True)
    distances = np.abs(shares[0] - shares[1]).sum(axis=-1) / 2
    return Comparison(np.minimum(1, TESTS * p_values), distances)


def _homogeneity(table: Floats) -> Floats:
    """Return Pearson's p-values for a (2, features, bins) table, with thin bins joined."""
    sizes = table.sum(axis=-1, keepdims=True)
    needed = MIN_EXPECTED * sizes.sum(axis=0) / sizes.min(axis=0)
    observed, degrees = _joined(table, needed[:, 0])
    expected = sizes / sizes.sum(axis=0) * observed.sum(axis=0)
    statistics = np.sum((observed - expected) ** 2 / expected, axis=(0, 2), where=expected > 0)
    tails = list(map(chi_square.tail, statistics.tolist(), np.maximum(degrees, 1).tolist()))
    return np.where(degrees > 0, tails, _rare_bin(table))


def _joined(table: Floats, needed: Floats) -> tuple[Floats, Integers]:
    """Join neighbouring bins until each has the rows needed. Also return the last one's place."""
    _, features, width = table.shape
    places = np.empty((width, features), dtype=np.intp)
    place, held = np.zeros(features, dtype=np.intp), np.zeros(features)
    for at, rows in enumerate(table.sum(axis=0).T):
        is_full = held >= needed
        places[at] = place = place + is_full
        held[is_full] = 0
        held += rows
    last = np.maximum(place - (held < needed), 0)
    cells = (np.minimum(places, last) + width * np.arange(features)).T.ravel()
    joined = [np.bincount(cells, sample.ravel(), len(cells)) for sample in table]
    return np.reshape(joined, table.shape), last


def _rare_bin(table: Floats) -> Floats:
    """Return Chernoff's bound, for when all bins but one are too thin for Pearson's test."""
    sizes, commonest = table.sum(axis=-1), table.sum(axis=0).argmax(axis=-1)
    rare = sizes - table[:, np.arange(len(commonest)), commonest]
    expected = rare.sum(axis=0) * sizes / sizes.sum(axis=0)
    surprise = np.sum(rare * np.log(rare / expected), axis=0, where=rare > 0)
    bounds: Floats = np.minimum(1, 2 * np.exp(-surprise))
    return bounds


def _shift(table: Floats) -> Floats:
    """Return the two-sided p-values of the Mann-Whitney test, with each bin a tie."""
    sizes, ties = table.sum(axis=-1), table.sum(axis=0)
    total, smaller = sizes.sum(axis=0), sizes.min(axis=0)
    ranks = np.cumsum(ties, axis=-1) - ties / 2 - total[:, None] / 2
    variances = sizes.prod(axis=0) * (ties * ranks**2).sum(axis=-1) / (total * (total - 1))
    scores = np.abs((table[1] * ranks).sum(axis=-1)) / np.sqrt(2 * variances)
    is_thin = (total - ties.max(axis=-1)) * smaller < MIN_EXPECTED * total
    return np.where(is_thin | (smaller < MIN_EXPECTED), 1, list(map(math.erfc, scores.tolist())))
