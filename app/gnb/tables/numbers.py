"""Numbers as people write them: either decimal mark, thousands separators, and gaps."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnb.bayes.feature import Flags, Floats
from gnb.bayes.words import MISSING
from gnb.tables import cells

_PADDING = ' \t\r\n\0\u00a0\u202f"'
_NO_NUMBER = MISSING | {"none"}
_VOTING_CELLS = 2000  # of each column


def _pattern(decimal: str, grouping: str) -> str:
    group = f"[{grouping} '’\u00a0\u202f]"
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+)"
    return rf"^[-+−]?({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?$"


# Until a file has shown its decimal mark, 1,234 could mean two things and is not a number.
_PATTERNS = {None: _pattern(".", ""), ".": _pattern(".", ","), ",": _pattern(",", ".")}
_ANY_NUMBER = re.compile("|".join(_PATTERNS.values()))


def is_number(text: str) -> bool:
    """Say whether text is a number with either decimal mark."""
    return bool(_ANY_NUMBER.match(text.strip(_PADDING)))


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

    def read(self, column: pa.Array, missing: Collection[str] = ()) -> Numbers:
        """Read a column as finite numbers. `missing` holds further texts that mean no value."""
        bad = np.zeros(len(column), dtype=bool)
        if pa.types.is_float32(column.type):  # as text, it is 5.1 and not 5.099999904632568
            column = cells.as_text(column)
        elif not cells.is_numeric(column):
            column, bad = self._parse(cells.as_text(column), missing)
        values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return Numbers(values, bad | np.isinf(values))

    @property
    def _points_in_doubt(self) -> bool:
        """Where semicolons or stray decimal commas hint at Europe, 1.250 could be either."""
        return not self._given and (self._separator, self.decimal) in ((";", None), (",", ","))

    def _parse(self, text: pa.Array, missing: Collection[str]) -> tuple[pa.Array, Flags]:
        decimal, doubt = self.decimal, self._points_in_doubt
        plain = not (doubt or decimal == ",") or not cells.holds(text, b".")

        def quickly(text: pa.Array) -> pa.Array | None:
            return cells.cast(pc.replace_substring(text, ",", ".") if decimal == "," else text)

        if not plain or (parsed := quickly(text)) is None:
            markers = [*_NO_NUMBER, *(each.lower() for each in missing if not is_number(each))]
            text = pc.utf8_trim(text, _PADDING)
            absent = pc.is_in(pc.ascii_lower(text), pa.array(markers, pa.string()))
            text = pc.if_else(absent, cells.literal(None), text)
            if not plain or (parsed := quickly(text)) is None:
                return _cell_by_cell(text, decimal, refuse_points=doubt)
        return parsed, np.zeros(len(text), dtype=bool)


def _cell_by_cell(
    text: pa.Array, decimal: str | None, *, refuse_points: bool
) -> tuple[pa.Array, Flags]:
    valid = pc.match_substring_regex(text, _PATTERNS[decimal])
    if refuse_points:
        valid = pc.and_not(valid, pc.match_substring(text, "."))
    digits = pc.replace_substring_regex(text, f"[^-+−0-9eE{decimal or '.'}]", "")
    digits = pc.replace_substring(pc.replace_substring(digits, ",", "."), "−", "-")
    return pc.if_else(valid, digits, cells.literal(None)).cast(pa.float64()), cells.flags(
        pc.invert(valid)
    )


def _votes(column: pa.Array) -> Counter[str]:
    """Count the cells that are a number with only one of the marks."""
    marked = column.filter(pc.or_(*(pc.match_substring(column, mark) for mark in ".,")))
    sample = pc.utf8_trim(marked[:_VOTING_CELLS], _PADDING)
    point, comma = (cells.flags(pc.match_substring_regex(sample, _PATTERNS[m])) for m in ".,")
    return Counter({".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())})
