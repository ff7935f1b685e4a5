"""`gnb serve`: listening, and running the workers."""

import logging
import shlex
import signal
import socket
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from gnb.api.application import create_gateway, with_cors
from gnb.api.monitoring import logs
from gnb.api.monitoring.prediction_log import prepare_folder
from gnb.api.transport.access import OPEN_ADVICE, reaches_other_machines
from gnb.errors import UserError, listing
from gnb.registry.catalog import Catalog
from gnb.settings import Settings, load_settings

# `FastConnection` extends uvicorn's internals. Run tests/api on another version before adding it.
TESTED_UVICORNS = ("0.58.0", "0.59.0")
KEEP_ALIVE_SECONDS = 75  # longer than proxies keep an idle connection, so they close it first
SHUTDOWN_SECONDS = 25
# While a large job runs Python code, the event loop waits this long after each system call.
SWITCH_SECONDS = 0.001

log = logging.getLogger("gnb")


class _Supervisor(Multiprocess):
    def terminate_all(self) -> None:
        # Left open here, the port would queue connections that no worker is going to take.
        for listener in self.sockets:
            listener.close()
        super().terminate_all()


def serve(flags: dict[str, Any]) -> None:
    settings = load_settings(**flags)
    logs.configure("gnb", settings.log_level)
    catalog = Catalog(settings.registry)
    if settings.prediction_log:
        prepare_folder(settings.prediction_log, catalog)  # or each worker would fail, and restart
    with _listen(settings) as listener:
        print(_greeting(listener, catalog, settings), file=sys.stderr, flush=True)
        if not reaches_other_machines(listener.getsockname()[0]):
            settings = settings.model_copy(update={"public": False})  # so it keeps to its own names
        if reason := _why_no_fast_path(settings):
            log.warning("Using uvicorn's stock h11 protocol, which is slower: %s.", reason)
            settings = settings.model_copy(update={"fast_path": False})
        if settings.workers > 1:
            return _supervise(settings, listener)
        # uvicorn raises the signal again once it has finished the requests in flight.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        with suppress(KeyboardInterrupt):
            uvicorn.Server(_config(settings, catalog)).run([listener])
    return None


def _why_no_fast_path(settings: Settings) -> str | None:
    if not settings.fast_path:
        return "GNB_FAST_PATH is off"
    if uvicorn.__version__ not in TESTED_UVICORNS:
        tested = listing(TESTED_UVICORNS)
        return f"the fast path is tested with uvicorn {tested}, and this is {uvicorn.__version__}"
    return None


def _supervise(settings: Settings, listener: socket.socket) -> None:
    try:
        if settings.state_dir:
            settings.state_dir.mkdir(parents=True, exist_ok=True)
        state = TemporaryDirectory(prefix="gnb-", dir=settings.state_dir)
    except OSError as cause:
        raise UserError(
            f"The workers have nowhere to share their counts ({cause}). "
            "Set GNB_STATE_DIR to a folder that they can write."
        ) from cause
    with state as folder:
        shared = settings.model_copy(update={"state_dir": Path(folder)})
        _Supervisor(_config(shared, None), [listener]).run()


def _listen(settings: Settings) -> socket.socket:
    where = f"{settings.host}:{settings.port}"
    try:
        found = socket.getaddrinfo(
            settings.host or "0.0.0.0", settings.port, type=socket.SOCK_STREAM
        )
        family, *_, address = min(found)  # IPv4, if the name has both
        if reaches_other_machines(str(address[0])) and not (settings.api_keys or settings.public):
            raise UserError(
                f"{settings.host} would open the models to other machines. {OPEN_ADVICE}"
            )
        both = address[0] == "::" and socket.has_dualstack_ipv6()  # all addresses, so IPv4's too
        return socket.create_server(address, family=family, backlog=2048, dualstack_ipv6=both)
    except OSError as cause:
        raise UserError(
            f"Cannot listen on {where}: {cause.strerror}. Try another --host or --port."
        ) from cause


def _greeting(listener: socket.socket, catalog: Catalog, settings: Settings) -> str:
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    loaded = sorted(map(str, catalog.loaded()))
    lines = [f"Loaded {listing(loaded)} from {catalog.root}."]
    if not catalog.entries:
        lines = [
            f"There are no models in {catalog.root} yet. To make one, with no restart, run: "
            f"gnb train FILE --target COLUMN --registry {shlex.quote(str(catalog.root))}"
        ]
    lines += dict.fromkeys(
        why for entry in catalog.entries.values() for why in entry.problems.values()
    )
    if settings.prediction_log:
        lines.append(f"Logging every prediction under {settings.prediction_log}.")
    return "\n".join([*lines, f"Listening on {url} (playground at /, API docs at /docs)"])


def _config(settings: Settings, catalog: Catalog | None) -> uvicorn.Config:
    logs.configure("uvicorn", "warning")
    return uvicorn.Config(
        partial(_start_worker, settings, catalog),
        factory=True,
        interface="asgi3",
        lifespan="on",
        http="gnb.api.server.fast_path:FastConnection" if settings.fast_path else "h11",
        ws="none",
        workers=settings.workers,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        timeout_lame_duck=settings.drain_seconds,
        timeout_worker_healthcheck=30,
    )


def _start_worker(settings: Settings, catalog: Catalog | None) -> ASGIApp:
    logs.configure("uvicorn", "warning")
    gateway = create_gateway(settings, catalog)
    if settings.fast_path:
        # Another uvicorn may lack what this imports.
        from gnb.api.server.fast_path import FastConnection

        FastConnection.gateway = gateway
        FastConnection.timeout_seconds = settings.client_timeout_seconds
    sys.setswitchinterval(SWITCH_SECONDS)
    return with_cors(gateway, settings)
