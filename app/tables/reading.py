"""Opening a table, whatever its format."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from app.errors import BadTable
from app.tables.delimited import open_delimited
from app.tables.json_lines import open_json_lines
from app.tables.options import ReadOptions
from app.tables.parquet import open_parquet
from app.tables.table import Table
from app.tables.workbook import open_workbook

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def open_table(
    file: Path | bytes, wanted: Collection[str] = (), options: ReadOptions | None = None
) -> Iterator[Table]:
    """Open a file, or a CSV request's body. Names in `wanted` help to find the header."""
    source = "The body" if isinstance(file, bytes) else file.name
    options = options or ReadOptions()
    try:
        if isinstance(file, bytes):
            yield open_delimited(source, lambda: pa.BufferReader(file), wanted, options)
        else:
            yield _open_file(file, wanted, options)
    except UnicodeError as cause:
        raise BadTable(f"{source} is in another encoding ({cause}). Pass --encoding.") from cause
    except (pa.ArrowException, OSError) as cause:
        if getattr(cause, "errno", None):  # the system's own failure, and not the file's content
            raise
        raise BadTable(f"{source} cannot be read ({cause}). Save or export it again.") from cause


def _open_file(path: Path, wanted: Collection[str], options: ReadOptions) -> Table:
    piped = None if path.is_file() else path.read_bytes()  # a pipe can be read only once

    def opener() -> pa.NativeFile:
        return pa.input_stream(path) if piped is None else pa.BufferReader(piped)

    with opener() as stream:
        mark = stream.read(16)
        if mark.startswith(_WORKBOOK_MARKS):
            return open_workbook(path.name, io.BytesIO(mark + stream.read()), wanted, options)
    if mark.startswith(b"PAR1"):
        return open_parquet(path.name, opener, options)
    if {".jsonl", ".ndjson", ".json"} & set(map(str.lower, path.suffixes)) or mark.startswith(
        b'{"'
    ):
        return open_json_lines(path.name, opener, options)
    return open_delimited(path.name, opener, wanted, options)
