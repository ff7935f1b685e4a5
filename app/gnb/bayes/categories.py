"""From any spelling of a category to its position."""

from collections.abc import Iterable, Sequence

import numpy as np

from gnb.bayes import words
from gnb.bayes.feature import Floats

UNKNOWN = -1.0
TOO_LONG = np.inf  # invalid, as any infinity is
MAX_REMEMBERED_CHARACTERS = 100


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
