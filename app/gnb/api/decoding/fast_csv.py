"""Plain CSV bodies, read straight into numbers, in front of the reader of `tables`.

Plain means UTF-8 and commas, a header that names every feature, and each row on one line. This
accepts only what that reader accepts and gives the same numbers, as a property test shows. For
anything else it returns None, and that reader decides.
"""

import csv
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gnb.api.decoding.fast_json import parse_numbers
from gnb.api.decoding.json_text import occurrences
from gnb.bayes.arrays import Floats
from gnb.bayes.scoring import Scorer
from gnb.bayes.words import match_key, spelling
from gnb.errors import BadTable
from gnb.tables import cells
from gnb.tables.added import LOG_ID
from gnb.tables.arrow_csv import native_buffer
from gnb.tables.limits import MAX_GAP_ROWS, MAX_ROW_BYTES
from gnb.tables.numbers import Notation
from gnb.tables.observations import category_codes, feature_columns
from gnb.tables.records import PADDING
from gnb.tables.table import Table

PIECE_BYTES = 256 << 10
MAX_OTHER_BYTES = 2 << 10  # of a header beyond the features' names, since headers are remembered
BLOCK_BYTES = MAX_ROW_BYTES // 2  # Arrow refuses a row that is longer than two blocks
GAPS = ["", "NA", "N/A", "null", "NULL", "?"]
_PARSING = pyarrow.csv.ParseOptions(newlines_in_values=True)


class Rows(NamedTuple):
    values: Floats
    ids: list[str | None] | None  # from a column named as in the prediction log


class FastCsv:
    """Reads the bodies that start with one header."""

    def __init__(self, scorer: Scorer, headings: list[str], max_rows: int) -> None:
        table = Table("", list(map(spelling, headings)), lambda: iter([]), str, Notation(None))
        self.width, self._max_rows = len(headings), min(max_rows, MAX_GAP_ROWS)
        self._inputs, self._id = scorer.inputs, table.position(LOG_ID)
        self._columns = feature_columns(table, scorer.model.names)
        self._heading = max((each.strip(PADDING) for each in headings), key=len).encode()
        codes = self._inputs.codes
        self._numeric = {row: at for row, at in enumerate(self._columns) if row not in codes}
        self._texts = set(range(self.width)) - set(self._numeric.values())
        names = list(map(str, range(self.width)))
        types = dict.fromkeys(names, pa.float64()) | {names[at]: pa.string() for at in self._texts}
        self._converting = pyarrow.csv.ConvertOptions(column_types=types, null_values=GAPS)
        self._reading = pyarrow.csv.ReadOptions(
            use_threads=False, block_size=BLOCK_BYTES, skip_rows=1, column_names=names
        )

    @classmethod
    def of(cls, scorer: Scorer, header: bytes, max_rows: int) -> "FastCsv | None":
        keys = set(map(match_key, scorer.model.names))
        # In a single column an empty line is a row, and ids must stay text.
        if len(keys) < 2 or LOG_ID in keys:
            return None
        if len(header) > sum(len(f'"{key}",'.encode()) for key in keys) + MAX_OTHER_BYTES:
            return None
        try:
            line = header.decode("utf-8-sig")
            headings = next(csv.reader([line], skipinitialspace=True, strict=True))
            plain = keys <= set(map(match_key, headings)) and headings[-1].strip()
            return cls(scorer, headings, max_rows) if plain else None
        except (UnicodeError, csv.Error, BadTable):
            return None

    def read(self, body: bytes) -> Rows | None:
        text = body.replace(b"\r\n", b"\n") if b"\r" in body else body
        text += b"" if text.endswith(b"\n") else b"\n"
        rows = (self._bare_numbers(text) or self._typed(text)) if self._is_plain(text) else None
        return None if rows is None or np.count_nonzero(self._inputs.invalid(rows.values)) else rows

    def _is_plain(self, text: bytes) -> bool:
        """Leave out what the other reader has rules of its own for."""
        other_quoting = b"'" in text or (b'"' in text and b' "' in text)
        ends_empty = not text[text.rfind(b"\n", 0, -1) :].translate(None, b',"').strip()
        if other_quoting or ends_empty or b"\r" in text or b"\0" in text:
            return False
        return occurrences(text, b"\n") - 1 <= self._max_rows

    def _bare_numbers(self, text: bytes) -> Rows | None:
        if self._inputs.codes or self._id is not None:
            return None
        parts, start = [], text.find(b"\n") + 1
        while start < len(text):
            stop = text.find(b"\n", start + PIECE_BYTES) + 1 or len(text)
            part = _numbers(text[start:stop], self.width) if stop - start <= BLOCK_BYTES else None
            if part is None:
                return None
            parts.append(part[self._columns])
            start = stop
        return Rows(np.hstack(parts), None)

    def _typed(self, text: bytes) -> Rows | None:
        if text.find(self._heading, text.find(b"\n")) > 0:  # the header may come again
            return None
        source = native_buffer(text)
        try:
            table = pyarrow.csv.read_csv(source, self._reading, _PARSING, self._converting)
        except pa.ArrowInvalid:
            return None
        texts = {at: table.column(at).combine_chunks() for at in self._texts}
        if any(cells.holds(column, b"\n") for column in texts.values()):  # maybe by a stray quote
            return None
        values = np.empty((len(self._columns), table.num_rows))
        for row, at in self._numeric.items():
            values[row] = table.column(at).to_numpy()
        for row, codes in self._inputs.codes.items():
            values[row] = category_codes(texts[self._columns[row]], codes)
        ids = None if self._id is None else [each or None for each in texts[self._id].to_pylist()]
        return Rows(values, ids)


def _numbers(lines: bytes, width: int) -> Floats | None:
    """Return (width, rows) if each cell is empty or a number as JSON writes it.

    Such lines are nearly a JSON array, which simdjson reads twice as fast as Arrow would.
    """
    if b"[" in lines or b"\t" in lines:  # which simdjson would pass over
        return None
    array = bytearray(b"[%b0]" % lines)  # the 0 is for the last comma
    signs = np.frombuffer(array, np.uint8)
    is_newline = signs == ord("\n")
    cell_ends = np.flatnonzero(is_newline | (signs == ord(",")))
    row_ends = cell_ends[width - 1 :: width]
    if len(row_ends) != np.count_nonzero(is_newline) or not is_newline.take(row_ends).all():
        return None
    is_gap = np.diff(cell_ends, prepend=0) == 1
    signs[row_ends] = ord(",")
    signs[cell_ends.compress(is_gap)] = ord(" ")  # which takes an empty cell out of the array
    if (numbers := parse_numbers(array)) is None:
        return None
    values = numbers[:-1]
    if is_gap.any():
        values = np.full(len(is_gap), np.nan)
        values[np.flatnonzero(~is_gap)] = numbers[:-1]
    return values.reshape(-1, width).T
