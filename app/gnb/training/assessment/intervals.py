"""How far the difference between two versions' metrics on the same rows may be chance.

A metric's error is nearly the sum of one influence for each row. What the versions share cancels
row by row, and the squares of the rest add up to the variance. For AUC this is DeLong's method.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gnb.bayes.arrays import Flags, Floats, Integers
from gnb.bayes.probabilities import Z_95, likeliest
from gnb.training.assessment.scores import calibration_bins


class Difference(NamedTuple):
    """One version's figure less the other's, with its 95% interval."""

    difference: float
    low: float
    high: float

    @classmethod
    def of(cls, difference: float, variance: float) -> "Difference":
        margin = Z_95 * float(np.sqrt(max(variance, 0)))
        return cls(difference, difference - margin, difference + margin)


class Contingency(NamedTuple):
    """Each combination of a label and two predictions, and how many rows have it."""

    labels: Integers
    ours: Integers
    theirs: Integers
    rows: Integers

    def share_variances(self, ours: Integers, theirs: Integers, total: int) -> Floats:
        """Return the variance of the difference in the share of right answers, in each of some
        sets of rows. Each version's rows are numbered by their set: the labels give recalls.
        """
        influences, sizes = [], []
        for sets, predicted in ((ours, self.ours), (theirs, self.theirs)):
            is_right = predicted == self.labels
            size = np.maximum(np.bincount(sets, self.rows, total), 1)
            sizes.append(size)
            share = np.bincount(sets, self.rows * is_right, total) / size
            influences.append((is_right - share[sets]) / size[sets])
        first, second = influences
        own = np.bincount(ours, self.rows * first * (first - 2 * second * (ours == theirs)), total)
        other = np.bincount(theirs, self.rows * second**2, total)
        # One more changed row than was seen, or a class of two rows would seem certain.
        unseen = (self.ours != self.theirs).any() / np.minimum(*sizes) ** 2
        variances: Floats = own + other + unseen
        return variances


def calibration_influence(probabilities: Floats, labels: Integers) -> Floats:
    confidence = probabilities.max(axis=0)
    which, gaps = calibration_bins(confidence), confidence - (likeliest(probabilities) == labels)
    parts = gaps * np.sign(np.bincount(which, gaps))[which]
    influence: Floats = (parts - parts.mean()) / len(parts)
    return influence


def ranking_influence(probabilities: Floats, labels: Integers, sought: Sequence[int]) -> Floats:
    """Return each row's influence on AUC and on average precision, as (2, rows)."""
    total = np.zeros((2, len(labels)))
    for at in sought:
        total += _one_against_rest(probabilities[at], labels == at)
    return total / len(sought)


def _one_against_rest(scores: Floats, is_positive: Flags) -> tuple[Floats, Floats]:
    rank = np.unique(scores, return_inverse=True)[1]
    positives, negatives = (np.bincount(rank, side) for side in (is_positive, ~is_positive))
    hits, alarms = (each[::-1].cumsum()[::-1] for each in (positives, negatives))  # from a rank up

    beaten = 1 - (alarms - negatives / 2) / alarms[0]
    beating = (hits - positives / 2) / hits[0]
    auc = positives @ beaten / hits[0]
    on_auc = ((beaten - auc) / hits[0], (beating - auc) / alarms[0])

    # A row also moves the precision at every positive that it outranks.
    precision, pull = hits / (hits + alarms), positives / (hits + alarms) ** 2
    own = precision - positives @ precision / hits[0]
    on_precision = ((own + (pull * alarms).cumsum()) / hits[0], -(pull * hits).cumsum() / hits[0])
    return (
        np.where(is_positive, on_auc[0][rank], on_auc[1][rank]),
        np.where(is_positive, on_precision[0][rank], on_precision[1][rank]),
    )
