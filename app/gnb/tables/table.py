"""An open table of any format: named columns, read in batches."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnb.bayes.arrays import Flags, Integers
from gnb.bayes.words import match_key
from gnb.errors import BadTable, listing, suggestion
from gnb.tables import cells
from gnb.tables.limits import check_width, is_long_gap, long_gap
from gnb.tables.numbers import Notation, is_number
from gnb.tables.records import PADDING

MAX_SHOWN_CHARACTERS = 60  # of a cell, in a message


class Batch(NamedTuple):
    columns: list[pa.Array]
    rows: Integers  # each row's position in the table, for `Table.place`

    def where(self, keep: np.ndarray) -> "Batch":
        if keep.all():
            return self
        mask = pa.array(keep)
        return Batch([column.filter(mask) for column in self.columns], self.rows[keep])


@dataclass
class Table:
    source: str
    names: list[str]  # "" for a column that the header does not name
    read: Callable[[], Iterator[list[pa.Array]]]
    place: Callable[[int], str]  # a row's position as a message gives it: "line 12"
    notation: Notation
    has_header: bool = True
    types: list[pa.DataType] = field(default_factory=list)  # if the format gives each column one
    remarks_below: list[int] = field(default_factory=list)  # lines that were skipped as prose
    notes: list[str] = field(default_factory=list)
    index_columns: list[int] = field(default_factory=list)  # a pandas index, or R's row names
    # Of a folder, by column: the rows of the files that do not have it.
    absent_rows: dict[int, int] = field(default_factory=dict)
    # Of a text file:
    headings: list[str] = field(default_factory=list)  # the names as they are written
    header_rows: int = 1
    separator: str = ""
    encoding: str = "utf_8"

    def __post_init__(self) -> None:
        check_width(self.source, len(self.names))
        self.rename(self.names)

    @property
    def typed(self) -> bool:
        return bool(self.types)

    def rename(self, names: list[str]) -> None:
        self.names = names
        self._positions: dict[str, int] = {}
        self._alike: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            self._alike.setdefault(match_key(name), []).append(position)
            first = self._positions.setdefault(name, position)
            if name and first != position:
                raise BadTable(
                    f"{self.source}, {self.place(-1)}: columns {first + 1} and {position + 1} are "
                    f"both named {name!r}. Rename or remove one."
                )

    def batches(self, *, keep_gaps: bool = False) -> Iterator[Batch]:
        """Yield the rows that hold anything and, with `keep_gaps`, the empty ones between them.

        A row that repeats the header is skipped or, with `keep_gaps`, refused.
        """
        start = kept = gap_start = repeats = 0
        gap: list[Batch] = []
        for columns in self.read():
            batch = Batch(columns, np.arange(start, start + len(columns[0])))
            start += len(batch.rows)
            repeated = self._repeats_header(columns)
            if keep_gaps and repeated.any():
                place = self.place(int(batch.rows[repeated.argmax()]))
                raise BadTable(f"{self.source}, {place} repeats the header. Remove it.")
            repeats += int(repeated.sum())
            keep = ~(cells.empty_rows(columns) | repeated)
            kept += int(keep.sum())
            gap_rows = (int(batch.rows[keep.argmax()]) if keep.any() else start) - gap_start
            if is_long_gap(gap_rows, gap_rows * len(columns)):
                raise long_gap(self.source, self.place(gap_start))
            if keep.any():
                gap_start = start - int(keep[::-1].argmax())
            if keep_gaps:
                if keep.any():
                    yield from gap
                    gap = []
                keep = np.logical_or.accumulate(keep[::-1])[::-1]
                gap += [] if keep.all() else [batch.where(~keep)]
            if keep.any():
                yield batch.where(keep)
        self._note_reading(0 if keep_gaps else start - kept - repeats, repeats)

    def _repeats_header(self, columns: list[pa.Array]) -> Flags:
        """Files that were joined keep their headers. One column usually rules out every row."""
        named = [(c, text.strip(PADDING)) for c, text in zip(columns, self.headings, strict=False)]
        named = [(column, text) for column, text in named if text]
        possible = (
            len(named) > 1  # data may well equal a header of one word, or of numbers
            and all(text.encode() in cells.text_bytes(column) for column, text in named)
            and not all(is_number(text) for _, text in named)
        )
        same = np.full(len(columns[0]), possible)
        for column, text in named if possible else []:
            same &= cells.flags(pc.equal(pc.utf8_trim(column, PADDING), cells.literal(text)))
        return same

    def _note_reading(self, empty_rows: int, repeats: int) -> None:
        if empty_rows:
            self.notes.append(f"Skipped {empty_rows:,} empty row(s).")
        if repeats:
            self.notes.append(f"Skipped {repeats:,} row(s) that repeat the header.")
        if self.remarks_below:
            self.notes.append(
                f"Skipped the text below the table, on line {listing(self.remarks_below)}."
            )
        if self.notation.decimal == ",":
            self.notes.append("Read the comma as the decimal mark, and any point as for thousands.")

    def note_absent(self, columns: Iterable[int]) -> None:
        """Say which of the columns in use only some of a folder's files have."""
        by_rows: dict[int, list[str]] = {}
        for at in columns:
            if rows := self.absent_rows.pop(at, 0):  # once, though two versions may use it
                by_rows.setdefault(rows, []).append(repr(self.names[at]))
        self.notes += [
            f"{rows:,} row(s) of {self.source} are in files with no column {listing(names)}, "
            "which counts as not measured there."
            for rows, names in by_rows.items()
        ]

    def position(self, name: str) -> int | None:
        """An exact match wins. Otherwise case and spacing may differ, if only one column fits."""
        alike = self._alike.get(match_key(name), [])
        return self._positions.get(name, alike[0] if len(alike) == 1 else None)

    def positions(self, names: Collection[str]) -> dict[str, int | None]:
        """Find several columns. One that is `r` exactly does not stand in for `R` as well."""
        found = {name: self.position(name) for name in names}
        claims = Counter(found.values())
        return {
            name: at if name in self._positions or claims[at] == 1 else None
            for name, at in found.items()
        }

    def find(self, text: str) -> int:
        """Return the column that a user means by a name, a position counted from 1, or `last`."""
        if text and (position := self.position(text)) is not None:
            return position
        if is_position(text):
            last = max((at for at, name in enumerate(self.names) if name), default=0)
            position = int(text) - 1 if text.isdecimal() else last
            if 0 <= position < len(self.names):
                return position
        choices = f"a position from 1 to {len(self.names)}, or `last`"
        if not self.has_header:
            raise BadTable(
                f"{self.source} has no header, so no column {text!r}. Give {choices}. "
                "If its first row is a header, pass --header."
            )
        raise BadTable(
            f"{self.source} has no column {text!r}.{suggestion(text, self.names)} "
            f"Give one of {listing(filter(None, self.names))}; {choices}."
        )

    def problem(self, batch: Batch, row: int, column: int, what: str) -> BadTable:
        """Return the error for one cell."""
        cell = batch.columns[column][row].as_py()
        if len(text := str(cell)) > MAX_SHOWN_CHARACTERS:
            cell = f"{text[:MAX_SHOWN_CHARACTERS]}..."  # before quoting, so that the quote closes
        place = f"{self.source}, {self.place(int(batch.rows[row]))}, column {self.names[column]!r}"
        texts = (str(each[row].as_py()) for each in batch.columns)
        if self.headings and batch.rows[row] == 0 and not any(map(is_number, texts)):
            what += (
                f" If this line is more of the header, pass --header-rows {self.header_rows + 1}."
            )
        return BadTable(f"{place}: {cell!r} {what}")


def is_position(text: str) -> bool:
    """Say whether a user may mean a column by its place. A column of that name comes first."""
    return text.isdecimal() or text.lower() == "last"
