"""JSON that is read in small steps, since a version's files can hold 100 MB of numbers.

One call of a parser holds the interpreter's lock throughout, which stops all of a server's
requests. So the arrays of numbers are set aside as text, and taken one at a time.
"""

import hashlib
import json
import re
import uuid
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

STEP_BYTES = 256 << 10

Object = dict[str, Any]
Shrink = Callable[[Object], object]

_STRING = rb'"(?:[^"\\]++|\\.)*+"?'
_ENDS_VALUE = rb"(?=\s*(?:\}|,\s*%b\s*:))" % _STRING
# Every string is matched, so that nothing within one is taken for an array.
_KEY_AND_NUMBERS = re.compile(
    rb"%b(?:\s*:\s*(\[[-+.,\[\]\d\seEnul]{100,}\])%b)?" % (_STRING, _ENDS_VALUE)
)
_FLOATS = msgspec.json.Decoder(list[float | list[float | None] | None])
_SORTING = json.JSONEncoder(sort_keys=True)


class LargeJson:
    """Both methods raise `ValueError` or `RecursionError` if the text is not whole JSON."""

    def __init__(self, text: bytes) -> None:
        self._text, self._mark = memoryview(text), uuid.uuid4().hex
        self._arrays: dict[str, memoryview] = {}  # by the strings that stand in for them
        self._outline = _KEY_AND_NUMBERS.sub(self._set_aside, text)

    def content(self, shrink: Shrink | None = None) -> Any:
        """`shrink` can replace each object before the next is read, to save memory."""
        # Arrays repeat, as a bell's `mean` does in its `theta`, and can then share their numbers.
        decode = lru_cache(maxsize=8)(msgspec.json.decode)

        def with_arrays(found: Object) -> object:
            for key, value in found.items():
                if isinstance(value, str) and value in self._arrays:
                    found[key] = decode(self._arrays[value])
            return shrink(found) if shrink else found

        return json.loads(self._outline, object_hook=with_arrays)

    def checksum(self, without: str | None = None) -> str:
        """Hash the content, whatever its spacing, line ends and key order, and 1.0 as 1."""
        # A hook in Python lets other threads run between objects.
        outline = json.loads(self._outline, parse_int=float, object_hook=lambda found: found)
        if without and isinstance(outline, dict):
            outline.pop(without, None)
        digest = hashlib.sha256()
        for token in _SORTING.iterencode(outline):
            array = self._arrays.get(token[1:-1])
            for part in _as_floats(array) if array else [token.encode()]:
                digest.update(part)
        return "sha256:" + digest.hexdigest()

    def _set_aside(self, found: re.Match[bytes]) -> bytes:
        start, end = found.span(1)
        if start < 0:
            return found[0]
        name = f"{self._mark}{start}"
        self._arrays[name] = self._text[start:end]
        return found.string[found.start() : start] + f'"{name}"'.encode()


def _as_floats(array: memoryview | msgspec.Raw) -> Iterator[bytes]:
    """Yield the text that `json.dumps` gives it once every number is a float."""
    if len(array) > STEP_BYTES and (rows := msgspec.json.decode(array, type=list[msgspec.Raw])):
        for at, row in enumerate(rows):
            yield b", " if at else b"["
            yield from _as_floats(row)
        yield b"]"
        return
    try:
        numbers = _FLOATS.decode(array)
    except msgspec.ValidationError:
        numbers = json.loads(bytes(array), parse_int=float)
    # msgspec is five times as fast, and differs only where either of them writes an exponent.
    text = msgspec.json.encode(numbers)
    differs = b"e" in text or b"0.0000" in text
    yield json.dumps(numbers).encode() if differs else text.replace(b",", b", ")
