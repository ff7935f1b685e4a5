"""What a protocol is made of: endpoints that turn a call into a job, then into a reply."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson
from fastapi import APIRouter, Response
from msgspec import Struct

from gnb.api.errors import Refusal
from gnb.api.monitoring.logged_rows import LoggedRequest
from gnb.api.service import Served, Service
from gnb.bayes.arrays import Floats
from gnb.bayes.scoring import Prediction

JSON, CSV = "application/json", "text/csv"
FILE = "application/octet-stream"  # a table in any format that the commands read

Headers = Sequence[tuple[bytes, bytes]]
Ids = Sequence[str | int | None]  # the client's own key for each row


class Call(Struct):
    body: bytes  # whole, inflated and within the limit
    media_type: str  # in lower case and without parameters; "" if the client gave none
    headers: Mapping[bytes, bytes]
    params: Mapping[str, str]  # the parts of the path
    request_id: bytes
    queued: bool = False  # whether it runs from the queue for large jobs
    on_loop: bool = True  # whether it runs on the event loop


class TurnedOutLarge(Exception):
    """A small body holds a large job, which starts again in the queue, where only bodies wait."""


class TurnedOutSlow(Exception):
    """A job may be too slow for the event loop, and starts again in a thread."""


class Reply(Struct):
    body: bytes
    status: int = 200
    media_type: bytes = b"application/json"
    headers: Headers = ()


class Job(Struct):
    """Valid observations that wait to be scored."""

    served: Served
    values: Floats  # (features, rows)
    write: Callable[[Prediction], Reply]
    ids: Ids | None = None
    explains: bool = False  # then `write` gets an `Explained` prediction
    logged: LoggedRequest | None = None  # the handler fills it in, if there is a prediction log


@dataclass(frozen=True)
class Endpoint:
    """A POST route that predicts. `read` may run in a thread, and raises to refuse.

    It gets its version from `Service.served_now`, and is called again if that had to be loaded.
    """

    path: str
    read: Callable[[Service, Call], Job]
    operation: dict[str, Any]  # for the OpenAPI document
    examples: Callable[[dict[str, Any]], dict[str, object]]  # named bodies, of one observation
    media_types: tuple[str, ...] | None = (JSON,)  # None takes any


@dataclass(frozen=True)
class Protocol:
    """One way of talking to the models, with its own heading in the docs."""

    title: str
    description: str
    owns: Callable[[str], bool]  # whether an error at this path takes this protocol's form
    error_body: Callable[[Refusal], object]  # to be sent as JSON
    error_type: type  # that body's TypedDict
    endpoints: Sequence[Endpoint]
    router: APIRouter  # its other routes
    reply_types: Sequence[type] = ()  # the TypedDicts that its endpoints' operations refer to
    probes: Sequence[str] = ()  # the router's paths that need no key
    cached: Sequence[str] = ()  # its paths whose JSON depends only on the registry
    statuses: Mapping[int, int] = field(default_factory=dict)  # where it differs from ours


def protocol_at(path: str, protocols: Sequence[Protocol]) -> Protocol:
    """The first protocol is our own, and owns every path that no other does."""
    return next(each for each in reversed(protocols) if each.owns(path))


def to_json(content: object) -> bytes:
    return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def json_response(content: object, status: int = 200) -> Response:
    return Response(to_json(content), status, media_type=JSON)
