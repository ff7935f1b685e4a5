"""A text file's encoding, its start, and its lines."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

import chardet

from gnb.errors import BadTable
from gnb.tables.limits import BATCH_BYTES, MAX_ROW_BYTES

HEAD_BYTES = 4 << 20
KIND_BYTES = 4 << 10
BLOCK_CHARACTERS = BATCH_BYTES - MAX_ROW_BYTES  # and then the rest of a row
BLOCK_STEPS = 64
# Given more to choose from, the library takes a table's few accents for Polish or Korean.
ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "cp1252", "cp1251"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
]

Opener = Callable[[], BinaryIO]


class Head(NamedTuple):
    text: str
    encoding: str
    notes: list[str]


def read_head(source: str, opener: Opener, given: str | None) -> Head:
    with opener() as stream:
        start = stream.read(HEAD_BYTES)
    encoding = given or _encoding(source, start)
    text = io.TextIOWrapper(io.BytesIO(start), encoding, errors="replace").read().lstrip("\ufeff")
    guessed = not given and not encoding.startswith("utf")
    note = f"Read the text as {encoding}. If it looks wrong, name its encoding with --encoding."
    return Head(text, encoding, [note] if guessed else [])


def read_lines(opener: Opener, encoding: str, errors: str = "strict") -> Iterator[str]:
    """Yield the lines. One past the limit for a row comes in parts, of which the first is too."""
    with io.TextIOWrapper(opener(), encoding, errors) as text:
        read_line = partial(text.readline, MAX_ROW_BYTES + 2)  # one more for a byte-order mark
        if first := read_line():
            yield first.removeprefix("\ufeff")
        yield from iter(read_line, "")


def read_blocks(opener: Opener, encoding: str) -> Iterator[bytes]:
    """Yield the same lines as `read_lines`, many at a time and as UTF-8."""
    with io.TextIOWrapper(opener(), encoding) as text:
        # In small steps, so that the copies stay in the processor's cache.
        step = partial(text.read, BLOCK_CHARACTERS // BLOCK_STEPS)
        start = step().removeprefix("\ufeff")
        while start:
            parts = [start.encode(), *(step().encode() for _ in range(BLOCK_STEPS - 1))]
            yield b"".join([*parts, text.readline(MAX_ROW_BYTES + 1).encode()])
            start = step()


def utf8_bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def _encoding(source: str, start: bytes) -> str:
    if start.isascii() and b"\0" not in start:  # only its kind is in doubt, which shows at once
        start = start[:KIND_BYTES]
    found = chardet.detect(
        start, max_bytes=HEAD_BYTES, include_encodings=ENCODINGS, compat_names=False
    )
    if found["mime_type"] == "application/octet-stream":
        return "utf-8"  # all that it knows is that there are control characters, as text may have
    if found["encoding"] is None:
        raise BadTable(
            f"{source} is not a table that can be read: its kind is {found['mime_type']}. Unpack "
            "it, or export it as CSV, Parquet or a workbook. If it is text, pass --encoding."
        )
    return found["encoding"].replace("ascii", "utf-8")  # an accent may come after the head
