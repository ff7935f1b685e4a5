"""The start of a text file, and its encoding."""

import io
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

import charset_normalizer

from app.errors import BadTable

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


def _encoding(source: str, start: bytes) -> str:
    found = charset_normalizer.from_bytes(start, cp_isolation=ENCODINGS, threshold=100)
    if not found:
        raise BadTable(f"{source} is not text in a known encoding. Name one with --encoding.")
    return min(found, key=lambda match: match.encoding != "utf_8").encoding
