"""How a published version does on labelled rows."""

from collections.abc import Sequence

import numpy as np

from gnb.bayes.arrays import Floats, Integers, Label
from gnb.bayes.categories import Recoding
from gnb.bayes.inputs import Input
from gnb.bayes.scoring import Scorer, row_ranges
from gnb.bayes.words import class_keys
from gnb.errors import listing
from gnb.registry.records import Scores
from gnb.registry.store import Version
from gnb.training.assessment.scores import Tally
from gnb.training.data.dataset import Dataset


class Predictor:
    """Predicts a table's rows, which may have more categories and classes than the model."""

    def __init__(
        self,
        scorer: Scorer,
        class_total: int,
        *,
        inputs: Sequence[Input] = (),
        positions: Integers | None = None,
    ) -> None:
        """`inputs` are the table's, and `positions` say where it has the model's classes."""
        self._scorer, self._class_total = scorer, class_total
        self._positions = np.arange(len(scorer.model.classes)) if positions is None else positions
        self._as_before = {
            row: Recoding(now.categories, before.codes())
            for row, (before, now) in enumerate(zip(scorer.model.inputs, inputs, strict=False))
            if before.categories and now.categories
        }

    def __call__(self, values: Floats) -> tuple[Floats, Integers]:
        """Return the probabilities and predictions. It recodes `values` in place."""
        for row, recode in self._as_before.items():
            values[row] = recode(values[row])
        prediction = self._scorer.predict(values)
        probabilities = np.zeros((self._class_total, values.shape[1]))
        probabilities[self._positions] = prediction.probabilities
        return probabilities, self._positions[prediction.best]


def evaluate(version: Version, data: Dataset) -> Scores:
    """Score a version. The lists follow the data's classes, of which it may not know all."""
    model, total = version.artifact.model, len(data.unfitted.classes)
    predict = Predictor(version.scorer, total, inputs=data.unfitted.inputs)
    tally = Tally(total, model.positive(model.rule))
    for rows in data.batches():
        for part in row_ranges(data.unfitted, rows.size):
            probabilities, best = predict(rows.values[:, part])
            tally.add(probabilities, rows.labels[part], best)
    return tally.scores()


def unknown_class_notes(version: Version, classes: Sequence[Label], scores: Scores) -> list[str]:
    """Return a note on the rows' labels that the version does not know, if there are any."""
    known = set(class_keys(version.artifact.model.classes))
    by_class = zip(class_keys(classes), classes, scores.confusion, strict=True)
    unknown = [label for key, label, counts in by_class if any(counts) and key not in known]
    note = f"{version} has no class {listing(unknown)}, so it gets those rows wrong."
    return [note] if unknown else []
