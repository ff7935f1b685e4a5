"""What all types of feature have in common."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]
Label = str | int | bool


class BaseFeature(msgspec.Struct, kw_only=True, frozen=True, tag_field="type"):
    name: str
    description: str = ""
    unit: str = ""
    weight: float = 1.0

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class NumericFeature(BaseFeature, kw_only=True, frozen=True):
    example: float = 0.0
    missing_values: tuple[float, ...] = ()  # values that mean "not measured"

    def measured(self, values: Floats) -> Floats:
        return Markers([self]).measured(values[None])[0] if self.missing_values else values


class Markers:
    """The `missing_values` of several features."""

    def __init__(self, features: Sequence[BaseFeature]) -> None:
        markers = [getattr(feature, "missing_values", ()) for feature in features]
        # Each feature's first marker, then each one's second, and so on.
        self._columns = [np.array(nth)[:, None] for nth in zip_longest(*markers, fillvalue=np.nan)]

    def measured(self, values: Floats) -> Floats:
        """Return (features, rows) values with NaN for those that mean "not measured"."""
        for markers in self._columns:
            values = np.where(values == markers, np.nan, values)
        return values


class Smoothing(msgspec.Struct, kw_only=True, frozen=True):
    """How statistics become parameters. The defaults are scikit-learn's."""

    var_smoothing: float = 1e-9  # share of a variance that is added to every class's
    per_feature: bool = False  # of the feature's own variance, not of the widest feature's
    pooled_rows: float = 0.0  # imaginary rows in each class that have the classes' pooled variance
    pooled_share: float = 0.0  # how far each class's variance then moves toward the pooled one
    alpha: float = 1.0  # added to the count of every category and word


class Likelihoods(Protocol):
    """A model's features of one type, as arrays. `values` is (those features, rows)."""

    def terms(self, values: Floats) -> Floats:
        """Return weight * log likelihood as (classes, features, rows): finite, 0 where missing."""

    def totals(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the terms summed to (classes, rows), and each row's strangeness.

        Strangeness is about 1 at the edge of the ordinary, and NaN for a row with no value.
        """


def weights(features: Sequence[BaseFeature]) -> Floats:
    return np.array([feature.weight for feature in features])


def widened(by_class: object, positions: list[int], class_total: int) -> Floats:
    """Move per-class statistics to their positions in a longer list of classes."""
    known = np.asarray(by_class, dtype=float)
    wider = np.zeros((class_total, *known.shape[1:]))
    wider[positions] = known
    return wider
