"""Text and yes/no values: a smoothed frequency for each category in each class."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from msgspec.structs import replace

from gnb.bayes import words
from gnb.bayes.feature import BaseFeature, Floats, Integers, Smoothing, widened

UNKNOWN = -1.0
TOO_LONG = np.inf  # never scored: whoever reads the rows refuses it
MAX_REMEMBERED_CHARACTERS = 100

Grid = tuple[tuple[float, ...], ...]


class Categorical(BaseFeature, kw_only=True, frozen=True, tag="categorical"):
    """`counts` and `frequencies` are classes by categories."""

    categories: tuple[str, ...]
    example: str = ""
    counts: Grid = ()
    frequencies: Grid = ()

    def learn(self, values: Floats, labels: Integers, class_total: int) -> Self:
        known, width = values >= 0, len(self.categories)
        cells = labels[known] * width + values[known].astype(np.intp)
        counts = np.bincount(cells, minlength=class_total * width).reshape(class_total, width)
        return replace(self, counts=_grid(counts + np.array(self.counts or 0.0)))

    def widen(self, positions: list[int], class_total: int) -> Self:
        return replace(self, counts=_grid(widened(self.counts, positions, class_total)))

    def with_categories(self, categories: tuple[str, ...]) -> Self:
        """Return the feature with its counts moved into a longer list of categories."""
        positions = [categories.index(category) for category in self.categories]
        counts = widened(np.transpose(self.counts), positions, len(categories)).T
        return replace(self, categories=categories, counts=_grid(counts))


def _grid(array: Floats) -> Grid:
    return tuple(map(tuple, array.tolist()))


def smooth(features: Sequence[Categorical], _: Floats, how: Smoothing) -> list[Categorical]:
    padded = [np.array(feature.counts) + how.alpha for feature in features]
    return [
        replace(feature, frequencies=_grid(counts / counts.sum(axis=1, keepdims=True)))
        for feature, counts in zip(features, padded, strict=True)
    ]


class Codes(dict[object, float]):
    """Maps any spelling of a category to its position, a missing one to NaN, others to UNKNOWN."""

    def __init__(self, categories: Sequence[str], missing: Iterable[str] = ()) -> None:
        super().__init__({category: float(code) for code, category in enumerate(categories)})
        keys = {words.match_key(category): code for category, code in self.items()}
        self._keys = dict.fromkeys([*words.MISSING, *map(words.match_key, missing)], np.nan)
        for synonyms in (words.YES | {"1"}, words.NO | {"0"}):
            if len(own := keys.keys() & synonyms) == 1 and _is_yes_or_no(keys):
                self._keys |= dict.fromkeys(synonyms, keys[own.pop()])
        self._keys |= keys
        self[None] = np.nan
        for flag in (False, True):  # to a dict, True is 1, so both must mean the same
            self[flag] = self._keys.get(str(int(flag)), self._keys.get(str(flag).lower(), UNKNOWN))

    def __missing__(self, value: object) -> float:
        length = len(value) if isinstance(value, str) else 0
        if length > words.MAX_CHARACTERS:
            return TOO_LONG
        code = self._keys.get(words.match_key(value), UNKNOWN)
        has_room = length <= MAX_REMEMBERED_CHARACTERS and len(self) < 4 * len(self._keys)
        if code != UNKNOWN and has_room:
            self[value] = code
        return code


def _is_yes_or_no(keys: Iterable[str]) -> bool:
    return set(keys) <= words.YES | words.NO | {"0", "1"}


class Recoding:
    """Turns positions in one list of words into positions in a feature's categories."""

    def __init__(self, spellings: Sequence[str], categories: Sequence[str]) -> None:
        self._table = np.array([*map(Codes(categories).__getitem__, spellings), np.nan])

    def __call__(self, values: Floats) -> Floats:
        return self._table[np.nan_to_num(values, nan=-1).astype(np.intp)]


class Categoricals:
    """The `Likelihoods` of categorical features. An unknown category drops its term."""

    def __init__(self, features: Sequence[Categorical]) -> None:
        # One table for all features; each has a column for missing and one for unknown first.
        parts = [np.pad(f.weight * np.log(f.frequencies), ((0, 0), (2, 0))) for f in features]
        self._table = np.hstack(parts)
        self._origins = np.cumsum([2] + [part.shape[1] for part in parts[:-1]])[:, None]
        self._strangeness = np.hstack(
            [[np.nan, np.inf] + [0] * len(f.categories) for f in features]
        )

    def terms(self, values: Floats) -> Floats:
        return self._table.take(self._columns(values), axis=1)

    def totals(self, values: Floats) -> tuple[Floats, Floats]:
        columns = self._columns(values)
        terms = self._table.take(columns, axis=1)
        return np.add.reduce(terms, axis=1), np.fmax.reduce(self._strangeness.take(columns))

    def _columns(self, values: Floats) -> Integers:
        columns: Integers = np.fmax(values, UNKNOWN - 1).astype(np.intp) + self._origins
        return columns
