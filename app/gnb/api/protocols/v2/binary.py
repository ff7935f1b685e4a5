"""Triton's binary tensor extension: JSON, then each tensor's little-endian bytes."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnb.api.errors import Invalid, Location
from gnb.bayes.arrays import Integers

JSON_LENGTH = b"inference-header-content-length"
NUMBER_TYPES: dict[str, np.dtype[Any]] = {
    "BOOL": np.dtype("?"),
    **{f"UINT{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
    **{f"INT{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
}

_LENGTH = struct.Struct("<I")


def split_body(body: bytes, json_length: bytes) -> tuple[bytes, memoryview]:
    """Return the JSON and the bytes after it."""
    if not json_length.isdigit() or len(json_length) > 18 or int(json_length) > len(body):
        message = f"Inference-Header-Content-Length must be a number from 0 to {len(body)}."
        raise Invalid.at(("body",), message)
    return body[: int(json_length)], memoryview(body)[int(json_length) :]


def read_numbers(data: memoryview, datatype: str, loc: Location) -> NDArray[Any]:
    kind = NUMBER_TYPES[datatype]
    if len(data) % kind.itemsize:
        raise Invalid.at(loc, f"{len(data)} bytes are not a whole number of {datatype} values.")
    return np.frombuffer(data, kind)


def find_texts(data: memoryview, most: int, loc: Location) -> Integers:
    """Return the start and stop of each BYTES element, up to `most` of them."""
    edges = np.fromiter(islice(_edges(data, loc), most + 1), np.intp)
    return np.column_stack([edges[:-1] + _LENGTH.size, edges[1:]])


def read_texts(data: memoryview, spans: Integers, loc: Location) -> list[str]:
    try:
        return [str(data[start:stop], "utf-8") for start, stop in spans.tolist()]
    except UnicodeError:
        raise Invalid.at(loc, "A BYTES element is not UTF-8. Encode the text so.") from None


def packed_text(text: str) -> bytes:
    encoded = text.encode()
    return _LENGTH.pack(len(encoded)) + encoded


def _edges(data: memoryview, loc: Location) -> Iterator[int]:
    edge, end = 0, len(data)
    while edge + _LENGTH.size <= end:
        yield edge
        edge += _LENGTH.size + _LENGTH.unpack_from(data, edge)[0]
    if edge != end:
        raise Invalid.at(loc, "A BYTES element is cut short. Each is a 4-byte length, then text.")
    yield edge
