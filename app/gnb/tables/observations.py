"""A table's rows as a model's observations."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from gnb.bayes.feature import Floats
from gnb.bayes.inputs import Input, Inputs
from gnb.bayes.model import Model
from gnb.bayes.scoring import row_ranges
from gnb.errors import BadTable, listing, suggestion
from gnb.tables import cells
from gnb.tables.frames import Frame
from gnb.tables.numbers import is_number
from gnb.tables.options import ReadOptions
from gnb.tables.packing import Piped
from gnb.tables.reading import open_table
from gnb.tables.table import Batch, Table

SHORT_ROWS = 2_000


def read_numbers(
    table: Table, batch: Batch, columns: Sequence[int], missing: Collection[str], advice: str = ""
) -> Floats:
    """Return columns of numbers as (columns, rows)."""
    arrays = [batch.columns[column] for column in columns]
    if (
        arrays
        and len(batch.rows) <= SHORT_ROWS
        and all(each.type == pa.string() for each in arrays)
    ):
        # Short columns are read as one, since each call to Arrow costs as much as they do.
        values, bad = table.notation.read(pa.concat_arrays(arrays), missing)
        if not bad.any():
            return values.reshape(len(columns), len(batch.rows))
    each = [_read_column(table, batch, column, missing, advice) for column in columns]
    return np.array(each).reshape(len(columns), len(batch.rows))


def _read_column(
    table: Table, batch: Batch, column: int, missing: Collection[str], advice: str
) -> Floats:
    values, bad = table.notation.read(batch.columns[column], missing)
    if not bad.any():
        return values
    row = int(bad.argmax())
    what = f"is not a finite number. Correct or empty it{advice}."
    if not np.isinf(values[row]) and is_number(str(batch.columns[column][row].as_py())):
        what = (
            "leaves the decimal mark in doubt, beside the file's other numbers. Correct the cell, "
            "or say which it is with --decimal , or --decimal ."
        )
    raise table.problem(batch, row, column, what)


def check_values(table: Table, batch: Batch, column: int, feature: Input, values: Floats) -> None:
    if (invalid := Inputs([feature]).invalid(values[None])[0]).any():
        what = f"should be {feature.requirement}. Correct it."
        raise table.problem(batch, int(invalid.argmax()), column, what)


@contextmanager
def open_for_model(
    file: Path | Piped | bytes | Frame,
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
    if len(fitting) == 1:
        table.rename(list(fitting[0]))
        return table.notes.append(
            f"There is no header, so the columns are taken as {listing(fitting[0])}."
        )
    choices = ", or else ".join(map(listing, fitting))
    advice = f"they could be {choices}" if fitting else f"the model needs {listing(layouts[-1])}"
    raise BadTable(
        f"{table.source} has {len(table.names)} columns and no header; {advice}. Add a header."
    )


def feature_columns(table: Table, names: Sequence[str]) -> list[int]:
    found = table.positions(names)
    if absent := [name for name, position in found.items() if position is None]:
        others = [name for at, name in enumerate(table.names) if at not in found.values()]
        close = suggestion(absent[0], others).replace("Did you mean", "Is it")
        raise BadTable(
            f"{table.source} has no column {listing(map(repr, absent))}.{close} The model needs "
            f"{listing(names)}. Rename or add the column; leave it empty if it was not measured."
            + ("" if table.typed else " If the first row is data, pass --no-header.")
        )
    return [position for position in found.values() if position is not None]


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
            self.table.notation.settle([batch.columns[at] for at in self._numeric.values()])
            for part in row_ranges(self.model, len(batch.rows)):
                yield Batch([column[part] for column in batch.columns], batch.rows[part])
        if batch is None:
            yield Batch([pa.array([], pa.string())] * len(self.table.names), np.arange(0))

    def values(self, batch: Batch) -> Floats:
        """Return the batch as (features, rows)."""
        table, model = self.table, self.model
        values = np.empty((len(self.columns), len(batch.rows)))
        values[list(self._numeric)] = read_numbers(
            table, batch, list(self._numeric.values()), model.missing
        )
        for row, codes in self._codes.items():
            distinct, which = cells.words(batch.columns[self.columns[row]])
            values[row] = np.array([codes[word] for word in distinct])[which]
        for row in np.flatnonzero(self._inputs.invalid(values).any(axis=1)).tolist():
            check_values(table, batch, self.columns[row], model.inputs[row], values[row])
        return values
