"""How a published version does on labelled rows."""

import numpy as np

from gnb.bayes.categories import Recoding
from gnb.bayes.scoring import row_ranges
from gnb.errors import listing
from gnb.registry.records import Scores
from gnb.registry.store import Version
from gnb.training.assessment.scores import Tally
from gnb.training.data.dataset import Dataset


def evaluate(version: Version, data: Dataset) -> Scores:
    """Score a version. The lists follow the data's classes, of which it may not know all."""
    old, new = version.artifact.model, data.unfitted
    as_before = {
        row: Recoding(now.categories, before.codes())
        for row, (before, now) in enumerate(zip(old.inputs, new.inputs, strict=True))
        if before.categories and now.categories
    }
    tally = Tally(len(new.classes), old.positive(old.rule))
    for rows in data.batches():
        values, labels = rows.values, rows.labels
        for row, recode in as_before.items():
            values[row] = recode(values[row])
        for part in row_ranges(new, len(labels)):
            probabilities = np.zeros((len(new.classes), len(labels[part])))
            prediction = version.scorer.predict(values[:, part])
            probabilities[: len(old.classes)] = prediction.probabilities
            tally.add(probabilities, labels[part], prediction.best)
    return tally.scores()


def strangers(version: Version, data: Dataset) -> list[str]:
    """Return a note on the labels that the version does not know, if there are any."""
    unknown = [
        label for label in data.unfitted.classes if label not in version.artifact.model.classes
    ]
    return (
        [f"{version} has no class {listing(unknown)}, so it gets those rows wrong."]
        if unknown
        else []
    )
