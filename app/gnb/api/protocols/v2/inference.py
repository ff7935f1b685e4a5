"""An inference request of the Open Inference Protocol."""

import itertools
import uuid
from functools import partial
from typing import Annotated

import msgspec

from gnb.api.decoding import json_text
from gnb.api.endpoint import Call, Job
from gnb.api.errors import Invalid
from gnb.api.protocols.references import reference_in
from gnb.api.protocols.v2 import binary
from gnb.api.protocols.v2.outputs import (
    KSERVE_PREDICT,
    PREDICT,
    PREDICT_PROBA,
    Wanted,
    write_outputs,
)
from gnb.api.protocols.v2.tensors import ANY_ROWS, InputParameters, Shape, Tensor, read_inputs
from gnb.api.service import Served, Service

OUTPUTS = (PREDICT, PREDICT_PROBA, KSERVE_PREDICT)


class _OutputParameters(msgspec.Struct, gc=False):
    binary_data: bool | None = None
    classification: int = 0


class _Output(msgspec.Struct, gc=False):
    name: str
    parameters: _OutputParameters | None = None


class _Parameters(msgspec.Struct, gc=False):
    binary_data_output: bool = False


class _Request(msgspec.Struct, gc=False):
    inputs: Annotated[list[Tensor], msgspec.Meta(min_length=1)]
    id: str | None = None
    parameters: _Parameters | None = None
    outputs: Annotated[list[_Output], msgspec.Meta(max_length=len(OUTPUTS))] | None = None


_REQUEST = msgspec.json.Decoder(_Request)
_NOTHING = memoryview(b"")
# MLServer gives a request without an id a UUID. Counting in the last part of one is much faster.
_ID_PREFIX, _id_numbers = str(uuid.uuid4()).rpartition("-")[0], itertools.count()


def read_inference(service: Service, call: Call) -> Job:
    served = service.served_now(reference_in(call.params))
    request, attached = _request(served, call)
    request_id = f"{_ID_PREFIX}-{next(_id_numbers):012x}" if request.id is None else request.id
    write = partial(write_outputs, served, request_id, _wanted(request))
    values = read_inputs(served.decoder, request.inputs, attached)
    # The id is the request's, so it is a row's only if there is no other row.
    return Job(served, values, write, [request.id] if request.id and values.shape[1] == 1 else None)


def _request(served: Served, call: Call) -> tuple[_Request, memoryview]:
    text, attached = call.body, _NOTHING
    if (json_length := call.headers.get(binary.JSON_LENGTH)) is not None:
        text, attached = binary.split_body(call.body, json_length)
        if not text:
            return _raw_request(served, len(attached)), attached
    json_text.check_names(text, b":", ("body",))
    return json_text.parse(_REQUEST, text, ("body",)), attached


def _raw_request(served: Served, size: int) -> _Request:
    """With no JSON at all, the body is one FP64 matrix and the outputs are binary."""
    shape = Shape(ANY_ROWS, len(served.decoder.schemas.names))
    matrix = Tensor("input-0", shape, "FP64", parameters=InputParameters(size))
    return _Request([matrix], parameters=_Parameters(binary_data_output=True))


def _wanted(request: _Request) -> Wanted:
    usual = request.parameters is not None and request.parameters.binary_data_output
    if not request.outputs:
        return (PREDICT, usual), (PREDICT_PROBA, usual)
    return [(output.name, _as_binary(output, usual)) for output in request.outputs]


def _as_binary(output: _Output, usual: bool) -> bool:
    loc, parameters = ("body", "outputs", output.name), output.parameters
    if output.name not in OUTPUTS:
        raise Invalid.at(loc, f"There is no such output. Ask for {PREDICT} or {PREDICT_PROBA}.")
    if parameters and parameters.classification:
        raise Invalid.at(loc, f"The classification extension is not supported. Use {PREDICT}.")
    return usual if parameters is None or parameters.binary_data is None else parameters.binary_data
