"""A way from uvicorn's parser to the prediction handler that skips ASGI.

uvicorn's task, event and two writes for each request cost more than the prediction does. So a small
POST is held back from uvicorn until its body is whole, and offered to the gateway. If the gateway
declines, for any reason, uvicorn gets the request just as it came.
"""

import math
from typing import Any, ClassVar

from uvicorn.protocols.http.httptools_impl import STATUS_LINE

from gnb.api.endpoint import Headers
from gnb.api.server.connection import Connection
from gnb.api.transport.bodies import SMALL_BYTES, TINY_BYTES
from gnb.api.transport.gateway import Gateway

_UNUSUAL = frozenset([b"content-encoding", b"expect", b"origin", b"transfer-encoding"])


class FastConnection(Connection):
    __slots__ = ("_body", "_held")

    gateway: ClassVar[Gateway]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._held: dict[bytes, bytes] | None = None  # the headers of the request that is held back
        self._body = b""

    def start_request(self, headers: dict[bytes, bytes]) -> None:
        if (
            0 < self._body_left <= SMALL_BYTES
            and self.parser.get_method() == b"POST"
            and self.parser.should_keep_alive()
            and self.parser.get_http_version() == "1.1"
            and _UNUSUAL.isdisjoint(headers)
            and not self.flow.write_paused  # the client is reading its replies
            and self.deadline == math.inf  # the server is not stopping
        ):
            self._held = headers
        else:
            super().start_request(headers)

    def on_body(self, body: bytes) -> None:
        if self._held is None:
            super().on_body(body)
        else:
            self._body += body

    def end_request(self) -> bool:
        held = self._held
        if held and self.gateway.offer(self.url, held, self._body, self.server, self._reply):
            self._held, self._body = None, b""
            return True
        self._release()
        return super().end_request()

    def wait_for_body(self) -> None:
        # A larger body that has not all arrived must wait where the worker's budget counts it.
        if self._held and len(self._body) + self._body_left > TINY_BYTES:
            self._release()

    def retire(self, within: float) -> None:
        self._release()
        super().retire(within)

    def shutdown(self) -> None:
        self._release()
        self.deadline = 0
        unknown_to_uvicorn = self.cycle is None or self.cycle.response_complete
        if self._replying and unknown_to_uvicorn and not self.transport.is_closing():
            self.loop.call_later(0.01, self.shutdown)  # it would close before the reply
        else:
            super().shutdown()

    def _release(self) -> None:
        """Hand the request that is held back, if any, to uvicorn."""
        if self._held:
            headers, body, self._held, self._body = self._held, self._body, None, b""
            super().start_request(headers)
            super().on_body(body)

    def _reply(self, status: int, headers: Headers, body: bytes) -> None:
        if not self.transport.is_closing():
            fields = b"\r\n".join(map(b": ".join, (*self.server_state.default_headers, *headers)))
            self.transport.write(b"%b%b\r\n\r\n%b" % (STATUS_LINE[status], fields, body))
            self.on_response_complete()
