"""Finds the estimators inside a scikit-learn object, and readies them to be run here."""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection._search import BaseSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from gnb.errors import UserError


def flatten(estimator: Any) -> Iterator[Any]:
    """Yield the real steps in the order in which they run, without what only wraps them."""
    wrapped = _wrapped(estimator)
    if wrapped is None:
        yield estimator
    else:
        for each in wrapped:
            yield from flatten(each)


def walk(estimator: Any) -> Iterator[Any]:
    """Yield the estimator and all that run inside it, the branches of column steps included."""
    yield estimator
    inner = _wrapped(estimator) or []
    if type(estimator) is ColumnTransformer:
        inner = [branch for _, branch, _ in getattr(estimator, "transformers_", ())]
    for each in inner:
        yield from walk(each)


def _wrapped(estimator: Any) -> list[Any] | None:
    """Return the estimators that this one runs in turn, or None if it does work of its own."""
    if isinstance(estimator, BaseSearchCV):
        if not hasattr(estimator, "best_estimator_"):
            raise UserError(
                f"The {type(estimator).__name__} has no best estimator. Fit it with refit=True."
            )
        return [estimator.best_estimator_]
    if type(estimator) is FrozenEstimator:
        return [estimator.estimator]
    if type(estimator) is Pipeline:  # a subclass may run its steps in another way
        return [step for _, step in estimator.steps if step not in (None, "passthrough")]
    return None


def prepare(original: Any) -> None:
    """Change it in place to run on float64 arrays, whichever version and table it was fitted on."""
    for estimator in walk(original):
        if not isinstance(estimator, BaseEstimator):
            continue
        _add_newer_attributes(estimator)
        _widen_floats(estimator)
        # This undoes set_output, whose data frames need a library that may not be installed.
        vars(estimator).pop("_sklearn_output_config", None)
        if type(estimator) is ColumnTransformer and hasattr(estimator, "transformers_"):
            _select_by_position(estimator)


def _add_newer_attributes(estimator: Any) -> None:
    """Fill in what scikit-learn has come to expect since an old file was saved."""
    state = vars(estimator)
    for name, parameter in inspect.signature(type(estimator)).parameters.items():
        if parameter.default is not parameter.empty:
            state.setdefault(name, parameter.default)
    for by_column in ("theta_", "scale_", "lambdas_", "statistics_"):
        if isinstance(state.get(by_column), np.ndarray):
            state.setdefault("n_features_in_", state[by_column].shape[-1])
    if type(estimator) is GaussianNB and "sigma_" in state:  # var_ since 1.0
        state.setdefault("var_", state["sigma_"])
        state.setdefault("epsilon_", 0.0)
    if type(estimator) is SimpleImputer and "statistics_" in state:
        state.setdefault("_fit_dtype", np.dtype(float))
        state.setdefault("_fill_dtype", np.dtype(float))


def _widen_floats(estimator: Any) -> None:
    """The same parameters in float64, so that float32's rounding is not taken for a difference."""
    state = vars(estimator)
    for name, value in state.items():
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            state[name] = value.astype(float)


def _select_by_position(step: Any) -> None:
    """Names, masks and slices become lists of positions, and "passthrough" becomes a step."""
    positions = step._transformer_to_input_indices
    step.transformers_ = [
        (name, FunctionTransformer() if branch == "passthrough" else branch, list(positions[name]))
        for name, branch, _ in step.transformers_
    ]
