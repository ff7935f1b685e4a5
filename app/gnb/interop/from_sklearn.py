"""A fitted scikit-learn GaussianNB, with the steps before it, as a model."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from sklearn.naive_bayes import GaussianNB

from gnb.bayes.arrays import Floats, Label
from gnb.bayes.inputs import Input
from gnb.bayes.model import Model
from gnb.bayes.rounding import round_to
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.terms.term import Smoothing
from gnb.bayes.words import match_key
from gnb.errors import UserError
from gnb.interop import model_files
from gnb.interop.comparison import compare
from gnb.interop.estimators import flatten, prepare
from gnb.interop.steps import Column, follow

PROBES = 1_000


class Imported(NamedTuple):
    model: Model
    probes: Floats  # (features, rows) values drawn from its classes
    file: Path
    fixed_priors: bool


def load_model(path: Path, names: Sequence[str]) -> Imported:
    """Loads the file, which can run any code: the caller must have the user's word for it."""
    file = model_files.locate(path)
    # scikit-learn warns of other versions and of arrays without names. The comparison is the check.
    with warnings.catch_warnings(action="ignore"):
        original = model_files.load(file.path)
        try:
            prepare(original)
            steps, bayes = _split(original)
            names = _names([*steps, bayes], file.signature, names)
            model, probes = _translated(steps, bayes, names)
            compare(original, model, probes)
            msgspec.json.encode(model)  # a name or label may be text that no file can hold
        except UserError:
            raise
        except Exception as cause:  # the file's objects can be in any state, and raise anything
            raise UserError(
                f"The model in {file.path} does not work here ({cause!r}). Fit it again on "
                "numbers, under the installed version of scikit-learn, or train on the table "
                "with `gnb train`."
            ) from cause
    return Imported(model, probes, file.path, fixed_priors=bayes.priors is not None)


def _split(original: Any) -> tuple[list[Any], Any]:
    """Return the steps that prepare the columns, and the GaussianNB after them."""
    *steps, bayes = list(flatten(original)) or [original]
    if type(bayes) is not GaussianNB or not hasattr(bayes, "theta_"):
        found = "an unfitted" if type(bayes) is GaussianNB else "a"
        raise UserError(
            f"The file's last step is {found} {type(bayes).__name__}, not a fitted GaussianNB. "
            "Import one, alone or in a Pipeline."
        )
    if not (bayes.class_prior_ > 0).all() or not (bayes.var_ > 0).all() or len(bayes.classes_) < 2:
        raise UserError(
            "The model has a single class, a prior of 0 or a variance of 0, so it has no proper "
            "probabilities. Fit it again without that."
        )
    if not np.isfinite([*bayes.class_count_, *bayes.theta_.flat, *bayes.var_.flat]).all():
        raise UserError(
            "The model has a count, mean or variance that is not finite, so it has no proper "
            "probabilities. Fit it again on smaller numbers."
        )
    return steps, bayes


def _names(steps: list[Any], signature: Sequence[str], given: Sequence[str]) -> list[str]:
    # Only the first fitted step saw the user's columns. What wraps it may not pass their names on.
    first = next(step for step in steps if hasattr(step, "n_features_in_"))
    total = first.n_features_in_
    own = [str(name) for name in getattr(first, "feature_names_in_", signature)]
    names = list(given) or own or [f"x{at}" for at in range(total)]
    if len(set(map(match_key, names)) - {""}) != total or len(names) != total:
        raise UserError(f"The model has {total} features. Give --features {total} different names.")
    return names


def _translated(steps: list[Any], bayes: Any, names: list[str]) -> tuple[Model, Floats]:
    """Return the model, and (features, rows) values drawn from its classes."""
    columns = [Column(name) for name in names]
    positions = {column: at for at, column in enumerate(follow(steps, columns))}
    classes = np.arange(PROBES) % len(bayes.classes_)
    draws = np.random.default_rng(0).normal(bayes.theta_[classes], np.sqrt(bayes.var_[classes])).T
    inputs, terms, probes = [], [], np.zeros((len(columns), PROBES))
    for row, column in enumerate(columns):
        if column in positions:
            feature = _input(column)
            terms.append(_gaussian(row, column, bayes, positions[column]))
            probes[row] = np.nan_to_num(column.undo(draws[positions[column]]), posinf=0, neginf=0)
        else:
            feature = Input(name=column.name)
            terms.append(_unused_gaussian(row, len(bayes.classes_)))
        middle, spread = np.median(probes[row]), probes[row].std()
        inputs.append(replace(feature, example=round_to(middle, spread / 10 or 1)))
    model = Model(
        classes=_labels(bayes.classes_),
        inputs=tuple(inputs),
        terms=tuple(terms),
        class_count=tuple(bayes.class_count_.tolist()),
        class_prior=tuple(bayes.class_prior_.tolist()),
        bias=(0.0,) * len(bayes.classes_),
        smoothing=Smoothing(var_smoothing=float(bayes.var_smoothing), per_feature=bool(steps)),
    )
    return model, probes


def _input(column: Column) -> Input:
    markers, fill = column.missing_values, column.fill
    return Input(name=column.name, missing_values=markers, fill=fill, transform=column.transform)


def _gaussian(row: int, column: Column, bayes: Any, position: int) -> Gaussian:
    count, theta, var = bayes.class_count_, bayes.theta_[:, position], bayes.var_[:, position]
    squares = np.maximum(var - float(bayes.epsilon_), 0) * count
    if column.power is None:
        # Scaling alone is undone, so that the parameters are in the user's units.
        center, scale = column.before
        theta, var, squares = theta * scale + center, var * scale**2, squares * scale**2
    return Gaussian(
        inputs=(row,),
        count=tuple(count.tolist()),
        mean=tuple(theta.tolist()),
        squares=tuple(squares.tolist()),
        theta=tuple(theta.tolist()),
        var=tuple(var.tolist()),
    )


def _unused_gaussian(row: int, class_total: int) -> Gaussian:
    """A column that a step drops keeps its place, and is so wide that no value is an outlier."""
    zeros, wide = (0.0,) * class_total, (1e200,) * class_total
    return Gaussian(
        inputs=(row,), weight=0.0, count=zeros, mean=zeros, squares=zeros, theta=zeros, var=wide
    )


def _labels(classes: np.ndarray) -> tuple[Label, ...]:
    labels = classes.tolist()
    if all(isinstance(label, float) and label.is_integer() for label in labels):
        return tuple(map(int, labels))
    return tuple(label if isinstance(label, Label) else str(label) for label in labels)
