"""The way in for every request: its id, access, errors and counts.

FastAPI's routing costs more than all the rest of a prediction, so predictions are answered here,
as plain ASGI. Every other route goes on to FastAPI.
"""

import itertools
import logging
import os
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from time import perf_counter
from urllib.parse import unquote

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gnb.api.endpoint import Endpoint, Headers, Protocol, Reply, protocol_at, to_json
from gnb.api.errors import Refusal, as_refusal
from gnb.api.service import Service
from gnb.api.transport.access import Access, Address, key_needed
from gnb.api.transport.batching import Outcome
from gnb.api.transport.handler import Handler, Request
from gnb.api.transport.headers import RequestHeaders
from gnb.api.transport.reply_cache import NO_SNIFFING, ReplyCache
from gnb.errors import UserError

REPLY_PART_BYTES = 1 << 20
CLIENT_GONE = 499
MAX_CACHED_PATH = 300

_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")

log = logging.getLogger("gnb")


class Gateway:
    """A request comes by `__call__` or `offer`, which differ only in how its bytes travel."""

    def __init__(self, routes: ASGIApp, service: Service, protocols: Sequence[Protocol]) -> None:
        self._routes, self._protocols = routes, protocols
        self._access, self._handler = Access(service.settings), Handler(service)
        self._endpoints = [
            (compile_path(e.path)[0], e) for each in protocols for e in each.endpoints
        ]
        self._open = [compile_path(path)[0] for each in protocols for path in each.probes]
        self._cache = ReplyCache(service.catalog)
        self._cached_routes = {path for each in protocols for path in each.cached}
        self._prefix = ("/" + service.settings.root_path.strip("/")).rstrip("/")
        self._cached_match = lru_cache(maxsize=1024)(self._match)
        self._id_prefix, self._id_numbers = os.urandom(6).hex().encode() + b"-", itertools.count()
        self._count_request = service.monitor.count_request
        self._request_log = service.settings.request_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._routes(scope, receive, send)
        prefix, headers = self._prefix or scope.get("root_path") or "", dict(scope["headers"])
        request = self._begin(scope["method"], scope["path"], prefix, headers)
        if request.path != scope["path"]:
            scope["root_path"] = prefix
        if b"expect" in headers or b"upgrade" in headers:
            receive, send = _closing_unless_read(headers, receive, send)
        server = tuple(scope["server"]) if scope.get("server") else None  # a list cannot be a key
        reply = None
        try:
            scope["admitted"] = self._admit(request, server)
            if request.endpoint:
                reply = await self._handler.answer(request.endpoint, request, receive)
            elif request.method == "GET" and (cached := self._cache.current().get(request.path)):
                reply, scope["route"] = cached
            else:
                await self._pass_on(scope, receive, send, request)
        except ClientDisconnect:
            reply = Reply(b"", CLIENT_GONE)
        except Exception as failure:
            reply = self._error_reply(request, failure)
        if reply is not None and "status" not in scope:
            scope["status"] = reply.status
            await self._send(reply, request.id, send)
        return self._record(request, scope.get("status", CLIENT_GONE), scope.get("route"))

    def offer(
        self,
        url: bytes,
        headers: RequestHeaders,
        body: bytes,
        server: Address,
        send: Callable[[int, Headers, bytes], None],
    ) -> bool:
        """Take a whole, small POST if it is a valid prediction; `send` is then called soon.

        Anything else is declined, and comes again as ASGI.
        """
        if len(url) > MAX_CACHED_PATH:
            return False
        request = self._begin("POST", _path_in(url), self._prefix, headers)
        if request.endpoint is None:
            return False

        def finish(outcome: Outcome) -> None:
            reply = outcome if isinstance(outcome, Reply) else self._error_reply(request, outcome)
            send(reply.status, _head(reply, request.id), reply.body)
            self._record(request, reply.status)

        try:
            self._admit(request, server)
            return self._handler.offer(request.endpoint, request, body, finish)
        except Exception:
            return False

    def _begin(self, method: str, path: str, prefix: str, headers: RequestHeaders) -> Request:
        request_id = headers.get(b"x-request-id")
        if not request_id or not _REQUEST_ID.fullmatch(request_id):
            request_id = self._id_prefix + b"%x" % next(self._id_numbers)
        match = self._cached_match if len(path) <= MAX_CACHED_PATH else self._match
        path, endpoint, params = match(path, prefix)
        return Request(request_id, perf_counter(), method, headers, path, endpoint, params)

    def _match(self, path: str, prefix: str) -> tuple[str, Endpoint | None, dict[str, str]]:
        if path.startswith(prefix + "/"):
            path = path.removeprefix(prefix)
        for pattern, endpoint in self._endpoints:
            if found := pattern.match(path):
                return path, endpoint, found.groupdict()
        return path, None, {}

    def _admit(self, request: Request, server: Address) -> bool:
        """Say whether a request may see model data. Raises unless it may go on."""
        if not self._access.admits(request.method, server, request.headers):
            if request.endpoint or not any(each.match(request.path) for each in self._open):
                raise key_needed()
            return False
        if request.endpoint and request.method != "POST":
            raise Refusal(405, "This route takes POST.", {"allow": "POST"})
        return True

    def _error_reply(self, request: Request, failure: Exception) -> Reply:
        if isinstance(failure, UserError | HTTPException):
            refusal = as_refusal(failure)
        else:
            fields = {"request_id": request.id.decode()}
            log.error("unexpected error", exc_info=failure, extra={"fields": fields})
            message = f"Internal error. The log has it under the request id {request.id.decode()}."
            refusal = Refusal(500, message)
        # Its frames may hold a large body, in a cycle that only the collector would free.
        failure.__traceback__ = None
        protocol = protocol_at(request.path, self._protocols)
        status = protocol.statuses.get(refusal.status_code, refusal.status_code)
        given = refusal.headers or {}
        headers = [(name.lower().encode(), value.encode()) for name, value in given.items()]
        return Reply(to_json(protocol.error_body(refusal)), status, headers=headers)

    def _record(self, request: Request, status: int, fastapi_route: object = None) -> None:
        seconds = perf_counter() - request.started
        # A pattern, never the path: nothing that a client types may become a label.
        route = getattr(request.endpoint or fastapi_route, "path", "other")
        self._count_request(route, status, seconds)
        if self._request_log:
            fields = {"request_id": request.id.decode(), "method": request.method, "route": route}
            outcome = {"status": status, "seconds": round(seconds, 6)}
            log.info("request", extra={"fields": fields | outcome})

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send, request: Request) -> None:
        replies = self._cache.current()

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                scope["status"] = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", request.id),
                    NO_SNIFFING,
                ]
            elif scope["status"] == 200 and scope["route"].path in self._cached_routes:
                replies.keep(request.path, message["body"], scope["route"])
            await send(message)

        await self._routes(scope, receive, send_with_id)

    async def _send(self, reply: Reply, request_id: bytes, send: Send) -> None:
        head, body = _head(reply, request_id), reply.body
        await send({"type": "http.response.start", "status": reply.status, "headers": head})
        if len(body) <= REPLY_PART_BYTES:
            return await send({"type": "http.response.body", "body": body})
        # Each part waits for the client to take the last, so a slow one shows in the budget.
        with self._handler.budget.holding_reply(len(body)):
            for start in range(0, len(body), REPLY_PART_BYTES):
                part = memoryview(body)[start : start + REPLY_PART_BYTES]
                await send({"type": "http.response.body", "body": part, "more_body": True})
            return await send({"type": "http.response.body"})


@lru_cache(maxsize=1024)
def _path_in(url: bytes) -> str:
    return unquote(url.partition(b"?")[0].decode("latin-1"))


def _closing_unless_read(
    headers: RequestHeaders, receive: Receive, send: Send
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
