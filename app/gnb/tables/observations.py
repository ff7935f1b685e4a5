"""A table's rows as a model's observations."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gnb.bayes.arrays import Flags, Floats
from gnb.bayes.categories import Codes
from gnb.bayes.inputs import Input, Inputs
from gnb.bayes.model import Model
from gnb.bayes.scoring import row_ranges
from gnb.errors import BadTable, listing, suggestion
from gnb.tables import cells
from gnb.tables.added import own_names
from gnb.tables.numbers import SPREADSHEET_ERRORS, Notation, unit_of
from gnb.tables.options import ReadOptions
from gnb.tables.reading import Source, open_table
from gnb.tables.table import Batch, Table

SHORT_ROWS = 2_000
MAX_PLACED_FAULTS = 10  # finding a line means reading the file again


class Fault(NamedTuple):
    """A column's cells that are no numbers, and what is wrong with the first."""

    batch: Batch
    row: int
    column: int
    what: str
    texts: list[str]  # each once


def read_numbers(
    table: Table, batch: Batch, inputs: Mapping[int, Input], missing: Collection[str]
) -> tuple[Floats, list[Fault]]:
    """Return columns of numbers as (columns, rows). `inputs` are by their columns' positions."""
    arrays, shape = [batch.columns[column] for column in inputs], (len(inputs), len(batch.rows))
    units = [each.unit if each.unit_in_cells else "" for each in inputs.values()]
    if arrays and shape[1] <= SHORT_ROWS and all(each.type == arrays[0].type for each in arrays):
        # Short columns are read as one, since each call to Arrow costs as much as they do.
        values, bad = table.notation.read(pa.concat_arrays(arrays), missing)
        if not bad.any():
            return values.reshape(shape), []

    numbers = [table.notation.read(a, missing, unit) for a, unit in zip(arrays, units, strict=True)]

    @cache
    def marks() -> list[str]:
        return [mark for mark in ",." if _suits(mark, arrays, units, missing)]

    faults = []
    for column, unit, (values, bad) in zip(inputs, units, numbers, strict=True):
        if bad.any():
            row, texts = int(bad.argmax()), _texts(batch.columns[column], bad)
            what = _what_is_wrong(texts[0], values[row], unit, marks)
            faults.append(Fault(batch, row, column, what, texts))
    return np.array([each.values for each in numbers]).reshape(shape), faults


def _texts(column: pa.Array, chosen: Flags) -> list[str]:
    return [text.strip() for text in cells.words(column.filter(pa.array(chosen))).distinct]


def _suits(mark: str, arrays: list[pa.Array], units: list[str], missing: Collection[str]) -> bool:
    """Say whether a decimal mark reads all the numbers, so that advising it would help."""
    for column, unit in zip(arrays, units, strict=True):
        unread = _texts(column, Notation(mark).read(column, missing, unit).bad)
        if any(unit_of(text) in ("", unit) for text in unread):
            return False
    return True


def _what_is_wrong(cell: str, value: float, unit: str, marks: Callable[[], list[str]]) -> str:
    if cell.upper() in SPREADSHEET_ERRORS:
        return "is a spreadsheet's error. Mend its formula, or empty the cell."
    if np.isfinite(value):
        return "has no %, unlike others in its column. Add it, or write a fraction, as in 0.118."
    if np.isinf(value) or unit_of(cell) not in ("", unit) or not {".", ","} & set(cell):
        return f"is not a finite number{f' in {unit}' if unit else ''}. Correct or empty it."
    if not marks():
        return "has another decimal mark than the file's other numbers. Correct the cell."
    return (
        "leaves the decimal mark in doubt, beside the file's other numbers. Correct the cell, "
        f"or say which it is with {' or '.join(f'--decimal {mark}' for mark in marks())}"
    )


def refusal(table: Table, faults: Sequence[Fault], advice: str = "") -> BadTable:
    """Name every faulty column at once, so that one round of mending is enough."""
    lines = [str(table.problem(*fault[:4])) for fault in faults[:MAX_PLACED_FAULTS]]
    if rest := [repr(table.names[fault.column]) for fault in faults[MAX_PLACED_FAULTS:]]:
        lines.append(f"There are such cells in {listing(rest, 100)} too.")
    return BadTable("\n".join(filter(None, [*lines, advice])))


def check_values(table: Table, batch: Batch, column: int, feature: Input, values: Floats) -> None:
    if (invalid := Inputs([feature]).invalid(values[None])[0]).any():
        what = f"should be {feature.requirement}. Correct it."
        raise table.problem(batch, int(invalid.argmax()), column, what)


@contextmanager
def open_for_model(
    file: Source | bytes,
    model: Model,
    layouts: Sequence[Sequence[str]],
    options: ReadOptions | None = None,
) -> Iterator[Table]:
    """Open a table. One with no header takes the layout that is as wide as it."""
    with open_table(file, model.names, options) as table:
        if not table.has_header:
            _name_columns(table, layouts)
        yield table


def _name_columns(table: Table, layouts: Sequence[Sequence[str]]) -> None:
    fitting = list({tuple(names): None for names in layouts if len(names) == len(table.names)})
    if len(fitting) != 1:
        choices = ", or else ".join(map(listing, fitting))
        advice = (
            f"they could be {choices}" if fitting else f"the model needs {listing(layouts[-1])}"
        )
        raise BadTable(
            f"{table.source} has {len(table.names)} columns and no header; {advice}. Add a header."
        )
    table.rename(list(fitting[0]))
    table.notes.append(f"There is no header, so the columns are taken as {listing(fitting[0])}.")


def feature_columns(table: Table, names: Sequence[str]) -> list[int]:
    found = table.positions(own_names(names, table.names))
    if absent := [name for name, position in found.items() if position is None]:
        others = [name for at, name in enumerate(table.names) if at not in found.values()]
        close = suggestion(absent[0], others).replace("Did you mean", "Is it")
        raise BadTable(
            f"{table.source} has no column {listing(map(repr, absent))}.{close} The model needs "
            f"{listing(names)}. Rename or add the column; leave it empty if it was not measured."
            + ("" if table.typed else " If the first row is data, pass --no-header.")
        )
    columns = [position for position in found.values() if position is not None]
    table.note_absent(columns)
    return columns


def category_codes(column: pa.Array, codes: Codes) -> Floats:
    distinct, which = cells.words(column)
    return np.array([codes[word] for word in distinct])[which]


class Observations:
    """Matches a table's columns to a model's features by name."""

    def __init__(self, table: Table, model: Model) -> None:
        self.table, self.model = table, model
        self.columns = feature_columns(table, model.names)
        self._inputs = Inputs(model.inputs, model.missing)
        self._codes = self._inputs.codes
        self._numeric = {row: at for row, at in enumerate(self.columns) if row not in self._codes}

    def batches(self, *, keep_gaps: bool = False) -> Iterator[Batch]:
        """Yield at least one batch, so that even a table with no rows gives its columns."""
        batch = None
        for batch in self.table.batches(keep_gaps=keep_gaps):
            self._settle_decimal(batch)
            for part in row_ranges(self.model, len(batch.rows)):
                yield Batch([column[part] for column in batch.columns], batch.rows[part])
        if batch is None:
            types = self.table.types or [pa.string()] * len(self.table.names)
            yield Batch([pa.nulls(0, kind) for kind in types], np.arange(0))

    def read(self, batch: Batch) -> Floats:
        """As `values`, for batches that somebody else takes from the table, in order."""
        self._settle_decimal(batch)
        return self.values(batch)

    def _settle_decimal(self, batch: Batch) -> None:
        self.table.notation.settle([batch.columns[at] for at in self._numeric.values()])

    def values(self, batch: Batch) -> Floats:
        """Return one of `batches` as (features, rows). Several threads may call it at once."""
        table, model = self.table, self.model
        values = np.empty((len(self.columns), len(batch.rows)))
        numeric = {at: model.inputs[row] for row, at in self._numeric.items()}
        values[list(self._numeric)], faults = read_numbers(table, batch, numeric, model.missing)
        if faults:
            raise refusal(table, faults)
        for row, codes in self._codes.items():
            values[row] = category_codes(batch.columns[self.columns[row]], codes)
        for row in np.flatnonzero(self._inputs.invalid(values).any(axis=1)).tolist():
            check_values(table, batch, self.columns[row], model.inputs[row], values[row])
        return values
