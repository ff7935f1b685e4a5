"""uvicorn's HTTP protocol, with limits on slow or endless clients and one write for each reply."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

MAX_HEAD_BYTES = 1 << 20


class _OneWrite:
    """A transport that sends a reply's head with its body. A write costs as much as the scoring."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._write, self.close = transport.write, transport.close
        self.is_closing = transport.is_closing
        self.head: bytes | None = None  # None until the next reply's head has come

    def write(self, data: bytes) -> None:
        if self.head is None and data.startswith(b"HTTP/1.1 200"):
            self.head = data
        else:
            self._write(self.head + data if self.head else data)
            self.head = b""


class WatchedConnection(HttpToolsProtocol):
    """Drops a connection that spends `timeout_seconds` on one request, or up to twice that.

    One slow timer for each connection costs a request nothing.
    """

    timeout_seconds = 30.0
    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._one_write = _OneWrite(transport)
        self._watch = self.loop.call_later(self.timeout_seconds, self._check, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.cycle is not None and self.cycle.scope is self.scope:
            self._head_bytes = 0
            return
        self._head_bytes += len(data)  # the headers have not ended yet
        if self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response("The request's headers are too large.")

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        if cycle.scope["method"] == "POST":  # a body is sure to follow the head
            cycle.transport, self._one_write.head = self._one_write, None  # type: ignore[assignment]
        super()._start_asgi_task(cycle, app)

    def _check(self, request_before: Any) -> None:
        idle = self.timeout_keep_alive_task and not self.transport.get_write_buffer_size()
        if self.scope is request_before and not idle:
            self.transport.abort()
        else:
            self._watch = self.loop.call_later(self.timeout_seconds, self._check, self.scope)
