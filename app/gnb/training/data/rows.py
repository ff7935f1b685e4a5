"""Labelled rows, and ways to split and sample them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gnb.bayes.feature import Flags, Floats, Integers

FOLDS = 5
SAMPLE_ROWS = 50_000
SAMPLE_CELLS = 4_000_000
SAMPLED_OF_EACH_CLASS = 10


class Rows(NamedTuple):
    values: Floats  # (features, rows)
    labels: Integers

    @property
    def size(self) -> int:
        return len(self.labels)

    def take(self, rows: Integers | Flags) -> "Rows":
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Rows(self.values.take(positions, axis=1), self.labels[positions])


def folds(labels: Integers, total: int, seed: int) -> Iterator[Flags]:
    """Yield each fold's held-out rows. Every class is spread evenly over the folds."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    fold = np.empty(len(labels), dtype=np.intp)
    fold[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % total
    return (fold == number for number in range(total))


class Sampler:
    """Keeps a seeded random sample of a stream of rows: those that draw the lowest tickets."""

    def __init__(self, width: int, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._most = min(SAMPLE_ROWS, max(2_000, SAMPLE_CELLS // max(width, 1)))
        self._parts: list[Rows] = []
        self._tickets = np.empty(0)
        self._highest_ticket = 1.0
        self._class_rows = np.zeros(0, dtype=np.intp)

    def add(self, rows: Rows) -> None:
        tickets = self._draw(rows.labels)
        chosen = tickets <= self._highest_ticket
        self._parts.append(rows.take(chosen))
        self._tickets = np.hstack([self._tickets, tickets[chosen]])
        if len(self._tickets) > 1.5 * self._most:
            self.sample()

    def sample(self) -> Rows:
        """Return the sample in the stream's order. Of a short stream, it is every row."""
        rows = Rows(*map(np.hstack, zip(*self._parts, strict=True)))
        if rows.size > self._most:
            self._highest_ticket = np.sort(self._tickets)[self._most - 1]
            chosen = self._tickets <= self._highest_ticket
            rows, self._tickets = rows.take(chosen), self._tickets[chosen]
        self._parts = [rows]
        return rows

    def _draw(self, labels: Integers) -> Floats:
        """A class's first rows always win, so that the sample knows of every class."""
        tickets = self._random.random(len(labels))
        counts = np.bincount(labels, minlength=len(self._class_rows))
        seen = np.pad(self._class_rows, (0, len(counts) - len(self._class_rows)))
        for label in np.flatnonzero((seen < SAMPLED_OF_EACH_CLASS) & (counts > 0)):
            tickets[np.flatnonzero(labels == label)[: SAMPLED_OF_EACH_CLASS - seen[label]]] = 0
        self._class_rows = seen + counts
        return tickets
