"""Our own prediction routes: what their bodies and replies hold."""

import codecs
from collections.abc import Callable
from functools import partial
from typing import Any, NotRequired

import msgspec
import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from gnb.api.decoding.decoder import MAX_PARSED_BYTES, parse_json
from gnb.api.endpoint import CSV, JSON, Call, Job, Reply, to_json
from gnb.api.errors import MAX_PROBLEMS, Invalid, Problem
from gnb.api.service import Served, Service
from gnb.api.transport.headers import charset, prefers
from gnb.bayes.explanation import explain
from gnb.bayes.scoring import Prediction
from gnb.registry.descriptions import one_answer

FAST_JSON_FROM_BYTES = 600

_ONE, _MANY = ("body", "observation"), ("body", "observations")


@with_config(ConfigDict(extra="forbid", strict=True))
class Envelope(TypedDict):
    model: NotRequired[str]
    observation: NotRequired[Any]
    observations: NotRequired[Any]


class _Batch(msgspec.Struct, forbid_unknown_fields=True):
    observations: msgspec.Raw
    model: msgspec.Raw | msgspec.UnsetType = msgspec.UNSET


ENVELOPE = TypeAdapter(Envelope)


def read_prediction(probabilities: bool, service: Service, call: Call) -> Job:
    if call.media_type == CSV:
        return _read_table(service.served(call.params["reference"]), call, probabilities)
    envelope = _envelope(call.body)
    served = _named(service, call, envelope)
    if "observation" in envelope:
        values = served.decoder.one(envelope["observation"], _ONE)
        return Job(
            served,
            values,
            lambda answer: Reply(to_json(one_answer(served.version, answer, probabilities))),
        )
    rows = envelope["observations"]
    if isinstance(rows, bytes):
        values = served.decoder.many_from_json(rows, _MANY)
    else:
        values = served.decoder.many(rows, _MANY)
    return Job(served, values, partial(_many, served, probabilities))


def read_explanation(service: Service, call: Call) -> Job:
    envelope = _envelope(call.body)
    served = _named(service, call, envelope)
    if "observation" not in envelope:
        raise Invalid.at(_MANY, 'This route explains one row. Send it as "observation".')
    given = envelope["observation"]
    values = served.decoder.one(given, _ONE)
    shown = (
        given if isinstance(given, list) else [given[name] for name in served.decoder.schemas.names]
    )
    # An integer past 64 bits is a valid number, which orjson can write only as a float or as text.
    shown = [str(each) if isinstance(each, int) and abs(each) >= 2**63 else each for each in shown]
    steps = explain(served.version.scorer, values, shown)
    return Job(
        served,
        values,
        lambda answer: Reply(to_json(one_answer(served.version, answer, True) | steps)),
    )


def _read_table(served: Served, call: Call, probabilities: bool) -> Job:
    # Arrow is large, and most servers never need it.
    from gnb.api.decoding.csv_bodies import CsvBody, read_csv
    from gnb.api.protocols.native.csv_replies import write_csv

    body, as_csv = CsvBody.of(call.body, charset(call.headers)), prefers(call.headers, CSV, JSON)
    rows = read_csv(served.version, served.decoder, body, keep_cells=as_csv)
    write = partial(write_csv, served, rows) if as_csv else partial(_many, served, probabilities)
    return Job(served, rows.values, write)


def _envelope(body: bytes) -> Envelope:
    """A large batch's observations stay as bytes, for `fast_json`."""
    body = body.removeprefix(codecs.BOM_UTF8)
    if len(body) >= FAST_JSON_FROM_BYTES and (split := _split_off_rows(body)):
        rest, rows = split
        try:
            envelope = _validated(rest)
            if envelope.get("observations") == []:
                return envelope | {"observations": rows}
        except Invalid:
            if len(body) > MAX_PARSED_BYTES:
                raise
    return _validated(body)


def _split_off_rows(body: bytes) -> tuple[bytes, bytes] | None:
    """Return the body with an empty list in place of its observations, and their text."""
    start, last = body.find(b"["), body.rfind(b"]")
    if not 0 < start < last:
        return None
    # One list lies between the outermost brackets, unless both a list's end and a key's colon do.
    if body.find(b":", start, last) < 0 or body.find(b"]", start, last) < 0:
        return body[: start + 1] + body[last:], body[start : last + 1]
    try:
        batch = msgspec.json.decode(body, type=_Batch)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    rest = msgspec.structs.replace(batch, observations=msgspec.Raw(b"[]"))
    return msgspec.json.encode(rest), bytes(batch.observations)


def _validated(body: bytes) -> Envelope:
    try:
        envelope: Envelope = ENVELOPE.validator.validate_python(parse_json(body))
    except ValidationError as cause:
        raise Invalid([_problem(each) for each in cause.errors()[:MAX_PROBLEMS]]) from None
    if ("observation" in envelope) == ("observations" in envelope):
        raise Invalid.at(("body",), 'Send either "observation" or "observations".', "missing")
    return envelope


def _problem(detail: Any) -> Problem:
    advice = 'A body looks like {"observation": {...}} or {"observations": [...]}.'
    loc = ("body", *(str(key)[:200] for key in detail["loc"]))
    return Problem(loc=loc, msg=f"{detail['msg']}. {advice}", type=detail["type"])


def _named(service: Service, call: Call, envelope: Envelope) -> Served:
    in_path, in_body = call.params.get("reference"), envelope.get("model")
    if in_path is None and in_body is not None:
        return service.served(in_body)
    if in_path is not None and in_body is None:
        return service.served(in_path)
    if in_path is None:
        raise Invalid.at(("body", "model"), "Field required. /models lists the names.", "missing")
    raise Invalid.at(
        ("body", "model"), "The path names the model. Leave this out.", "extra_forbidden"
    )


def _many(served: Served, probabilities: bool, prediction: Prediction) -> Reply:
    content = {
        "model": served.version.name,
        "version": served.version.number,
        "predictions": served.labels.take(prediction.best).tolist(),
        "outliers": prediction.outliers.nonzero()[0],
    }
    if prediction.unsure is not None:
        content["unsure"] = prediction.unsure.nonzero()[0]
    if probabilities:
        content["classes"] = served.classes
        content["probabilities"] = np.ascontiguousarray(prediction.probabilities.T)
    return Reply(to_json(content))


# `partial` is much slower with a keyword.
READERS: dict[str, Callable[[Service, Call], Job]] = {
    "predict": partial(read_prediction, False),
    "predict_proba": partial(read_prediction, True),
    "explain": read_explanation,
}
