"""How good a set of probabilities is."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from gnb.bayes.arrays import Flags, Floats, Integers, Label
from gnb.bayes.decision import Decider, rarest
from gnb.bayes.model import Model
from gnb.bayes.probabilities import likeliest, log_loss
from gnb.bayes.words import class_keys
from gnb.registry.held_out import HeldOut
from gnb.registry.records import CalibrationBin, Scores

OVERALL = (
    "accuracy",
    "balanced_accuracy",
    "auc",
    "average_precision",
    "log_loss",
    "calibration_error",
)
OF_EACH_CLASS = ("recall", "precision")
CALIBRATION_BINS = 10
MAX_RANKED_PROBABILITIES = 10_000_000


class Tally:
    """Adds up batches of (classes, rows) probabilities against the true labels."""

    def __init__(self, class_total: int, positive: int | None = None) -> None:
        """Of two classes, `positive` is the one whose average precision counts; else the rarer."""
        self._positive = positive
        self._confusion = np.zeros((class_total, class_total), dtype=int)
        self._bins = np.zeros((3, CALIBRATION_BINS))  # rows, summed confidence, right answers
        self._loss = 0.0
        # Ranking needs the rows themselves: all of them, or past a size a random share.
        self._kept: list[tuple[Floats, Integers]] = []
        self._kept_share, self._random = 1.0, np.random.default_rng(0)

    def add(self, probabilities: Floats, labels: Integers, best: Integers | None = None) -> None:
        """`best` is each row's prediction, where a rule may make that other than the likeliest."""
        top, confidence = likeliest(probabilities), probabilities.max(axis=0)
        np.add.at(self._confusion, (labels, top if best is None else best), 1)
        which = calibration_bins(confidence)
        self._bins += [
            np.bincount(which, w, CALIBRATION_BINS) for w in (None, confidence, top == labels)
        ]
        self._loss += log_loss(probabilities, labels) * len(labels) if len(labels) else 0
        self._kept.append(self._thinned(probabilities, labels, self._kept_share))
        if sum(each.size for each, _ in self._kept) > MAX_RANKED_PROBABILITIES:
            self._kept = [self._thinned(*part, 0.5) for part in self._kept]
            self._kept_share /= 2

    def _thinned(
        self, probabilities: Floats, labels: Integers, share: float
    ) -> tuple[Floats, Integers]:
        chosen = self._random.random(len(labels)) < share if share < 1 else slice(None)
        return probabilities[:, chosen], labels[chosen]

    def held_out(self) -> HeldOut:
        probabilities, labels = map(np.hstack, zip(*self._kept, strict=True))
        return HeldOut(probabilities, labels, np.full(len(labels), 1 / self._kept_share))

    def scores(self) -> Scores:
        rows = int(self._confusion.sum())
        kept = self.held_out()
        auc, average_precision = _ranking(kept.probabilities, kept.labels, self._positive)
        return Scores(
            **_of_confusion(self._confusion),
            log_loss=self._loss / rows,
            calibration_error=float(np.abs(self._bins[1] - self._bins[2]).sum() / rows),
            auc=auc,
            average_precision=average_precision,
            calibration=[
                CalibrationBin(confidence / count, hits / count, int(count))
                for count, confidence, hits in self._bins.T.tolist()
                if count
            ],
        )


def calibration_bins(confidence: Floats) -> Integers:
    return np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)


def by_name(scores: Scores, classes: Sequence[Label]) -> dict[str, float | None]:
    """Return every single figure, those of a class named as in `recall:yes`."""
    return {name: getattr(scores, name) for name in OVERALL} | {
        f"{name}:{key}": getattr(scores, name)[at]
        for at, key in enumerate(class_keys(classes))
        for name in OF_EACH_CLASS
    }


def under_rule(scores: Scores, held_out: HeldOut, model: Model) -> Scores:
    """Return the scores of the same probabilities under the model's rule."""
    total = len(scores.confusion)  # an updated model may have more classes, at probability 0 here
    best = Decider(model.rule, model.classes).predict(held_out.probabilities)
    confusion = np.bincount(held_out.labels * total + best, held_out.rows, total * total)
    return replace(scores, **_of_confusion(confusion.reshape(total, total).round().astype(int)))


def for_positive(scores: Scores, held_out: HeldOut, positive: int) -> Scores:
    """Return the scores with the average precision of this one of two classes."""
    if len(scores.confusion) > 2 or scores.auc is None:
        return scores
    every = np.repeat(np.arange(len(held_out.labels)), held_out.rows.round().astype(int))
    _, precision = _ranking(held_out.probabilities[:, every], held_out.labels[every], positive)
    return replace(scores, average_precision=precision)


def _of_confusion(confusion: Integers) -> dict[str, Any]:
    right = confusion.diagonal()
    recall = _shares(right, confusion.sum(axis=1))
    return {
        "accuracy": int(right.sum()) / int(confusion.sum()),
        "balanced_accuracy": float(np.mean([share for share in recall if share is not None])),
        "precision": _shares(right, confusion.sum(axis=0)),
        "recall": recall,
        "confusion": confusion.tolist(),
    }


def _ranking(
    probabilities: Floats, labels: Integers, positive: int | None
) -> tuple[float | None, float | None]:
    """Return ROC AUC and average precision: of one of two classes, or the mean of all."""
    counts = np.bincount(labels, minlength=len(probabilities))
    if np.count_nonzero(counts) < 2:
        return None, None
    sought = sought_classes(counts, positive)
    by_class = [_one_against_rest(probabilities[at], labels == at) for at in sought]
    auc, precision = np.mean(by_class, axis=0)
    return float(auc), float(precision)


def sought_classes(counts: Integers, positive: int | None) -> list[int]:
    """Return the classes that are each ranked against the rest, given the rows of all."""
    if len(counts) > 2:
        return [int(at) for at in np.flatnonzero(counts)]
    return [rarest(counts) if positive is None else positive]


def _one_against_rest(scores: Floats, is_positive: Flags) -> tuple[float, float]:
    positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    lower, not_higher = (np.searchsorted(negatives, positives, side) for side in ("left", "right"))
    hits = len(positives) - np.searchsorted(positives, positives)
    auc = (lower + not_higher).mean() / (2 * len(negatives))
    return auc, (hits / (hits + len(negatives) - lower)).mean()


def _shares(parts: Integers, wholes: Integers) -> list[float | None]:
    pairs = zip(parts.tolist(), wholes.tolist(), strict=True)
    return [part / whole if whole else None for part, whole in pairs]
