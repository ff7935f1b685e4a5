"""Arrow's streaming CSV reader, stopped before the interpreter is.

The reader works ahead in threads of its own, even after it has failed. One that calls Python, or
frees a Python object, while Python shuts down aborts the process or hangs it.
"""

import atexit
import codecs
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO
from weakref import WeakSet

import pyarrow as pa
import pyarrow.csv

from gnb.tables.records import Dialect

_readers: WeakSet[Generator[pa.RecordBatch, None, None]] = WeakSet()
_callbacks: WeakSet[Callable[..., Any]] = WeakSet()


def text_batches(
    stream: BinaryIO,
    encoding: str,
    reading: pyarrow.csv.ReadOptions,
    dialect: Dialect,
    on_invalid: Callable[[pyarrow.csv.InvalidRow], str],
) -> Iterator[pa.RecordBatch]:
    """Yield the columns that `reading` names, as text."""
    names = reading.column_names

    def read() -> Generator[pa.RecordBatch, None, None]:
        # No variable holds a callback, since a traceback would keep it alive.
        yield from pyarrow.csv.open_csv(
            _as_utf8(stream, encoding),
            reading,
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote or False,
                newlines_in_values=True,
                ignore_empty_lines=len(names) > 1,  # in a single column, that is how a gap looks
                invalid_row_handler=_tracked(on_invalid),
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )

    reader = read()
    _readers.add(reader)
    return reader


def native_buffer(content: bytes) -> pa.Buffer:
    """Return a copy that Arrow can free without Python."""
    sink = pa.BufferOutputStream()
    sink.write(content)
    return sink.getvalue()


def _as_utf8(stream: BinaryIO, encoding: str) -> pa.NativeFile:
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):  # Arrow skips the mark
        return stream
    decoder = codecs.getincrementaldecoder(encoding)()

    def transcode(block: pa.Buffer) -> bytes:
        return decoder.decode(block.to_pybytes(), final=block.size == 0).encode()

    return pa.TransformInputStream(stream, _tracked(transcode))


def _tracked(callback: Callable[..., Any]) -> Callable[..., Any]:
    """Return a copy for Arrow alone, which stays in `_callbacks` until Arrow lets go of it."""
    copy = partial(callback)
    _callbacks.add(copy)
    return copy


@atexit.register
def _stop_readers() -> None:
    for reader in list(_readers):
        with suppress(ValueError):  # a daemon thread is still reading
            reader.close()
    deadline = time.monotonic() + 5
    while _callbacks and time.monotonic() < deadline:  # Arrow's threads cannot be joined
        time.sleep(0.001)
