"""Columns of cells as text, as words, or as plain numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnb.bayes.arrays import Flags, Integers


def literal(text: str | None) -> pa.Scalar:
    """Given a bare Python value, Arrow spends longer on inferring its type than on the work."""
    return pa.scalar(text, pa.string())


def is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def is_numeric(column: pa.Array) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(is_kind(column.type) for is_kind in kinds)


def as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_decimal(column.type):  # Arrow writes 0E-10 and 1.0000000000
        zeros = r"^(0)E-\d+$|\.0+$|(\.\d*[1-9])0+$"
        return pc.replace_substring_regex(column.cast(pa.string()), zeros, r"\1\2")
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs and raw bytes
        return pa.array([None if c is None else str(c) for c in column.to_pylist()], pa.string())


def text_bytes(column: pa.Array) -> bytes:
    """Return a text column's cells run together. A slice has those of its whole array."""
    data = column.buffers()[2]
    return data.to_pybytes() if data else b""


def holds(column: pa.Array, characters: bytes) -> bool:
    """Say whether a text column may hold any of the characters, without looking at each cell."""
    text = text_bytes(column)
    return any(character in text for character in characters)


def empty_rows(columns: Sequence[pa.Array]) -> Flags:
    empty = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        if not is_text(column):
            return np.zeros_like(empty)  # in a typed format, a row of nulls was meant
        empty &= flags(pc.equal(pc.ascii_trim_whitespace(column), literal("")))
        if not empty.any():
            break
    return empty


def cast(text: pa.Array) -> pa.Array | None:
    """Return text as floats if every cell is plainly one."""
    try:
        if len(text) > 500:  # a failing cast is slow, so find out on a few cells
            text[:100].cast(pa.float64())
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


def flags(booleans: pa.Array) -> Flags:
    return np.asarray(booleans, dtype=bool)  # a null becomes False
