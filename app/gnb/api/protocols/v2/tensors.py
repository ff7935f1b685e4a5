"""The input tensors of the Open Inference Protocol: one matrix, or one tensor for each column."""

from typing import Annotated, Literal

import msgspec

from gnb.api.decoding import json_text
from gnb.api.decoding.decoder import PIECE_BYTES, Cells, Decoder
from gnb.api.decoding.frames import read_cells, read_flat
from gnb.api.errors import Invalid, Location
from gnb.api.protocols.v2 import binary
from gnb.bayes.arrays import Floats
from gnb.errors import listing

DATATYPES = (*binary.NUMBER_TYPES, "BYTES")
ANY_ROWS = -1  # not in the specification, but MLServer takes it

_INPUTS, _ROW = ("body", "inputs"), ("body", "row")

_Data = bytes | memoryview  # a JSON array, or binary


class Shape(msgspec.Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    rows: Annotated[int, msgspec.Meta(ge=ANY_ROWS, lt=1 << 62)]
    width: Annotated[int, msgspec.Meta(ge=0, lt=1 << 62)] = 1


class InputParameters(msgspec.Struct, frozen=True, gc=False):
    binary_data_size: Annotated[int, msgspec.Meta(ge=0, lt=1 << 62)] | None = None
    # MLServer's other codecs encode the text, which would pass here for an unknown category.
    content_type: Literal["np", "pd", "str"] | None = None


class Tensor(msgspec.Struct, gc=False):
    name: str
    shape: Shape
    datatype: Literal[DATATYPES]  # type: ignore[valid-type]
    data: msgspec.Raw = msgspec.Raw()
    parameters: InputParameters | None = None

    @property
    def loc(self) -> Location:
        return (*_INPUTS, self.name)


def read_inputs(decoder: Decoder, inputs: list[Tensor], attached: memoryview) -> Floats:
    """`attached` is what follows the JSON."""
    data, first = _data(inputs, attached), inputs[0]
    if len(inputs) == 1 and (first.shape.width != 1 or first.name not in decoder.schemas.example):
        return _matrix(decoder, first, data[0])
    positions = enumerate(decoder.positions([tensor.name for tensor in inputs], _INPUTS))
    columns = (_column(decoder, feature, inputs[at], data[at]) for feature, at in positions)
    return decoder.columns(columns, _ROW)


def _data(inputs: list[Tensor], attached: memoryview) -> list[_Data]:
    found: list[_Data] = []
    used = 0
    for tensor in inputs:
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        text = bytes(tensor.data)
        if size is None and text.startswith(b"["):
            found.append(text)
        elif size is not None and text in (b"", b"null"):
            found.append(attached[used : used + size])
            used += size
        else:
            raise Invalid.at(tensor.loc, 'Send either a list as "data" or a "binary_data_size".')
    if used != len(attached):
        raise Invalid.at(
            _INPUTS,
            f"The inputs' binary_data_size adds up to {used}, but {len(attached)} bytes follow "
            "the JSON. Check Inference-Header-Content-Length.",
        )
    return found


def _matrix(decoder: Decoder, tensor: Tensor, data: _Data) -> Floats:
    names = decoder.schemas.names
    if tensor.shape.width != len(names):
        raise Invalid.at(
            tensor.loc,
            f"The shape must be [rows, {len(names)}], for {listing(names)}. "
            "Or send one input for each feature, under its name.",
        )
    decoder.check_size(tensor.shape.rows)
    if isinstance(data, bytes):
        return _json_matrix(decoder, tensor, data)
    if tensor.datatype != "BYTES":
        numbers = binary.read_numbers(data, tensor.datatype, tensor.loc)
        _check_count(decoder, tensor, len(numbers))
        return decoder.matrix(numbers.reshape(-1, len(names)), _ROW)
    spans = binary.find_texts(data, (decoder.max_rows + 1) * len(names), tensor.loc)
    _check_count(decoder, tensor, len(spans))
    by_feature = (spans[feature :: len(names)] for feature in range(len(names)))
    return decoder.columns((binary.read_texts(data, own, tensor.loc) for own in by_feature), _ROW)


def _json_matrix(decoder: Decoder, tensor: Tensor, text: bytes) -> Floats:
    width = tensor.shape.width
    if not json_text.is_flat(text):
        values = decoder.many_from_json(text, _ROW)
        _check_count(decoder, tensor, values.size)
        return values
    size = tensor.shape.rows * width
    if not decoder.schemas.codes and 0 < size < len(text) <= PIECE_BYTES:
        numbers = read_flat(text, size)
        if numbers is not None:
            return decoder.matrix(numbers.reshape(-1, width), _ROW)
    _check_count(decoder, tensor, json_text.count(text, b",") + 1)
    return decoder.many_from_json(json_text.in_rows(text, width), _ROW)


def _column(decoder: Decoder, feature: int, tensor: Tensor, data: _Data) -> Cells:
    if tensor.shape.width != 1:
        raise Invalid.at(tensor.loc, "The shape of a column must be [rows] or [rows, 1].")
    cells: Cells
    if isinstance(data, bytes):
        cells = read_cells(decoder, feature, data, tensor.loc)
    elif tensor.datatype == "BYTES":
        spans = binary.find_texts(data, decoder.max_rows + 1, tensor.loc)
        cells = binary.read_texts(data, spans, tensor.loc)
    else:
        cells = binary.read_numbers(data, tensor.datatype, tensor.loc)
    _check_count(decoder, tensor, len(cells))
    return cells


def _check_count(decoder: Decoder, tensor: Tensor, count: int) -> None:
    """Sizes come from the data. The shape is only compared, so a false one allocates nothing."""
    rows, width = tensor.shape.rows, tensor.shape.width
    decoder.check_size(count // width)
    if count % width or rows not in (ANY_ROWS, count // width):
        message = f"The shape is [{rows}, {width}], but the data holds {count} values."
        raise Invalid.at(tensor.loc, message)
