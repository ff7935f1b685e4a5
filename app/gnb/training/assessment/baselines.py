"""The models that ours is compared with. They get the same columns, and the same rows to score."""

import warnings

import numpy as np

from gnb.bayes.arrays import Floats
from gnb.bayes.inputs import Input, Inputs
from gnb.bayes.model import Model
from gnb.bayes.scoring import Scorer
from gnb.training.data.planning import own_terms
from gnb.training.data.rows import Rows
from gnb.training.fitting.methods import fitted
from gnb.training.recipe import Recipe

STOCK = Recipe(target="", method="plain", impute="mean")
MAX_ENCODED_CELLS = 10_000_000  # rows * columns, once each category is a column
LOGISTIC_ROWS = 5_000
LOGISTIC_CELLS = 1_000_000  # rows * columns * classes
LOGISTIC_CLASS_ROWS = 10


def one_hot(model: Model, training: Rows, test: Rows) -> tuple[Rows, Floats]:
    """Return both as numbers: a column for each category, or for the commonest of very many."""
    inputs, rows = Inputs(model.inputs), training.size + test.size
    values = inputs.measured(np.hstack([training.values, test.values]))
    most = max(2, MAX_ENCODED_CELLS // (rows * max(len(inputs.codes), 1)))
    columns = []
    for feature, row in zip(model.inputs, values, strict=True):
        if feature.is_number:
            columns.append(row[None])
        else:
            seen = row[: training.size]
            codes, counts = np.unique(seen[seen >= 0], return_counts=True)
            columns.append(row == codes[np.argsort(-counts, kind="stable")[:most], None])
    encoded, held = np.split(np.vstack(columns, dtype=float), [training.size], axis=1)
    return training.with_values(encoded), held


def frequencies(class_total: int, training: Rows, test: Floats) -> Floats:
    shares = np.bincount(training.labels, minlength=class_total) / training.size
    return np.tile(shares[:, None], test.shape[1])


def stock(class_total: int, training: Rows, test: Floats) -> Floats | None:
    """scikit-learn's `GaussianNB()`, with gaps filled by the mean."""
    if not len(test):
        return None
    inputs = tuple(Input(name="") for _ in test)
    unfitted = Model(classes=tuple(range(class_total)), inputs=inputs, terms=own_terms(inputs))
    return Scorer(fitted(unfitted, [training], STOCK)).predict(test).probabilities


def logistic(class_total: int, training: Rows, test: Floats) -> Floats | None:
    """On standardised columns and a sample. None where no fair sample is affordable."""
    from sklearn.exceptions import ConvergenceWarning  # scikit-learn takes a second to load
    from sklearn.linear_model import LogisticRegression

    most = min(LOGISTIC_ROWS, LOGISTIC_CELLS // (max(len(test), 1) * class_total))
    if not len(test) or most < min(training.size, LOGISTIC_CLASS_ROWS * class_total):
        return None
    sample, weights = _sample(training, most)
    if np.unique(sample.labels).size < 2:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", RuntimeWarning)  # of an empty column
        mean = np.nanmean(sample.values, axis=1, keepdims=True)
        scale = np.nanstd(sample.values, axis=1, keepdims=True)

        def standard(values: Floats) -> Floats:
            scaled: Floats = (values - mean) / np.where(scale > 0, scale, 1)
            return np.nan_to_num(scaled).clip(-1e6, 1e6).T

        model = LogisticRegression().fit(standard(sample.values), sample.labels, weights)
        probabilities = np.zeros((class_total, test.shape[1]))
        probabilities[model.classes_] = model.predict_proba(standard(test)).T
    return probabilities


def _sample(rows: Rows, most: int) -> tuple[Rows, Floats]:
    """Return about `most` rows, with enough of each rare class, and weights that undo that."""
    counts = np.bincount(rows.labels)[rows.labels]
    chances = np.minimum(np.maximum(most / rows.size, most / 50 / counts), 1)
    chosen = np.random.default_rng(0).random(rows.size) < chances
    weights: Floats = 1 / chances[chosen]
    return rows.take(chosen), weights / weights.mean()
