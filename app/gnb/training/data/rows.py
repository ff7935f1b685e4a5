"""Labelled rows, and ways to split and sample them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gnb.bayes.arrays import Flags, Floats, Integers

FOLDS = 5
SAMPLE_ROWS = 50_000
SAMPLE_CELLS = 4_000_000
SAMPLED_OF_EACH_CLASS = 10


class Fold(NamedTuple):
    fitted: Flags
    held: Flags


@dataclass(frozen=True)
class Rows:
    """Each field has the rows on its last axis, and follows them wherever they go."""

    values: Floats  # (inputs, rows)
    labels: Integers
    groups: Floats | None = None  # rows with the same number are never split; NaN stands alone
    times: Floats | None = None  # rows are held out only from the fitting of earlier ones
    beside: Floats | None = None  # (inputs, rows) of a second model, to compare the two

    @property
    def size(self) -> int:
        return len(self.labels)

    @property
    def _fields(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if each is not None}

    def take(self, rows: Integers | Flags) -> "Rows":
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Rows(**{name: each.take(positions, axis=-1) for name, each in self._fields.items()})

    def folds(self, total: int, seed: int) -> list[Fold]:
        """Return this many folds, or fewer if groups or times are few. No row is held out twice.

        A group goes by the label of its first row.
        """
        if self.times is not None:
            return _folds_in_time(self.times, total)
        if self.groups is None:
            fold = _stratified(self.labels, total, seed)
        else:
            firsts, group = numbered(self.groups)
            fold = _stratified(self.labels[firsts], total, seed)[group]
        numbers = np.unique(fold)
        return [Fold(fold != at, fold == at) for at in numbers] if len(numbers) > 1 else []

    def spaced(self, most: int) -> "Rows":
        """Return at most this many of the rows, evenly spaced."""
        return self.take(np.arange(0, self.size, 1 + self.size // most))

    def with_values(self, values: Floats) -> "Rows":
        return replace(self, values=values)

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        names = parts[0]._fields
        return Rows(**{name: np.hstack([vars(each)[name] for each in parts]) for name in names})


def second_class_rows(labels: Integers) -> int:
    """Return the rows of the second commonest class, which limit what can be measured."""
    return int(np.sort(np.bincount(labels, minlength=2))[-2])


def numbered(groups: Floats) -> tuple[Integers, Integers]:
    """Return each group's first row, and each row's group, counted from 0."""
    _, firsts, group = np.unique(groups, return_index=True, return_inverse=True, equal_nan=False)
    return firsts, group


def _stratified(labels: Integers, total: int, seed: int) -> Integers:
    """Return each row's fold. Every class is spread evenly over the folds."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    fold = np.empty(len(labels), dtype=np.intp)
    fold[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % total
    return fold


def _folds_in_time(times: Floats, total: int) -> list[Fold]:
    """Cut the rows into periods, and hold out each but the first from all that came before it."""
    folds, rest = [], np.ones(len(times), dtype=bool)
    periods = min(total + 1, np.unique(times).size)
    for earlier in range(periods - 1, 0, -1):
        held = rest & (times >= start_of_latest(times[rest], 1 / (earlier + 1), earlier))
        rest = rest & ~held
        folds.append(Fold(rest, held))
    return folds[::-1]


def start_of_latest(times: Floats, share: float, earlier: int = 1) -> float:
    """Return the time from which on rows are nearest this share, with `earlier` times before it."""
    distinct, counts = np.unique(times, return_counts=True)
    from_each_on = counts[::-1].cumsum()[::-1]
    return float(distinct[earlier + np.abs(from_each_on[earlier:] - share * len(times)).argmin()])


class Sampler:
    """Keeps a seeded random sample of a stream of rows: those that draw the lowest keys."""

    def __init__(self, width: int, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._most = min(SAMPLE_ROWS, max(2_000, SAMPLE_CELLS // max(width, 1)))
        self._parts: list[Rows] = []
        self._keys = np.empty(0)
        self._highest_key = 1.0
        self._class_rows = np.zeros(0, dtype=np.intp)

    def add(self, rows: Rows) -> None:
        keys = self._draw(rows.labels)
        chosen = keys <= self._highest_key
        self._parts.append(rows.take(chosen))
        self._keys = np.hstack([self._keys, keys[chosen]])
        if len(self._keys) > 1.5 * self._most:
            self.sample()

    def sample(self) -> Rows:
        """Return the sample in the stream's order. Of a short stream, it is every row."""
        rows = Rows.joined(self._parts)
        if rows.size > self._most:
            self._highest_key = np.sort(self._keys)[self._most - 1]
            chosen = self._keys <= self._highest_key
            rows, self._keys = rows.take(chosen), self._keys[chosen]
        self._parts = [rows]
        return rows

    def _draw(self, labels: Integers) -> Floats:
        """A class's first rows are always kept, so that the sample knows of every class."""
        keys = self._random.random(len(labels))
        counts = np.bincount(labels, minlength=len(self._class_rows))
        seen = np.pad(self._class_rows, (0, len(counts) - len(self._class_rows)))
        for label in np.flatnonzero((seen < SAMPLED_OF_EACH_CLASS) & (counts > 0)):
            keys[np.flatnonzero(labels == label)[: SAMPLED_OF_EACH_CLASS - seen[label]]] = 0
        self._class_rows = seen + counts
        return keys
