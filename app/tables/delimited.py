"""CSV, TSV and their kin."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from app.errors import BadTable, listing
from app.tables import cells
from app.tables.layout import Layout, Record, find_layout, find_separator, records
from app.tables.numbers import Notation
from app.tables.options import ReadOptions
from app.tables.table import Table
from app.tables.text import HEAD_BYTES, Opener, read_head

BLOCK_BYTES = 2 << 20


def open_delimited(
    source: str, opener: Opener, wanted: Collection[str], options: ReadOptions
) -> Table:
    head, encoding, notes = read_head(source, opener, options.encoding)
    separator = options.separator or find_separator(head, wanted, options)
    if separator == " ":  # any run of spaces is one separator, which Arrow cannot be told
        with io.TextIOWrapper(opener(), encoding) as lines:
            rows = (row.cells for row in records((line.strip() for line in lines), " "))
            return open_rows(source, rows, wanted, options)
    layout = find_layout(source, head, separator, wanted, options)
    table = _Text(source, opener, encoding, separator, layout).table(options)
    table.notes += notes
    return table


def open_rows(
    source: str, rows: Iterable[Iterable[object]], wanted: Collection[str], options: ReadOptions
) -> Table:
    """Treat rows of cells as a CSV file, so that titles and headers are found in the same way."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    data = text.getvalue().encode()
    layout = find_layout(source, text.getvalue()[:HEAD_BYTES], ",", wanted, options)
    return _Text(source, lambda: io.BytesIO(data), "utf_8", ",", layout).table(options)


class _Text:
    """Streams the cells below the header as text."""

    def __init__(
        self, source: str, opener: Opener, encoding: str, separator: str, layout: Layout
    ) -> None:
        self._source, self._opener, self._encoding = source, opener, encoding
        self._separator, self._layout = separator, layout
        self._remarks: list[int] = []

    def table(self, options: ReadOptions) -> Table:
        titles = listing(self._layout.title_lines)
        note = f"Skipped the text above the table, on line {titles}."
        return Table(
            self._source,
            self._layout.names,
            self._read,
            self._place,
            Notation(options.decimal, self._separator),
            has_header=self._layout.header_line is not None,
            remarks_below=self._remarks,
            notes=[note] if self._layout.title_lines else [],
        )

    def _read(self) -> Iterator[list[pa.Array]]:
        named, last_cell = len(self._layout.names), ""
        remarks: list[str] = []

        def skip_or_stop(row: pyarrow.csv.InvalidRow) -> str:
            if not row.text.replace(self._separator, "").strip():
                return "skip"
            remarks.append(row.text)
            return "skip" if row.actual_columns == 1 and len(remarks) < 100 else "error"

        try:
            with self._opener() as stream:
                for batch in self._reader(stream, skip_or_stop):
                    columns = batch.columns
                    if not batch.num_rows:
                        continue
                    spills = columns[named:] and not cells.empty_rows(columns[named:]).all()
                    if spills or any(map(self._swallows_rows, columns, range(named))):
                        self._check_every_line()
                    last_cell = columns[-1][-1].as_py()
                    yield columns[:named]
        except (pa.ArrowInvalid, UnicodeError) as cause:
            if self._check_every_line():
                raise BadTable(f"{self._source} cannot be read: {cause}") from cause
        if remarks or "\n" in last_cell:  # the second is how a quote that never closes shows
            self._check_every_line()

    def _reader(self, stream: BinaryIO, on_invalid: Callable[..., str]) -> Iterator[pa.RecordBatch]:
        names = [str(position) for position in range(self._layout.width)]
        reading = pyarrow.csv.ReadOptions(
            use_threads=False,
            block_size=BLOCK_BYTES,
            skip_rows=self._layout.skip_lines,
            column_names=names,
            encoding=self._encoding,
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self._separator,
            newlines_in_values=True,
            ignore_empty_lines=len(names) > 1,  # in a single column, that is how a gap looks
            invalid_row_handler=on_invalid,
        )
        converting = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        yield from pyarrow.csv.open_csv(stream, reading, parsing, converting)

    def _swallows_rows(self, column: pa.Array, position: int) -> bool:
        if not cells.holds(column, b"\r\n"):
            return False
        long_cells = column.filter(pc.match_substring_regex(column, r"[\r\n]")).to_pylist()
        return any(self._is_rows(cell, position) for cell in long_cells)

    def _is_rows(self, cell: str, position: int) -> bool:
        """Between two stray quotes lie the rest of a row, whole rows and the start of another."""
        counts = [line.count(self._separator) for line in re.split(r"[\r\n]+", cell)]
        whole = self._layout.width - 1
        shape = [whole - position, *[whole] * (len(counts) - 2), position]
        return counts == shape and f"{self._separator} " not in cell

    def _records(self) -> Iterator[Record]:
        """Read slowly, with line numbers. Only a problem needs them."""
        with io.TextIOWrapper(self._opener(), self._encoding, errors="replace") as lines:
            yield from records(lines, self._separator, self._layout.skip_lines)

    def _place(self, row: int) -> str:
        if row < 0:
            return f"line {self._layout.header_line}"
        whole = (each for each in self._records() if (len(each.cells) or 1) == self._layout.width)
        return next(
            (f"line {each.first_line}" for at, each in enumerate(whole) if at == row), "end"
        )

    def _check_every_line(self) -> bool:
        """Raise for the first line that does not fit. Otherwise say whether there are any rows."""
        remarks: list[Record] = []
        any_rows = False
        for record in self._records():
            if not record.filled:
                continue
            if len(record.cells) == 1 < self._layout.width and _is_remark(record.cells[0]):
                remarks.append(record)
                continue
            self._check(remarks[0] if remarks else record)
            any_rows = True
        if remarks and not any_rows:
            self._check(remarks[0])
        self._remarks[:] = [each.first_line for each in remarks]
        return any_rows

    def _check(self, record: Record) -> None:
        where, named = f"{self._source}, line {record.first_line}", len(self._layout.names)
        if any("\ufffd" in cell for cell in record.cells):
            raise BadTable(
                f"{where} is not {self._encoding} text. Save the file as UTF-8, "
                "or name its encoding, as in --encoding cp1252."
            )
        unclosed = record.cells[-1].endswith("\n") and self._separator in record.cells[-1]
        if unclosed or any(map(self._is_rows, record.cells, range(named))):
            raise BadTable(
                f"{where} opens a quote that runs on to line {record.last_line}, over what look "
                'like rows. Remove it, or quote the cell and double its own quotes: "5"" nail".'
            )
        if len(record.cells) != self._layout.width or "".join(record.cells[named:]).strip():
            raise BadTable(
                f"{where} has {len(record.cells)} cells, where the table has {named} columns. "
                "Mend the line, and quote any cell that holds a separator. If the table starts "
                "elsewhere or is split wrongly, pass --skip-rows or --separator."
            )


def _is_remark(cell: str) -> bool:
    """Tell a line of prose from a row that was cut short."""
    return "\n" not in cell and (len(cell.split()) > 1 or not any(map(str.isalnum, cell)))
