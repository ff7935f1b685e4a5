"""The pages and their assets. All come from installed packages, by relative URL."""

from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from app.api.errors import Refusal
from app.api.exchange import JSON


def _folder(package: str) -> Path:
    """Find a package without importing it."""
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


_OURS = _folder("app.web") / "static"
_FOLDERS = (_OURS, _folder("fastapi_offline") / "static")
_ASSETS = {file.name: file for folder in _FOLDERS for file in folder.iterdir() if file.is_file()}
_ASSETS["plotly.min.js"] = _folder("plotly") / "package_data" / "plotly.min.js"
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "worker-src blob:; frame-ancestors 'self'"
)

router = APIRouter(include_in_schema=False)


def _page(name: str) -> Response:
    return FileResponse(_OURS / name, headers={"content-security-policy": _POLICY})


@router.get("/")
async def playground() -> Response:
    return _page("playground.html")


@router.get("/docs")
async def docs() -> Response:
    return _page("docs.html")


@router.get("/redoc")
async def redoc() -> Response:
    return _page("redoc.html")


@router.get("/static/{file}")
async def static(file: str) -> Response:
    if file not in _ASSETS:
        raise Refusal(404, "Not Found")
    return FileResponse(_ASSETS[file])


@router.get("/openapi.json")
def openapi(request: Request) -> Response:
    document = request.app.state.documents.get(with_models=request.scope["admitted"])
    return Response(document, media_type=JSON, headers={"cache-control": "no-store"})
