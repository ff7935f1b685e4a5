"""How good a set of probabilities is."""

import numpy as np

from gnb.bayes.feature import Floats, Integers
from gnb.bayes.probabilities import log_loss
from gnb.registry.records import CalibrationBin, Scores

CALIBRATION_BINS = 10


class Tally:
    """Adds up batches of (classes, rows) probabilities against the true labels."""

    def __init__(self, class_total: int) -> None:
        self._confusion = np.zeros((class_total, class_total), dtype=int)
        self._bins = np.zeros((3, CALIBRATION_BINS))  # rows, summed confidence, right answers
        self._loss = 0.0

    def add(self, probabilities: Floats, labels: Integers) -> None:
        best, confidence = probabilities.argmax(axis=0), probabilities.max(axis=0)
        np.add.at(self._confusion, (labels, best), 1)
        which = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        self._bins += [
            np.bincount(which, w, CALIBRATION_BINS) for w in (None, confidence, best == labels)
        ]
        self._loss += log_loss(probabilities, labels) * len(labels) if len(labels) else 0

    def scores(self) -> Scores:
        confusion = self._confusion
        rows, right = int(confusion.sum()), confusion.diagonal()
        recall = _shares(right, confusion.sum(axis=1))
        return Scores(
            accuracy=int(right.sum()) / rows,
            balanced_accuracy=float(np.mean([share for share in recall if share is not None])),
            log_loss=self._loss / rows,
            calibration_error=float(np.abs(self._bins[1] - self._bins[2]).sum() / rows),
            precision=_shares(right, confusion.sum(axis=0)),
            recall=recall,
            confusion=confusion.tolist(),
            calibration=[
                CalibrationBin(confidence / count, hits / count, int(count))
                for count, confidence, hits in self._bins.T.tolist()
                if count
            ],
        )


def _shares(parts: Integers, wholes: Integers) -> list[float | None]:
    pairs = zip(parts.tolist(), wholes.tolist(), strict=True)
    return [part / whole if whole else None for part, whole in pairs]
