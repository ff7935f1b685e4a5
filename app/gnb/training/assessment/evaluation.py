"""Metrics, from rows that no fitting or choosing has seen."""

from typing import NamedTuple

from gnb.bayes.model import Model
from gnb.bayes.scoring import Scorer
from gnb.bayes.words import class_keys
from gnb.registry.held_out import HeldOut
from gnb.registry.records import Metrics
from gnb.training.assessment import baselines
from gnb.training.assessment.scores import Tally
from gnb.training.data.dataset import Dataset
from gnb.training.data.rows import FOLDS, Rows, second_class_rows
from gnb.training.data.survey import Progress
from gnb.training.fitting.methods import choose, fitted
from gnb.training.recipe import Recipe

MIN_CLASS_ROWS = 3  # two to learn a variance from, and one to hold out
BASELINES = {
    "stock": baselines.stock,
    "logistic": baselines.logistic,
    "commonest": baselines.frequencies,
}


class Measured(NamedTuple):
    metrics: Metrics
    held_out: HeldOut


class Comparison:
    """Tallies a model beside the baselines."""

    def __init__(self, unfitted: Model) -> None:
        self._unfitted, self._total = unfitted, len(unfitted.classes)
        self._ours = Tally(self._total)
        self._baselines = {name: Tally(self._total) for name in BASELINES}

    def add(self, model: Model, training: Rows, test: Rows) -> None:
        self._ours.add(Scorer(model).predict(test.values).probabilities, test.labels)
        encoded = baselines.one_hot(self._unfitted, training, test)
        for name in list(self._baselines):
            if (probabilities := BASELINES[name](self._total, *encoded)) is None:
                del self._baselines[name]  # a figure from only some of the rows would mislead
            else:
                self._baselines[name].add(probabilities, test.labels)

    def metrics(self, method: str, model: Model, training: Rows) -> Measured:
        ours = self._ours.scores()
        right = Scorer(model).predict(training.values).best == training.labels
        theirs = {name: tally.scores() for name, tally in self._baselines.items()}
        metrics = Metrics(
            method=method,
            rows=sum(map(sum, ours.confusion)),
            classes=class_keys(self._unfitted.classes),
            training_accuracy=float(right.mean()),
            held_out=ours,
            stock=theirs.get("stock"),
            logistic=theirs.get("logistic"),
            commonest=theirs["commonest"],
        )
        return Measured(metrics, self._ours.held_out())


def cross_validate(
    data: Dataset, model: Model, recipe: Recipe, progress: Progress
) -> Measured | None:
    """Repeat all of training in each fold. Return None if the table is too small for that."""
    rows = data.sample
    total = min(FOLDS, second_class_rows(rows.labels))
    if total < MIN_CLASS_ROWS:
        return None
    comparison = Comparison(data.unfitted)
    folds = rows.folds(total, recipe.seed)
    for number, (seen, held) in enumerate(folds, 1):
        progress(f"Cross-validating, fold {number} of {len(folds)}")
        training = rows.take(seen)
        choice = choose(data.unfitted, training, recipe)
        comparison.add(fitted(choice.unfitted, [training], recipe), training, rows.take(held))
    return comparison.metrics(f"{len(folds)}-fold cross-validation{_which_rows(data)}", model, rows)


def hold_out(training: Dataset, test: Dataset, model: Model, recipe: Recipe) -> Measured:
    comparison = Comparison(training.unfitted)
    comparison.add(model, training.sample, test.sample)
    method = f"a held-out {recipe.test_size:.0%} (seed {recipe.seed}){_which_rows(test)}"
    return comparison.metrics(method, model, training.sample)


def _which_rows(data: Dataset) -> str:
    sampled = f", on a sample of {data.size:,} rows" if data.sample.size < data.size else ""
    return data.split_by + sampled
