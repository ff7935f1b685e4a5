"""The way in for every request: its id, access, errors and counts.

FastAPI's routing costs more than all the rest of a prediction, so predictions are answered here,
as plain ASGI. Every other route goes on to FastAPI.
"""

import itertools
import logging
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from time import perf_counter
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.access import Access, key_needed
from app.api.answering import Answerer
from app.api.errors import Refusal, as_refusal
from app.api.exchange import Endpoint, Protocol, Reply, to_json
from app.api.service import Service
from app.errors import UserError

REPLY_PART_BYTES = 1 << 20
CLIENT_GONE = 499

_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")

log = logging.getLogger("gnb")


class Gateway:
    def __init__(self, routes: ASGIApp, service: Service, protocols: Sequence[Protocol]) -> None:
        """The first protocol is our own, and owns every path that no other does."""
        self._routes, self._service, self._protocols = routes, service, protocols
        self._access, self._answerer = Access(service.settings), Answerer(service)
        self._endpoints = [
            (compile_path(e.path)[0], e) for each in protocols for e in each.endpoints
        ]
        self._open = [compile_path(path)[0] for each in protocols for path in each.probes]
        self._prefix = ("/" + service.settings.root_path.strip("/")).rstrip("/")
        self._match = lru_cache(maxsize=1024)(self._find_endpoint)
        self._ids = map((os.urandom(6).hex().encode() + b"-%x").__mod__, itertools.count())
        self._count_request = service.monitor.count_request
        self._request_log = service.settings.request_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._routes(scope, receive, send)
        started, headers, path = perf_counter(), dict(scope["headers"]), scope["path"]
        if (prefix := self._prefix or scope.get("root_path")) and path.startswith(prefix + "/"):
            scope["root_path"], path = prefix, path.removeprefix(prefix)
        request_id = headers.get(b"x-request-id")
        if request_id is None or not _REQUEST_ID.fullmatch(request_id):
            request_id = next(self._ids)
        endpoint, params = self._match(path)
        reply = None
        try:
            scope["admitted"] = self._access.admits(scope.get("server"), headers)
            if not scope["admitted"] and (
                endpoint or not any(each.match(path) for each in self._open)
            ):
                raise key_needed()
            if endpoint is None:
                await self._pass_on(scope, receive, send, request_id)
            elif scope["method"] == "POST":
                reply = await self._answerer.answer(endpoint, params, headers, receive)
            else:
                raise Refusal(405, "This route takes POST.", {"allow": "POST"})
        except ClientDisconnect:
            reply = Reply(b"", CLIENT_GONE)
        except Exception as failure:
            reply = self._failure(failure, path, request_id.decode())
        if reply is not None and "status" not in scope:
            scope["status"], body = reply.status, reply.body
            head = [
                (b"content-type", reply.media_type),
                (b"content-length", b"%d" % len(body)),
                (b"x-request-id", request_id),
                *reply.headers,
            ]
            await send({"type": "http.response.start", "status": reply.status, "headers": head})
            if len(body) <= REPLY_PART_BYTES:
                await send({"type": "http.response.body", "body": body})
            else:
                await self._send_in_parts(body, send)
        # A route's pattern, never its path: nothing that a client types may become a label.
        route = endpoint.path if endpoint else getattr(scope.get("route"), "path", "other")
        status, seconds = scope.get("status", CLIENT_GONE), perf_counter() - started
        self._count_request(route, status, seconds)
        if self._request_log:
            facts = {
                "method": scope["method"],
                "route": route,
                "status": status,
                "seconds": round(seconds, 6),
            }
            log.info("request", extra={"facts": {"request_id": request_id.decode(), **facts}})
        return None

    def _find_endpoint(self, path: str) -> tuple[Endpoint | None, dict[str, Any]]:
        for pattern, endpoint in self._endpoints:
            if found := pattern.match(path):
                return endpoint, found.groupdict()
        return None, {}

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send, request_id: bytes) -> None:
        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                scope["status"] = message["status"]
                added = [(b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message["headers"], *added]
            await send(message)

        await self._routes(scope, receive, send_with_id)

    async def _send_in_parts(self, body: bytes, send: Send) -> None:
        """Each part waits for the client to take the last, so a slow one is seen in the budget."""
        self._answerer.budget.held += len(body)
        try:
            for start in range(0, len(body), REPLY_PART_BYTES):
                part = body[start : start + REPLY_PART_BYTES]
                await send({"type": "http.response.body", "body": part, "more_body": True})
            await send({"type": "http.response.body"})
        finally:
            self._answerer.budget.held -= len(body)

    def _failure(self, failure: Exception, path: str, request_id: str) -> Reply:
        if isinstance(failure, UserError | HTTPException):
            refusal = as_refusal(failure)
        else:
            log.error(
                "unexpected error", exc_info=failure, extra={"facts": {"request_id": request_id}}
            )
            refusal = Refusal(
                500, f"Internal error. The log has it under the request id {request_id}."
            )
        # Its frames may hold a large body, in a cycle that only the collector would free.
        failure.__traceback__ = None
        protocol = next(each for each in reversed(self._protocols) if each.owns(path))
        status = protocol.statuses.get(refusal.status_code, refusal.status_code)
        headers = [
            (name.lower().encode(), value.encode())
            for name, value in (refusal.headers or {}).items()
        ]
        return Reply(to_json(protocol.word(refusal)), status, headers=headers)
