"""uvicorn's HTTP protocol, with limits on clients that are slow, stalled or endless."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 1 << 20


class WatchedConnection(HttpToolsProtocol):
    """Drops a connection that spends `timeout_seconds` on one request, or up to twice that.

    One slow timer for each connection costs a request nothing.
    """

    timeout_seconds = 30.0
    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch = self.loop.call_later(self.timeout_seconds, self._check, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.scope is not None and "method" in self.scope:
            self._head_bytes = 0
            return
        self._head_bytes += len(data)  # the headers have not ended yet
        if self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response("The request's headers are too large.")

    def _check(self, request_before: Any) -> None:
        idle = self.timeout_keep_alive_task and not self.transport.get_write_buffer_size()
        if self.scope is request_before and not idle:
            self.transport.abort()
        else:
            self._watch = self.loop.call_later(self.timeout_seconds, self._check, self.scope)
