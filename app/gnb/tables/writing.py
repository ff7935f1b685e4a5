"""Writing batches as CSV, TSV, JSON Lines or Parquet."""

import codecs
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain, filterfalse, groupby
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from gnb.bayes.arrays import Flags, Floats
from gnb.errors import UserError
from gnb.tables import cells
from gnb.tables.column_types import with_schema
from gnb.tables.pipeline import in_parallel
from gnb.tables.table import Table

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}

_FORMULA = r"(?s)^([\t\r]|\s*[-+=@].)"
_SIGNED_NUMBER = r"^\s*[-+][\d.,]+([eE][-+]?\d+)?%?\s*$"


def format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise UserError(
            f"Cannot tell what to write to {path}. End its name in {', '.join(FORMATS)}."
        )
    return FORMATS[path.suffix.lower()]


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Write aside and rename, so that a failure leaves whatever was there before."""
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}. Make it, or write elsewhere.")
    aside = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with aside.open("wb") as file:
            if path.exists():
                aside.chmod(path.stat().st_mode)
            yield file
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


class Style:
    """How to write a table's answers. Unless `raw`, CSV and TSV are for a spreadsheet."""

    def __init__(self, form: str, table: Table, *, raw: bool = False) -> None:
        self.form, self.raw, self._table = form, raw, table
        self.typed = form in ("jsonl", "parquet")
        semicolons = table.separator == ";" and not raw
        self.separator = "\t" if form == "tsv" else ";" if semicolons else ","
        self.allows_commas = not self.typed and not raw and self.separator != ","
        # Without a byte-order mark, a spreadsheet takes UTF-8 for its own code page.
        self.marked = self.separator == ";" and codecs.lookup(table.encoding).name != "utf-8"

    @cached_property
    def decimal(self) -> str:
        """Known once the first batch has been read. Semicolons alone stand for a comma."""
        usual = "," if self._table.separator == ";" else "."
        return (self._table.notation.decimal or usual) if self.allows_commas else "."


def write(out: BinaryIO, style: Style, batches: Iterable[pa.RecordBatch]) -> None:
    """There must be a first batch, which may be empty: it gives the columns."""
    if style.form == "parquet":
        _write_parquet(out, iter(batches))
        return
    lines: Callable[[pa.RecordBatch], pa.Buffer] = _json_lines
    if style.form != "jsonl":
        lines, batches = partial(_delimited_lines, style=style), _with_header(batches)
        out.write(codecs.BOM_UTF8 if style.marked else b"")
    for text in in_parallel(lines, batches):
        out.write(text)


def _write_parquet(out: BinaryIO, batches: Iterator[pa.RecordBatch]) -> None:
    first = next(batches)
    # A column that starts with nulls has no type yet; text can hold whatever comes.
    schema = pa.schema(f.with_type(pa.string()) if f.type == pa.null() else f for f in first.schema)
    with _parquet_writer(out, schema) as writer:
        for batch in chain([first], batches):
            for field, kind in zip(schema, batch.schema.types, strict=True):
                _check_fits(field, kind)
            writer.write_batch(with_schema(batch, schema))


def _parquet_writer(out: BinaryIO, schema: pa.Schema) -> pyarrow.parquet.ParquetWriter:
    try:
        return pyarrow.parquet.ParquetWriter(out, schema, use_dictionary=["prediction"])
    except pa.ArrowNotImplementedError as cause:
        field = next(filterfalse(_parquet_holds, schema))  # Arrow may name only a part of it
        why = (
            "has objects with no keys, {}" if "struct<>" in str(field.type) else f"is {field.type}"
        )
        raise UserError(
            f"Parquet cannot hold the column {field.name!r}, which {why}. "
            "Write CSV or JSON Lines, or remove the column."
        ) from cause


def _parquet_holds(field: pa.Field) -> bool:
    try:
        pyarrow.parquet.ParquetWriter(pa.BufferOutputStream(), pa.schema([field])).close()
    except pa.ArrowNotImplementedError:
        return False
    return True


def _check_fits(field: pa.Field, kind: pa.DataType) -> None:
    widens = field.type == pa.float64() and pa.types.is_integer(kind)
    if field.type not in (kind, pa.string()) and kind != pa.null() and not widens:
        raise UserError(
            f"The column {field.name!r} changes from {field.type} to {kind}, "
            "which Parquet cannot hold. Write CSV or JSON Lines, or give it one type."
        )


def _with_header(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for index, batch in enumerate(batches):
        if index == 0:
            yield pa.record_batch([[name] for name in batch.schema.names], names=batch.schema.names)
        yield batch


def _delimited_lines(batch: pa.RecordBatch, style: Style) -> pa.Buffer:
    parts = []
    for kind, run in groupby(batch.columns, lambda column: column.type):
        if kind == pa.float64() and batch.num_rows:
            parts.append(_float_rows(list(run), style))
        else:
            parts += [_delimited_cells(column, style) for column in run]
    return _joined(parts, style.separator, "\n")


def _float_rows(columns: list[pa.Array], style: Style) -> pa.Array:
    """Return neighbouring columns as one text a row. orjson writes floats faster than Arrow."""
    whole = pa.concat_arrays(columns)
    values = whole.to_numpy(zero_copy_only=False).reshape(len(columns), -1).T.copy()
    # Where the two spell a number differently, orjson leaves a null for Arrow's text to fill.
    rows, places = np.divmod(np.flatnonzero(_spelled_apart(values)), len(columns))
    spelled = cells.as_text(whole.take(places * len(values) + rows)).fill_null("")
    values[rows, places] = np.nan
    form = orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].replace(b"null", b"%b")
    text = form % tuple(spelled.cast(pa.binary()).to_pylist())
    if style.separator != ",":
        text = text.translate(bytes.maketrans(b",.", (style.separator + style.decimal).encode()))
    return pc.split_pattern(pa.array([text], pa.string()), f"]{style.separator}[").values


@np.errstate(invalid="ignore")  # which a signalling NaN would raise
def _spelled_apart(values: Floats) -> Flags:
    """Arrow writes 2, 1e+10, 0.000002 and inf, and orjson 2.0, 10000000000.0, 2e-6 and null."""
    size = np.abs(values)
    apart: Flags = (size == np.floor(size)) | ~(size < 1e10) | ((size >= 1e-6) & (size < 1e-5))
    return apart


def _delimited_cells(column: pa.Array, style: Style) -> pa.Array:
    text = cells.as_text(column)
    if cells.is_numeric(column):
        return pc.replace_substring(text, ".", ",") if style.decimal == "," else text
    return _quoted(text if style.raw else _guarded(text), style.separator)


def _guarded(text: pa.Array) -> pa.Array:
    if cells.holds(text, b"=@\t\r") or (cells.holds(text, b"+-") and cells.cast(text) is None):
        formula = pc.match_substring_regex(text, _FORMULA)
        formula = pc.and_not(formula, pc.match_substring_regex(text, _SIGNED_NUMBER))
        return pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    return text


def _quoted(text: pa.Array, separator: str) -> pa.Array:
    """Some spreadsheets split at a semicolon or a comma anyway, and a formula could follow."""
    special = f'{separator};"\r\n'
    if cells.holds(text, special.encode()) or (
        cells.holds(text, b",") and cells.holds(text, b"=@+-")
    ):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        return pc.if_else(pc.match_substring_regex(text, rf"[{special}]|,\s*[-+=@]"), quoted, text)
    return text


def _json_lines(batch: pa.RecordBatch) -> pa.Buffer:
    parts: list[pa.Array] = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        parts += [
            ("," if parts else "{") + _json(name) + ":",
            _json_cells(column).fill_null("null"),
        ]
    return _joined(parts, "", "}\n")


def _json_cells(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_finite(column), column, None)
    if cells.is_numeric(column) or pa.types.is_boolean(column.type):
        return cells.as_text(column)
    if pa.types.is_temporal(column.type):
        column = cells.as_text(column)
    if not cells.is_text(column):
        return pa.array(map(_json, column.to_pylist()), pa.string())
    encoded = column.dictionary_encode()
    return pa.array(map(_json, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _joined(parts: list[pa.Array], separator: str, end: str) -> pa.Buffer:
    """Return the rows as one run of text."""
    last = pc.binary_join_element_wise(parts[-1], end, "", null_handling="replace")
    lines = pc.binary_join_element_wise(*parts[:-1], last, separator, null_handling="replace")
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines), min_count=0).as_py()]
