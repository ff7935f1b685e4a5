"""Two versions on the same rows: the predictions that change, and each metric's difference."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gnb.bayes.arrays import Floats, Integers, Label
from gnb.bayes.probabilities import log_losses
from gnb.bayes.scoring import Scorer, row_ranges
from gnb.bayes.words import class_keys
from gnb.tables.observations import Observations
from gnb.tables.table import Batch, Table
from gnb.training.assessment import intervals
from gnb.training.assessment.intervals import Contingency, Difference
from gnb.training.assessment.new_rows import Predictor
from gnb.training.assessment.scores import Tally, by_name, sought_classes
from gnb.training.data import labels as labelling
from gnb.training.data.dataset import Dataset
from gnb.training.data.rows import second_class_rows
from gnb.training.data.survey import Progress

MIN_RANKED_ROWS = 5  # of a class, for an interval of AUC


def _merged_classes(
    classes: Sequence[Label], others: Sequence[Label]
) -> tuple[list[Label], Integers]:
    """Return the classes and then any further ones of `others`, and where each of those is."""
    words, theirs = class_keys(classes), class_keys(others)
    named = labelling.classes_of(dict.fromkeys(theirs, 1), classes)
    further = [at for at, word in enumerate(theirs) if named[word] not in words]
    positions = {word: at for at, word in enumerate([*words, *(theirs[at] for at in further)])}
    found = [positions[word if word in positions else named[word]] for word in theirs]
    return [*classes, *(others[at] for at in further)], np.array(found)


class Changes:
    """Counts the rows, labelled or not, whose prediction goes from their class to ours."""

    def __init__(self, table: Table, ours: Scorer, theirs: Scorer, progress: Progress) -> None:
        self._scorers, self._progress = (ours, theirs), progress
        self._observations = [Observations(table, each.model) for each in self._scorers]
        self._counts = np.zeros([len(each.model.classes) for each in self._scorers], dtype=int)

    def add_rows(self, batch: Batch) -> None:
        ours, theirs = self._scorers
        new, old = (each.read(batch) for each in self._observations)
        larger = max(ours.model, theirs.model, key=lambda model: len(model.classes))
        for part in row_ranges(larger, len(batch.rows)):
            pairs = ours.predict(new[:, part]).best, theirs.predict(old[:, part]).best
            np.add.at(self._counts, pairs, 1)
        self._progress(f"Compared {self._counts.sum():,} rows")

    def add_scored(self, both: "Paired") -> None:
        _, ours, theirs, rows = both.contingency
        own = np.zeros(len(both.classes), dtype=np.intp)
        own[both.their_positions] = np.arange(len(both.their_positions))
        np.add.at(self._counts, (ours, own[theirs]), rows)

    def result(self) -> dict[str, Any]:
        classes, positions = _merged_classes(*(each.model.classes for each in self._scorers))
        counts = np.zeros((len(classes), len(self._counts)), dtype=int)
        np.add.at(counts, positions, self._counts.T)
        moves = [
            {"from": classes[before], "to": classes[after], "rows": int(counts[before, after])}
            for before, after in np.argwhere(counts).tolist()
            if before != after
        ]
        return {
            "rows": int(counts.sum()),
            "changed": int(counts.sum() - counts.trace()),
            "moves": sorted(moves, key=lambda move: move["rows"], reverse=True),
        }


class Paired:
    """Both versions' scores on labelled rows, which hold the second one's inputs as `beside`."""

    def __init__(self, ours: Scorer, theirs: Scorer, data: Dataset) -> None:
        self.classes, self.their_positions = _merged_classes(
            data.unfitted.classes, theirs.model.classes
        )
        total = len(self.classes)
        self._positive = ours.model.positive(ours.model.rule)
        self._tallies = Tally(total, self._positive), Tally(total, self._positive)
        self._loss_squares = 0.0
        counts = Counter[int]()
        predict_ours = Predictor(ours, total, inputs=data.unfitted.inputs)
        predict_theirs = Predictor(theirs, total, positions=self.their_positions)
        larger = max(data.unfitted, theirs.model, key=lambda model: len(model.classes))
        for rows in data.batches():
            assert rows.beside is not None
            for part in row_ranges(larger, rows.size):
                new, old = predict_ours(rows.values[:, part]), predict_theirs(rows.beside[:, part])
                counts.update(self._add(rows.labels[part], new, old))
        labels, our_best, their_best = np.unravel_index(list(counts), (total,) * 3)
        self.contingency = Contingency(labels, our_best, their_best, np.array([*counts.values()]))
        self.ours, self.theirs = (tally.scores() for tally in self._tallies)
        self.rows = data.size

    def _add(self, labels: Integers, *answers: tuple[Floats, Integers]) -> dict[int, int]:
        """Tally some rows, and return how many have each label and pair of predictions."""
        for tally, (probabilities, best) in zip(self._tallies, answers, strict=True):
            tally.add(probabilities, labels, best)
        new, old = (log_losses(probabilities, labels) for probabilities, _ in answers)
        self._loss_squares += float(np.square(new - old).sum())
        shape = (len(self.classes),) * 3
        flat = np.ravel_multi_index((labels, *(best for _, best in answers)), shape)
        combinations, rows = np.unique_counts(flat)
        return dict(zip(combinations.tolist(), rows.tolist(), strict=True))

    def differences(self) -> dict[str, dict[str, float | None]]:
        """Return each metric that both have, by its name. Too few rows leave it no interval."""
        ours, theirs = (by_name(each, self.classes) for each in (self.ours, self.theirs))
        variances = dict([*self._of_predictions(), *self._of_probabilities()])
        found: dict[str, dict[str, float | None]] = {}
        for name, figure in ours.items():
            if figure is not None and (other := theirs[name]) is not None:
                found[name] = {"difference": figure - other, "low": None, "high": None}
                if name in variances:
                    found[name] |= Difference.of(figure - other, variances[name])._asdict()
        return found

    def log_loss(self) -> Difference:
        return Difference.of(self.ours.log_loss - self.theirs.log_loss, self._log_loss_variance())

    def cost(self, costs: Floats) -> tuple[float, Difference]:
        """Given the cost of missing each class, return their mean cost and how ours differs."""
        labels, ours, theirs, rows = self.contingency
        new, old = (costs[labels] * (each != labels) for each in (ours, theirs))
        mean = float(rows @ (new - old)) / self.rows
        variance = float(rows @ np.square(new - old - mean)) / self.rows**2
        return float(rows @ old) / self.rows, Difference.of(mean, variance)

    def _log_loss_variance(self) -> float:
        mean = self.ours.log_loss - self.theirs.log_loss
        return (self._loss_squares / self.rows - mean**2) / max(self.rows - 1, 1)

    def _of_predictions(self) -> Iterator[tuple[str, float]]:
        table, total = self.contingency, len(self.classes)
        together, present = np.zeros_like(table.labels), np.unique(table.labels)
        recalls = table.share_variances(table.labels, table.labels, total)
        precisions = table.share_variances(table.ours, table.theirs, total)
        yield "accuracy", table.share_variances(together, together, 1)[0]
        yield "balanced_accuracy", recalls[present].sum() / len(present) ** 2
        for at, key in enumerate(class_keys(self.classes)):
            yield f"recall:{key}", recalls[at]
            yield f"precision:{key}", precisions[at]

    def _of_probabilities(self) -> Iterator[tuple[str, float]]:
        """The tallies have the same size and seed, so of a huge table they keep the same rows."""
        yield "log_loss", self._log_loss_variance()
        (new, labels, _), (old, _, _) = (tally.held_out() for tally in self._tallies)
        first, second = (intervals.calibration_influence(each, labels) for each in (new, old))
        yield "calibration_error", np.square(first - second).sum() * len(labels) / self.rows
        if second_class_rows(labels) >= MIN_RANKED_ROWS:
            counts = np.bincount(labels, minlength=len(self.classes))
            sought = sought_classes(counts, self._positive)
            first, second = (intervals.ranking_influence(p, labels, sought) for p in (new, old))
            auc, average_precision = np.square(first - second).sum(axis=1)
            yield "auc", auc
            yield "average_precision", average_precision
