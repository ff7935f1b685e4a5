"""JSON Lines: one object on each line."""

import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import msgspec
import pyarrow as pa
from pydantic_core import from_json

from app.bayes.words import spelling
from app.errors import BadTable
from app.tables.numbers import Notation
from app.tables.options import ReadOptions
from app.tables.table import Table
from app.tables.text import Opener, read_head

BATCH_ROWS = 20_000


def open_json_lines(source: str, opener: Opener, options: ReadOptions) -> Table:
    _, encoding, notes = read_head(source, opener, options.encoding)

    def lines() -> Iterator[tuple[int, str]]:
        with io.TextIOWrapper(opener(), encoding) as text:
            yield from ((number, line) for number, line in enumerate(text, 1) if not line.isspace())

    def place(row: int) -> str:
        return f"line {next(islice(lines(), max(row, 0), None))[0]}"

    def chunks() -> Iterator[list[dict[str, Any]]]:
        remaining = lines()
        while chunk := [_object(source, *line) for line in islice(remaining, BATCH_ROWS)]:
            yield chunk

    def read() -> Iterator[list[pa.Array]]:
        for index, chunk in enumerate(chunks()):
            if late := set().union(*chunk) - set(keys):
                row = index * BATCH_ROWS + next(
                    at for at, each in enumerate(chunk) if late & set(each)
                )
                raise BadTable(
                    f"{source}, {place(row)} has the key {min(late)!r}, which the first "
                    f"{BATCH_ROWS:,} lines lack. Give it in the first line too, as null."
                )
            yield [_column([row.get(key) for row in chunk]) for key in keys]

    keys = list(dict.fromkeys(chain.from_iterable(next(chunks(), []))))
    if not keys:
        raise BadTable(f"{source} is empty. Check the export that made it.")
    return Table(
        source, list(map(spelling, keys)), read, place, Notation(options.decimal), notes=notes
    )


def _object(source: str, number: int, line: str) -> dict[str, Any]:
    try:
        content = from_json(
            line.lstrip("\ufeff"), cache_strings="keys"
        )  # takes NaN, as Python writes
    except ValueError as cause:
        content = cause
    if isinstance(content, dict):
        return content
    why = f" ({content})" if isinstance(content, ValueError) else ""
    raise BadTable(f"{source}, line {number} is not a JSON object{why}. Write one on each line.")


def _column(cells: list[Any]) -> pa.Array:
    """Keep the cells' type if they share one; otherwise they are text, as in a CSV file."""
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) <= 1 or kinds == {int, float}:
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(cells)
    texts = [c if isinstance(c, str | None) else msgspec.json.encode(c).decode() for c in cells]
    return pa.array(texts, pa.string())
