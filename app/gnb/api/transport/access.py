"""Who may call: keys, and the refusal to be open to other machines or to web pages by accident."""

import hashlib
import ipaddress
import re
import socket
from functools import lru_cache

from gnb.api.endpoint import CSV, JSON
from gnb.api.errors import Refusal
from gnb.api.transport.headers import RequestHeaders, media_type
from gnb.settings import Settings

OPEN_ADVICE = (
    "Set GNB_API_KEYS to require a key, or say that open access is meant with --public or "
    "GNB_PUBLIC=true."
)
MAX_HOST_BYTES = 300

Address = tuple[str, int | None] | None  # where a connection reached the server, as ASGI gives it


def _ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:  # a name, a Unix socket, or a test client
        return None
    return getattr(address, "ipv4_mapped", None) or address


@lru_cache(maxsize=64)
def reaches_other_machines(host: str) -> bool:
    address = _ip_address(host)
    return address is not None and not address.is_loopback


class Access:
    def __init__(self, settings: Settings) -> None:
        # Looking up digests takes a time that says nothing about the keys themselves.
        self._digests = {hashlib.sha256(key.encode()).digest() for key in settings.api_keys}
        self._public, self._origins = settings.public, settings.cors_origins
        named = settings.allowed_hosts
        self._any_host = "*" in named or (settings.public and not named)
        self._hosts = set(
            map(_host_name, ("localhost", socket.gethostname(), settings.host, *named))
        )
        self._check_way_in = lru_cache(maxsize=64)(self._check_address_and_host)

    def admits(self, method: str, server: Address, headers: RequestHeaders) -> bool:
        """Say whether a request may see model data. Raises if it may see nothing at all."""
        if self._digests:
            return self._has_key(headers)
        self._check_way_in(server, headers.get(b"host", b"")[:MAX_HOST_BYTES])
        if b"origin" in headers and method == "POST":
            self._check_origin(headers)
        return True

    def _has_key(self, headers: RequestHeaders) -> bool:
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        keys = (
            token.strip() if scheme.lower() == b"bearer" else b"",
            headers.get(b"x-api-key", b""),
        )
        return any(hashlib.sha256(key).digest() in self._digests for key in keys if key)

    def _check_address_and_host(self, server: Address, host: bytes) -> None:
        """A web page can point its own name at this machine (DNS rebinding), but not an address."""
        if server is None or _ip_address(server[0]) is None:
            return
        if not self._public and reaches_other_machines(server[0]):
            raise Refusal(403, f"This server is not open to other machines. {OPEN_ADVICE}")
        name = _host_name(host.decode("latin-1"))
        own = name in self._hosts or name.endswith(".localhost") or _ip_address(name)
        if name and not own and not self._any_host:
            raise Refusal(
                403,
                f"This server has no keys, and does not answer to the name {name!r}. "
                "Add the name to GNB_ALLOWED_HOSTS, or set GNB_API_KEYS.",
            )

    def _check_origin(self, headers: RequestHeaders) -> None:
        """A browser asks CORS before it posts JSON or CSV, but not before it posts plain text."""
        origin = headers[b"origin"].decode("latin-1")
        same_origin = (
            origin.partition("://")[2] == headers.get(b"host", b"").decode("latin-1")
            or headers.get(b"sec-fetch-site") == b"same-origin"  # a proxy may have changed the host
        )
        allowed = origin in self._origins or "*" in self._origins
        if not (same_origin or allowed or media_type(headers) in (JSON, CSV)):
            raise Refusal(
                403, f"Pages of {origin[:200]!r} may not call this server. See GNB_CORS_ORIGINS."
            )


def _host_name(host: str) -> str:
    """Return a Host header's name or address, without its port."""
    return re.sub(r":\d*$", "", host).strip("[]").removesuffix(".").lower()


def key_needed() -> Refusal:
    message = "A valid key is needed. Send it as `Authorization: Bearer KEY` or `X-API-Key: KEY`."
    return Refusal(401, message, {"www-authenticate": "Bearer"})
