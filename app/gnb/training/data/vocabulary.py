"""The distinct values of a text column, whatever their case and spacing."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from gnb.bayes.categories import TOO_LONG, UNKNOWN, Codes
from gnb.bayes.feature import Floats
from gnb.bayes.words import MAX_CHARACTERS, MISSING, NO, YES, match_key, spelling
from gnb.tables.cells import Words


class Vocabulary:
    """Numbers words in the order they are first seen."""

    def __init__(self, missing: Iterable[str] = (), known: Iterable[object] = ()) -> None:
        self._codes = dict.fromkeys([*MISSING, *map(match_key, missing)], np.nan)
        self._spellings: list[Counter[str]] = []
        self._known = [word if isinstance(word, str) else spelling(word) for word in known]
        self.markers_seen: set[str] = set()
        self._codes |= {match_key(word): float(code) for code, word in enumerate(self._known)}
        self._spellings += [Counter() for _ in self._known]

    def __len__(self) -> int:
        return len(self._spellings)

    def encode(self, words: Words) -> Floats:
        """Return each row's number: NaN where it is missing, and TOO_LONG where it is that."""
        codes = []
        for word, rows in zip(words.distinct, np.bincount(words.which).tolist(), strict=True):
            if len(word) > MAX_CHARACTERS:
                codes.append(TOO_LONG)
                continue
            code = self._codes.setdefault(match_key(word), float(len(self)))
            if code == len(self):
                self._spellings.append(Counter())
            if code >= 0:
                self._spellings[int(code)][spelling(word)] += rows
            elif word.strip():
                self.markers_seen.add(word.strip())
            codes.append(code)
        return np.array(codes)[words.which]

    @property
    def words(self) -> list[str]:
        """Each word in its commonest spelling, or in the one it was already known by."""
        new = self._spellings[len(self._known) :]
        return self._known + [max(sorted(seen), key=seen.__getitem__) for seen in new]

    @property
    def categories(self) -> tuple[str, ...]:
        """The words in order, with one for yes and one for no however many spellings there are."""
        words, base = self.words, self._known
        keys = [match_key(word) for word in words]
        sides = [
            [w for w, key in zip(words, keys, strict=True) if key in side] for side in (YES, NO)
        ]
        letters = {key for key in keys if len(key) == 1}  # n and f together are codes, not both no
        if not base and all(sides) and (letters <= {"y", "n"} or letters <= {"t", "f"}):
            base = [
                max(side, key=lambda word: (len(word) > 1, word.lower() in ("yes", "no"), word))
                for side in sides
            ]
        codes = Codes(base)
        added = [word for word in words if word not in base and codes[word] == UNKNOWN]
        return tuple(sorted(words if added else base))

    @property
    def rows(self) -> list[int]:
        return [seen.total() for seen in self._spellings]

    @property
    def respelt(self) -> list[list[str]]:
        """The groups of spellings that were taken for one word."""
        return [sorted(seen) for seen in self._spellings if len(seen) > 1]
