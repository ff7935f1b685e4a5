"""Numbers as people write them: either decimal mark, thousands separators, and gaps."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnb.bayes.arrays import Flags, Floats
from gnb.bayes.words import DASHES, MISSING, match_key
from gnb.tables import cells

_PADDING = ' \t\r\n\0\u00a0\u202f"'
NO_NUMBER = MISSING | DASHES | {"none", "."}  # among numbers, these are gaps
SPREADSHEET_ERRORS = {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
SPREADSHEET_ERRORS |= {"#CALC!", "#ERROR!", "#GETTING_DATA", "#SPILL!"}
_VOTING_CELLS = 2000  # of each column


def _pattern(decimal: str, grouping: str) -> str:
    group = f"[{grouping} '’\u00a0\u202f]"
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+)"
    return rf"^[-+−]?({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?$"


# Until a file has shown its decimal mark, 1,234 could mean two things and is not a number.
_PATTERNS = {None: _pattern(".", ""), ".": _pattern(".", ","), ",": _pattern(",", ".")}
_ANY_NUMBER = re.compile("|".join(_PATTERNS.values()))
_SPACE = "[ \u00a0\u202f]*"
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪₫฿₦₱]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|Rs\.?"
_UNIT = rf"{_CURRENCY}|[%‰°]|(?!(?:st|nd|rd|th)$)°?[^\W\d_]{{1,8}}[23]?(?:/[^\W\d_]{{1,4}}[23]?)?"
_SHORT_WITH_PLURAL = {"hr", "kg", "km", "lb", "mo", "wk", "yr"}
_AMOUNT = re.compile(
    rf"[-+−(]?(?P<before>{_CURRENCY})?{_SPACE}\(?(?P<number>[-+−]?[\d.,](?:[\d.,'’\s]*\d)?|-)"
    rf"\)?{_SPACE}(?P<after>{_UNIT})?[-)]?"
)


def is_number(text: str) -> bool:
    """Say whether text is a number with either decimal mark."""
    return bool(_ANY_NUMBER.match(text.strip(_PADDING)))


def unit_of(text: str) -> str | None:
    """Return the sign or unit beside a number, "" if it is bare, and None if this is no number."""
    if is_number(text):
        return ""
    found = _AMOUNT.fullmatch(text.strip(_PADDING))
    if not found or (found["before"] and found["after"]) or text.count("(") != text.count(")"):
        return None
    unit = found["before"] or found["after"] or ""
    unit = unit[:-1] if unit.endswith("s") and _has_plural(unit[:-1]) else unit
    return unit if is_number(found["number"]) or (unit and found["number"] == "-") else None


def _has_plural(unit: str) -> bool:
    """1 day and 2 days have one unit, but 1 m and 2 ms do not."""
    return unit.isalpha() and (len(unit) > 2 or unit in _SHORT_WITH_PLURAL)


class Numbers(NamedTuple):
    values: Floats  # NaN where missing
    bad: Flags


class Notation:
    """How one file writes its numbers: as the user has said, or as its cells show."""

    def __init__(self, given: str | None, separator: str = "") -> None:
        self.decimal, self._given, self._separator = given, given, separator

    def settle(self, columns: Sequence[pa.Array]) -> None:
        """Take the decimal mark from columns of numbers, once they leave no doubt about it."""
        texts = [] if self.decimal else [column for column in columns if cells.is_text(column)]
        if self._separator == ";" or any(cells.holds(column, b",") for column in texts):
            votes = sum(map(_votes, texts), Counter[str]())
            self.decimal = self.decimal or max(votes, key=votes.__getitem__, default=None)
        elif any(cells.holds(column, b".") for column in texts):
            self.decimal = "."

    def read(self, column: pa.Array, missing: Collection[str] = (), unit: str = "") -> Numbers:
        """Read a column as finite numbers, each with the unit or without it.

        `missing` holds further texts that mean no value.
        """
        parsed, bad = column, np.zeros(len(column), dtype=bool)
        if pa.types.is_float32(column.type):  # as text, it is 5.1 and not 5.099999904632568
            parsed = cells.as_text(column)
        elif not cells.is_numeric(column):
            parsed, bad = self._parse(cells.as_text(column), missing, unit)
        values = parsed.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        numbers = Numbers(values, bad | np.isinf(values))
        return _without_markers(numbers, column, missing) if missing else numbers

    @property
    def _points_in_doubt(self) -> bool:
        """Where semicolons or stray decimal commas hint at Europe, 1.250 could be either."""
        return not self._given and (self._separator, self.decimal) in ((";", None), (",", ","))

    def _parse(self, text: pa.Array, missing: Collection[str], unit: str) -> tuple[pa.Array, Flags]:
        decimal, doubt = self.decimal, self._points_in_doubt
        plain = not (doubt or decimal == ",") or not cells.holds(text, b".")

        def quickly(text: pa.Array) -> pa.Array | None:
            return cells.cast(pc.replace_substring(text, ",", ".") if decimal == "," else text)

        if not plain or (parsed := quickly(text)) is None:
            markers = [*NO_NUMBER, *(each.lower() for each in missing if not is_number(each))]
            text = pc.utf8_trim(text, _PADDING)
            absent = pc.is_in(pc.ascii_lower(text), pa.array(markers, pa.string()))
            text = pc.if_else(absent, cells.literal(None), text)
            if not plain or (parsed := quickly(text)) is None:
                return _cell_by_cell(text, decimal, unit, refuse_points=doubt)
        return parsed, np.zeros(len(text), dtype=bool)


def _without_markers(numbers: Numbers, column: pa.Array, missing: Collection[str]) -> Numbers:
    """Match the refused cells as labels are matched. Parsing takes `inf`, and folds only ASCII."""
    values, bad = numbers
    if not bad.any():
        return numbers
    keys = set(map(match_key, missing))
    distinct, which = cells.words(column.filter(pa.array(bad)))
    is_marker = np.zeros_like(bad)
    is_marker[bad] = np.array([match_key(word) in keys for word in distinct])[which]
    return Numbers(np.where(is_marker, np.nan, values), bad & ~is_marker)


def _cell_by_cell(
    written: pa.Array, decimal: str | None, unit: str, *, refuse_points: bool
) -> tuple[pa.Array, Flags]:
    text = _with_plain_sign(_without_unit(written, unit) if unit else written)
    valid = pc.match_substring_regex(text, _PATTERNS[decimal])
    if refuse_points:
        valid = pc.and_not(valid, pc.match_substring(text, "."))
    digits = pc.replace_substring_regex(text, f"[^-+−0-9eE{decimal or '.'}]", "")
    digits = pc.replace_substring(pc.replace_substring(digits, ",", "."), "−", "-")
    digits = pc.if_else(valid, digits, cells.literal(None))
    values, bad = digits.cast(pa.float64()), cells.flags(pc.invert(valid))
    return _as_fractions(written, digits, values, bad) if unit == "%" else (values, bad)


def _without_unit(text: pa.Array, unit: str) -> pa.Array:
    plural = "s?" if _has_plural(unit) else ""
    unit = "".join(f"\\x{{{ord(character):x}}}" for character in unit) + plural
    # Accountants write no money as "$ -".
    text = pc.replace_substring_regex(text, f"^({unit}{_SPACE}-|-{_SPACE}{unit})$", "0")
    text = pc.replace_substring_regex(text, f"^([-+−(]?){unit}{_SPACE}", r"\1")
    return pc.replace_substring_regex(text, f"{_SPACE}{unit}([-)]?)$", r"\1")


def _with_plain_sign(text: pa.Array) -> pa.Array:
    """Accounts write -3.5 as (3.5) or 3.5-."""
    if not cells.holds(text, b"(-"):
        return text
    return pc.replace_substring_regex(
        text, r"^\(([0-9.,].*)\)$|^([0-9.,].*[0-9]) ?-$|^([0-9])-$", r"-\1\2\3"
    )


def _as_fractions(
    written: pa.Array, digits: pa.Array, values: pa.Array, bad: Flags
) -> tuple[pa.Array, Flags]:
    """Among percentages, a bare 0.118 is a fraction, and a bare 11.8 is in doubt."""
    signed = pc.match_substring(written, "%")
    # Moving the point gives the very number that 0.118 does, and dividing may not.
    shifted = cells.cast(pc.binary_join_element_wise(digits, "e-2", ""))
    fractions = pc.divide(values, 100) if shifted is None else shifted
    if pc.any(signed).as_py():
        bad = bad | cells.flags(pc.and_not(pc.greater(pc.abs(values), 1), signed))
    return pc.if_else(signed, fractions, values), bad


def _votes(column: pa.Array) -> Counter[str]:
    """Count the cells that are a number with only one of the marks."""
    marked = column.filter(pc.or_(*(pc.match_substring(column, mark) for mark in ".,")))
    written = marked[:_VOTING_CELLS]
    sample = pc.replace_substring_regex(written, r"^(?:Rs\.|[^0-9.,])+|[^0-9.,]+$", "")
    point, comma = (cells.flags(pc.match_substring_regex(sample, _PATTERNS[m])) for m in ".,")
    dollars = cells.flags(pc.match_substring_regex(written, r"^[-( ]*[$£] *\(?[0-9]+,"))  # $1,250
    return Counter({".": int((point & (~comma | dollars)).sum()), ",": int((comma & ~point).sum())})
