"""Taking in a request's body, within the limits on size and on a worker's memory."""

import zlib
from collections.abc import Mapping
from functools import lru_cache

from starlette.requests import ClientDisconnect
from starlette.types import Receive

from app.api.errors import Refusal
from app.errors import TooLarge
from app.settings import Settings

SMALL_BYTES = 256 << 10  # such a body is never turned away, and is handled on the event loop
ENCODINGS = (b"gzip", b"deflate")


class Budget:
    """The bytes of large bodies and replies that this worker holds."""

    def __init__(self, settings: Settings) -> None:
        self.held = 0
        self._most = max(settings.max_held_bytes, settings.max_body_bytes)

    def check(self, more: int = 0) -> None:
        if self.held + more > self._most:
            message = "The server is busy with other large requests. Try again in a moment."
            raise Refusal(503, message, {"retry-after": "1"})


def check_media_type(headers: Mapping[bytes, bytes], accepted: tuple[str, ...] | None) -> str:
    given = _media_type(headers.get(b"content-type", b"")[:200])
    if accepted is not None and given not in accepted:
        wanted = " or ".join(f"`Content-Type: {each}`" for each in accepted)
        raise Refusal(
            415, f"This route does not take {given or 'a body with no type'}. Send {wanted}."
        )
    return given


@lru_cache(maxsize=32)
def _media_type(header: bytes) -> str:
    return header.partition(b";")[0].strip().lower().decode("latin-1")


async def read_rest(
    first: bytes, receive: Receive, declared: int, budget: Budget, limit: int
) -> bytes:
    """Read a body that comes in parts. What has arrived counts against the budget meanwhile."""
    parts, size, held = [first], len(first), 0
    try:
        while True:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            parts.append(message.get("body", b""))
            size += len(parts[-1])
            check_length(size, limit)
            budget.held += size - held
            held = size
            if size > SMALL_BYTES:
                budget.check(max(0, declared - size))
            if not message.get("more_body"):
                return b"".join(parts)
    finally:
        budget.held -= held


def check_length(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"The body is over {limit:,} bytes. Send it in parts, or use `gnb predict`.")


def inflated(body: bytes, encoding: bytes, limit: int) -> bytes:
    if encoding.lower() not in ENCODINGS:
        raise Refusal(415, "That Content-Encoding is not supported. Send gzip, deflate or none.")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # takes either header
    try:
        body = inflater.decompress(body, limit + 1)
    except zlib.error as cause:
        raise Refusal(400, f"The body cannot be inflated ({cause}). Check its encoding.") from cause
    check_length(len(body), limit)
    if not inflater.eof or inflater.unused_data:
        raise Refusal(400, "The compressed body is not one whole stream. Compress it again.")
    return body
