"""Finding the columns that give the class away, whatever the model makes of them.

Each row is judged by other rows alone, so that a column of many values cannot pass by memory.
"""

import numpy as np

from gnb.bayes.arrays import Floats, Integers
from gnb.registry.quality import PERFECT_SHARE
from gnb.training.data.rows import Rows

MIN_MISTAKES = 10  # that guessing must make, for a column that makes none to mean anything
MAX_ROWS = 5_000
MAX_COLUMNS = 8
COMMON_VALUES = 12


def leaking_inputs(rows: Rows, candidates: list[int]) -> list[int]:
    """Return each input that tells the class alone, or else a few that do so together."""
    rows = _balanced(rows)
    guessing = rows.size - np.bincount(rows.labels).max()
    if guessing < MIN_MISTAKES:
        return []
    allowed = PERFECT_SHARE * guessing
    codes = {at: _common_values(rows.values[at]) for at in candidates}
    alone = [
        at
        for at in candidates
        if _mistakes(codes[at], rows.labels) <= allowed
        or _neighbour_mistakes(rows.values[at], rows.labels) <= allowed
    ]
    return alone or _together(codes, rows.labels, guessing, allowed)


def _balanced(rows: Rows) -> Rows:
    """Thin a long table's common classes only, so that a rare one keeps its rows."""
    counts = np.bincount(rows.labels)
    most = MAX_ROWS / np.count_nonzero(counts)
    return rows.take(np.random.default_rng(0).random(rows.size) * counts[rows.labels] < most)


def _common_values(values: Floats) -> Integers:
    """Number a column's commonest values, a gap among them. All others share one number."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    codes: Integers = np.where(counts >= 5, np.minimum(ranks, COMMON_VALUES), COMMON_VALUES)
    return codes[which]


def _mistakes(cells: Integers, labels: Integers) -> int:
    """Count the rows that the other rows of their cell do not show the class of."""
    pairs, counts = np.unique(cells * (labels.max() + 1) + labels, return_counts=True)
    starts = np.flatnonzero(np.diff(pairs // (labels.max() + 1), prepend=-1))
    largest = np.maximum.reduceat(counts, starts)
    return len(labels) - int(largest[largest > 1].sum())


def _neighbour_mistakes(values: Floats, labels: Integers) -> float:
    """Count the changes of class along the values, beyond one for each further class."""
    shuffled = np.random.default_rng(0).permutation(len(values))  # or ties would keep their order
    ordered = labels[shuffled[np.argsort(values[shuffled], kind="stable")]]
    return (np.count_nonzero(np.diff(ordered)) - (np.unique(labels).size - 1)) / 1.5


def _together(
    codes: dict[int, Integers], labels: Integers, mistakes: int, allowed: float
) -> list[int]:
    """Add the column that removes the most mistakes, for as long as it removes a good part."""
    chosen: list[int] = []
    cells = np.zeros_like(labels)
    while codes and mistakes > allowed:
        split = {at: cells * (COMMON_VALUES + 1) + own for at, own in codes.items()}
        left = {at: _mistakes(own, labels) for at, own in split.items()}
        best = min(left, key=left.__getitem__)
        if len(chosen) == MAX_COLUMNS or left[best] > 0.9 * mistakes:
            return []
        chosen.append(best)
        cells, mistakes = split[best], left[best]
    return sorted(chosen)
