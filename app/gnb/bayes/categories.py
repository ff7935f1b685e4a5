"""From any spelling of a category to its position."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar

import numpy as np

from gnb.bayes import words
from gnb.bayes.arrays import Floats, Integers

UNKNOWN = -1.0
TOO_LONG = np.inf  # invalid, as any infinity is
MAX_REMEMBERED_CHARACTERS = 100

BLANK = "(blank)"
POOL = "(other)"

Spellings = dict[int, tuple[Integers, list[str]]]  # by input: some rows, and the text in each

# While this holds a dictionary, `Codes` puts there each category that a model does not list,
# whichever reader meets it, and gives it a code of its own, below UNKNOWN.
UNLISTED: ContextVar[dict[str, int] | None] = ContextVar("unlisted", default=None)


class Codes(dict[object, float]):
    """Maps any spelling of a category to its position, a missing one to NaN, others to UNKNOWN.

    The switches are the fields of `Input` that have their names.
    """

    __slots__ = ("_exact", "_key", "_keys", "other")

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
        self.other = self._exact[POOL] if has_pool else UNKNOWN
        blank = self._exact[BLANK] if has_blank else np.nan
        self._keys = dict.fromkeys([*words.MISSING, *map(self._key, missing)], blank)
        if has_blank:
            self._keys |= dict.fromkeys(words.DASHES, blank)
        self._keys |= self._own_keys(blank, has_blank)
        self[None] = blank
        for flag in (False, True):  # to a dict, True is 1, so both must mean the same
            code = self._keys.get(str(int(flag)), self._keys.get(str(flag).lower(), UNKNOWN))
            if code != UNKNOWN:
                self[flag] = code

    def __missing__(self, value: object) -> float:
        length = len(value) if isinstance(value, str) else 0
        if length > words.MAX_CHARACTERS:
            return TOO_LONG
        code = self._keys.get(self._key(value))
        if code == UNKNOWN:  # several categories differ only in case
            code = self._exact.get(words.spelling(value))
            return self._unlisted_code(value) if code is None else code
        if code is None:
            return self._unlisted_code(value)
        if length <= MAX_REMEMBERED_CHARACTERS and len(self) < 4 * len(self._keys):
            self[value] = code
        return code

    def _unlisted_code(self, value: object) -> float:
        if (texts := UNLISTED.get()) is None:
            return self.other
        return UNKNOWN - 1 - texts.setdefault(words.spelling(value), len(texts))

    def _own_keys(self, blank: float, has_blank: bool) -> dict[str, float]:
        keys = {self._key(category): code for category, code in self._exact.items()}
        uses = Counter(map(self._key, self._exact))
        keys |= {key: UNKNOWN for key, total in uses.items() if total > 1}
        added = [BLANK] * has_blank + [POOL] * (self.other != UNKNOWN)
        synonyms: dict[str, float] = {}
        if is_yes_or_no(keys.keys() - added):
            for side in (words.YES | {"1"}, words.NO | {"0"}):
                if len(own := keys.keys() & side) == 1:
                    synonyms |= dict.fromkeys(side, keys[own.pop()])
                elif not own and has_blank:
                    synonyms |= dict.fromkeys(side, blank)
        return synonyms | keys


def take_unlisted(values: Floats, texts: list[str], codes: Mapping[int, Codes]) -> Spellings:
    """Put the usual codes in place of those that `UNLISTED` gave out, ready for scoring."""
    spellings = {}
    for at in codes:
        if len(rows := np.flatnonzero(values[at] < UNKNOWN)):
            numbers = (UNKNOWN - 1 - values[at, rows]).astype(int).tolist()
            spellings[at] = rows, [texts[number] for number in numbers]
            values[at, rows] = codes[at].other
    return spellings


def is_yes_or_no(keys: Iterable[str]) -> bool:
    return set(keys) <= words.YES | words.NO | {"0", "1"}


class Recoding:
    """Turns positions in one list of words into positions in a feature's categories."""

    def __init__(self, spellings: Sequence[str], codes: Codes) -> None:
        self._table = np.array([codes[word] for word in (*spellings, None)])

    def __call__(self, values: Floats) -> Floats:
        return self._table[np.nan_to_num(values, nan=-1).astype(np.intp)]
