"""Our own prediction routes: what their bodies and replies hold."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from gnb.api.decoding.decoder import Decoder, header_line
from gnb.api.endpoint import (
    CSV,
    FILE,
    JSON,
    Call,
    Ids,
    Job,
    Reply,
    TurnedOutLarge,
    TurnedOutSlow,
    to_json,
)
from gnb.api.errors import Invalid
from gnb.api.protocols.native.envelope import Envelope, Id, read_envelope
from gnb.api.service import Served, Service
from gnb.api.transport.bodies import SMALL_BYTES
from gnb.api.transport.headers import charset, prefers
from gnb.bayes.arrays import Floats
from gnb.bayes.explanation import Entry, Explained, explain
from gnb.bayes.scoring import Prediction
from gnb.registry.descriptions import one_answer

ACTIONS = ("predict", "predict_proba", "explain")
# Features squared times classes, as in a joint bell. A larger explanation leaves the event loop.
MAX_LOOP_EXPLANATION = 20_000
FEATURES_AT_A_TIME = 16
MAX_LOOP_COLUMNS = 1_000  # each takes Arrow some microseconds, however few the rows

_ONE, _MANY = ("body", "observation"), ("body", "observations")


def read_prediction(action: str, service: Service, call: Call) -> Job:
    probabilities = action != "predict"
    if call.media_type != JSON:
        return _read_table(service, call, probabilities)
    envelope = read_envelope(call.body)
    served = _named(service, call, envelope)
    decoder = _lenient(served, call) if envelope.get("strict") is False else served.decoder
    explains = action == "explain"
    if "observation" in envelope:
        given, own_id = envelope["observation"], envelope.get("id")
        values = decoder.one(given, _ONE)
        cells = len(values) ** 2 * len(served.classes) if explains else 0
        if cells > MAX_LOOP_EXPLANATION and not call.queued:
            raise TurnedOutLarge
        write = partial(_one, served, probabilities, own_id, given)
        return Job(served, values, write, None if own_id is None else (own_id,), explains)
    if explains:
        raise Invalid.at(_MANY, 'This route explains one row. Send it as "observation".')
    rows, ids = envelope["observations"], envelope.get("ids")
    decode = decoder.many_from_json if isinstance(rows, bytes) else decoder.many
    values = decode(rows, _MANY)
    if ids is not None and len(ids) != values.shape[1]:
        counts = f"The ids number {len(ids):,}, and the observations {values.shape[1]:,}."
        raise Invalid.at(("body", "ids"), f"{counts} Send one id for each.")
    return _batch_job(served, probabilities, values, ids)


def _batch_job(served: Served, probabilities: bool, values: Floats, ids: Ids | None) -> Job:
    return Job(served, values, partial(_many, served, probabilities, ids), ids)


def _lenient(served: Served, call: Call) -> Decoder:
    decoder = served.lenient_decoder
    if not call.queued and call.body.count(b"{") * decoder.row_bytes > SMALL_BYTES:
        raise TurnedOutLarge
    return decoder


def _read_table(service: Service, call: Call, probabilities: bool) -> Job:
    if call.media_type == FILE and not call.queued:  # a small one may unpack to any size
        raise TurnedOutLarge
    served, as_csv = service.served_now(call.params["reference"]), prefers(call.headers, CSV, JSON)
    if call.on_loop and as_csv:
        raise TurnedOutSlow
    if call.on_loop:
        return _batch_job(served, probabilities, *_read_known_csv(served.decoder, call))
    # Arrow is large, and most servers never need it.
    from gnb.api.decoding.csv_bodies import CsvBody, FileBody, read_csv, read_rows
    from gnb.api.protocols.native.csv_replies import write_csv

    body = (
        FileBody(call.body, service.settings.max_body_bytes)
        if call.media_type == FILE
        else CsvBody.of(call.body, charset(call.headers))
    )
    if as_csv:
        rows = read_csv(served.version, served.decoder, body, keep_cells=True)
        return Job(served, rows.values, partial(write_csv, served, rows), rows.ids)
    return _batch_job(served, probabilities, *read_rows(served.version, served.decoder, body))


def _read_known_csv(decoder: Decoder, call: Call) -> tuple[Floats, Ids | None]:
    """Only plain rows under a header that has come before are surely quick."""
    reader = decoder.csv_readers.get(header_line(call.body))
    is_utf8 = charset(call.headers) in (None, "utf_8")
    if reader and is_utf8 and reader.width <= MAX_LOOP_COLUMNS and (rows := reader.read(call.body)):
        return rows
    raise TurnedOutSlow


def _named(service: Service, call: Call, envelope: Envelope) -> Served:
    in_path, in_body = call.params.get("reference"), envelope.get("model")
    if in_path is None and in_body is not None:
        return service.served_now(in_body)
    if in_path is not None and in_body is None:
        return service.served_now(in_path)
    if in_path is None:
        raise Invalid.at(("body", "model"), "Field required. /models lists the names.", "missing")
    raise Invalid.at(
        ("body", "model"), "The path names the model. Leave this out.", "extra_forbidden"
    )


def _one(
    served: Served, probabilities: bool, own_id: Id | None, given: Any, prediction: Prediction
) -> Reply:
    content = one_answer(served.version, prediction, probabilities)
    if own_id is not None:
        content["id"] = own_id
    if not isinstance(prediction, Explained):
        return Reply(to_json(content))
    overall, features = explain(served.version.scorer, prediction.parts[0], _shown(served, given))
    return Reply(_with_features(content | overall, features))


def _shown(served: Served, given: Any) -> list[Any]:
    shown = given if isinstance(given, list) else map(given.get, served.decoder.schemas.names)
    # An integer past 64 bits is a valid number, which orjson can write only as a float or as text.
    return [str(each) if isinstance(each, int) and abs(each) >= 2**63 else each for each in shown]


def _with_features(content: Entry, features: Iterator[Entry]) -> bytes:
    """Encode a few features at a time, since a large model's take hundreds of megabytes in all."""
    text, separator = io.BytesIO(), b',"features":['
    text.write(to_json(content)[:-1])
    while entries := list(islice(features, FEATURES_AT_A_TIME)):
        text.write(separator + to_json(entries)[1:-1])
        separator = b","
    text.write(b"]}")
    return text.getvalue()


def _many(served: Served, probabilities: bool, ids: Ids | None, prediction: Prediction) -> Reply:
    content = {
        "model": served.version.name,
        "version": served.version.number,
        "predictions": served.labels.take(prediction.best).tolist(),
        "outliers": prediction.outliers.nonzero()[0],
    }
    if prediction.unsure is not None:
        content["unsure"] = prediction.unsure.nonzero()[0]
    if ids is not None:
        content["ids"] = ids
    if probabilities:
        content["classes"] = served.classes
        content["probabilities"] = np.ascontiguousarray(prediction.probabilities.T)
    return Reply(to_json(content))
