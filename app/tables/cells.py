"""Columns of cells as numbers or as words."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.bayes.feature import Flags, Floats, Integers
from app.bayes.words import MISSING

_PADDING = ' \t\r\n\0\u00a0\u202f"'
_NO_NUMBER = MISSING | {"none"}
_SAMPLE_ROWS = 2000


def _number_pattern(decimal: str, grouping: str) -> str:
    group = f"[{grouping} '’\u00a0\u202f]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    return rf"^[-+−]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?$"


# Until a file has shown its decimal mark, 1,234 could mean two things and is not a number.
_PATTERNS = {
    None: _number_pattern(".", ""),
    ".": _number_pattern(".", ","),
    ",": _number_pattern(",", "."),
}
_ANY_NUMBER = re.compile("|".join(_PATTERNS.values()))


def is_number(text: str) -> bool:
    """Say whether text is a number with either decimal mark."""
    return bool(_ANY_NUMBER.match(text.strip(_PADDING)))


def is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def is_numeric(column: pa.Array) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(is_kind(column.type) for is_kind in kinds)


def as_text(column: pa.Array) -> pa.Array:
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs and raw bytes
        return pa.array([None if c is None else str(c) for c in column.to_pylist()], pa.string())


def holds(column: pa.Array, characters: bytes) -> bool:
    """Say whether a text column may hold any of the characters, without looking at each cell."""
    data = column.buffers()[2]
    text = data.to_pybytes() if data else b""
    return any(character in text for character in characters)


def decimal_mark(columns: Sequence[pa.Array]) -> str | None:
    """Return the mark that most cells leave no doubt about, if any cell has a comma at all."""
    texts = [column for column in columns if is_text(column)]
    if not any(holds(column, b",") for column in texts):
        return None
    votes: Counter[str] = Counter()
    for column in texts:
        sample = pc.utf8_trim(column[:_SAMPLE_ROWS], _PADDING)
        point, comma = (_flags(pc.match_substring_regex(sample, _PATTERNS[m])) for m in ".,")
        if (point | comma).mean() > 0.2:  # or it is text, with a number here and there
            votes.update({".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())})
    return max(votes, key=votes.__getitem__) if votes.total() else None


def empty_rows(columns: Sequence[pa.Array]) -> Flags:
    empty = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        if not is_text(column):
            return np.zeros_like(empty)  # in a typed format, a row of nulls was meant
        empty &= _flags(pc.equal(pc.ascii_trim_whitespace(column), ""))
        if not empty.any():
            break
    return empty


class Numbers(NamedTuple):
    values: Floats  # NaN where missing or bad
    bad: Flags


def numbers(column: pa.Array, decimal: str | None, missing: Collection[str] = ()) -> Numbers:
    """Read a column as finite numbers. `missing` holds further texts that mean no value."""
    bad = np.zeros(len(column), dtype=bool)
    if pa.types.is_float32(column.type) or not is_numeric(column):
        # As text, a float32 keeps the digits that were meant: 5.1, not 5.099999904632568.
        column, bad = _parse(as_text(column), decimal, missing)
    values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return Numbers(values, bad | np.isinf(values))


def _parse(text: pa.Array, decimal: str | None, missing: Collection[str]) -> tuple[pa.Array, Flags]:
    fine = np.zeros(len(text), dtype=bool)
    if decimal != "," or not holds(text, b"."):  # or the points may be thousands separators
        with_points = pc.replace_substring(text, ",", ".") if decimal == "," else text
        if (parsed := cast(with_points)) is not None:
            return parsed, fine
    markers = pa.array([*_NO_NUMBER, *(marker.lower() for marker in missing)])
    text = pc.utf8_trim(text, _PADDING)
    text = pc.if_else(pc.is_in(pc.ascii_lower(text), markers), None, text)
    if decimal != "," and (parsed := cast(text)) is not None:
        return parsed, fine
    text = pc.utf8_normalize(text, "NFKC")
    valid = pc.match_substring_regex(text, _PATTERNS[decimal])
    digits = pc.replace_substring_regex(text, f"[^-+−0-9eE{decimal or '.'}]", "")
    digits = pc.replace_substring(pc.replace_substring(digits, ",", "."), "−", "-")
    return pc.if_else(valid, digits, None).cast(pa.float64()), _flags(pc.invert(valid))


def cast(text: pa.Array) -> pa.Array | None:
    try:
        text[:100].cast(pa.float64())  # a failing cast is slow, so find out on a few cells
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


class Words(NamedTuple):
    distinct: list[str]  # "" for null
    which: Integers  # each row's position in `distinct`


def words(column: pa.Array) -> Words:
    encoded = as_text(column).dictionary_encode(null_encoding="encode")
    distinct = [_unquoted(word or "") for word in encoded.dictionary.to_pylist()]
    return Words(distinct, encoded.indices.to_numpy().astype(np.intp))


def _unquoted(word: str) -> str:
    """After a separator and a space, a CSV parser takes the quotes for part of the cell."""
    return word.strip()[1:-1] if word.startswith(' "') and word.endswith('"') else word


def _flags(booleans: pa.Array) -> Flags:
    flags: Flags = booleans.fill_null(False).to_numpy(zero_copy_only=False)
    return flags
