"""Opening a table, whatever its format."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from gnb.errors import BadTable
from gnb.tables import weka
from gnb.tables.delimited import open_delimited
from gnb.tables.folders import Folder, open_folder
from gnb.tables.frames import Frame, open_frame
from gnb.tables.json_lines import open_json_lines
from gnb.tables.options import ReadOptions
from gnb.tables.packing import ZIP_MARK, Piped, unpack
from gnb.tables.parquet import PARQUET_MARK, open_feather, open_parquet
from gnb.tables.table import Table
from gnb.tables.workbook import open_workbook

Source = Path | Piped | Frame | Folder

_WORKBOOK_MARKS = (ZIP_MARK, b"\xd0\xcf\x11\xe0")


@contextmanager
def open_table(
    file: Source | bytes,
    wanted: Collection[str] = (),
    options: ReadOptions | None = None,
) -> Iterator[Table]:
    """Open a file, a folder, a frame or a CSV request's body. `wanted` names help find a header."""
    source = "The body" if isinstance(file, bytes) else file.name
    options = options or ReadOptions()
    try:
        if isinstance(file, bytes):
            yield open_delimited(source, lambda: pa.BufferReader(file), wanted, options)
        elif isinstance(file, Frame):
            yield open_frame(file, options)
        elif isinstance(file, Folder):
            yield open_folder(file, options)
        else:
            yield _open_file(file, wanted, options)
    except UnicodeError as cause:
        raise BadTable(f"{source} is in another encoding ({cause}). Pass --encoding.") from cause
    except (pa.ArrowException, OSError) as cause:
        if getattr(cause, "errno", None):  # the system's own failure, and not the file's content
            raise
        raise BadTable(f"{source} cannot be read ({cause}). Save or export it again.") from cause


def _open_file(file: Path | Piped, wanted: Collection[str], options: ReadOptions) -> Table:
    name, opener, allowance = unpack(file)
    source, suffixes = file.name, set(Path(name.lower()).suffixes)
    with opener() as stream:
        start = stream.read(1 << 16)
    if start.startswith(_WORKBOOK_MARKS):
        with opener() as stream:
            return open_workbook(source, stream, allowance, wanted, options)
    if start.startswith(PARQUET_MARK):
        return open_parquet(source, opener, allowance, options)
    if start.startswith(b"ARROW1"):
        return open_feather(source, opener, allowance, options)
    if suffixes & {".jsonl", ".ndjson", ".json"} or start.startswith(b'{"'):
        return open_json_lines(source, opener, options)
    if Path(name.lower()).suffix == ".arff" or weka.START.match(start):
        return weka.open_arff(source, opener, allowance, wanted, options)
    return open_delimited(source, opener, wanted, options)
