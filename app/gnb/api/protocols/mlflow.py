"""MLflow's scoring server. It has no model in its paths, so each reference is a base URL."""

import csv
import io
import re
from functools import partial

import msgspec
import numpy as np
from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from typing_extensions import TypedDict

from gnb.api.decoding import json_text
from gnb.api.decoding.frames import read_frame, read_split
from gnb.api.endpoint import (
    CSV,
    JSON,
    Call,
    Endpoint,
    Ids,
    Job,
    Protocol,
    Reply,
    TurnedOutSlow,
    to_json,
)
from gnb.api.errors import Refusal
from gnb.api.protocols import openapi
from gnb.api.protocols.openapi import FRAME, LABELS, ROWS, Schema, array, or_null, record, typed
from gnb.api.protocols.references import Reference, if_ready, version_headers
from gnb.api.service import CurrentService, Served, Service
from gnb.api.transport.headers import charset
from gnb.bayes.arrays import Floats
from gnb.bayes.scoring import Prediction

TITLE = "MLflow"
BASE = "/model/{reference}"
# MLflow chooses between labels and probabilities when a model is saved, not in the request.
PROBA_BASE = f"{BASE}/predict_proba"
PROBES = [f"{base}/{name}" for base in (BASE, PROBA_BASE) for name in ("ping", "health")]
ERROR_CODES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "RESOURCE_DOES_NOT_EXIST",
    500: "INTERNAL_ERROR",
    503: "TEMPORARILY_UNAVAILABLE",
}

_OWN_PATH = re.compile(r"/model/[^/]+(/predict_proba)?/(invocations|ping|health)")
_NUMBER = re.compile(r" *[-+]?[\d.]+([eE][-+]?\d+)? *")


class MlflowFailure(TypedDict):
    error_code: str
    message: str


class _Request(msgspec.Struct, gc=False):
    dataframe_split: msgspec.Raw = msgspec.Raw()
    dataframe_records: msgspec.Raw = msgspec.Raw()
    instances: msgspec.Raw = msgspec.Raw()
    inputs: msgspec.Raw = msgspec.Raw()


_REQUEST = msgspec.json.Decoder(_Request)


async def ping(reference: Reference, service: CurrentService, request: Request) -> Response:
    return await if_ready(service, request, PlainTextResponse("\n"))


router = APIRouter(tags=[TITLE], default_response_class=PlainTextResponse)
for probe in PROBES:
    router.get(probe, summary="Can this model be served?")(ping)


def read_invocation(service: Service, call: Call, *, probabilities: bool) -> Job:
    served = service.served_now(call.params["reference"])
    write = partial(_write, served, probabilities)
    if call.media_type != CSV:
        return Job(served, _read_json(served, call), write)
    values, ids = _read_table(served, call)
    return Job(served, values, write, ids)


def _read_json(served: Served, call: Call) -> Floats:
    key, frame = json_text.only_field(json_text.parse(_REQUEST, call.body, ("body",)))
    if key == "dataframe_split":
        return read_split(served.decoder, frame, ("body", key))
    return read_frame(served.decoder, frame, ("body", key), extras=True)


def _read_table(served: Served, call: Call) -> tuple[Floats, Ids | None]:
    if call.on_loop:
        raise TurnedOutSlow
    from gnb.api.decoding import csv_bodies  # Arrow is large, and most servers never need it

    body = csv_bodies.CsvBody.of(call.body, charset(call.headers))
    named = body._replace(text=_with_feature_names(served, body.text))
    return csv_bodies.read_rows(served.version, served.decoder, named)


def _with_feature_names(served: Served, table: bytes) -> bytes:
    """Rename columns that stand for the features, or pandas' header 0,1,2 would pass for a row."""
    line = re.split(rb"[\r\n]", table[: csv.field_size_limit()], maxsplit=1)[0]
    header = next(csv.reader([line.decode("utf-8-sig", "replace")]))
    stand_ins = served.decoder.stand_ins(header)
    if stand_ins is None or (stand_ins is header and any(map(_NUMBER.fullmatch, header))):
        return table  # a first line of other numbers is a row
    features = dict(zip(stand_ins, served.decoder.schemas.names, strict=True))
    csv.writer(renamed := io.StringIO(), lineterminator="").writerow(map(features.get, header))
    return renamed.getvalue().encode() + table[len(line) :]


def _write(served: Served, probabilities: bool, prediction: Prediction) -> Reply:
    answers = (
        np.ascontiguousarray(prediction.probabilities.T)
        if probabilities
        else served.labels[prediction.best].tolist()
    )
    return Reply(to_json({"predictions": answers}), headers=version_headers(served))


def _error_body(refusal: Refusal) -> MlflowFailure:
    in_the_data = any(len(problem["loc"]) > 1 for problem in refusal.problems)
    usual = "INVALID_PARAMETER_VALUE" if in_the_data else "BAD_REQUEST"
    return {"error_code": ERROR_CODES.get(refusal.status_code, usual), "message": refusal.detail}


def _examples(observation: Schema) -> dict[str, object]:
    split = {"columns": list(observation), "data": [list(observation.values())]}
    return {"Split": {"dataframe_split": split}, "Records": {"dataframe_records": [observation]}}


def _endpoint(base: str, what: str, predictions: Schema) -> Endpoint:
    split = record({"data": ROWS}, columns=or_null(array(typed("string", "integer"))), index={})
    forms = {"dataframe_split": split | {"additionalProperties": False}}
    body = openapi.one_of(
        forms | dict.fromkeys(("dataframe_records", "instances", "inputs"), FRAME)
    )
    reply = openapi.named_reply(record({"predictions": predictions}))
    summary = f"Predict the {what} of a data frame's rows"
    operation = openapi.operation(summary, body, reply, description=openapi.CSV_HELP)
    read = partial(read_invocation, probabilities=base == PROBA_BASE)
    return Endpoint(f"{base}/invocations", read, operation, _examples, (JSON, CSV))


MLFLOW = Protocol(
    title=TITLE,
    description=f"For clients of `mlflow models serve`. Their base URL is `{BASE}` for labels, "
    f"or `{PROBA_BASE}` for probabilities.",
    owns=lambda path: bool(_OWN_PATH.fullmatch(path)),
    error_body=_error_body,
    error_type=MlflowFailure,
    endpoints=[
        _endpoint(BASE, "class", LABELS),
        _endpoint(PROBA_BASE, "probabilities", array(array(typed("number")))),
    ],
    router=router,
    probes=PROBES,
    statuses={422: 400},
)
