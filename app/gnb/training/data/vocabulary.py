"""The distinct values of a text column, and which of their spellings are one word."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from zlib import crc32

import numpy as np

from gnb.bayes.arrays import Floats
from gnb.bayes.categories import TOO_LONG
from gnb.bayes.words import MAX_CHARACTERS, match_key, spelling
from gnb.tables.cells import Words


class Vocabulary:
    """Numbers spellings in the order they are first seen. Which are one word is decided later."""

    def __init__(self, missing: Iterable[str], kept: Iterable[str] = ()) -> None:
        """`missing` holds the texts that are no value, unless they are `kept`."""
        self._missing = set(map(match_key, missing)) - set(map(match_key, kept))
        self._codes: dict[str, int] = {}
        self.rows: dict[str, int] = {}  # of each spelling, in the order of their numbers
        self.markers_seen: set[str] = set()

    def __len__(self) -> int:
        return len(self._codes)

    def encode(self, words: Words) -> Floats:
        """Return each row's number: NaN where it is missing, and TOO_LONG where it is that."""
        rows = np.bincount(words.which).tolist()
        return np.array(list(map(self._add, words.distinct, rows)), dtype=float)[words.which]

    def _add(self, word: str, rows: int) -> float:
        if len(word) > MAX_CHARACTERS:
            return TOO_LONG
        if word not in self._codes:
            word = spelling(word)
            if match_key(word) in self._missing:
                if word:
                    self.markers_seen.add(word)
                return np.nan
        self.rows[word] = self.rows.get(word, 0) + rows
        return self._codes.setdefault(word, len(self._codes))

    def fingerprints(self, words: Words) -> Floats:
        """Return numbers that are equal for equal words, and store none of the words."""
        codes = [
            self._codes.get(word, 2**32 + crc32(word.encode())) if word else np.nan
            for word in words.distinct
        ]
        return np.array(codes, dtype=float)[words.which]


def alike(spellings: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    """Return the spellings in groups that have one key."""
    groups: dict[str, list[str]] = {}
    for each in spellings:
        groups.setdefault(key(each), []).append(each)
    return list(groups.values())


def commonest(spellings: Sequence[str], rows: Mapping[str, int]) -> str:
    return max(sorted(spellings), key=rows.__getitem__)
