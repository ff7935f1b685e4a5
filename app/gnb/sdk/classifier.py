"""The model of `gnb train` as a scikit-learn estimator, with no registry."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.scoring import Scorer
from gnb.bayes.words import match_key, spelling
from gnb.errors import UserError
from gnb.sdk import keywords, scoring
from gnb.sdk.caller import progress, translate
from gnb.tables.frames import Frame, is_gap
from gnb.tables.reading import open_table
from gnb.training.data.loading import for_training
from gnb.training.fitting.methods import choose, fitted
from gnb.training.recipe import Recipe

Columns = str | int | Sequence[str | int] | None

_COLUMN_OPTIONS = ("features", "ignore", "categorical", "numeric", "counts", "zero_is_missing")
_TARGET = "<y>"
# The parts of a message about a table that do not apply to X.
_NOT_FOR_X = re.compile(
    rf", {_TARGET}|; a position from 1 to \d+, or `last`|, or check `separator`"
)


class InvalidInput(UserError, ValueError):
    """scikit-learn and its users expect a ValueError."""


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Gaussian Naive Bayes as `gnb train` fits it. X may have text columns and gaps.

    The parameters are the options of `gnb.train`, and None is an option's default. Two things
    follow scikit-learn instead: a column's position counts from 0, and `transform`, which would
    mark a transformer, is called `transformation`.

    After `fit`, `classes_` holds the sorted labels, `features_` the names of the columns in use,
    and `ignored_` those that were left out, each with the reason.
    """

    def __init__(
        self,
        *,
        method: str = "auto",
        features: Columns = None,
        ignore: Columns = None,
        categorical: Columns = None,
        numeric: Columns = None,
        counts: Columns = None,
        zero_is_missing: Columns = None,
        missing: str | float | Sequence[str | float] | None = None,
        not_missing: str | Sequence[str] | None = None,
        impute: str | None = None,
        priors: Mapping[Any, float] | Sequence[float] | str | None = None,
        transformation: str | None = None,
        search_smoothing: bool = False,
        var_smoothing: float | None = None,
        alpha: float | None = None,
        group: str | int | None = None,
        time: str | int | None = None,
        seed: int | None = None,
    ) -> None:
        self.method = method
        self.features = features
        self.ignore = ignore
        self.categorical = categorical
        self.numeric = numeric
        self.counts = counts
        self.zero_is_missing = zero_is_missing
        self.missing = missing
        self.not_missing = not_missing
        self.impute = impute
        self.priors = priors
        self.transformation = transformation
        self.search_smoothing = search_smoothing
        self.var_smoothing = var_smoothing
        self.alpha = alpha
        self.group = group
        self.time = time
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        with _as_value_errors():
            X = _checked(X)
            validate_data(self, X, y, skip_check_array=True)
            classes, labels = _classes(y)
            check_consistent_length(X, labels)
            frame = Frame.of(X).named(self._columns)
            self._scorer = _fit(frame, classes, labels, self._recipe(classes))
        self.classes_ = classes
        self.features_, self.ignored_ = self._scorer.model.names, self._scorer.model.ignored
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        with _as_value_errors():
            return self.classes_.take(scoring.best(self._scorer, self._read(X)))

    def predict_proba(self, X: Any) -> Floats:
        """Return (rows, classes) probabilities, with the columns ordered as `classes_`."""
        check_is_fitted(self)
        with _as_value_errors():
            return scoring.probabilities(self._scorer, self._read(X))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def _columns(self) -> list[str]:
        numbered = (f"x{at}" for at in range(self.n_features_in_))
        return list(map(spelling, getattr(self, "feature_names_in_", numbered)))

    def _read(self, X: Any) -> scoring.Columns:
        X = _checked(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        columns = self._columns
        if not isinstance(X, np.ndarray) or columns != self.features_:
            X = Frame.of(X).named(columns)
        return scoring.read_columns(self._scorer, X)

    def _recipe(self, classes: NDArray[Any]) -> Recipe:
        options = self.get_params() | {"target": _TARGET}
        options["transform"] = options.pop("transformation")
        options |= {name: self._named(options[name]) for name in _COLUMN_OPTIONS}
        options |= {name: self._named([options[name]])[0] for name in ("group", "time")}
        options["categorical"].append(_TARGET)  # scikit-learn has judged the labels already
        if isinstance(self.priors, list | tuple | np.ndarray):  # as GaussianNB takes them
            if len(self.priors) != len(classes):
                raise UserError(f"Give --priors one share for each of the {len(classes)} classes.")
            options["priors"] = dict(zip(_class_names(classes), self.priors, strict=True))
        return keywords.recipe_and_reading(options)[0]

    def _named(self, asked: Any) -> list[Any]:
        """Return columns with their positions as names."""
        if asked is None:
            return []
        given = [asked] if np.isscalar(asked) else list(asked)
        names = self._columns
        for each in given:
            if isinstance(each, Integral) and not -len(names) <= int(each) < len(names):
                raise UserError(f"X has no column {each}. Give one from 0 to {len(names) - 1}.")
        return [names[int(each)] if isinstance(each, Integral) else each for each in given]


def _fit(frame: Frame, classes: NDArray[Any], labels: Integers, recipe: Recipe) -> Scorer:
    # A table's reader would take the label "NA" for a gap, and "a" and "A" for one class.
    words = np.char.add("class ", np.char.zfill(labels.astype(str), len(str(len(classes)))))
    frame = replace(frame, names=[*frame.names, _TARGET], columns=[*frame.columns, words])
    with open_table(frame.as_written()) as table, for_training(table, recipe, progress) as data:
        unfitted = msgspec.structs.replace(data.unfitted, classes=_class_names(classes))
        choice = choose(unfitted, data.sample, recipe)
        return Scorer(fitted(choice.unfitted, data.batches(), recipe))


def _class_names(classes: NDArray[Any]) -> tuple[str, ...]:
    """Priors go by name, so number the classes if their names would not tell them apart."""
    are_distinct = len(set(map(match_key, classes))) == len(classes)
    return tuple(map(str, classes if are_distinct else range(len(classes))))


def _checked(X: Any) -> Any:
    """Leave a frame its columns' own types. Anything else becomes an array."""
    if (hasattr(X, "columns") or hasattr(X, "column_names")) and all(X.shape):
        return X
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, dtype=object)  # or NumPy makes text of the numbers beside any text
    return check_array(X, dtype=None, ensure_all_finite=False)


def _classes(y: Any) -> tuple[NDArray[Any], Integers]:
    y = column_or_1d(y, warn=True)
    if y.dtype.kind in "Of" and any(map(is_gap, y)):
        raise UserError("y contains NaN or None. Leave out the rows that have no label.")
    check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise UserError(f"y has one class only ({classes[0]}). Add rows of another class.")
    return classes, labels


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except UserError as cause:
        message = translate(str(cause)).replace("`transform`", "`transformation`")
        message = _NOT_FOR_X.sub("", message.replace(Frame.name, "X"))
        raise InvalidInput(message) from None
