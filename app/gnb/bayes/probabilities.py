"""From scores to probabilities, and how good those are. Arrays are (classes, rows)."""

import math

import numpy as np

from gnb.bayes.arrays import Floats, Integers

SMALLEST_PROBABILITY = 1e-15
Z_95 = 1.96  # standard errors on either side of a 95% interval


def softmax(scores: Floats) -> Floats:
    odds: Floats = scores - np.maximum.reduce(scores)
    np.exp(odds, out=odds)
    odds /= np.add.reduce(odds)
    return odds


def likeliest(probabilities: Floats) -> Integers:
    """Return each row's first class with the top probability."""
    if probabilities.size < 1_000:
        return np.asarray(probabilities.argmax(axis=0))
    # For many rows, this is four times as fast as argmax along the short axis.
    countdown = np.arange(len(probabilities), 0, -1, dtype=np.int16)[:, None]
    is_top = probabilities == np.maximum.reduce(probabilities)
    first: Integers = len(probabilities) - np.maximum.reduce(is_top * countdown).astype(np.intp)
    return first


def log_losses(probabilities: Floats, labels: Integers) -> Floats:
    given = probabilities[labels, np.arange(len(labels))]
    losses: Floats = -np.log(np.maximum(given, SMALLEST_PROBABILITY))
    return losses


def log_loss(probabilities: Floats, labels: Integers) -> float:
    return float(log_losses(probabilities, labels).mean())


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    """Return the 95% interval of a share of so many rows."""
    middle = (share * rows + Z_95**2 / 2) / (rows + Z_95**2)
    margin = Z_95 * math.sqrt(share * (1 - share) * rows + Z_95**2 / 4) / (rows + Z_95**2)
    return middle - margin, middle + margin
