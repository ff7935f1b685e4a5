"""The ASGI application, for `uvicorn gnb.asgi:app` and other runners."""

from gnb.api.application import create_app
from gnb.settings import load_settings

app = create_app(load_settings())
