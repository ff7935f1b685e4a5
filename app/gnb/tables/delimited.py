"""CSV, TSV and their kin."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gnb.errors import BadTable, listing
from gnb.tables import cells
from gnb.tables.arrow_csv import text_batches
from gnb.tables.layout import Layout, find_layout
from gnb.tables.limits import MAX_ROW_BYTES
from gnb.tables.numbers import Notation, is_number
from gnb.tables.options import ReadOptions
from gnb.tables.records import Dialect, Record, find_dialect, records
from gnb.tables.table import Table
from gnb.tables.text import Opener, read_head, read_lines

BLOCK_BYTES = 2 << 20
MAX_REMARKS = 100
UNCHECKED_BLANKS = 100_000  # skipping them is slow, so past this many, see first that they end


def open_delimited(
    source: str, opener: Opener, wanted: Collection[str], options: ReadOptions
) -> Table:
    head, encoding, notes = read_head(source, opener, options.encoding)
    dialect = find_dialect(head, wanted, options)
    if dialect.separator == " ":  # any run of spaces is one separator, which Arrow cannot be told
        rows = records(source, read_lines(opener, encoding), dialect)
        table = open_converted(source, as_csv(row.cells for row in rows), wanted, options)
    else:
        layout = find_layout(
            source, read_lines(opener, encoding, "replace"), dialect, wanted, options
        )
        table = _Text(source, opener, encoding, dialect, layout).table(options)
    table.notes += notes
    return table


def open_converted(
    source: str, opener: Opener, wanted: Collection[str], options: ReadOptions
) -> Table:
    """Open another format as UTF-8 CSV, so that titles and headers are found in the same way."""
    layout = find_layout(source, read_lines(opener, "utf_8"), Dialect(), wanted, options)
    return _Text(source, opener, "utf_8", Dialect(), layout).table(options)


def as_csv(rows: Iterable[Iterable[object]]) -> Opener:
    """Keep rows as CSV. It is compressed, so that a small .gz stays small."""
    sink = pa.BufferOutputStream()
    with io.TextIOWrapper(pa.CompressedOutputStream(sink, "zstd"), "utf_8", newline="") as text:
        csv.writer(text, lineterminator="\n").writerows(rows)
    packed = sink.getvalue()
    return lambda: pa.input_stream(packed, compression="zstd")


class _Text:
    """Streams the cells below the header as text."""

    def __init__(
        self, source: str, opener: Opener, encoding: str, dialect: Dialect, layout: Layout
    ) -> None:
        self._source, self._opener, self._encoding = source, opener, encoding
        self._dialect, self._separator, self._layout = dialect, dialect.separator, layout
        self._remarks: list[int] = []
        self._notes: list[str] = []
        self._any_rows: bool | None = None  # known once every line has been checked

    def table(self, options: ReadOptions) -> Table:
        layout, notes = self._layout, self._notes
        if layout.title_lines:
            notes.append(
                f"Skipped the text above the table, on line {listing(layout.title_lines)}."
            )
        if layout.subheader_lines and not options.header_rows:
            notes.append(
                f"Skipped line {listing(layout.subheader_lines)}, as more of the header. "
                "If that is data, pass --header-rows 1."
            )
        return Table(
            self._source,
            self._layout.names,
            self._read,
            self._place,
            Notation(options.decimal, self._separator),
            has_header=self._layout.header_line is not None,
            remarks_below=self._remarks,
            notes=notes,
            index_columns=[0] if layout.has_row_names else [],
            headings=layout.headings,
            header_rows=1 + len(layout.subheader_lines),
            separator=self._separator,
            encoding=self._encoding,
        )

    def _read(self) -> Iterator[list[pa.Array]]:
        given = 0
        # Arrow needs blocks as long as a row, but it reads many ahead, so small ones come first.
        for block_bytes in (BLOCK_BYTES, MAX_ROW_BYTES):
            try:
                seen = 0
                for columns in self._blocks(block_bytes):
                    seen += len(columns[0])
                    if seen > given:
                        yield [column[given - seen :] for column in columns]
                        given = seen
                return
            except (pa.ArrowInvalid, UnicodeError) as cause:
                if not self._check_every_line():
                    return
                if block_bytes == MAX_ROW_BYTES:
                    raise BadTable(f"{self._source} cannot be read: {cause}") from cause

    def _blocks(self, block_bytes: int) -> Iterator[list[pa.Array]]:
        named, last_cell = len(self._layout.names), ""
        remarks = blanks = 0

        def skip_or_stop(row: pyarrow.csv.InvalidRow) -> str:
            nonlocal remarks, blanks
            if not row.text.replace(self._separator, "").strip():
                blanks += 1
                checked = self._any_rows is not None
                return "skip" if checked or blanks < UNCHECKED_BLANKS else "error"
            remarks += 1
            return "skip" if row.actual_columns == 1 and remarks < MAX_REMARKS else "error"

        reading = pyarrow.csv.ReadOptions(
            use_threads=False,
            block_size=block_bytes,
            skip_rows=self._layout.skip_lines,
            column_names=[str(position) for position in range(self._layout.width)],
        )
        with self._opener() as stream:
            # The loop alone holds the reader, so that an error stops it before the stream closes.
            for batch in text_batches(stream, self._encoding, reading, self._dialect, skip_or_stop):
                if not batch.num_rows:  # a whole block of skipped lines, which may go on and on
                    self._check_every_line()
                    continue
                columns, blanks = batch.columns, 0
                spills = columns[named:] and not cells.empty_rows(columns[named:]).all()
                if spills or any(map(self._swallows_rows, columns, range(named))):
                    self._check_every_line()
                last_cell = columns[-1][-1].as_py()
                yield columns[:named]
        if remarks or "\n" in last_cell:  # the second is how a quote that never closes shows
            self._check_every_line()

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
        lines = read_lines(self._opener, self._encoding, "replace")
        return records(self._source, lines, self._dialect, self._layout.skip_lines)

    def _place(self, row: int) -> str:
        if row < 0:
            return f"line {self._layout.header_line}"
        whole = (each for each in self._records() if (len(each.cells) or 1) == self._layout.width)
        return next(
            (f"line {each.first_line}" for at, each in enumerate(whole) if at == row), "end"
        )

    def _check_every_line(self) -> bool:
        """Raise for the first line that does not fit. Otherwise say whether there are any rows."""
        if self._any_rows is not None:
            return self._any_rows
        first_remark: Record | None = None
        remarks: list[int] = []
        any_rows, first_aside = False, None
        for record in self._records():
            if record.empty:
                continue
            if len(record.cells) == 1 < self._layout.width and _is_remark(record.cells[0]):
                first_remark = first_remark or record
                remarks.append(record.first_line)
                if len(remarks) < MAX_REMARKS:
                    continue
            self._check(first_remark or record)
            any_rows = True
            if not first_aside and "".join(record.cells[len(self._layout.names) :]).strip():
                first_aside = record.first_line
                self._notes.append(f"Skipped the cells under no heading, as on line {first_aside}.")
        if first_remark and not any_rows:
            self._check(first_remark)
        self._remarks[:], self._any_rows = remarks, any_rows
        return any_rows

    def _check(self, record: Record) -> None:
        where, named = f"{self._source}, line {record.first_line}", len(self._layout.names)
        if any("\ufffd" in cell for cell in record.cells):
            raise BadTable(
                f"{where} is not {self._encoding} text. Save the file as UTF-8, "
                "or name its encoding, as in --encoding cp1252."
            )
        unclosed = record.cells[-1].endswith("\n") and self._separator in record.cells[-1]
        astray = record.last_line > record.first_line and len(record.cells) != self._layout.width
        if unclosed or astray or any(map(self._is_rows, record.cells, range(named))):
            raise BadTable(
                f"{where} opens a quote that runs on to line {record.last_line}, over what look "
                'like rows. Remove it, or quote the cell and double its own quotes: "5"" nail". '
                "If the file does not quote its cells, pass --quote 'none'."
            )
        if len(record.cells) != self._layout.width or self._spills(record.cells[named:]):
            raise BadTable(
                f"{where} has {len(record.cells)} cells, where the table has {named} columns. "
                "Mend the line, and quote any cell that holds a separator. If the table starts "
                "elsewhere or is split wrongly, pass --skip-rows, --separator or --quote."
            )

    def _spills(self, beyond: list[str]) -> bool:
        """Notes may stand under blank headings, but a number next to a row may be part of it."""
        if not "".join(beyond).strip():
            return False
        return len(self._layout.headings) < self._layout.width or is_number(beyond[0])


def _is_remark(cell: str) -> bool:
    """Tell a line of prose from a row that was cut short."""
    return "\n" not in cell and (len(cell.split()) > 1 or not any(map(str.isalnum, cell)))
