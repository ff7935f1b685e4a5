"""The JSON forms of a data frame: rows as lists or objects, columns by name, and pandas' split."""

from collections.abc import Sequence
from typing import Any

import msgspec

from gnb.api.decoding import json_text
from gnb.api.decoding.decoder import Cells, Decoder
from gnb.api.decoding.fast_json import Scalar, flat_numbers
from gnb.api.errors import Invalid, Location
from gnb.bayes.arrays import Floats


class _Split(msgspec.Struct, forbid_unknown_fields=True):
    data: msgspec.Raw
    columns: msgspec.Raw = msgspec.Raw(b"null")
    index: msgspec.Raw = msgspec.Raw()


_CELLS = msgspec.json.Decoder(list[Scalar | tuple[Scalar]])
_COLUMNS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_NAMES: msgspec.json.Decoder[list[str | int] | None] = msgspec.json.Decoder(list[str | int] | None)
_SPLIT = msgspec.json.Decoder(_Split)


def read_frame(decoder: Decoder, text: bytes, loc: Location, *, extras: bool = False) -> Floats:
    """Read a list of rows or an object of columns. `extras` ignores columns that are no feature."""
    if text.startswith(b"{"):
        return _read_columns(decoder, text, loc, extras)
    try:
        return decoder.many_from_json(text, loc)
    except Invalid:
        if b"{" not in text:
            raise
    return decoder.many_from_json(text, loc, _Records(decoder, extras))


def read_split(decoder: Decoder, text: bytes, loc: Location) -> Floats:
    """Read `{"columns": [...], "data": [[...], ...]}`, ignoring columns that are no feature."""
    split, header = json_text.parse(_SPLIT, text, loc), (*loc, "columns")
    json_text.check_names(bytes(split.columns), b",", header)
    names = json_text.parse(_NAMES, bytes(split.columns), header)
    rows, loc = bytes(split.data), (*loc, "data")
    if names is None or names == decoder.schemas.names:
        return decoder.many_from_json(rows, loc)
    positions = decoder.positions(list(map(str, names)), header, extras=True)
    if positions == list(range(len(names))):
        return decoder.many_from_json(rows, loc)

    def pick(row: Any, place: Location) -> object:
        if not isinstance(row, list) or len(row) != len(names):
            raise Invalid.at(place, f"Send a list of {len(names)} values, one for each column.")
        return [row[position] for position in positions]

    return decoder.many_from_json(rows, loc, pick)


def read_cells(decoder: Decoder, feature: int, text: bytes, loc: Location) -> Cells:
    """Read one feature's column, as `[1, 2]` or as `[[1], [2]]`."""
    commas = json_text.count(text, b",", decoder.max_rows)
    decoder.check_size(commas + 1)
    # A category is matched by its spelling, which a float could change.
    if feature not in decoder.schemas.codes:
        numbers = read_flat(text, commas + 1)
        if numbers is not None:
            return numbers
    return list(map(_unwrapped, json_text.parse(_CELLS, text, loc)))


def read_flat(text: bytes, size: int) -> Floats | None:
    """Read an array if it is flat and holds just so many numbers or nulls."""
    wanted = b"[" + b"," * (size - 1) + b"]"
    return flat_numbers(text, lambda skeleton: skeleton == wanted)


def _read_columns(decoder: Decoder, text: bytes, loc: Location, extras: bool) -> Floats:
    json_text.check_names(text, b":", loc)
    columns = json_text.parse(_COLUMNS, text, loc)
    names = list(columns)

    def cells(feature: int, name: str) -> Cells:
        column = bytes(columns[name])
        listed = column if column.startswith(b"[") else b"[%b]" % column
        return read_cells(decoder, feature, listed, (*loc, name))

    positions = enumerate(decoder.positions(names, loc, extras=extras))
    return decoder.columns((cells(feature, names[at]) for feature, at in positions), loc)


class _Records:
    """Tidies objects that our own routes would refuse. As in pandas, the first sets the columns."""

    def __init__(self, decoder: Decoder, extras: bool) -> None:
        self._decoder, self._extras = decoder, extras
        self._keys: Sequence[str] = ()

    def __call__(self, row: Any, _: Location) -> object:
        if not isinstance(row, dict):
            return row
        names = self._decoder.schemas.names
        self._keys = self._keys or self._decoder.stand_ins(list(row)) or names
        if all(key in row for key in self._keys) and (self._extras or len(row) == len(names)):
            return [_unwrapped(row[key]) for key in self._keys]
        return {key: _unwrapped(value) for key, value in row.items()}


def _unwrapped(cell: object) -> object:
    return cell[0] if isinstance(cell, list | tuple) and len(cell) == 1 else cell
