"""JSON Lines: one object on each line."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

import msgspec
import pyarrow as pa
from pydantic_core import from_json

from gnb.bayes.words import spelling
from gnb.errors import BadTable
from gnb.tables.arrow_json import chunks, typed_columns
from gnb.tables.limits import (
    BATCH_CELLS,
    MAX_ROW_BYTES,
    check_width,
    is_long_gap,
    long_gap,
    long_row,
)
from gnb.tables.numbers import Notation
from gnb.tables.options import ReadOptions
from gnb.tables.pipeline import ahead
from gnb.tables.table import Table
from gnb.tables.text import Opener, read_blocks, read_head, read_lines, utf8_bytes

BATCH_ROWS = 20_000
# Arrow gives each nested object every other's keys. Past this many slots, they stay as JSON text.
SLOTS_PER_VALUE, SLOTS_PER_ROW = 4, 100


def open_json_lines(source: str, opener: Opener, options: ReadOptions) -> Table:
    _, encoding, notes = read_head(source, opener, options.encoding)

    def lines() -> Iterator[tuple[int, str]]:
        return _filled(source, read_lines(opener, encoding))

    def place(row: int) -> str:
        return f"line {next(islice(lines(), max(row, 0), None))[0]}"

    @cache
    def check_every_line() -> None:
        deque(lines(), maxlen=0)

    def read() -> Iterator[list[pa.Array]]:
        types = dict.fromkeys(keys, pa.null())
        types |= _types(keys, _columns(source, [next(lines())], keys))
        most = min(BATCH_ROWS, BATCH_CELLS // len(keys))
        for chunk in ahead(chunks(read_blocks(opener, encoding), most)):
            if columns := typed_columns(chunk, types):
                yield columns
            elif filled := list(_filled(source, chunk.lines(), chunk.first_line)):
                columns = _columns(source, filled, keys)
                types |= _types(keys, columns)
                yield columns
            else:  # nothing but empty lines, which may go on and on
                check_every_line()

    keys = _keys(source, islice(lines(), BATCH_ROWS))
    if not keys:
        raise BadTable(f"{source} is empty. Check the export that made it.")
    return Table(
        source, list(map(spelling, keys)), read, place, Notation(options.decimal), notes=notes
    )


def _filled(source: str, lines: Iterable[str], first: int = 1) -> Iterator[tuple[int, str]]:
    """Yield the lines that hold anything, with their numbers."""
    gap_start, gap_bytes = first, 0
    for number, line in enumerate(lines, first):
        if utf8_bytes(line) > MAX_ROW_BYTES:
            raise long_row(source, f"line {number}")
        if line and not line.isspace():
            gap_start, gap_bytes = number + 1, 0
            yield number, line
            continue
        gap_bytes += len(line)
        if is_long_gap(number + 1 - gap_start, gap_bytes):
            raise long_gap(source, f"line {gap_start}")


def _keys(source: str, lines: Iterable[tuple[int, str]]) -> dict[str, None]:
    """Return the keys in the order in which they first come."""
    keys: dict[str, None] = {}
    size, known = 0, None
    for number, line in lines:
        with suppress(msgspec.DecodeError, RecursionError):
            if known and known.decode(line):
                continue
        row = _object(source, number, line)
        if row.keys() <= keys.keys():
            # msgspec is quick only while the keys come in the order that it expects.
            if not known and list(row) == list(keys):
                known = _skimmer(keys)
            continue
        size += sum(map(utf8_bytes, row.keys() - keys.keys()))
        keys |= dict.fromkeys(row)
        check_width(f"{source}, up to line {number},", len(keys))
        if size > MAX_ROW_BYTES:
            raise long_row(source, f"the list of keys up to line {number}")
    return keys


def _skimmer(keys: Iterable[str]) -> msgspec.json.Decoder[Any]:
    """Return a decoder that skips the values, and fails at any other key."""
    plain = (key for key in keys if b"\\" not in msgspec.json.encode(key))  # it takes no escapes
    names = {f"f{at}": key for at, key in enumerate(plain)}
    fields = [(name, msgspec.Raw, None) for name in names]
    row = msgspec.defstruct("Row", fields, rename=names, forbid_unknown_fields=True, gc=False)
    return msgspec.json.Decoder(row)


def _columns(source: str, lines: list[tuple[int, str]], keys: dict[str, None]) -> list[pa.Array]:
    rows = [_object(source, *line) for line in lines]
    if late := set().union(*rows) - keys.keys():
        at = next(at for at, row in enumerate(rows) if not late.isdisjoint(row))
        raise BadTable(
            f"{source}, line {lines[at][0]} has the key {min(late & set(rows[at]))!r}, "
            f"which the first {BATCH_ROWS:,} lines lack. Give it in the first line too, as null."
        )
    return [_column([row.get(key) for row in rows]) for key in keys]


def _types(keys: Iterable[str], columns: list[pa.Array]) -> dict[str, pa.DataType]:
    found = zip(keys, columns, strict=True)
    return {key: column.type for key, column in found if column.type != pa.null()}


def _object(source: str, number: int, line: str) -> dict[str, Any]:
    try:
        # This parser takes NaN, as Python writes it.
        content = from_json(line.lstrip("\ufeff"), cache_strings="keys")
    except ValueError as cause:
        content = cause
    if isinstance(content, dict):
        return content
    why = f" ({content})" if isinstance(content, ValueError) else ""
    raise BadTable(f"{source}, line {number} is not a JSON object{why}. Write one on each line.")


def _column(cells: list[Any]) -> pa.Array:
    """Keep the cells' type if they share one; otherwise they are text, as in a CSV file."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds in ({dict}, {list}):
        slots, values = _nested_size(cells, len(cells))
        keeps_type = slots <= SLOTS_PER_VALUE * values + SLOTS_PER_ROW * len(cells)
    else:
        keeps_type = len(kinds) <= 1 or kinds == {int, float}
    if keeps_type:
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(cells)
    texts = [c if isinstance(c, str | None) else msgspec.json.encode(c).decode() for c in cells]
    return pa.array(texts, pa.string())


def _nested_size(values: list[Any], length: int) -> tuple[int, int]:
    """Count the slots that Arrow would fill in a column of `length`, and the values."""
    items: list[Any] = []
    fields: defaultdict[str, list[Any]] = defaultdict(list)
    for value in values:
        if isinstance(value, list):
            items += value
        elif isinstance(value, dict):
            for key, field in value.items():
                fields[key].append(field)
    parts = [(length, len(values)), *(_nested_size(each, length) for each in fields.values())]
    if items:
        parts.append(_nested_size(items, len(items)))
    return sum(slots for slots, _ in parts), sum(count for _, count in parts)
