"""The ASGI application of a checkout: `uvicorn app.main:app`. Installed, it is `gnb.asgi:app`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))  # so that the checkout need not be installed

from gnb.asgi import app

__all__ = ["app"]
