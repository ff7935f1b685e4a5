"""Library decoders that stand in front of pydantic for large batches.

Each accepts only what the schemas accept and gives the same numbers, as a property test shows.
For anything else it returns None, and pydantic decides.
"""

import struct
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from gnb.api.decoding.schemas import Schemas
from gnb.bayes.arrays import Floats
from gnb.bayes.inputs import Inputs

try:
    import simdjson
except ImportError:  # it is installed only where it has wheels
    simdjson = None

_NUMBER_BYTES = b"0123456789+-.eE \t\r\n"
_NULL_STAND_IN = b"-1.2345e300"
Scalar = str | int | float | bool | None


def parse_numbers(text: bytes | bytearray) -> Floats | None:
    """Flatten a JSON array, if it holds only numbers and such arrays."""
    if simdjson is None:
        return None
    try:
        return np.frombuffer(simdjson.Parser().parse(text).as_buffer(of_type="d"))
    except (ValueError, TypeError, RuntimeError):
        return None


def flat_numbers(text: bytes, fits: Callable[[bytes], bool]) -> Floats | None:
    """Flatten a JSON array that holds only numbers and nulls, if its skeleton fits.

    simdjson fills a buffer without making a Python object for each number, but it flattens any
    nesting, so the skeleton of brackets and commas is what proves the shape.
    """
    skeleton, nulls = text.translate(None, _NUMBER_BYTES), 0
    if b"n" in skeleton:
        nulls, skeleton = skeleton.count(b"null"), skeleton.replace(b"null", b"")
        text = text.replace(b"null", b" %b " % _NULL_STAND_IN)
    values = parse_numbers(text) if fits(skeleton) else None
    if values is None or not nulls:
        return values
    missing = values == float(_NULL_STAND_IN)
    return np.where(missing, np.nan, values) if np.count_nonzero(missing) == nulls else None


class FastRows:
    def __init__(self, inputs: Inputs, schemas: Schemas, *, strict: bool = True) -> None:
        self._inputs, self._width, self._codes = inputs, len(schemas.names), inputs.codes
        self._row_skeleton = b"[" + b"," * (self._width - 1) + b"]"
        cells: list[Any] = [
            Scalar if row in self._codes else float | None for row in range(self._width)
        ]
        row: Any = tuple[*cells]  # type: ignore[valid-type]
        self._lists: msgspec.json.Decoder[Any] = msgspec.json.Decoder(list[row])
        self._objects: msgspec.json.Decoder[Any] | None = None
        self._empty_row: object = None
        default, ignored = (msgspec.NODEFAULT, schemas.ignored) if strict else (None, [])
        fields: list[Any] = [(f"f{at}", cell, default) for at, cell in enumerate(cells)]
        fields += [(f"i{at}", Scalar, None) for at in range(len(ignored))]
        keys = dict(zip((each[0] for each in fields), schemas.names + ignored, strict=True))
        with suppress(ValueError):  # msgspec takes no quote or backslash in a key
            row = msgspec.defstruct(
                "Row", fields, rename=keys, forbid_unknown_fields=strict, gc=False
            )
            self._objects = msgspec.json.Decoder(list[row])
            self._empty_row = None if strict else row()  # it may have had none of the features

    def decode(self, text: bytes) -> Floats | None:
        """Return a JSON array of observations as (features, rows)."""
        objects = b"{" in text[:64]
        values = None if objects or self._codes else self._numbers(text)
        if values is None:
            values = self._typed(text, objects)
        return None if values is None or np.count_nonzero(self._inputs.invalid(values)) else values

    def _numbers(self, text: bytes) -> Floats | None:
        values = flat_numbers(text, self._fits)
        if values is not None and self._width == 1 and values.size != text.count(b"[") - 1:
            return None  # an empty row has the skeleton of a row of one
        return None if values is None else values.reshape(-1, self._width).T

    def _fits(self, skeleton: bytes) -> bool:
        rows = len(skeleton) // (len(self._row_skeleton) + 1)
        return skeleton == b"[%b%b]" % (
            (self._row_skeleton + b",") * (rows - 1),
            self._row_skeleton,
        )

    def _typed(self, text: bytes, objects: bool) -> Floats | None:
        decoder = self._objects if objects else self._lists
        try:
            rows = decoder.decode(text) if decoder else None
        except (msgspec.DecodeError, UnicodeError):
            return None
        if not rows or (self._empty_row and self._empty_row in rows):
            return None
        tuples = map(msgspec.structs.astuple, rows) if objects else rows
        cells = list(chain.from_iterable(tuples))
        stride = len(cells) // len(rows)
        for row, codes in self._codes.items():
            cells[row::stride] = map(codes.__getitem__, cells[row::stride])
        for row in range(self._width, stride):  # the keys that the model ignores
            cells[row::stride] = [0] * len(rows)
        return _floats(cells).reshape(-1, stride).T[: self._width].copy()


def _floats(cells: list[float | None]) -> Floats:
    try:
        return np.frombuffer(struct.pack(f"{len(cells)}d", *cells))  # faster than NumPy's own way
    except struct.error:  # there is a null
        return np.fromiter(cells, float, len(cells))
