"""What the protocols share: finding the version in a path, naming it, and saying it is ready."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import Path, Request, Response

from gnb.api.errors import Refusal, as_refusal
from gnb.api.service import Served, Service
from gnb.errors import UserError

VERSION_HEADER, NOTES_HEADER = "gnb-version", "gnb-notes"
REFERENCE_HELP = "`NAME`, `NAME@VERSION` or `NAME@ALIAS`"

Reference = Annotated[str, Path(description=REFERENCE_HELP)]


def reference_in(params: Mapping[str, str]) -> str:
    name = params.get("name") or params["reference"]
    tag = params.get("version") or params.get("label")
    return f"{name}@{tag}" if tag else name


def version_headers(served: Served) -> list[tuple[bytes, bytes]]:
    return [(VERSION_HEADER.encode(), str(served.version).encode())]


async def if_ready(service: Service, request: Request, response: Response) -> Response:
    """Answer a probe of the path's version. Without a key, it learns only the status."""
    try:
        served = await service.load(reference_in(request.path_params))
    except UserError as failure:
        if request.scope["admitted"]:
            raise
        message = "That model is not ready. Send a key to learn why."
        raise Refusal(as_refusal(failure).status_code, message) from None
    if request.scope["admitted"]:
        response.raw_headers += version_headers(served)
    return response
