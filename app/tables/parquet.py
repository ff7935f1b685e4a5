"""Parquet files."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet

from app.bayes.words import spelling
from app.tables.numbers import Notation
from app.tables.options import ReadOptions
from app.tables.table import Table
from app.tables.text import Opener

BATCH_CELLS = 1 << 20


def open_parquet(source: str, opener: Opener, options: ReadOptions) -> Table:
    with opener() as stream:
        names = list(map(spelling, pyarrow.parquet.read_schema(stream).names))

    def read() -> Iterator[list[pa.Array]]:
        with opener() as stream:
            file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
            for batch in file.iter_batches(max(1, BATCH_CELLS // len(names))):
                yield [_decoded(column) for column in batch.columns]

    return Table(
        source,
        names,
        read,
        place=lambda row: f"row {row + 1}" if row >= 0 else "its schema",
        notation=Notation(options.decimal),
        typed=True,
    )


def _decoded(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
