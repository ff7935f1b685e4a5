"""Replies that depend only on the registry, kept until the server next looks at it."""

from typing import NamedTuple

from gnb.api.endpoint import Reply
from gnb.registry.catalog import Catalog

MAX_REPLIES, MAX_REPLY_BYTES = 64, 1 << 20
NO_SNIFFING = (b"x-content-type-options", b"nosniff")


class Cached(NamedTuple):
    reply: Reply
    route: object  # FastAPI's


class Replies(dict[str, Cached]):
    """By path."""

    def keep(self, path: str, body: bytes, route: object) -> None:
        if len(self) < MAX_REPLIES and len(body) <= MAX_REPLY_BYTES:
            self[path] = Cached(Reply(body, headers=[NO_SNIFFING]), route)


class ReplyCache:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._entries, self._replies = catalog, catalog.entries, Replies()

    def current(self) -> Replies:
        """Take this before making a reply, so that one made across a change is not found again."""
        if self._catalog.entries is not self._entries:
            self._entries, self._replies = self._catalog.entries, Replies()
        return self._replies
