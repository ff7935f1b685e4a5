"""Count, mean and sum of squared deviations: statistics that merge without loss."""

from typing import NamedTuple

import numpy as np

from gnb.bayes.arrays import Floats, Integers


class Moments(NamedTuple):
    """Arrays of one shape, with the classes on the last axis. An empty class is all zeros."""

    size: Floats
    mean: Floats
    squares: Floats


def measure(values: Floats, labels: Integers, class_total: int) -> Moments:
    """Return one feature's moments in each class, leaving out NaN."""
    present = ~np.isnan(values)
    if not present.all():
        values, labels = values[present], labels[present]
    size = np.bincount(labels, minlength=class_total).astype(float)
    divisor = np.maximum(size, 1)
    mean = np.bincount(labels, values, class_total) / divisor
    # Taking out the first sum's rounding error gives a constant a variance of exactly 0.
    mean += np.bincount(labels, values - mean[labels], class_total) / divisor
    squares = np.bincount(labels, np.square(values - mean[labels]), class_total)
    return Moments(size, mean, squares.astype(float))


def merge(a: Moments, b: Moments) -> Moments:
    """Return the moments of both sets of rows together (Chan, Golub and LeVeque's update)."""
    size = a.size + b.size
    share = b.size / np.maximum(size, 1)
    gap = b.mean - a.mean
    return Moments(size, a.mean + gap * share, a.squares + b.squares + gap**2 * a.size * share)


def overall(moments: Moments) -> tuple[Floats, Floats]:
    """Return the mean and variance over all classes, keeping the class axis with length 1."""
    size, mean, squares = moments
    share = size / np.maximum(size.sum(-1, keepdims=True), 1)
    origin = np.take_along_axis(mean, size.argmax(-1, keepdims=True), -1)
    centre = origin + (share * (mean - origin)).sum(-1, keepdims=True)
    spread = squares / np.maximum(size, 1) + (mean - centre) ** 2
    return centre, (share * spread).sum(-1, keepdims=True)
