"""Parquet files."""

from collections.abc import Iterator
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from gnb.bayes.words import spelling
from gnb.errors import BadTable
from gnb.tables import cells
from gnb.tables.limits import BATCH_CELLS, MAX_ROW_BYTES, long_row
from gnb.tables.numbers import Notation
from gnb.tables.options import ReadOptions
from gnb.tables.table import Table
from gnb.tables.text import Opener

# A few bytes can stand for any number of repeats. This allows about what gzip can reach.
UNPACKED_BYTES = 256 << 20
UNPACKED_PER_FILE_BYTE = 1_000
WORST_BATCH_BYTES = 64 << 20  # if every cell were its column's longest


def open_parquet(source: str, opener: Opener, file_bytes: int, options: ReadOptions) -> Table:
    with opener() as stream:
        file = pyarrow.parquet.ParquetFile(stream)
        metadata, names = file.metadata, list(map(spelling, file.schema_arrow.names))
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    _check_unpacked(source, sum(map(_declared_bytes, groups)), file_bytes)

    def batch_rows(stream: pa.NativeFile, at: int) -> int:
        row_bytes = _declared_bytes(groups[at]) // max(groups[at].num_rows, 1)
        row_bytes += _repeated_bytes(stream, metadata, at)
        return max(1, min(BATCH_CELLS // len(names), WORST_BATCH_BYTES // max(row_bytes, 1)))

    def batches() -> Iterator[pa.RecordBatch]:
        with opener() as stream:
            for rows, alike in groupby(range(len(groups)), lambda at: batch_rows(stream, at)):
                yield from _open(stream, metadata).iter_batches(rows, list(alike))

    def read() -> Iterator[list[pa.Array]]:
        start = text_bytes = 0
        for batch in batches():
            columns = [_decoded(column) for column in batch.columns]
            _check_cells(source, columns, start)
            start += batch.num_rows
            text_bytes += sum(each.nbytes for each in columns if not cells.is_numeric(each))
            _check_unpacked(source, text_bytes, file_bytes)
            yield columns

    return Table(
        source,
        names,
        read,
        place=lambda row: f"row {row + 1}" if row >= 0 else "its schema",
        notation=Notation(options.decimal),
        typed=True,
    )


def _open(
    stream: pa.NativeFile, metadata: pyarrow.parquet.FileMetaData, encoded: list[str] | None = None
) -> pyarrow.parquet.ParquetFile:
    return pyarrow.parquet.ParquetFile(
        stream, metadata=metadata, read_dictionary=encoded, buffer_size=1 << 16, pre_buffer=False
    )


def _declared_bytes(group: pyarrow.parquet.RowGroupMetaData) -> int:
    """Count the pages, a byte for each cell, and eight for each further item of a list."""
    return sum(
        chunk.total_uncompressed_size + group.num_rows + 8 * (chunk.num_values - group.num_rows)
        for chunk in map(group.column, range(group.num_columns))
    )


def _repeated_bytes(stream: pa.NativeFile, metadata: pyarrow.parquet.FileMetaData, at: int) -> int:
    """Return how long a group's row would be with the longest text of each column's dictionary."""
    group = metadata.row_group(at)
    paths = [
        chunk.path_in_schema
        for chunk in map(group.column, range(group.num_columns))
        if chunk.physical_type == "BYTE_ARRAY"
        and chunk.has_dictionary_page
        and not any(encoding.startswith("DELTA") for encoding in chunk.encodings)  # Arrow cannot
    ]
    if not paths:
        return 0
    # The first row comes with the whole dictionary.
    first = next(_open(stream, metadata, paths).iter_batches(1, [at], paths), None)
    return sum(map(_longest_entries, first.columns)) if first else 0


def _longest_entries(column: pa.Array) -> int:
    if pa.types.is_struct(column.type):
        return sum(map(_longest_entries, column.flatten()))
    if pa.types.is_nested(column.type):
        return _longest_entries(column.values)
    return _longest(column.dictionary) if pa.types.is_dictionary(column.type) else 0


def _longest(column: pa.Array) -> int:
    has_length = column.type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
    return (pc.max(pc.binary_length(column)).as_py() or 0) if has_length else 0


def _check_cells(source: str, columns: list[pa.Array], start: int) -> None:
    for column in columns:
        if (longest := _longest(column)) > MAX_ROW_BYTES:
            row = start + pc.index(pc.binary_length(column), longest).as_py()
            raise long_row(source, f"row {row + 1}")


def _check_unpacked(source: str, size: int, file_bytes: int) -> None:
    most = UNPACKED_BYTES + UNPACKED_PER_FILE_BYTE * file_bytes
    if size > most:
        raise BadTable(
            f"{source} unpacks to more than {most >> 20:,} MiB, the limit for a Parquet file of "
            "its size. Leave out its longest or most repetitive columns, or save it as CSV."
        )


def _decoded(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
