"""What a request's headers say about its body, and about the reply that it wants (RFC 9110)."""

import encodings.aliases
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from gnb.api.errors import Refusal

MAX_PARSED_BYTES = 500  # of one header; a browser's Accept has about 150
COMPRESSIONS = ("gzip", "x-gzip", "deflate")

RequestHeaders = Mapping[bytes, bytes]


class _Item(NamedTuple):
    name: str
    parameters: dict[str, str]


@lru_cache(maxsize=64)
def _items(header: bytes) -> list[_Item]:
    """Parse a list such as `text/csv;q=0.5, */*`, in lower case. It has at least one item."""
    items = []
    for item in header.decode("latin-1").lower().split(","):
        name, *parameters = item.split(";")
        pairs = (parameter.partition("=") for parameter in parameters)
        items.append(_Item(name.strip(), {key.strip(): text.strip(' "') for key, _, text in pairs}))
    return items


def _header(headers: RequestHeaders, name: bytes) -> list[_Item]:
    return _items(headers.get(name, b"")[:MAX_PARSED_BYTES])


def media_type(headers: RequestHeaders) -> str:
    """Return the body's type without its parameters, or "" if it has none."""
    return _items(headers.get(b"content-type", b"")[:MAX_PARSED_BYTES])[0].name


def charset(headers: RequestHeaders) -> str | None:
    """Return Python's name for the body's charset, if one is declared."""
    if not (declared := _header(headers, b"content-type")[0].parameters.get("charset")):
        return None
    # Not `codecs.lookup`: it remembers every name tried, and knows slow codecs such as punycode.
    name, known = encodings.normalize_encoding(declared), encodings.aliases.aliases
    name = known.get(name, name)
    if name not in known.values() or name.endswith("_codec"):  # such as zlib_codec
        raise Refusal(415, f"The charset {declared!r} is not supported. Send the text as UTF-8.")
    return name


def is_compressed(headers: RequestHeaders) -> bool:
    names = [item.name for item in _header(headers, b"content-encoding")]
    applied = [name for name in names if name not in ("", "identity")]
    if len(applied) > 1 or (applied and applied[0] not in COMPRESSIONS):
        raise Refusal(415, "That Content-Encoding is not supported. Send gzip, deflate or none.")
    return bool(applied)


def prefers(headers: RequestHeaders, wanted: str, usual: str) -> bool:
    """Say whether Accept ranks one type above the usual: by weight, then by order."""
    accepted = _header(headers, b"accept")
    ours, theirs = _rank(accepted, wanted), _rank(accepted, usual)
    return ours[0] > 0 and ours > theirs


def _rank(accepted: list[_Item], kind: str) -> tuple[float, int]:
    """The most specific range that covers a type gives its weight."""
    names = [item.name for item in accepted]
    for name in (kind, kind.partition("/")[0] + "/*", "*/*"):
        if name in names:
            position = names.index(name)
            try:
                return float(accepted[position].parameters.get("q", 1)), -position
            except ValueError:
                return 1.0, -position
    return 0.0, 0
