"""A text file's encoding, its start, and its lines."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

import charset_normalizer

from gnb.errors import BadTable
from gnb.tables.limits import MAX_ROW_BYTES

HEAD_BYTES = 4 << 20
# Given more to choose from, the library takes a table's few accents for Polish or Korean.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251"]

Opener = Callable[[], BinaryIO]


class Head(NamedTuple):
    text: str
    encoding: str
    notes: list[str]


def read_head(source: str, opener: Opener, given: str | None) -> Head:
    with opener() as stream:
        start = stream.read(HEAD_BYTES)
    if len(start) == HEAD_BYTES and b"\0" not in start:  # do not end in half a character
        start = start.rstrip(bytes(range(128, 256)))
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


def utf8_bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def _encoding(source: str, start: bytes) -> str:
    found = charset_normalizer.from_bytes(start, cp_isolation=ENCODINGS, threshold=100)
    if not found:
        raise BadTable(f"{source} is not text in a known encoding. Name one with --encoding.")
    return min(found, key=lambda match: match.encoding != "utf_8").encoding
