"""The ASGI application, for `uvicorn app.main:app` and other runners."""

from app.api.application import create_app
from app.settings import load_settings

app = create_app(load_settings())
