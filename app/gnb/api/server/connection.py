"""uvicorn's HTTP protocol, made to take one request at a time, within limits.

uvicorn parses all that has arrived. So pipelined requests pile up without bound, and a malformed
one is refused ahead of those before it. Here the parser never gets a byte of the next request until
the last has its reply.
"""

import asyncio
from typing import Any, ClassVar

import httptools
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 1 << 20
BLANK_LINE = b"\r\n\r\n"  # ends a request's head, and also a chunked body


class _UpgradeOffered(Exception):
    """Stops the parser, which would skip such a request's body and read it as the next request."""


class _Flow(FlowControl):
    """uvicorn resumes reading whenever a request asks for its body, even with others waiting."""

    requests_wait = False

    def resume_reading(self) -> None:
        if not self.requests_wait:
            super().resume_reading()


class Connection(HttpToolsProtocol):
    # uvicorn's own attributes fill the table of 30 that instances can share. Past it, Python looks
    # up every attribute and method the slow way.
    __slots__ = (
        "_body_left",
        "_client_done",
        "_head_bytes",
        "_parsed",
        "_received",
        "_replying",
        "_timer",
        "_whole_request",
    )

    flow: _Flow
    timeout_seconds: ClassVar[float] = 30.0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._received = b""
        self._parsed = 0  # how much of `_received` the parser has had
        self._body_left = 0  # of a body whose length was declared
        self._head_bytes = 0  # parsed since the last byte of a body, so trailers count too
        self._whole_request: Any = None  # the scope of the last request that has all arrived
        self._replying = False  # that request has no reply yet
        self._client_done = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.flow = _Flow(transport)
        self._watch(None, 0)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._received, self._parsed = self._received[self._parsed :] + data, 0
        self._parse()

    def eof_received(self) -> bool:  # type: ignore[override]
        """A client that has stopped sending may still be waiting for its replies."""
        self._client_done = True
        self._parse()
        return True

    def on_headers_complete(self) -> None:
        headers = dict(self.headers)
        if b"upgrade" in headers:
            raise _UpgradeOffered
        if b"host" not in headers or len(headers) < len(self.headers):
            self._check_host()
        self._body_left = int(headers.get(b"content-length", 0))
        self.start_request(headers)

    def start_request(self, headers: dict[bytes, bytes]) -> None:
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._whole_request, self._head_bytes = self.scope, 0
        self._replying = self.end_request()

    def end_request(self) -> bool:
        """Say whether the reply is still to come. A refusal may have gone before the body ended."""
        super().on_message_complete()
        return not self.cycle.response_complete

    def on_response_complete(self) -> None:
        self._replying = False
        if self._received or self._client_done:
            self._parse()
        if self.flow.read_paused:
            self.flow.resume_reading()

    def wait_for_body(self) -> None:
        """All that has arrived is parsed, and more of a declared body is to come."""

    def _parse(self) -> None:
        """Feed the parser up to each place where a request could end, until one has."""
        received, start, size = self._received, self._parsed, len(self._received)
        while start < size and not self._replying and not self.transport.is_closing():
            if self._body_left:
                stop = min(size, start + self._body_left)
                self._body_left -= stop - start
            else:
                found = received.find(BLANK_LINE, start)
                # The last bytes wait for more, since they may be the start of a blank line.
                stop = found + len(BLANK_LINE) if found >= 0 else size - 3
                if stop <= start:
                    break
                self._head_bytes += stop - start
            self._feed(received[start:stop])
            start = stop
        self._received, self._parsed = (received, start) if start < size else (b"", 0)
        self.flow.requests_wait = self._replying and start < size
        if self.flow.requests_wait:
            self.flow.pause_reading()
        elif self._client_done and not self._replying:
            self.transport.close()
        elif self._body_left:
            self.wait_for_body()

    def _feed(self, part: bytes) -> None:
        try:
            self.parser.feed_data(part)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as failure:
            if isinstance(failure.__context__, _UpgradeOffered):
                return self._ignore_upgrade()
            return self.send_400_response("Invalid HTTP request received.")
        if self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response("The request's headers are too large.")
        return None

    def _check_host(self) -> None:
        """Require one Host (RFC 9112, 3.2). uvicorn's own check misses a request held back."""
        hosts = sum(name == b"host" for name, _ in self.headers)
        if hosts > 1 or (not hosts and self.parser.get_http_version() == "1.1"):
            raise httptools.HttpParserError("Invalid Host header")

    def _ignore_upgrade(self) -> None:
        """Parse the head again without the offer, which a server may ignore (RFC 9110, 7.8)."""
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        lines = [b"%b %b HTTP/%b" % (method, self.url, version)]
        lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self._feed(b"\r\n".join(lines) + BLANK_LINE)

    def _watch(self, request_before: Any, seconds: float) -> None:
        """Drop a connection that has spent too long on one request, or idle after it.

        One slow timer for each connection costs a request nothing.
        """
        if self.scope is not request_before:
            seconds = 0
        if seconds >= (self.timeout_keep_alive if self._is_idle() else self.timeout_seconds):
            self.transport.abort()
        else:
            wait = min(self.timeout_seconds, self.timeout_keep_alive)
            self._timer = self.loop.call_later(wait, self._watch, self.scope, seconds + wait)

    def _is_idle(self) -> bool:
        between_requests = self.scope is not None and self.scope is self._whole_request
        reply_taken = not self._replying and not self.transport.get_write_buffer_size()
        return between_requests and reply_taken
