"""From any spelling of a category to its position."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from gnb.bayes import words
from gnb.bayes.arrays import Floats

UNKNOWN = -1.0
TOO_LONG = np.inf  # invalid, as any infinity is
MAX_REMEMBERED_CHARACTERS = 100

BLANK = "(blank)"
POOL = "(other)"


class Codes(dict[object, float]):
    """Maps any spelling of a category to its position, a missing one to NaN, others to UNKNOWN.

    The switches are the fields of `Input` that have their names.
    """

    def __init__(
        self,
        categories: Sequence[str],
        missing: Iterable[str] = (),
        *,
        has_blank: bool = False,
        has_pool: bool = False,
        is_code: bool = False,
    ) -> None:
        self._exact = {category: float(code) for code, category in enumerate(categories)}
        super().__init__(self._exact.items())
        self._key = words.code_key if is_code else words.match_key
        self._other = self._exact[POOL] if has_pool else UNKNOWN
        blank = self._exact[BLANK] if has_blank else np.nan
        self._keys = dict.fromkeys([*words.MISSING, *map(self._key, missing)], blank)
        if has_blank:
            self._keys |= dict.fromkeys(words.DASHES, blank)
        self._keys |= self._own_keys(blank, has_blank)
        self[None] = blank
        for flag in (False, True):  # to a dict, True is 1, so both must mean the same
            by_name = self._keys.get(str(flag).lower(), self._other)
            self[flag] = self._keys.get(str(int(flag)), by_name)

    def __missing__(self, value: object) -> float:
        length = len(value) if isinstance(value, str) else 0
        if length > words.MAX_CHARACTERS:
            return TOO_LONG
        code = self._keys.get(self._key(value))
        if code is None:
            return self._other
        if code == UNKNOWN:  # several categories differ only in case
            return self._exact.get(words.spelling(value), self._other)
        if length <= MAX_REMEMBERED_CHARACTERS and len(self) < 4 * len(self._keys):
            self[value] = code
        return code

    def _own_keys(self, blank: float, has_blank: bool) -> dict[str, float]:
        keys = {self._key(category): code for category, code in self._exact.items()}
        uses = Counter(map(self._key, self._exact))
        keys |= {key: UNKNOWN for key, total in uses.items() if total > 1}
        added = [BLANK] * has_blank + [POOL] * (self._other != UNKNOWN)
        synonyms: dict[str, float] = {}
        if is_yes_or_no(keys.keys() - added):
            for side in (words.YES | {"1"}, words.NO | {"0"}):
                if len(own := keys.keys() & side) == 1:
                    synonyms |= dict.fromkeys(side, keys[own.pop()])
                elif not own and has_blank:
                    synonyms |= dict.fromkeys(side, blank)
        return synonyms | keys


def is_yes_or_no(keys: Iterable[str]) -> bool:
    return set(keys) <= words.YES | words.NO | {"0", "1"}


class Recoding:
    """Turns positions in one list of words into positions in a feature's categories."""

    def __init__(self, spellings: Sequence[str], codes: Codes) -> None:
        self._table = np.array([codes[word] for word in (*spellings, None)])

    def __call__(self, values: Floats) -> Floats:
        return self._table[np.nan_to_num(values, nan=-1).astype(np.intp)]
