"""Parquet and Feather files."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from gnb.bayes.words import spelling
from gnb.errors import BadTable
from gnb.tables import cells
from gnb.tables.column_types import plain, plain_type
from gnb.tables.frames import batch_rows, index_names
from gnb.tables.limits import BATCH_CELLS, MAX_ROW_BYTES, Allowance, check_unpacked, long_row
from gnb.tables.numbers import Notation
from gnb.tables.options import ReadOptions
from gnb.tables.table import Table
from gnb.tables.text import Opener

PARQUET_MARK = b"PAR1"
WORST_BATCH_BYTES = 64 << 20  # if every cell were its column's longest


def open_parquet(source: str, opener: Opener, allowance: Allowance, options: ReadOptions) -> Table:
    with opener() as stream:
        file = _open(stream)
        _checked_sizes(source, file.metadata, allowance)
        schema = file.schema_arrow
    batches = partial(parquet_batches, source, opener, allowance)
    return typed_table(source, schema, batches, allowance, options)


def parquet_batches(source: str, opener: Opener, allowance: Allowance) -> Iterator[pa.RecordBatch]:
    with opener() as stream:
        file = _open(stream)
        metadata, most = file.metadata, BATCH_CELLS // max(file.metadata.num_columns, 1)
        sizes = _checked_sizes(source, metadata, allowance)
        is_small = metadata.num_rows * sum(sizes) <= WORST_BATCH_BYTES  # no row outgrows its file

        def rows_at_once(at: int) -> int:
            row_bytes = sizes[at] // max(metadata.row_group(at).num_rows, 1)
            row_bytes += 0 if is_small else _repeated_bytes(stream, metadata, at)
            return max(1, min(most, WORST_BATCH_BYTES // max(row_bytes, 1)))

        for rows, alike in groupby(range(len(sizes)), rows_at_once):
            yield from file.iter_batches(rows, list(alike), use_threads=not is_small)


def open_feather(source: str, opener: Opener, allowance: Allowance, options: ReadOptions) -> Table:
    if allowance.max_bytes:  # its size is known only once it is in memory
        raise BadTable(f"{source} is a Feather file. Save it as Parquet, or use `gnb predict`.")
    with opener() as stream:
        schema = pa.ipc.open_file(stream).schema

    def batches() -> Iterator[pa.RecordBatch]:
        step = batch_rows(len(schema))
        with opener() as stream:
            file = pa.ipc.open_file(stream)
            for batch in map(file.get_batch, range(file.num_record_batches)):
                yield from (batch.slice(start, step) for start in range(0, len(batch), step))

    return typed_table(source, schema, batches, allowance, options)


def _row_number(row: int) -> str:
    return f"row {row + 1}" if row >= 0 else "its schema"


def typed_table(
    source: str,
    schema: pa.Schema,
    batches: Callable[[], Iterator[pa.RecordBatch]],
    allowance: Allowance,
    options: ReadOptions,
    place: Callable[[int], str] = _row_number,
) -> Table:
    names, index = list(map(spelling, schema.names)), index_names(schema)

    def read() -> Iterator[list[pa.Array]]:
        start = text_bytes = 0
        for batch in batches():
            columns = [plain(pa.chunked_array([column])) for column in batch.columns]
            _check_cells(source, columns, start, place)
            start += batch.num_rows
            text_bytes += sum(each.nbytes for each in columns if not cells.is_numeric(each))
            check_unpacked(source, text_bytes, allowance)
            yield columns

    return Table(
        source,
        names,
        read,
        place=place,
        notation=Notation(options.decimal),
        types=list(map(plain_type, schema.types)),
        index_columns=[at for at, name in enumerate(names) if name in index],
    )


def _open(
    stream: pa.NativeFile,
    metadata: pyarrow.parquet.FileMetaData | None = None,
    encoded: list[str] | None = None,
) -> pyarrow.parquet.ParquetFile:
    return pyarrow.parquet.ParquetFile(
        stream, metadata=metadata, read_dictionary=encoded, buffer_size=1 << 16, pre_buffer=False
    )


def _checked_sizes(
    source: str, metadata: pyarrow.parquet.FileMetaData, allowance: Allowance
) -> list[int]:
    sizes = [_declared_bytes(metadata.row_group(at)) for at in range(metadata.num_row_groups)]
    check_unpacked(source, sum(sizes), allowance)
    return sizes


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


def _check_cells(
    source: str, columns: list[pa.Array], start: int, place: Callable[[int], str]
) -> None:
    for column in columns:
        if (longest := _longest(column)) > MAX_ROW_BYTES:
            row = start + pc.index(pc.binary_length(column), longest).as_py()
            raise long_row(source, place(row))
