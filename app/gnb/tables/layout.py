"""Where in a text file the table starts, and what its columns are called."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import median_high
from typing import NamedTuple

from gnb.bayes.words import MISSING, match_key, spelling
from gnb.errors import BadTable
from gnb.tables.limits import (
    MAX_COLUMNS,
    MAX_ROW_BYTES,
    check_width,
    is_long_gap,
    long_gap,
    long_row,
)
from gnb.tables.numbers import is_number
from gnb.tables.options import ReadOptions
from gnb.tables.text import HEAD_BYTES, utf8_bytes

SEPARATORS = ",;\t| "
HEAD_ROWS = 60
SNIFFED_CHARACTERS = 600  # of each line

csv.field_size_limit(MAX_ROW_BYTES)


class Record(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]
    size: int  # in bytes
    empty: bool

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]


@dataclass(frozen=True)
class Layout:
    names: list[str]
    width: int  # cells in each row of data, which may end in empty ones that have no name
    header_line: int | None
    skip_lines: int  # before the first row of data
    title_lines: list[int]


def records(
    source: str, lines: Iterable[str], separator: str, skip_lines: int = 0
) -> Iterator[Record]:
    """Yield the rows after `skip_lines`. Raise for too long a row or run of empty rows."""
    first_line, size = 1, 0

    def measured() -> Iterator[str]:
        nonlocal first_line, size
        for number, line in enumerate(lines, 1):
            size += utf8_bytes(line)
            if size > MAX_ROW_BYTES:
                raise long_row(source, f"line {first_line}")
            if number <= skip_lines:
                first_line, size = number + 1, 0
            else:
                yield line.strip() if separator == " " else line

    reader = csv.reader(measured(), delimiter=separator, skipinitialspace=True)
    gap_start, gap_bytes = skip_lines + 1, 0
    for cells in reader:
        last_line, empty = skip_lines + reader.line_num, not "".join(cells).strip()
        gap_start, gap_bytes = (gap_start, gap_bytes + size) if empty else (last_line + 1, 0)
        if is_long_gap(last_line + 1 - gap_start, gap_bytes):
            raise long_gap(source, f"line {gap_start}")
        yield Record(first_line, last_line, cells, size, empty)
        first_line, size = last_line + 1, 0


def _head(source: str, rows: Iterable[Record]) -> Iterator[Record]:
    """Yield the first rows that hold anything: fewer if they are long, but at least two."""
    size = 0
    for count, row in enumerate((row for row in rows if not row.empty), 1):
        check_width(source, len(row.cells))
        yield row
        size += row.size
        if count == HEAD_ROWS or (count > 1 and size > HEAD_BYTES):
            return


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def find_separator(head: str, wanted: Collection[str], options: ReadOptions) -> str:
    every = islice(_lines(head), options.skip_rows, None)
    lines = list(islice(filter(str.strip, every), HEAD_ROWS))
    keys = set(map(match_key, wanted))
    for separator in SEPARATORS[:-1]:
        for first in csv.reader(lines[:1], delimiter=separator, skipinitialspace=True):
            if keys and keys <= set(map(match_key, first[:MAX_COLUMNS])):
                return separator
    import clevercsv  # slow to load, and most files do not need it

    # Its time grows with the square of a cell's length, so it gets short ones.
    unquoted = re.sub(r'"[^"]*"', '"a"', "".join(lines).replace("\0", ""))
    sample = "\n".join(line[:SNIFFED_CHARACTERS] for line in unquoted.split("\n")[:30])
    # It also parses the sample again for each kind of punctuation, as a possible escape character.
    sample = "".join(c for c in sample if c.isascii() or unicodedata.category(c) != "Po")
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(SEPARATORS))
    return str(dialect.delimiter or ",") if dialect else ","


def find_layout(
    source: str, lines: Iterable[str], separator: str, wanted: Collection[str], options: ReadOptions
) -> Layout:
    filled = _head(source, records(source, lines, separator, options.skip_rows or 0))
    rows = list(islice(filled, 8))
    if not rows:
        raise BadTable(f"{source} is empty. Check the export that made it, and --skip-rows.")
    keys = set(map(match_key, wanted))
    plain = len(keys) > 1 and keys <= set(map(match_key, rows[0].cells))  # so look no further
    rows += [] if plain else filled
    start = 0 if plain or options.skip_rows is not None else _first_row(rows, keys)
    first, rest = rows[start], rows[start + 1 :]
    titles = [row.first_line for row in rows[:start]]
    header = _is_header(first, rest, keys) if options.header is None else options.header
    if not header and options.header is None and not keys and (odd := _odd_one_out(first, rest)):
        raise BadTable(
            f"{source}, line {first.first_line} has numbers as data does, but also {odd!r}, "
            "unlike the cells below it. Say which it is with --header or --no-header."
        )
    if not header:
        used = max(_used(row.cells) for row in rows[start:])
        names = [f"column_{position + 1}" for position in range(min(used, _width(rows[start:])))]
        return Layout(names, _width(rows[start:]), None, first.first_line - 1, titles)
    names = [spelling(cell) for cell in first.cells]
    if rest and all(
        len(row.cells) == len(names) + 1 and row.cells[0] == str(at)
        for at, row in enumerate(rest, 1)
    ):
        names.insert(0, "")  # R numbers its rows, and gives that column no heading
    if any(len(row.cells) == len(names) for row in rest) or not rest:
        width = len(names)
    else:
        width = max(_width(rest), _used(names))
    # A last column with no name is a column if most rows use it, and otherwise a row's slip.
    used = max(_used(names), median_high(_used(row.cells) for row in rows[start:]))
    return Layout(names[:used], width, first.first_line, first.last_line, titles)


def _width(rows: list[Record]) -> int:
    """Return the number of cells that most cells' rows have."""
    votes: Counter[int] = Counter()
    for row in rows:
        votes[len(row.cells)] += len(row.cells)
    return votes.most_common(1)[0][0]


def _used(cells: list[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _first_row(rows: list[Record], keys: set[str]) -> int:
    """Return the first row that names the most wanted columns, or else the first of full width."""
    full = sorted(_used(row.cells) for row in rows)[len(rows) * 3 // 4]

    def is_title(row: Record) -> bool:
        thin = len(row.cells) < min(full, _width(rows)) or 2 * len(row.filled) <= full
        return thin and not is_number(row.filled[0])

    start = next((at for at, row in enumerate(rows) if not is_title(row)), 0)
    named = [
        (len(keys & set(map(match_key, row.cells))), len(row.filled)) for row in rows[: start + 3]
    ]
    if max(named)[0] == 0:
        return start
    return named.index(max(named))


def _is_header(first: Record, rest: list[Record], keys: set[str]) -> bool:
    if keys & set(map(match_key, first.cells)):
        return True
    numbers = [cell for cell in first.filled if is_number(cell)]
    if numbers:  # pandas numbers the columns of a bare array
        return len(numbers) > 2 and numbers == [str(at) for at in range(len(numbers))]
    # With no number in sight, a row of data gives itself away by values that come again.
    again = sum(
        any(row.cells[at : at + 1] == [cell] for row in rest)
        for at, cell in enumerate(first.cells)
        if cell.strip()
    )
    return 2 * again <= len(first.filled)


def _odd_one_out(first: Record, rest: list[Record]) -> str | None:
    """Return a word of the first row that stands above numbers, or above a few other words."""
    for at, cell in enumerate(first.cells):
        below = [match_key(row.cells[at]) for row in rest if at < len(row.cells)]
        if len(below) < 5 or is_number(cell) or match_key(cell) in MISSING | set(below):
            continue
        if all(map(is_number, below)) or len(set(below)) <= len(below) / 3:
            return cell
    return None
