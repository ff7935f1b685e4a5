"""From scores to probabilities, and how good those are. Arrays are (classes, rows)."""

import numpy as np

from gnb.bayes.feature import Floats, Integers

SMALLEST_PROBABILITY = 1e-15


def log_loss(probabilities: Floats, labels: Integers) -> float:
    given = probabilities[labels, np.arange(len(labels))]
    return float(-np.log(np.maximum(given, SMALLEST_PROBABILITY)).mean())
