"""Weka's ARFF files."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from gnb.errors import BadTable
from gnb.tables.delimited import as_csv, open_converted
from gnb.tables.limits import MAX_ROW_BYTES, Allowance, check_unpacked, long_row
from gnb.tables.options import ReadOptions
from gnb.tables.table import Table
from gnb.tables.text import Opener, read_head, read_lines

START = re.compile(rb"(?i)(\xef\xbb\xbf)?(\s*+%.*)*+\s*@relation\s")

_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(\{.*\})?""")


def open_arff(
    source: str, opener: Opener, allowance: Allowance, wanted: Collection[str], options: ReadOptions
) -> Table:
    _, encoding, notes = read_head(source, opener, options.encoding)
    options = replace(options, skip_rows=0, header=True, header_rows=1, decimal=".")
    rows = _rows(source, opener, encoding, allowance)
    table = open_converted(source, as_csv(rows), wanted, options)
    table.notes += notes
    return table


def _rows(source: str, opener: Opener, encoding: str, allowance: Allowance) -> Iterator[list[str]]:
    """Yield the names, then the rows. Empty ones keep each on the line that it has in the file."""
    import arff  # which most files, and every server, do without

    read, written, size = 0, 1, 0

    def lines() -> Iterator[str]:
        nonlocal read
        for line in read_lines(opener, encoding):
            read += 1
            if len(line) > MAX_ROW_BYTES:
                raise long_row(source, f"line {read}")
            yield _declaration(line) if "@" in line else line

    try:
        content = arff.load(lines(), return_type=arff.DENSE_GEN)
        yield [name for name, _ in content["attributes"]]
        for row in content["data"]:
            # A sparse row stands for a cell in every column.
            size += sum(len(cell or "") + 1 for cell in row)
            check_unpacked(source, size, allowance)
            yield from [[]] * (read - written - 1)
            yield row
            written = read
    except UnicodeError:
        raise
    except (arff.ArffException, ValueError) as cause:
        raise BadTable(
            f"{source}, line {read} is not valid ARFF ({type(cause).__name__}). "
            "Mend it, or save the table as CSV."
        ) from cause


def _declaration(line: str) -> str:
    """Have numbers and dates given as text, since the library cuts off or refuses some."""
    if found := _ATTRIBUTE.match(line):
        return f"@attribute {found[1]} {found[2] or 'string'}"
    return "@relation table" if line.lstrip().lower().startswith("@relation") else line
