"""How a text file separates and quotes its cells, and its rows with their line numbers."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from gnb.bayes.words import match_key
from gnb.tables.limits import MAX_COLUMNS, MAX_ROW_BYTES, is_long_gap, long_gap, long_row
from gnb.tables.options import ReadOptions
from gnb.tables.text import utf8_bytes

SEPARATORS = ",;\t| "
QUOTES = {"double": '"', "single": "'", "none": ""}
PADDING = " \"'\ufeff"  # around a heading; after a byte-order mark, quotes stay in the cell
HEAD_ROWS = 60
SNIFFED_CHARACTERS = 600  # of each line

csv.field_size_limit(MAX_ROW_BYTES)


class Dialect(NamedTuple):
    separator: str = ","
    quote: str = '"'  # "" if a quote is a character like any other


class Record(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]
    size: int  # in bytes
    empty: bool

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]


def records(
    source: str, lines: Iterable[str], dialect: Dialect, skip_lines: int = 0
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
                yield line.strip() if dialect.separator == " " else line

    reader = csv.reader(
        measured(),
        delimiter=dialect.separator,
        quotechar=dialect.quote or None,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        skipinitialspace=True,
    )
    gap_start, gap_bytes = skip_lines + 1, 0
    for cells in reader:
        last_line, empty = skip_lines + reader.line_num, not "".join(cells).strip()
        gap_start, gap_bytes = (gap_start, gap_bytes + size) if empty else (last_line + 1, 0)
        if is_long_gap(last_line + 1 - gap_start, gap_bytes):
            raise long_gap(source, f"line {gap_start}")
        yield Record(first_line, last_line, cells, size, empty)
        first_line, size = last_line + 1, 0


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def find_dialect(head: str, wanted: Collection[str], options: ReadOptions) -> Dialect:
    every = islice(_lines(head), options.skip_rows, None)
    lines = list(islice(filter(str.strip, every), HEAD_ROWS))
    separator = options.separator or _separator(lines, wanted)
    quote = QUOTES[options.quote] if options.quote else _quote("".join(lines), separator)
    return Dialect(separator, quote)


def _quote(text: str, separator: str) -> str:
    """Single quotes count if each that opens a cell also ends one, unlike that of '90s."""
    if "'" not in text:
        return '"'
    edge = rf"[^{re.escape(separator)}\n]"
    rest, quoted = re.subn(rf"(?<!{edge}) ?'(?:[^'\n]|'')*+'(?!{edge})", "a", text)
    return "'" if quoted and not re.search(rf"""(?<!{edge}) ?['"]""", rest) else '"'


def _separator(lines: list[str], wanted: Collection[str]) -> str:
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
