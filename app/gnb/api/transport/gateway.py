"""The way in for every request: its id, access, errors and counts.

FastAPI's routing costs more than all the rest of a prediction, so predictions are answered here,
as plain ASGI. Every other route goes on to FastAPI.
"""

import itertools
import logging
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from time import perf_counter
from urllib.parse import unquote

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gnb.api.endpoint import Endpoint, Headers, Protocol, Reply, to_json
from gnb.api.errors import Refusal, as_refusal
from gnb.api.service import Service
from gnb.api.transport.access import Access, Address, key_needed
from gnb.api.transport.handler import Handler
from gnb.bayes.scoring import Prediction
from gnb.errors import UserError

REPLY_PART_BYTES = 1 << 20
CLIENT_GONE = 499
MAX_REMEMBERED_URL = 300

_Match = tuple[Endpoint | None, dict[str, str]]
_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")

log = logging.getLogger("gnb")


class Gateway:
    def __init__(self, routes: ASGIApp, service: Service, protocols: Sequence[Protocol]) -> None:
        """The first protocol is our own, and owns every path that no other does."""
        self._routes, self._service, self._protocols = routes, service, protocols
        self._access, self._handler = Access(service.settings), Handler(service)
        self._endpoints = [
            (compile_path(e.path)[0], e) for each in protocols for e in each.endpoints
        ]
        self._open = [compile_path(path)[0] for each in protocols for path in each.probes]
        self._prefix = ("/" + service.settings.root_path.strip("/")).rstrip("/")
        self._by_url = lru_cache(maxsize=1024)(self._endpoint_at)
        self._ids = map((os.urandom(6).hex().encode() + b"-%x").__mod__, itertools.count())
        self._count_request = service.monitor.count_request
        self._request_log = service.settings.request_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._routes(scope, receive, send)
        started, headers, path = perf_counter(), dict(scope["headers"]), scope["path"]
        if (prefix := self._prefix or scope.get("root_path")) and path.startswith(prefix + "/"):
            scope["root_path"], path = prefix, path.removeprefix(prefix)
        request_id, (endpoint, params) = self._request_id(headers), self._find_endpoint(path)
        if b"expect" in headers or b"upgrade" in headers:
            receive, send = _closing_unless_read(headers, receive, send)
        # ASGI allows a list here, which could not be a key.
        reply, server = None, scope.get("server") and tuple(scope["server"])
        try:
            scope["admitted"] = self._access.admits(scope["method"], server, headers)
            if not scope["admitted"] and (endpoint or not self._is_open(path)):
                raise key_needed()
            if endpoint is None:
                await self._pass_on(scope, receive, send, request_id)
            elif scope["method"] == "POST":
                reply = await self._handler.answer(endpoint, params, headers, receive)
            else:
                raise Refusal(405, "This route takes POST.", {"allow": "POST"})
        except ClientDisconnect:
            reply = Reply(b"", CLIENT_GONE)
        except Exception as failure:
            reply = self._failure(failure, path, request_id)
        if reply is not None and "status" not in scope:
            scope["status"] = reply.status
            await self._send(reply, request_id, send)
        route = endpoint.path if endpoint else getattr(scope.get("route"), "path", "other")
        return self._record(
            scope["method"], route, scope.get("status", CLIENT_GONE), started, request_id
        )

    def offer(
        self,
        url: bytes,
        headers: Mapping[bytes, bytes],
        body: bytes,
        server: Address,
        send: Callable[[int, Headers, bytes], None],
    ) -> bool:
        """Take a whole, small POST if it is a valid prediction; `send` is then called soon.

        Anything else is declined, and comes again as ASGI, which formats every error.
        """
        started = perf_counter()
        endpoint, params = self._by_url(url) if len(url) <= MAX_REMEMBERED_URL else (None, {})
        try:
            if endpoint is None or not self._access.admits("POST", server, headers):
                return False
            job = self._handler.job_at_once(endpoint, params, headers, body)
        except Exception:
            return False
        if job is None:
            return False

        def finish(outcome: Prediction | Exception) -> None:
            request_id = self._request_id(headers)
            try:
                if isinstance(outcome, Exception):
                    raise outcome
                reply = job.write(outcome)
            except Exception as failure:
                reply = self._failure(failure, endpoint.path, request_id)
            send(reply.status, _head(reply, request_id), reply.body)
            self._record("POST", endpoint.path, reply.status, started, request_id)

        self._handler.batcher.submit(job, finish)
        return True

    def _find_endpoint(self, path: str) -> _Match:
        for pattern, endpoint in self._endpoints:
            if found := pattern.match(path):
                return endpoint, found.groupdict()
        return None, {}

    def _endpoint_at(self, url: bytes) -> _Match:
        path = unquote(url.partition(b"?")[0].decode("latin-1"))
        return self._find_endpoint(
            path.removeprefix(self._prefix) if path.startswith(self._prefix + "/") else path
        )

    def _is_open(self, path: str) -> bool:
        return any(pattern.match(path) for pattern in self._open)

    def _request_id(self, headers: Mapping[bytes, bytes]) -> bytes:
        given = headers.get(b"x-request-id")
        return given if given and _REQUEST_ID.fullmatch(given) else next(self._ids)

    def _record(
        self, method: str, route: str, status: int, started: float, request_id: bytes
    ) -> None:
        """`route` is a pattern, never a path: nothing that a client types may become a label."""
        seconds = perf_counter() - started
        self._count_request(route, status, seconds)
        if self._request_log:
            fields = {"request_id": request_id.decode(), "method": method, "route": route}
            log.info(
                "request",
                extra={"fields": fields | {"status": status, "seconds": round(seconds, 6)}},
            )

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send, request_id: bytes) -> None:
        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                scope["status"] = message["status"]
                added = [(b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message["headers"], *added]
            await send(message)

        await self._routes(scope, receive, send_with_id)

    async def _send(self, reply: Reply, request_id: bytes, send: Send) -> None:
        head, body = _head(reply, request_id), reply.body
        await send({"type": "http.response.start", "status": reply.status, "headers": head})
        if len(body) <= REPLY_PART_BYTES:
            return await send({"type": "http.response.body", "body": body})
        # Each part waits for the client to take the last, so a slow one shows in the budget.
        with self._handler.budget.holding(len(body)):
            for start in range(0, len(body), REPLY_PART_BYTES):
                part = body[start : start + REPLY_PART_BYTES]
                await send({"type": "http.response.body", "body": part, "more_body": True})
            return await send({"type": "http.response.body"})

    def _failure(self, failure: Exception, path: str, request_id: bytes) -> Reply:
        if isinstance(failure, UserError | HTTPException):
            refusal = as_refusal(failure)
        else:
            known_as = request_id.decode()
            log.error(
                "unexpected error", exc_info=failure, extra={"fields": {"request_id": known_as}}
            )
            refusal = Refusal(
                500, f"Internal error. The log has it under the request id {known_as}."
            )
        # Its frames may hold a large body, in a cycle that only the collector would free.
        failure.__traceback__ = None
        protocol = next(each for each in reversed(self._protocols) if each.owns(path))
        status = protocol.statuses.get(refusal.status_code, refusal.status_code)
        headers = [
            (name.lower().encode(), value.encode())
            for name, value in (refusal.headers or {}).items()
        ]
        return Reply(to_json(protocol.error_body(refusal)), status, headers=headers)


def _closing_unless_read(
    headers: Mapping[bytes, bytes], receive: Receive, send: Send
) -> tuple[Receive, Send]:
    """Close the connection after a reply that went before any of the body came.

    A client that waits for `100 Continue` may never send its body, and uvicorn's default parser
    skips one after `Upgrade`. Either way, nobody can tell where the next request starts.
    """
    unread = b"transfer-encoding" in headers or int(headers.get(b"content-length", 0)) > 0

    async def receive_and_note() -> Message:
        nonlocal unread
        message = await receive()
        unread = unread and not message.get("body")
        return message

    async def send_and_close(message: Message) -> None:
        if unread and message["type"] == "http.response.start":
            message["headers"] = [*message["headers"], (b"connection", b"close")]
        await send(message)

    return receive_and_note, send_and_close


def _head(reply: Reply, request_id: bytes) -> Headers:
    return [
        (b"content-type", reply.media_type),
        (b"content-length", b"%d" % len(reply.body)),
        (b"x-request-id", request_id),
        *reply.headers,
    ]
