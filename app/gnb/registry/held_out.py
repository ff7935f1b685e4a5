"""Probabilities of rows that the model had not seen: what any rule would have done with them."""

from typing import Any, NamedTuple

import numpy as np

from gnb.bayes.arrays import Floats, Integers
from gnb.registry.records import HeldOutCell, Summary

MAX_SAMPLED_ROWS = 3_000  # past two classes
KEPT_CLASSES = 5  # of each row

# Round numbers, as people choose thresholds, and closer together toward either end.
_TAIL = [float(f"{digits}e{power}") for power in range(-7, -2) for digits in range(10, 100)]
_LOWER = np.array([0, *10.0 ** np.arange(-300, -6, 2), *_TAIL, *np.arange(20, 101) / 200])
THRESHOLDS = np.hstack([_LOWER[1:], (1 - _LOWER[_TAIL[0] <= _LOWER][-2::-1]).round(8)])


class OperatingPoints(NamedTuple):
    """What looking for one class from each threshold up would find. Thresholds rise."""

    thresholds: Floats
    hits: Floats
    false_alarms: Floats
    positives: float
    negatives: float

    def at(self, position: int) -> dict[str, Any]:
        hits, flagged = self.hits[position], self.hits[position] + self.false_alarms[position]
        return {
            "threshold": float(self.thresholds[position]),
            "recall": float(hits / self.positives) if self.positives else None,
            "precision": float(hits / flagged) if flagged else None,
            "flagged": float(flagged / (self.positives + self.negatives)),
        }

    def spread(self, recalls: tuple[float, ...]) -> list[dict[str, Any]]:
        """Return the point at 0.5, and the highest threshold that reaches each recall."""
        reaching = (np.flatnonzero(self.hits >= recall * self.positives) for recall in recalls)
        chosen = {int(each[-1]) for each in reaching if each.size}
        chosen.add(int(np.searchsorted(self.thresholds, 0.5)))
        return [self.at(position) for position in sorted(chosen, reverse=True)]


class HeldOut(NamedTuple):
    probabilities: Floats  # (classes, cells)
    labels: Integers
    rows: Floats  # how many each cell stands for

    @classmethod
    def of(cls, summary: Summary | None, class_total: int) -> "HeldOut | None":
        if summary is None or not summary.held_out:
            return None
        labels, rows, shares = zip(*summary.held_out, strict=True)
        probabilities = np.zeros((class_total, len(labels)))
        for cell, pairs in enumerate(shares):
            for label, share in pairs:
                probabilities[label, cell] = share
        return cls(probabilities, np.array(labels), np.array(rows))

    @classmethod
    def against_rest(cls, summary: Summary, positive: int) -> "HeldOut":
        """Return it with that class as 1 and all others as 0, which is small for any model."""
        labels, rows, shares = zip(*summary.held_out, strict=True)
        own = np.array([dict(pairs).get(positive, 0.0) for pairs in shares])
        return cls(np.array([1 - own, own]), np.equal(labels, positive).astype(int), np.array(rows))

    def operating_points(self, positive: int) -> OperatingPoints:
        bins = np.searchsorted(THRESHOLDS, self.probabilities[positive], side="right")
        is_positive = self.labels == positive
        hits, false_alarms = (
            np.bincount(bins, self.rows * side, len(THRESHOLDS) + 1)[::-1].cumsum()[::-1]
            for side in (is_positive, ~is_positive)
        )
        return OperatingPoints(THRESHOLDS, hits[1:], false_alarms[1:], hits[0], false_alarms[0])

    def binned(self) -> list[HeldOutCell]:
        """Return it as a summary keeps it. With two classes, `THRESHOLDS` lose nothing by that."""
        kept = self._two_classes() if len(self.probabilities) == 2 else self._sampled()
        classes = np.argsort(-kept.probabilities, axis=0, kind="stable")[:KEPT_CLASSES]
        shares = np.take_along_axis(kept.probabilities, classes, axis=0)
        cells: dict[Any, float] = {}
        for label, rows, *pairs in zip(
            *(each.tolist() for each in (kept.labels, kept.rows, classes.T, shares.T)), strict=True
        ):
            key = label, tuple(pair for pair in zip(*pairs, strict=True) if pair[1])
            cells[key] = cells.get(key, 0) + rows
        return [(label, round(n, 3), list(pairs)) for (label, pairs), n in sorted(cells.items())]

    def _two_classes(self) -> "HeldOut":
        """Put the smaller probability in the middle of its bin."""
        smaller = self.probabilities.argmin(axis=0)
        bins = np.searchsorted(_LOWER[1:-1], self.probabilities.min(axis=0), side="right")
        cells, which = np.unique(bins * 4 + smaller * 2 + self.labels, return_inverse=True)
        middles = ((_LOWER[:-1] + _LOWER[1:]) / 2)[cells // 4]
        middles = np.array([float(f"{middle:.4g}") for middle in middles])
        pairs = np.array([middles, (1 - middles).round(12)])
        return HeldOut(
            np.where(cells & 2, pairs[::-1], pairs),
            cells & 1,
            np.bincount(which, self.rows).astype(float),
        )

    def _sampled(self) -> "HeldOut":
        """Take as many rows of each class, weighted to make up for that, and round them."""
        most = max(20, MAX_SAMPLED_ROWS // len(self.probabilities))
        parts, weights = [], []
        for label in np.unique(self.labels):
            own = np.flatnonzero(self.labels == label)
            parts.append(np.random.default_rng(0).permutation(own)[:most])
            weights.append(np.full(len(parts[-1]), self.rows[own].sum() / len(parts[-1])))
        chosen = np.hstack(parts)
        probabilities = self.probabilities[:, chosen]
        rounded = np.where(probabilities < 0.1, probabilities.round(3), probabilities.round(2))
        return HeldOut(rounded, self.labels[chosen], np.hstack(weights))
