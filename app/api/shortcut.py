"""A way from uvicorn's parser to the prediction handler that skips ASGI.

uvicorn's task, event, timer and two writes for each request cost more than the prediction does. So
a small POST is held back from uvicorn until its body is whole, and offered to the gateway. If the
gateway declines, for any reason, uvicorn gets the request just as it came.
"""

import math
from typing import Any, ClassVar

from uvicorn.protocols.http.httptools_impl import STATUS_LINE

from app.api.bodies import SMALL_BYTES, TINY_BYTES
from app.api.connections import WatchedConnection
from app.api.exchange import Headers
from app.api.gateway import Gateway

_UNUSUAL = frozenset([b"expect", b"upgrade", b"origin", b"transfer-encoding"])


class ShortcutConnection(WatchedConnection):
    gateway: ClassVar[Gateway]

    _held: dict[bytes, bytes] | None = None  # the headers of the request that is held back
    _declared = 0
    _body = b""
    _taken: Any = None  # the scope of the last request that the gateway took
    _replying = False

    def on_headers_complete(self) -> None:
        headers = dict(self.headers)
        self._declared = int(headers.get(b"content-length", 0))
        if (
            0 < self._declared <= SMALL_BYTES
            and self.parser.get_method() == b"POST"
            and self.parser.should_keep_alive()
            and self.parser.get_http_version() == "1.1"
            and _UNUSUAL.isdisjoint(headers)
            and self._is_free()
        ):
            self._held, self._body, self.scope["method"] = headers, b"", "POST"
        else:
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        if self._held is None:
            super().on_body(body)
        else:
            self._body += body

    def on_message_complete(self) -> None:
        held = self._held
        if held and self.gateway.offer(self.url, held, self._body, self.server, self._reply):
            self._held, self._body, self._taken, self._replying = None, b"", self.scope, True
        else:
            self._release()
            super().on_message_complete()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._held and self._declared > TINY_BYTES:  # such a body must wait within the budget
            self._release()

    def retire(self, within: float) -> None:
        self._release()
        super().retire(within)

    def shutdown(self) -> None:
        self._release()
        self.deadline = 0
        self.loop.call_soon(super().shutdown)  # after a reply that is about to be written

    def _is_free(self) -> bool:
        """Replies must leave in order, to a client that reads them, while the server stays."""
        answered = not self._replying and (self.cycle is None or self.cycle.response_complete)
        return answered and not self.flow.write_paused and self.deadline == math.inf

    def _release(self) -> None:
        """Hand the request that is held back, if any, to uvicorn."""
        if self._held:
            body, self._held, self._body = self._body, None, b""
            super().on_headers_complete()
            super().on_body(body)

    def _reply(self, status: int, headers: Headers, body: bytes) -> None:
        self._replying = False
        if not self.transport.is_closing():
            fields = b"\r\n".join(map(b": ".join, (*self.server_state.default_headers, *headers)))
            self.transport.writelines((b"%b%b\r\n\r\n" % (STATUS_LINE[status], fields), body))

    def _check(self, request_before: Any) -> None:
        if self.scope is self._taken is not None and self.timeout_keep_alive_task is None:
            self.on_response_complete()  # starts the idle timer, which each reply has left out
        super()._check(request_before)
