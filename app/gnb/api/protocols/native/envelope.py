"""What our own request bodies hold around their observations."""

import codecs
from typing import Annotated, Any, NotRequired

import msgspec
from pydantic import ConfigDict, Field, GetPydanticSchema, TypeAdapter, ValidationError, with_config
from pydantic_core import core_schema
from typing_extensions import TypedDict

from gnb.api.decoding import json_text
from gnb.api.decoding.decoder import MAX_PARSED_BYTES, parse_json
from gnb.api.errors import MAX_PROBLEMS, Invalid, Problem
from gnb.errors import TooLarge

FAST_JSON_FROM_BYTES = 600
MAX_ID_CHARACTERS = 200

_ID = core_schema.union_schema(
    [
        core_schema.str_schema(strict=True, min_length=1, max_length=MAX_ID_CHARACTERS),
        core_schema.int_schema(strict=True, ge=-(2**63), le=2**64 - 1),
    ],
    custom_error_type="id_type",
    custom_error_message=f"An id is a 64-bit integer or 1 to {MAX_ID_CHARACTERS} characters",
)
Id = Annotated[str | int, GetPydanticSchema(lambda *_: _ID)]
_STRICT_HELP = "With false, an object's unknown keys are ignored, and absent ones are not measured."


@with_config(ConfigDict(extra="forbid", strict=True))
class Envelope(TypedDict):
    model: NotRequired[str]
    observation: NotRequired[Any]
    observations: NotRequired[Any]
    id: NotRequired[
        Annotated[Id, Field(description="Your own key. The reply and the log have it.")]
    ]
    ids: NotRequired[Annotated[list[Id], Field(fail_fast=True, description="A key for each row.")]]
    strict: NotRequired[Annotated[bool, Field(description=_STRICT_HELP)]]


class _Batch(msgspec.Struct, forbid_unknown_fields=True):
    observations: msgspec.Raw
    model: msgspec.Raw | msgspec.UnsetType = msgspec.UNSET
    ids: msgspec.Raw | msgspec.UnsetType = msgspec.UNSET
    strict: msgspec.Raw | msgspec.UnsetType = msgspec.UNSET


ENVELOPE = TypeAdapter(Envelope)
_BATCH = msgspec.json.Decoder(_Batch)


def read_envelope(body: bytes) -> Envelope:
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
        # NaN stays a number that is not finite, which the schemas refuse with its row and feature.
        batch = json_text.parse(_BATCH, body, ("body",), nan=b"-1e999")
    except Invalid:
        return None
    rest = msgspec.json.encode(msgspec.structs.replace(batch, observations=msgspec.Raw(b"[]")))
    if batch.ids is not msgspec.UNSET and len(rest) > MAX_PARSED_BYTES:
        raise TooLarge(f"The ids are over {MAX_PARSED_BYTES >> 20} MiB. Send the rows in parts.")
    return rest, bytes(batch.observations)


def _validated(body: bytes) -> Envelope:
    try:
        envelope: Envelope = ENVELOPE.validator.validate_python(parse_json(body))
    except ValidationError as cause:
        raise Invalid([_problem(each) for each in cause.errors()[:MAX_PROBLEMS]]) from None
    one = "observation" in envelope
    if one == ("observations" in envelope):
        raise Invalid.at(("body",), 'Send either "observation" or "observations".', "missing")
    if (misplaced := "ids" if one else "id") in envelope:
        advice = 'Send "id" with "observation", or "ids" with "observations".'
        raise Invalid.at(("body", misplaced), advice, "extra_forbidden")
    return envelope


def _problem(detail: Any) -> Problem:
    advice = 'A body looks like {"observation": {...}} or {"observations": [...]}.'
    loc = ("body", *detail["loc"])
    return Problem(loc=loc, msg=f"{detail['msg']}. {advice}", type=detail["type"])
