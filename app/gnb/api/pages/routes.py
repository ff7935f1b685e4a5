"""The pages and their assets. All come from installed packages, by relative URL."""

from functools import cache

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from gnb.api.endpoint import JSON
from gnb.api.errors import Refusal
from gnb.web import assets

_FOLDERS = (assets.STATIC, assets.package_folder("fastapi_offline") / "static")
_ASSETS = {
    file.name: file
    for file in (assets.PLOTLY, *(file for folder in _FOLDERS for file in folder.iterdir()))
    if file.suffix in (".js", ".css")
}
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "worker-src blob:; frame-ancestors 'self'; script-src 'self'"
)
_REVALIDATE = {"cache-control": "no-cache"}  # or an upgrade would mix old scripts with new ones

router = APIRouter(include_in_schema=False)


def _page(name: str, more_scripts: str = "") -> Response:
    policy = {"content-security-policy": f"{_POLICY} {more_scripts}".strip()}
    return FileResponse(assets.STATIC / name, headers=policy | _REVALIDATE)


@router.get("/")
def playground() -> Response:
    # A report fetched with a key opens as a blob, which inherits this page's policy.
    return _page("playground.html", assets.report_script_sources())


@router.get("/docs")
async def docs() -> Response:
    return _page("docs.html")


@router.get("/redoc")
async def redoc() -> Response:
    return _page("redoc.html")


@cache
def _redoc_script() -> bytes:
    """ReDoc has no setting that stops it from fetching its logo from another host."""
    script = _ASSETS["redoc.standalone.js"].read_bytes()
    return script.replace(b"https://cdn.redoc.ly/redoc/logo-mini.svg", b"data:,")


@router.get("/static/{file}")
def static(file: str, request: Request) -> Response:
    if file not in _ASSETS:
        raise Refusal(404, "Not Found")
    if file == "redoc.standalone.js":
        return Response(_redoc_script(), media_type="text/javascript")
    response = StaticFiles().file_response(_ASSETS[file], _ASSETS[file].stat(), request.scope)
    response.headers.update(_REVALIDATE)
    return response


@router.get("/openapi.json")
def openapi(request: Request, example: str = "") -> Response:
    document = request.app.state.documents.get(example, with_models=request.scope["admitted"])
    return Response(document, media_type=JSON, headers={"cache-control": "no-store"})
