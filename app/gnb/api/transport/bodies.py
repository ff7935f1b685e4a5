"""Taking in a request's body, within the limits on size and on a worker's memory."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from gnb.api.errors import Refusal
from gnb.api.transport.headers import RequestHeaders, media_type
from gnb.errors import TooLarge
from gnb.settings import Settings

TINY_BYTES = 16 << 10  # such a body is never turned away
SMALL_BYTES = 256 << 10  # such a body is handled on the event loop
SMALL_RESERVE_BYTES = 32 << 20  # beyond the budget, so that large bodies cannot shut small ones out
HUGE_BYTES = 16 << 20  # such a body leaves enough freed memory behind to matter
INFLATED_STEP_BYTES = 16 << 10
LOST_BODY = (
    "The body did not reach the application: uvicorn's default parser drops it from a request "
    "with an Upgrade header. Run `gnb serve`, or uvicorn with --http h11."
)


class Budget:
    """The bytes of large bodies and replies that this worker holds."""

    def __init__(self, settings: Settings) -> None:
        self.held = 0
        self._replies = 0  # that clients have yet to take
        self._most = max(settings.max_held_bytes, settings.max_body_bytes)

    def check(self, size: int, arrived: int = 0) -> None:
        """Refuse a body of this size unless there is room for the part that is not held yet."""
        most = self._most + (SMALL_RESERVE_BYTES if size <= SMALL_BYTES else 0)
        if size > TINY_BYTES and self.held + size - arrived > most:
            raise busy()

    @property
    def waits_for_clients(self) -> bool:
        """Whether unread replies keep it overdrawn. Waiting would never free a queued body."""
        return self._replies > 0 and self.held > self._most

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        self.held += size
        try:
            yield
        finally:
            self.held -= size

    @contextmanager
    def holding_reply(self, size: int) -> Iterator[None]:
        self._replies += 1
        try:
            with self.holding(size):
                yield
        finally:
            self._replies -= 1


def busy() -> Refusal:
    message = "The server is busy with other large requests. Try again in a moment."
    return Refusal(503, message, {"retry-after": "1"})


def check_media_type(headers: RequestHeaders, accepted: tuple[str, ...] | None) -> str:
    given = media_type(headers)
    if accepted is not None and given not in accepted:
        wanted = " or ".join(f"`Content-Type: {each}`" for each in accepted)
        raise Refusal(
            415, f"This route does not take {given or 'a body with no type'}. Send {wanted}."
        )
    return given


async def read(receive: Receive, headers: RequestHeaders, budget: Budget, limit: int) -> bytes:
    declared = int(headers.get(b"content-length", 0))
    check_length(declared, limit)
    budget.check(declared)
    message = await receive()
    if message.get("more_body"):
        return await _read_rest(message, receive, declared, budget, limit)
    body = _part(message)
    check_length(len(body), limit)
    if len(body) < declared:
        raise Refusal(400, LOST_BODY)
    return body


def _part(message: Message) -> bytes:
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    return bytes(message.get("body", b""))


async def _read_rest(
    first: Message, receive: Receive, declared: int, budget: Budget, limit: int
) -> bytes:
    """Read a body that comes in parts. What has arrived counts against the budget meanwhile."""
    body = io.BytesIO()  # it grows in place, where joining parts would hold the body twice
    size = body.write(_part(first))
    budget.held += size
    try:
        while True:
            message = await receive()
            added = body.write(_part(message))
            size += added
            budget.held += added
            check_length(size, limit)
            budget.check(max(declared, size), arrived=size)
            if not message.get("more_body"):
                return body.getvalue()
    finally:
        budget.held -= size


def check_length(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"The body is over {limit:,} bytes. Send it in parts, or use `gnb predict`.")


def inflated(body: bytes, limit: int) -> bytes:
    """Inflate gzip or deflate. gzip may be several members, one after another (RFC 1952)."""
    inflater, out = None, io.BytesIO()
    try:
        # In steps, since the end of each member copies all the input that follows it.
        for start in range(0, len(body), INFLATED_STEP_BYTES):
            part = body[start : start + INFLATED_STEP_BYTES]
            while part:
                if inflater is None or inflater.eof:
                    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # takes either header
                out.write(inflater.decompress(part, limit + 1 - out.tell()))
                check_length(out.tell(), limit)
                part = inflater.unused_data
    except zlib.error as cause:
        raise Refusal(400, f"The body cannot be inflated ({cause}). Check its encoding.") from cause
    if inflater is None or not inflater.eof:
        raise Refusal(400, "The compressed body is cut short. Compress it again.")
    return out.getvalue()
