"""What the steps before a GaussianNB do to each column, in the terms of a Gaussian feature."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    PowerTransformer,
    StandardScaler,
)
from sklearn.utils._missing import is_pandas_na

from gnb.bayes.arrays import Floats
from gnb.bayes.transform import Transform
from gnb.errors import UserError
from gnb.interop.estimators import flatten

UNSCALED = (0.0, 1.0)  # center and scale


@dataclass(eq=False)
class Column:
    """What the steps so far do to one column: scale, perhaps a power, and scale again."""

    name: str
    before: tuple[float, float] = UNSCALED
    power: float | None = None
    after: tuple[float, float] = UNSCALED
    fill: float | None = None  # in the user's units, as the markers are
    missing_values: tuple[float, ...] = ()

    def rescale(self, center: float, scale: float) -> None:
        old_center, old_scale = self.before if self.power is None else self.after
        combined = (old_center + old_scale * center, old_scale * scale)
        if self.power is None:
            self.before = combined
        else:
            self.after = combined

    def impute(self, marker: float, fill: float) -> None:
        if math.isnan(marker):
            if self.fill is None:  # or an earlier imputer has left no NaN to fill
                self.fill = float(self.undo(np.array(fill)))
            return
        if self.before != UNSCALED or self.power is not None:
            # Rounding decides which of the user's values would come out as exactly the marker.
            raise UserError(
                f"The imputer for {marker:g} comes after {self.name} is scaled, so it is unclear "
                "which values are missing. Put the imputer first, and fit the pipeline again."
            )
        if self.fill is None or self.fill == marker:  # what an earlier imputer wrote is replaced
            self.fill = fill
        if marker in self.missing_values:
            return
        if self.fill != fill:
            raise UserError(
                f"Two imputers fill {self.name}, one with {self.fill:g} and one with {fill:g}, "
                "but a feature has a single fill value. Fit the pipeline with one imputer for "
                "each column, or train on the table with `gnb train --missing`."
            )
        self.missing_values += (marker,)

    @property
    def transform(self) -> Transform | None:
        """Without a power there is none, since scaling alone goes into the parameters."""
        if self.power is None:
            return None
        (center, scale), (post_center, post_scale) = self.before, self.after
        return Transform(
            center=center,
            scale=scale,
            power=self.power,
            post_center=post_center,
            post_scale=post_scale,
        )

    def undo(self, values: Floats) -> Floats:
        """Return the user's values for these results; NaN where there are none."""
        if transform := self.transform:
            return transform.inverse(values)
        center, scale = self.before
        return values * scale + center  # exactly, so that a fill still equals the marker that it is


def follow(steps: Iterable[Any], columns: list[Column]) -> list[Column]:
    """Record the steps in the columns, and return the columns that come out, in their order."""
    for step in steps:
        if type(step) is FunctionTransformer and step.func is None:
            continue
        if not _is_supported(step):
            raise _unsupported(step)
        if not hasattr(step, "n_features_in_"):
            raise UserError(f"The step {_named(step)} has not been fitted. Fit the whole pipeline.")
        columns = _FOLLOWERS[type(step)](step, columns)
    return columns


def _is_supported(step: Any) -> bool:
    if type(step) is MinMaxScaler:
        return not step.clip
    if type(step) is PowerTransformer:
        return bool(step.method == "yeo-johnson")
    if type(step) is SimpleImputer:
        return not step.add_indicator
    if type(step) is ColumnTransformer:
        return not step.transformer_weights
    return type(step) is StandardScaler


def _unsupported(step: Any) -> UserError:
    return UserError(
        f"The step {_named(step)} cannot be imported. These can: SimpleImputer without an "
        "indicator, StandardScaler, MinMaxScaler without clipping, one Yeo-Johnson "
        "PowerTransformer, and a ColumnTransformer of those without weights. "
        "Fit the pipeline without it, or train on the table with `gnb train`."
    )


def _named(step: Any) -> str:
    return " ".join(repr(step).split())  # scikit-learn wraps a long one over several lines


def _follow_standard_scaler(step: Any, columns: list[Column]) -> list[Column]:
    centers = step.mean_.tolist() if step.with_mean else [0.0] * len(columns)
    scales = step.scale_.tolist() if step.with_std else [1.0] * len(columns)
    for column, center, scale in zip(columns, centers, scales, strict=True):
        column.rescale(center, scale)
    return columns


def _follow_min_max_scaler(step: Any, columns: list[Column]) -> list[Column]:
    for column, low, factor in zip(columns, step.min_.tolist(), step.scale_.tolist(), strict=True):
        column.rescale(-low / factor, 1 / factor)
    return columns


def _follow_power_transformer(step: Any, columns: list[Column]) -> list[Column]:
    for column, power in zip(columns, step.lambdas_.tolist(), strict=True):
        if column.power is not None:
            raise _unsupported(step)
        column.power = power
    return _follow_standard_scaler(step._scaler, columns) if step.standardize else columns


def _follow_imputer(step: Any, columns: list[Column]) -> list[Column]:
    marker, kept = marker_of(step), []
    for column, fill in zip(columns, step.statistics_.astype(float).tolist(), strict=True):
        if not math.isnan(fill):  # it drops the columns that were empty in training
            column.impute(marker, fill)
            kept.append(column)
    return kept


def marker_of(imputer: Any) -> float:
    """Return the value that a SimpleImputer takes for missing, which may be NaN."""
    marker = imputer.missing_values
    if is_pandas_na(marker):
        return math.nan
    if not isinstance(marker, Real):
        raise UserError(
            f"An imputer takes {marker!r} for missing, and only a number or NaN can be imported. "
            "Turn those cells into NaN, and fit the pipeline again."
        )
    return float(marker)


def _follow_column_transformer(step: Any, columns: list[Column]) -> list[Column]:
    taken: set[int] = set()
    passed_on = []
    for _, branch, positions in step.transformers_:
        if branch == "drop" or not positions:
            continue
        for at in positions:
            if at in taken:
                raise UserError(
                    f"A ColumnTransformer uses {columns[at].name} twice, but a feature is scored "
                    "once. Fit the pipeline with each column in one branch."
                )
            taken.add(at)
        passed_on += follow(flatten(branch), [columns[at] for at in positions])
    return passed_on


_FOLLOWERS = {
    StandardScaler: _follow_standard_scaler,
    MinMaxScaler: _follow_min_max_scaler,
    PowerTransformer: _follow_power_transformer,
    SimpleImputer: _follow_imputer,
    ColumnTransformer: _follow_column_transformer,
}
