"""Metrics, from rows that no fitting or choosing has seen."""

import numpy as np

from gnb.bayes.explanation import class_keys
from gnb.bayes.inputs import Input
from gnb.bayes.model import Model
from gnb.bayes.scoring import Scorer
from gnb.registry.records import Metrics
from gnb.training.assessment.scores import Tally
from gnb.training.data.dataset import Dataset
from gnb.training.data.planning import own_terms
from gnb.training.data.rows import FOLDS, Rows
from gnb.training.data.survey import Progress
from gnb.training.fitting.methods import choose, fitted
from gnb.training.recipe import Recipe

MIN_CLASS_ROWS = 3  # two to learn a variance from, and one to hold out
STOCK = Recipe(target="", method="plain", impute="mean")


class Comparison:
    """Tallies a model beside stock `GaussianNB` and beside always guessing the commonest class."""

    def __init__(self, unfitted: Model) -> None:
        self._classes = unfitted.classes
        self._numeric = [at for at, each in enumerate(unfitted.inputs) if each.is_number]
        inputs = tuple(Input(name=unfitted.inputs[at].name) for at in self._numeric)
        self._unfitted_stock = Model(
            classes=unfitted.classes, inputs=inputs, terms=own_terms(inputs)
        )
        self._ours, self._stock, self._commonest = (Tally(len(unfitted.classes)) for _ in range(3))

    def add(self, model: Model, training: Rows, test: Rows) -> None:
        self._ours.add(Scorer(model).predict(test.values).probabilities, test.labels)
        shares = np.bincount(training.labels, minlength=len(self._classes)) / training.size
        self._commonest.add(np.tile(shares[:, None], test.size), test.labels)
        if self._numeric:
            numbers = training.with_values(training.values[self._numeric])
            stock = Scorer(fitted(self._unfitted_stock, [numbers], STOCK))
            self._stock.add(stock.predict(test.values[self._numeric]).probabilities, test.labels)

    def metrics(self, method: str, model: Model, training: Rows) -> Metrics:
        ours = self._ours.scores()
        right = Scorer(model).predict(training.values).best == training.labels
        return Metrics(
            method=method,
            rows=sum(map(sum, ours.confusion)),
            classes=class_keys(self._classes),
            training_accuracy=float(right.mean()),
            held_out=ours,
            stock=self._stock.scores() if self._numeric else None,
            commonest=self._commonest.scores(),
        )


def cross_validate(
    data: Dataset, model: Model, recipe: Recipe, progress: Progress
) -> Metrics | None:
    """Repeat all of training in each fold. Return None if the table is too small for that."""
    rows = data.sample
    total = min(FOLDS, int(np.sort(np.bincount(rows.labels))[-2]))
    if total < MIN_CLASS_ROWS:
        return None
    comparison = Comparison(data.unfitted)
    for number, held in enumerate(rows.folds(total, recipe.seed), 1):
        progress(f"Cross-validating, fold {number} of {total}")
        training = rows.take(~held)
        choice = choose(data.unfitted, training, recipe)
        comparison.add(fitted(choice.unfitted, [training], recipe), training, rows.take(held))
    return comparison.metrics(f"{total}-fold cross-validation{_on(data)}", model, rows)


def hold_out(training: Dataset, test: Dataset, model: Model, recipe: Recipe) -> Metrics:
    comparison = Comparison(training.unfitted)
    comparison.add(model, training.sample, test.sample)
    method = f"a held-out {recipe.test_size:.0%} (seed {recipe.seed}){_on(test)}"
    return comparison.metrics(method, model, training.sample)


def _on(data: Dataset) -> str:
    return f", on a sample of {data.size:,} rows" if data.sample.size < data.size else ""
