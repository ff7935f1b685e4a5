"""Tables in memory: pandas, Polars and Arrow tables, arrays, and lists of rows.

Their cells become what their CSV file would hold. pandas and Polars are known by their methods, so
neither is imported.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gnb.bayes.words import match_key, spelling
from gnb.errors import BadTable
from gnb.tables import cells
from gnb.tables.column_types import plain, plain_type
from gnb.tables.limits import BATCH_CELLS
from gnb.tables.numbers import Notation
from gnb.tables.options import ReadOptions
from gnb.tables.table import Batch, Table

BATCH_ROWS = 1 << 16  # few enough to stay in the processor's cache, and to share between threads

_PLAIN_NUMBERS = re.compile(r"float64|double|u?int\d+")  # as NumPy and Arrow name them
_FORMS = "Give a path, a pandas, Polars or Arrow table, or an array or a list of rows."


@dataclass(frozen=True)
class Frame:
    name: ClassVar[str] = "The table"  # in messages, as a path's name is

    names: list[str]
    columns: list[Any]  # each is converted only when it is read
    rows: int
    has_header: bool = True
    booleans: tuple[str, str] | None = None  # how its CSV file spells them, if not as Arrow does
    index: Sequence[str] = ()  # the columns that were a pandas index

    @classmethod
    def of(cls, table: Any) -> "Frame":
        if hasattr(table, "iloc") and table.ndim == 2:
            columns = [column for _, column in table.items()]
            return cls(_names(table.columns), columns, len(table), booleans=("True", "False"))
        if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "dtype"):
            with suppress(pa.ArrowInvalid):  # a single column has that method too
                table = pa.table(table)
                names, index = _names(table.column_names), index_names(table.schema)
                return cls(names, table.columns, table.num_rows, index=index)
        if isinstance(table, Mapping):
            return _of_columns(table)
        if isinstance(table, list | tuple) and table and isinstance(table[0], Mapping):
            return _of_records(table)
        return _of_rows(table)

    def named(self, names: Sequence[str]) -> Self:
        return replace(self, names=list(names), has_header=True)

    def only(self, names: Collection[str]) -> Self:
        """Return these columns in this order, or all if one is absent, for a message to suggest."""
        wanted = {match_key(name): at for at, name in enumerate(names)}
        keys = list(map(match_key, self.names))
        if not wanted.keys() <= set(keys):
            return self
        kept = [at for at, key in enumerate(keys) if key in wanted]
        exact = {name: at for at, name in enumerate(names)}
        kept.sort(key=lambda at: exact.get(self.names[at], wanted[keys[at]]))
        return replace(
            self, names=[self.names[at] for at in kept], columns=[self.columns[at] for at in kept]
        )

    def arrays(self) -> list[pa.ChunkedArray]:
        if not self.columns:
            raise BadTable(f"{Frame.name} has no columns. {_FORMS}")
        arrays = map(_arrow, self.columns)
        return [pa.chunked_array([a]) if isinstance(a, pa.Array) else a for a in arrays]

    def numbers(self, names: Sequence[str]) -> list[NDArray[Any]] | None:
        """Return the columns in NumPy, if they are these and need no reading."""
        if self.names != list(names):
            return None
        if not all(map(_is_plain_numbers, self.columns)):
            return None
        return [each if isinstance(each, np.ndarray) else each.to_numpy() for each in self.columns]

    def as_written(self) -> Self:
        """Return it converted once, with booleans spelt as a model's categories should be."""
        columns = self.arrays()
        for at, column in enumerate(columns):
            if self.booleans and pa.types.is_boolean(column.type):
                columns[at] = pc.if_else(column, *self.booleans)
        return replace(self, columns=columns)

    def checksum(self) -> str:
        """Hash the cells, whatever library holds them and whatever the columns' order."""
        digest = hashlib.sha256()
        for name, column in sorted(zip(self.names, self.arrays(), strict=True), key=lambda c: c[0]):
            digest.update(f"{name}\0".encode())
            for start in range(0, self.rows, BATCH_ROWS):
                digest.update(_canonical(plain(column.slice(start, BATCH_ROWS))))
        return f"sha256:{digest.hexdigest()}"


class _FrameTable(Table):
    def batches(self, *, keep_gaps: bool = False) -> Iterator[Batch]:
        """Yield every row, even an empty one, so that answers line up with the frame."""
        start = 0
        for columns in self.read():
            yield Batch(columns, np.arange(start, start + len(columns[0])))
            start += len(columns[0])


def open_frame(frame: Frame, options: ReadOptions) -> Table:
    for name, value in vars(options).items():
        if value is not None and name != "decimal":
            flag = name.replace("_", "-")
            raise BadTable(f"--{flag} is for files, and this table is in memory. Leave it out.")
    columns = frame.arrays()
    step = batch_rows(len(columns))

    def read() -> Iterator[list[pa.Array]]:
        for start in range(0, frame.rows, step):
            yield [plain(column.slice(start, step)) for column in columns]

    def place(row: int) -> str:
        return f"row {row} (counting from 0)" if row >= 0 else "its header"

    notation, types = Notation(options.decimal), [plain_type(column.type) for column in columns]
    table = _FrameTable(Frame.name, frame.names, read, place, notation, frame.has_header, types)
    table.index_columns = [at for at, name in enumerate(frame.names) if name in frame.index]
    return table


def index_names(schema: pa.Schema) -> list[str]:
    """Return the columns in which pandas saved its index. A plain range takes none."""
    saved = (schema.pandas_metadata or {}).get("index_columns", [])
    return [spelling(name) for name in saved if isinstance(name, str)]


def batch_rows(columns: int) -> int:
    return max(1, min(BATCH_ROWS, BATCH_CELLS // columns))


def is_gap(cell: Any) -> bool:
    """Say whether a cell is None, NaN, or pandas' NA or NaT."""
    if isinstance(cell, float | np.floating):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def _names(names: Collection[Any]) -> list[str]:
    return list(map(spelling, names))


def _of_columns(table: Mapping[Any, Any]) -> Frame:
    """Single values make one row."""
    columns = [each if _is_sequence(each) else [each] for each in table.values()]
    lengths = set(map(len, columns))
    if len(lengths) > 1:
        raise BadTable(
            f"{Frame.name} has columns of {min(lengths)} and of {max(lengths)} values. "
            "Give each a value for every row, with None where it was not measured."
        )
    return Frame(_names(table), columns, max(lengths, default=0))


def _of_records(rows: Sequence[Any]) -> Frame:
    _check_rows(rows, lambda row: isinstance(row, Mapping), "is not a dictionary, as row 0 is")
    keys = {key: None for row in rows for key in row}
    return Frame(_names(keys), [[row.get(key) for row in rows] for key in keys], len(rows))


def _of_rows(rows: Any) -> Frame:
    if isinstance(rows, list | tuple):
        _check_rows(rows, _is_sequence, "is a single value. For one row, pass [row]")
        _check_rows(rows, lambda row: len(row) == len(rows[0]), "is not as long as row 0")
        columns: list[Any] = list(zip(*rows, strict=True))
    elif not hasattr(rows, "__array__"):
        raise BadTable(f"A value of type {type(rows).__name__} is not a table. {_FORMS}")
    elif (rows := np.asanyarray(rows)).dtype.names:
        return _of_columns({name: rows[name] for name in rows.dtype.names})
    elif rows.ndim == 2:
        columns = list((rows if np.ma.isMaskedArray(rows) else np.asarray(rows)).T)
    else:
        raise BadTable(
            f"{Frame.name} has the shape {rows.shape}, and not (rows, columns). For one row, pass "
            "array.reshape(1, -1) or frame.iloc[[row]]."
        )
    names = [f"column_{at}" for at in range(1, len(columns) + 1)]
    return Frame(names, columns, len(rows), has_header=False)


def _check_rows(rows: Sequence[Any], is_sound: Callable[[Any], bool], fault: str) -> None:
    for at, row in enumerate(rows):
        if not is_sound(row):
            raise BadTable(f"{Frame.name}, row {at} {fault}.")


def _is_sequence(value: Any) -> bool:
    sized = hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0
    return sized and not isinstance(value, str | bytes | Mapping)


def _is_plain_numbers(column: Any) -> bool:
    """A float32 is not: it is read by its short spelling, as its file would be."""
    kind = column.type if isinstance(column, pa.ChunkedArray) else getattr(column, "dtype", "")
    return bool(_PLAIN_NUMBERS.fullmatch(str(kind))) and not np.ma.isMaskedArray(column)


def _arrow(column: Any) -> pa.Array | pa.ChunkedArray:
    """Keep the cells' type if they share one; otherwise they are text."""
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    if hasattr(column, "iloc"):
        column = column.array if hasattr(column.array, "__arrow_array__") else np.asarray(column)
    with suppress(pa.ArrowException, UnicodeError):
        if getattr(column, "dtype", object) != object:  # noqa: E721 (a dtype, which `is` misses)
            return pa.array(column, from_pandas=True)
    values = [None if is_gap(cell) else _item(cell) for cell in column]
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) <= 1 or kinds == {int, float}:
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            return pa.array(values)
    texts = [None if cell is None else str(cell).encode(errors="replace") for cell in values]
    return pa.array(texts, pa.string())


def _item(cell: Any) -> Any:
    return cell.item() if isinstance(cell, np.generic) else cell


def _canonical(column: pa.Array) -> bytes:
    if cells.is_numeric(column):
        values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return np.where(np.isnan(values), np.nan, values).tobytes()
    distinct, which = cells.words(column)
    return repr(list(map(match_key, distinct))).encode() + which.astype("<i8").tobytes()
