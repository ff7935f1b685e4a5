"""An open table of any format: named columns, read in batches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gnb.bayes.feature import Integers
from gnb.bayes.words import match_key
from gnb.errors import BadTable, listing, suggestion
from gnb.tables import cells
from gnb.tables.limits import check_width, is_long_gap, long_gap
from gnb.tables.numbers import Notation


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
    place: Callable[[int], str]  # words a row's position for a message: "line 12"
    notation: Notation
    has_header: bool = True
    typed: bool = False  # the format gives each column one type
    remarks_below: list[int] = field(default_factory=list)  # lines that were skipped as prose
    notes: list[str] = field(default_factory=list)
    index_columns: list[int] = field(default_factory=list)  # what pandas saved of its index

    def __post_init__(self) -> None:
        check_width(self.source, len(self.names))
        self.rename(self.names)

    def rename(self, names: list[str]) -> None:
        self.names = names
        self._positions: dict[str, int] = {}
        for position, name in enumerate(self.names):
            first = self._positions.setdefault(match_key(name), position)
            if name and first != position:
                raise BadTable(
                    f"{self.source}, {self.place(-1)}: columns {first + 1} and {position + 1} are "
                    f"both named {name!r}. Rename or remove one."
                )

    def batches(self, *, keep_gaps: bool = False) -> Iterator[Batch]:
        """Yield the rows that hold anything and, with `keep_gaps`, the empty ones between them."""
        start = kept = gap_start = 0
        gap: list[Batch] = []
        for columns in self.read():
            batch = Batch(columns, np.arange(start, start + len(columns[0])))
            start += len(batch.rows)
            keep = ~cells.empty_rows(columns)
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
        if kept < start and not keep_gaps:
            self.notes.append(f"Skipped {start - kept:,} empty row(s).")
        if self.remarks_below:
            self.notes.append(
                f"Skipped the text below the table, on line {listing(self.remarks_below)}."
            )
        if self.notation.decimal == ",":
            self.notes.append("Read the comma as the decimal mark, and any point as for thousands.")

    def position(self, name: str) -> int | None:
        return self._positions.get(match_key(name))

    def find(self, text: str) -> int:
        """Return the column that a user means by a name, a position counted from 1, or `last`."""
        if text and (position := self.position(text)) is not None:
            return position
        if text.lower() == "last":
            return max((at for at, name in enumerate(self.names) if name), default=0)
        if text.isdecimal() and 1 <= int(text) <= len(self.names):
            return int(text) - 1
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
        cell = repr(batch.columns[column][row].as_py())
        place = f"{self.source}, {self.place(int(batch.rows[row]))}, column {self.names[column]!r}"
        return BadTable(f"{place}: {cell[:60]} {what}")
