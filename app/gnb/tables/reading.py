"""Opening a table, whatever its format."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from gnb.errors import BadTable
from gnb.tables.arrow_csv import native_buffer
from gnb.tables.delimited import open_delimited
from gnb.tables.frames import Frame, open_frame
from gnb.tables.json_lines import open_json_lines
from gnb.tables.options import ReadOptions
from gnb.tables.parquet import open_parquet
from gnb.tables.table import Table
from gnb.tables.workbook import open_workbook

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def open_table(
    file: Path | bytes | Frame, wanted: Collection[str] = (), options: ReadOptions | None = None
) -> Iterator[Table]:
    """Open a file, a frame, or a CSV request's body. Names in `wanted` help to find the header."""
    source = "The body" if isinstance(file, bytes) else file.name
    options = options or ReadOptions()
    try:
        if isinstance(file, bytes):
            yield open_delimited(source, lambda: pa.BufferReader(file), wanted, options)
        elif isinstance(file, Frame):
            yield open_frame(file, options)
        else:
            yield _open_file(file, wanted, options)
    except UnicodeError as cause:
        raise BadTable(f"{source} is in another encoding ({cause}). Pass --encoding.") from cause
    except (pa.ArrowException, OSError) as cause:
        if getattr(cause, "errno", None):  # the system's own failure, and not the file's content
            raise
        raise BadTable(f"{source} cannot be read ({cause}). Save or export it again.") from cause


def _open_file(path: Path, wanted: Collection[str], options: ReadOptions) -> Table:
    # A pipe can be read only once.
    piped = None if path.is_file() else native_buffer(path.read_bytes())

    def opener() -> pa.NativeFile:
        return pa.input_stream(path) if piped is None else pa.BufferReader(piped)

    file_bytes = path.stat().st_size if piped is None else len(piped)
    with opener() as stream:
        mark = stream.read(16)
    if mark.startswith(_WORKBOOK_MARKS):
        with opener() as stream:
            return open_workbook(path.name, stream, file_bytes, wanted, options)
    if mark.startswith(b"PAR1"):
        return open_parquet(path.name, opener, file_bytes, options)
    if {".jsonl", ".ndjson", ".json"} & set(map(str.lower, path.suffixes)) or mark.startswith(
        b'{"'
    ):
        return open_json_lines(path.name, opener, options)
    return open_delimited(path.name, opener, wanted, options)
