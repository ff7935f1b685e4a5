"""How far the numbers are from what naive Bayes assumes: normal and unrelated in each class.

Opposite faults cancel when classes are taken together, so each class is judged alone too. It has
fewer rows, so its figure counts only where it exceeds the common one by more than chance would.
"""

import math

import numpy as np

from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.model import Model
from gnb.bayes.terms.gaussian import Gaussian
from gnb.training.data.rows import Rows

MIN_ROWS = 20
KEPT_PAIRS = 20
MIN_CORRELATION = 0.3
SHAPE_ERRORS = 5  # standard errors; twice that for a kurtosis over 0, which one far row can make


def residuals(model: Model, rows: Rows) -> Rows:
    """Return each value in deviations from its class's mean, or NaN where there is no bell."""
    standard = np.full_like(rows.values, np.nan)
    for at, (feature, term, _) in enumerate(model.features):
        if isinstance(term, Gaussian):
            standard[at] = feature.transformed(rows.values[at]) - np.take(term.mean, rows.labels)
            standard[at] /= np.sqrt(np.take(term.var, rows.labels))
    return rows.with_values(standard)


def shape(values: Floats, labels: Integers) -> tuple[float, float]:
    """Return the skewness and excess kurtosis of one feature's residuals."""
    present = ~np.isnan(values)
    values, labels = values[present], labels[present]
    if not values.size:
        return 0.0, 0.0
    common, _ = _shapes(values, np.zeros_like(labels))
    own, rows = _shapes(values, labels)
    errors = np.sqrt([6 / rows, 24 / rows])
    errors[1, own[1] > 0] *= 2
    least = np.abs(own) - SHAPE_ERRORS * errors
    strongest = np.hstack([np.abs(common), least]).argmax(axis=1)
    skewness, kurtosis = np.hstack([common, own])[[0, 1], strongest].tolist()
    return round(skewness, 2), round(kurtosis, 2)


def _shapes(values: Floats, groups: Integers) -> tuple[Floats, Integers]:
    """Return each group's skewness and kurtosis, as (2, groups), and its rows."""
    rows = np.maximum(np.bincount(groups), 1)
    centered = values - (np.bincount(groups, values) / rows)[groups]
    squares = np.square(centered)
    second, third, fourth = (
        np.bincount(groups, power) / rows for power in (squares, squares * centered, squares**2)
    )
    is_judged = (rows >= MIN_ROWS) & (second > 1e-12)
    second = np.where(is_judged, second, 1)
    return np.where(is_judged, [third / second**1.5, fourth / second**2 - 3], 0), rows


def correlations(
    rows: Rows, names: list[str]
) -> tuple[list[tuple[str, str, float]], list[tuple[str, str, float, int]]]:
    """Return the strongest pairs of residuals in all classes together, and in single classes."""
    if rows.size < MIN_ROWS:
        return [], []
    common, _ = _correlations(rows.values)
    strongest, labels = np.zeros_like(common), np.zeros(common.shape, int)
    judged = np.flatnonzero(np.bincount(rows.labels) >= MIN_ROWS)
    # The largest of so many normal errors hardly ever passes this.
    errors = 1 + math.sqrt(2 * math.log(1 + len(judged) * common.size))
    for label in judged:
        own, pairs = _correlations(rows.values[:, rows.labels == label])
        fisher = np.arctanh(np.abs(own).clip(max=0.999))
        least = np.tanh(fisher - errors / np.sqrt(np.maximum(pairs - 3, 1)))
        stands_out = (least > np.abs(common)) & (np.abs(own) > np.abs(strongest))
        strongest[stands_out], labels[stands_out] = own[stands_out], label
    return (
        [(names[a], names[b], r) for a, b, r in _strongest(common)],
        [(names[a], names[b], r, int(labels[a, b])) for a, b, r in _strongest(strongest)],
    )


def _correlations(values: Floats) -> tuple[Floats, Floats]:
    """Return each pair's correlation above the diagonal, and the rows that have both."""
    present = (~np.isnan(values)).astype(float)
    means = np.nansum(values, axis=1) / np.maximum(present.sum(axis=1), 1)
    centered = np.nan_to_num(values - means[:, None])
    spreads = np.sqrt(np.square(centered) @ present.T)
    matrix = centered @ centered.T / np.maximum(spreads * spreads.T, 1e-9)
    return np.triu(matrix, k=1), present @ present.T


def _strongest(matrix: Floats) -> list[tuple[int, int, float]]:
    order = np.argsort(-np.abs(matrix), axis=None, kind="stable")[:KEPT_PAIRS]
    pairs = (divmod(at, len(matrix)) for at in order.tolist())
    return [
        (a, b, round(float(matrix[a, b]), 2))
        for a, b in pairs
        if abs(matrix[a, b]) >= MIN_CORRELATION
    ]
