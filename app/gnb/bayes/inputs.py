"""The columns that clients send: what is valid in each, and how its values reach the terms."""

from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest

import numpy as np

from gnb.bayes.arrays import Flags, Floats, selector
from gnb.bayes.categories import Codes
from gnb.bayes.record import Record
from gnb.bayes.transform import Transform, Transforms
from gnb.bayes.words import MAX_CHARACTERS


class Input(Record, kw_only=True, frozen=True):
    name: str
    description: str = ""
    unit: str = ""
    unit_in_cells: bool = False  # a table may write 5 kg for 5, or 11.8% for 0.118
    example: float | str = 0.0
    categories: tuple[str, ...] | None = None  # None for a number
    has_blank: bool = False  # a missing value counts as the category BLANK
    has_pool: bool = False  # a value that is no category counts as the category POOL
    is_code: bool = False  # leading zeros do not matter: 2134 is the category 02134
    missing_values: tuple[float, ...] = ()  # numbers that mean "not measured"
    minimum: float | None = None
    # These two come before any term, so that all terms on the input score the same value.
    fill: float | None = None  # stands in for a missing value, in place of dropping its terms
    transform: Transform | None = None

    @property
    def is_number(self) -> bool:
        return self.categories is None

    @property
    def requirement(self) -> str:
        """What `Inputs.invalid` asks of a value, in words."""
        if not self.is_number:
            return f"a category of at most {MAX_CHARACTERS:,} characters"
        return "a finite number" + ("" if self.minimum is None else f", {self.minimum:g} or more")

    def codes(self, missing: Sequence[str] = ()) -> Codes:
        return Codes(
            self.categories or (),
            missing,
            has_blank=self.has_blank,
            has_pool=self.has_pool,
            is_code=self.is_code,
        )

    def places_in(self, newer: "Input") -> list[int]:
        """Return where each category is in a later version, which may have pooled it."""
        codes = newer.codes()
        return [int(codes[category]) for category in self.categories or ()]

    def measured(self, values: Floats) -> Floats:
        return Inputs([self]).measured(values[None])[0] if self.missing_values else values

    def transformed(self, values: Floats) -> Floats:
        return Transforms([self.transform]).apply(values[None])[0] if self.transform else values


class Inputs:
    """Several inputs as arrays. Every method takes (inputs, rows) values, and changes nothing."""

    def __init__(self, inputs: Sequence[Input], missing: Sequence[str] = ()) -> None:
        """`missing` holds further texts that mean "not measured"."""
        self._inputs, self._missing = inputs, missing
        # Each input's first marker, then each one's second, and so on.
        markers = zip_longest(*(each.missing_values for each in inputs), fillvalue=np.nan)
        self._markers = [np.array(nth)[:, None] for nth in markers]
        self._minimums = _column([each.minimum for each in inputs])
        self._fills = _column([each.fill for each in inputs])
        transforms = {row: each.transform for row, each in enumerate(inputs) if each.transform}
        self._transforms = Transforms(list(transforms.values())) if transforms else None
        self._transformed = selector(list(transforms))

    @cached_property
    def codes(self) -> dict[int, Codes]:
        """Each category input's codes, by its position."""
        return {
            row: each.codes(self._missing)
            for row, each in enumerate(self._inputs)
            if each.categories is not None
        }

    def invalid(self, values: Floats) -> Flags:
        """Flag what must be refused and never scored. Every reader of rows asks this."""
        invalid = np.isinf(values)
        if self._minimums is not None:
            invalid |= self.measured(values) < self._minimums
        return invalid

    def measured(self, values: Floats) -> Floats:
        """Return the values with NaN for those that mean "not measured"."""
        for markers in self._markers:
            values = np.where(values == markers, np.nan, values)
        return values

    def prepared(self, measured: Floats) -> Floats:
        """Return what the terms score: the values after any fill and transform."""
        if self._fills is not None:
            measured = np.where(np.isnan(measured), self._fills, measured)
        if self._transforms is None:
            return measured
        prepared = measured.copy()
        prepared[self._transformed] = self._transforms.apply(measured[self._transformed])
        return prepared

    def out_of_reach(self, measured: Floats) -> Flags | None:
        """Flag the values that are past their transform's reach; None if there is none."""
        if self._transforms is None:
            return None
        beyond = self._transforms.out_of_reach(measured[self._transformed])
        if not np.count_nonzero(beyond):
            return None
        flags = np.zeros(measured.shape, dtype=bool)
        flags[self._transformed] = beyond
        return flags


def _column(numbers: Sequence[float | None]) -> Floats | None:
    """Return a column with NaN for None, or None if it would hold nothing else."""
    column = np.array(numbers, dtype=float)[:, None]
    return None if np.isnan(column).all() else column
