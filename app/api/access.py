"""Who may call: keys, and the refusal to be open to other machines by accident."""

import hashlib
import ipaddress
from collections.abc import Mapping
from functools import lru_cache

from app.api.errors import Refusal
from app.settings import Settings

OPEN_ADVICE = (
    "Set GNB_API_KEYS to require a key, or say that open access is meant with --public or "
    "GNB_PUBLIC=true."
)


@lru_cache(maxsize=64)
def reaches_other_machines(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:  # a Unix socket, or a test client
        return False
    return not (getattr(address, "ipv4_mapped", None) or address).is_loopback


class Access:
    def __init__(self, settings: Settings) -> None:
        # Looking up digests takes a time that says nothing about the keys themselves.
        self._digests = {hashlib.sha256(key.encode()).digest() for key in settings.api_keys}
        self._local_only = not settings.api_keys and not settings.public

    def admits(self, server: tuple[str, int | None] | None, headers: Mapping[bytes, bytes]) -> bool:
        """Say whether a request may see model data. Raises if it may see nothing at all."""
        if self._local_only and server and reaches_other_machines(server[0]):
            raise Refusal(403, f"This server is not open to other machines. {OPEN_ADVICE}")
        if not self._digests:
            return True
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        keys = (
            token.strip() if scheme.lower() == b"bearer" else b"",
            headers.get(b"x-api-key", b""),
        )
        return any(hashlib.sha256(key).digest() in self._digests for key in keys if key)


def key_needed() -> Refusal:
    message = "A valid key is needed. Send it as `Authorization: Bearer KEY` or `X-API-Key: KEY`."
    return Refusal(401, message, {"www-authenticate": "Bearer"})
