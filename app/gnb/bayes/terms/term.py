"""What every kind of term has: statistics that merge, parameters, and arrays that score."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from gnb.bayes.arrays import Flags, Floats, Integers
from gnb.bayes.inputs import Input
from gnb.bayes.record import Record

Steps = dict[str, Sequence[float] | float]  # each is one number, or one for each class


class Smoothing(Record, kw_only=True, frozen=True):
    """How statistics become parameters. The defaults are scikit-learn's."""

    var_smoothing: float = 1e-9  # share of a variance that is added to every class's
    per_feature: bool = False  # of the feature's own variance, not of the widest feature's
    pooled_rows: float = 0.0  # imaginary rows in each class that have the classes' pooled variance
    pooled_share: float = 0.0  # how far each class's variance then moves toward the pooled one
    alpha: float = 1.0  # added to the count of every category and word
    # The joint bell's: the share by which a class's covariance moves toward the pooled one, and
    # that by which its entries off the diagonal shrink.
    covariance_pooling: float | None = None
    covariance_shrinkage: float | None = None


class Context(NamedTuple):
    """What a term may know of its model."""

    inputs: Sequence[Input]
    class_count: Floats
    smoothing: Smoothing


class Spread(NamedTuple):
    """Each has an entry for each class."""

    rows: Floats  # in which it was measured
    measured: Floats  # the variance in those rows
    smoothed: Floats  # the variance that is scored with


class Likelihoods:
    """All terms of one kind, as arrays. `values` is (their inputs, rows), prepared.

    The defaults suit terms that each have one input.
    """

    row_cells = 1  # what `totals` may hold for each row, if far more than its inputs and classes

    def totals(self, values: Floats) -> tuple[Floats, Floats | None]:
        """Return the (classes, rows) sum of weight * log likelihood, and any outlier scores.

        Those are about 1 at the edge of the ordinary, and NaN for a row with no value.
        """
        raise NotImplementedError

    def contributions(self, values: Floats) -> Floats:
        """Share that sum among the inputs, as finite (classes, inputs, rows)."""
        raise NotImplementedError

    def term_scores(self, values: Floats) -> Floats:
        """Split it by term, as finite (classes, terms, rows)."""
        return self.contributions(values)

    def conditionals(self, values: Floats) -> Floats:
        """Return what each input adds to all the others, as (classes, inputs, rows)."""
        return self.contributions(values)

    def culprits(self, values: Floats, limit: float) -> Flags:
        """Flag the inputs that take one (inputs, 1) row's outlier score past the limit."""
        return np.zeros(len(values), dtype=bool)


class BaseTerm(Record, kw_only=True, frozen=True, tag_field="type"):
    """A weighted likelihood. `place` always counts within its own `inputs`."""

    is_own: ClassVar[bool] = True  # each input has one own term, and may have others beside it

    inputs: tuple[int, ...]  # positions in the model's inputs
    weight: float = 1.0

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)

    def learn(self, values: Sequence[Floats], labels: Integers, context: Context) -> Self:
        """Add rows to the statistics. Each input's values are transformed, but not filled."""
        raise NotImplementedError

    def with_classes(self, class_total: int) -> Self:
        """Return the term with empty statistics for classes that have been added at the end."""
        raise NotImplementedError

    def with_categories(self, old: Sequence[Input], new: Sequence[Input]) -> Self:
        """Return the term for inputs that may have gained categories."""
        return self

    @classmethod
    def smooth(cls, terms: Sequence[Self], context: Context) -> list[Self]:
        """Return the terms with their parameters worked out from their statistics."""
        raise NotImplementedError

    @classmethod
    def likelihoods(cls, terms: Sequence[Self]) -> Likelihoods:
        raise NotImplementedError

    @classmethod
    def shared_parameters(cls, terms: Sequence[Self], class_total: int) -> dict[str, Any]:
        """Return this kind's keys at the top of /params. `terms` may be empty."""
        return {}

    def parameters(self, place: int, feature: Input) -> dict[str, Any]:
        """Return this term's keys in one feature's entry of /params."""
        return {}

    def steps(self, place: int, value: float) -> Steps:
        """Return the numbers that lead from a prepared value to its contribution, for /explain."""
        return {}

    def remark(self) -> str:
        """Say in a few words what it adds for each of its inputs, if it is not their own term."""
        return ""

    def spread(self) -> "Spread | None":
        """Return how one number varies within each class, if the term is about that."""
        return None


def weights(terms: Sequence[BaseTerm]) -> Floats:
    return np.array([term.weight for term in terms])


def padded(statistics: object, size: int, axis: int = 0) -> Floats:
    """Lengthen an axis with zeros."""
    known = np.asarray(statistics, dtype=float)
    widths = [(0, 0)] * known.ndim
    widths[axis] = (0, size - known.shape[axis])
    return np.pad(known, widths)
