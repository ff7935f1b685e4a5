"""When two spellings mean the same name, category or label."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

MAX_CHARACTERS = 1_000  # of a category or a label

YES = frozenset({"yes", "y", "true", "t"})
NO = frozenset({"no", "n", "false", "f"})
# "None" is absent on purpose: it is an ordinary label, as in None, Mild, Severe.
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?"})
DASHES = frozenset({"-", "--", "–", "—"})

_WHOLE_WITH_POINT = re.compile(r"(-?\d+)[.,](0{1,2}|0{4,})")  # 1.000 may be a thousand
# As numpy.savetxt writes any number, and Arrow a float of 11 to 16 digits.
_WITH_EXPONENT = re.compile(r"-?\d(\.\d{6,}e\+0\d|(\.\d+)?e\+1[0-5])")


def spelling(value: object) -> str:
    """Return a value as tidy text: composed accents, single spaces, `1.0` as `1`."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    text = " ".join(_normalized("NFC", text).replace("\0", "").split())
    if _WITH_EXPONENT.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    whole = _WHOLE_WITH_POINT.fullmatch(text)
    return whole[1] if whole else text


def class_keys(classes: Iterable[object]) -> list[str]:
    """Return the labels as JSON writes them when they are an object's keys."""
    return [str(label).lower() if isinstance(label, bool) else str(label) for label in classes]


def match_key(value: object) -> str:
    """Return text that is equal for values that differ only in case, spacing or a final stop."""
    if isinstance(value, str) and value.isascii() and value.isidentifier():
        return value.lower()  # the same result, ten times as fast
    key = _normalized("NFKC", spelling(value)).casefold()
    return key.removesuffix(".") or key


def code_key(value: object) -> str:
    """Return `match_key`, but equal too for digits that differ only in their leading zeros."""
    key = match_key(value)
    return (key.lstrip("0") or "0") if key.isdecimal() else key


def find_class(name: object, keys: Sequence[str]) -> int | None:
    """Return a class's position. An exact match wins; else case may differ, if only one fits."""
    if name in keys:
        return keys.index(name)
    wanted = match_key(name)
    fitting = [at for at, key in enumerate(keys) if match_key(key) == wanted]
    return fitting[0] if len(fitting) == 1 else None


def _normalized(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Sorting a run of accents takes quadratic time, so a text past the limit stays as it is."""
    return unicodedata.normalize(form, text) if len(text) <= MAX_CHARACTERS else text
