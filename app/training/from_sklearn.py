"""A fitted scikit-learn GaussianNB, with the steps before it, as a model."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from msgspec.structs import replace
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.impute import SimpleImputer
from sklearn.model_selection._search import BaseSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, PowerTransformer, StandardScaler

from app.bayes.feature import Floats, Label, Smoothing
from app.bayes.gaussian import Gaussian
from app.bayes.model import Model
from app.bayes.scoring import Scorer
from app.bayes.transform import Transform
from app.bayes.words import match_key, spelling
from app.errors import UserError
from app.registry.publishing import Draft
from app.registry.records import Artifact
from app.training import drafting
from app.training.example_values import tidy

TOLERANCE = 1e-7
PROBES = 1_000


@dataclass
class _Path:
    """What the steps so far do to one column: scale, perhaps a power, and scale again."""

    before: list[float] = field(default_factory=lambda: [0.0, 1.0])  # center and scale
    power: float | None = None
    after: list[float] = field(default_factory=lambda: [0.0, 1.0])
    fill: float | None = None
    missing_values: tuple[float, ...] = ()

    def rescale(self, center: float, scale: float) -> None:
        stage = self.before if self.power is None else self.after
        stage[:] = [stage[0] + stage[1] * float(center), stage[1] * float(scale)]

    def undo(self, values: Floats) -> Floats:
        """Return the user's values for these results; NaN where there are none."""
        if self.power is not None:
            bent = values * self.after[1] + self.after[0]
            exponent = np.where(bent < 0, 2 - self.power, self.power) + 1e-30
            with np.errstate(all="ignore"):
                values = np.copysign(np.expm1(np.log1p(exponent * np.abs(bent)) / exponent), bent)
        return values * self.before[1] + self.before[0]


def import_file(path: Path, names: Sequence[str], description: str) -> Draft:
    """Unpickles the file, which can run any code: the caller must have the user's word for it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InconsistentVersionWarning)  # the comparison is the check
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        try:
            original = joblib.load(path)
        except Exception as cause:
            raise UserError(
                f"{path} cannot be loaded ({cause!r}). Save it again with joblib.dump, under the "
                "installed version of scikit-learn."
            ) from cause
        *steps, bayes = _flattened(original)
        model, probes = _translated(original, steps, bayes, names)
        _compare(original, model, probes)
    priors = dict(zip(map(spelling, model.classes), model.class_prior, strict=True))
    options = {"method": "plain", "priors": None if bayes.priors is None else priors}
    origin = drafting.Origin.of(path)
    artifact = Artifact(
        description=description,
        model=model,
        provenance=drafting.provenance(origin, round(sum(model.class_count)), options),
        notes=["Imported from scikit-learn, so there are no metrics and no summary of the data."],
    )
    return drafting.draft(artifact, None, probes)


def _flattened(estimator: Any) -> Iterator[Any]:
    if isinstance(estimator, BaseSearchCV) and hasattr(estimator, "best_estimator_"):
        yield from _flattened(estimator.best_estimator_)
    elif isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from () if step in (None, "passthrough") else _flattened(step)
    else:
        yield estimator


def _translated(
    original: Any, steps: list[Any], bayes: Any, names: Sequence[str]
) -> tuple[Model, Floats]:
    """Return the model, and (features, rows) values around each class on which to compare it."""
    if type(bayes) is not GaussianNB or not hasattr(bayes, "theta_"):
        raise UserError(
            f"The file's last step is {'an unfitted' if type(bayes) is GaussianNB else 'a'} "
            f"{type(bayes).__name__}, not a fitted GaussianNB. Import one, alone or in a Pipeline."
        )
    if not (bayes.class_prior_ > 0).all() or not (bayes.var_ > 0).all() or len(bayes.classes_) < 2:
        raise UserError(
            "The model has a single class, a prior of 0 or a variance of 0, so it has no proper "
            "probabilities. Fit it again without that."
        )
    if unfitted := [step for step in steps if not hasattr(step, "n_features_in_")]:
        raise UserError(f"The step {unfitted[0]!r} has not been fitted. Fit the whole pipeline.")
    paths = every = [_Path() for _ in range((steps or [bayes])[0].n_features_in_)]
    for step in steps:
        paths = _follow(step, paths)
    random = np.random.default_rng(0)
    # Points between two classes' draws show a difference best.
    ends = random.integers(len(bayes.classes_), size=(2, PROBES))
    draws = random.normal(bayes.theta_[ends], np.sqrt(bayes.var_[ends]))
    mixed = (draws[0] + random.random((PROBES, 1)) * (draws[1] - draws[0])).T
    columns = {id(path): at for at, path in enumerate(paths)}
    features, probes = [], np.zeros((len(every), PROBES))
    for row, (name, path) in enumerate(
        zip(_names(original, names, len(every)), every, strict=True)
    ):
        feature = _feature(name, path, bayes, at := columns.get(id(path)))
        if at is not None:
            probes[row] = np.nan_to_num(path.undo(mixed[at]), nan=0, posinf=0, neginf=0)
        middle, spread = np.median(probes[row]), probes[row].std()
        features.append(replace(feature, example=tidy(middle, spread / 10 or 1)))
    model = Model(
        classes=_labels(bayes.classes_),
        features=tuple(features),
        class_count=tuple(bayes.class_count_.tolist()),
        class_prior=tuple(bayes.class_prior_.tolist()),
        bias=(0.0,) * len(bayes.classes_),
        smoothing=Smoothing(var_smoothing=float(bayes.var_smoothing), per_feature=bool(steps)),
    )
    return model, probes


def _follow(step: Any, paths: list[_Path]) -> list[_Path]:
    """Apply one step to the columns' paths, and return those of the columns that it passes on."""
    kind = type(step)
    if kind is StandardScaler:
        for at, path in enumerate(paths):
            path.rescale(
                step.mean_[at] if step.with_mean else 0, step.scale_[at] if step.with_std else 1
            )
    elif kind is MinMaxScaler and not step.clip:
        for path, low, factor in zip(paths, step.min_, step.scale_, strict=True):
            path.rescale(-low / factor, 1 / factor)
    elif kind is PowerTransformer and step.method == "yeo-johnson" and paths[0].power is None:
        for path, power in zip(paths, step.lambdas_.tolist(), strict=True):
            path.power = power
        return _follow(step._scaler, paths) if step.standardize else paths
    elif kind is SimpleImputer and not step.add_indicator:
        return _follow_imputer(step, paths)
    elif kind is ColumnTransformer and step.transformers[0][:2] == ("used", "passthrough"):
        return [paths[at] for at in step.transformers[0][2]]  # as our own model.joblib has
    else:
        raise _cannot_take(step)
    return paths


def _follow_imputer(step: Any, paths: list[_Path]) -> list[_Path]:
    marker = step.missing_values
    for path, fill in zip(paths, step.statistics_.astype(float), strict=True):
        if isinstance(marker, int | float) and not np.isnan(marker):
            path.missing_values = (float(path.undo(np.array([float(marker)]))[0]),)
        if path.fill is None and not np.isnan(fill):
            path.fill = float(path.undo(np.array([fill]))[0])
    return [path for path in paths if path.fill is not None]  # it drops columns that were empty


def _cannot_take(step: Any) -> UserError:
    return UserError(
        f"The step {step!r} cannot be imported. These can: SimpleImputer without an indicator, "
        "StandardScaler, MinMaxScaler without clipping, and one Yeo-Johnson PowerTransformer. "
        "Fit the pipeline without it, or train on the table with `gnb train`."
    )


def _feature(name: str, path: _Path, bayes: Any, column: int | None) -> Gaussian:
    count = bayes.class_count_.astype(float)
    theta, var, epsilon = np.zeros_like(count), np.ones_like(count), 0.0
    if column is not None:
        theta, var = bayes.theta_[:, column].astype(float), bayes.var_[:, column].astype(float)
        epsilon = float(bayes.epsilon_)
    squares, transform = np.maximum(var - epsilon, 0) * count, None
    (center, scale), (post_center, post_scale) = path.before, path.after
    if (
        path.power is None
    ):  # scaling alone is undone, so that the parameters are in the user's units
        theta, var, squares = theta * scale + center, var * scale**2, squares * scale**2
    else:
        transform = Transform(
            center=center,
            scale=scale,
            power=path.power,
            post_center=post_center,
            post_scale=post_scale,
        )
    return Gaussian(
        name=name,
        weight=0.0 if column is None else 1.0,
        fill=path.fill,
        missing_values=path.missing_values,
        transform=transform,
        count=tuple(count.tolist()) if column is not None else (0.0,) * len(count),
        mean=tuple(theta.tolist()),
        squares=tuple(squares.tolist()),
        theta=tuple(theta.tolist()),
        var=tuple(var.tolist()) if column is not None else (1e200,) * len(count),
    )


def _names(original: Any, given: Sequence[str], total: int) -> list[str]:
    own = getattr(original, "feature_names_in_", [f"x{at}" for at in range(total)])
    names = [str(name) for name in given or own]
    if len(set(map(match_key, names)) - {""}) != total or len(names) != total:
        raise UserError(f"The model has {total} features. Give --features {total} different names.")
    return names


def _labels(classes: np.ndarray) -> tuple[Label, ...]:
    labels = classes.tolist()
    if all(isinstance(label, float) and label.is_integer() for label in labels):
        return tuple(map(int, labels))
    return tuple(label if isinstance(label, Label) else str(label) for label in labels)


def _compare(original: Any, model: Model, probes: Floats) -> None:
    probes = probes.copy()
    for row, feature in enumerate(model.features):
        if isinstance(feature, Gaussian) and feature.fill is not None:
            probes[row, row % 10 :: 10] = (*feature.missing_values, np.nan)[0]
    ours = Scorer(model).predict(probes).probabilities
    gap = np.abs(original.predict_proba(probes.T).T - ours).max()
    # A model fitted on float32 keeps its parameters, and does its sums, in that precision.
    precision = np.finfo(list(_flattened(original))[-1].var_.dtype).eps
    if not gap <= max(TOLERANCE, 100 * precision):
        raise UserError(
            f"The imported model's probabilities would differ from the original's by {gap:.2g}, so "
            "nothing was published. Train on the table with `gnb train` instead."
        )
