"""What the routes share: the settings, the loaded versions and the counts."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated
from weakref import WeakValueDictionary

import numpy as np
from fastapi import Depends, Request

from gnb.api.decoding.decoder import Decoder
from gnb.api.decoding.lenient import LenientDecoder
from gnb.api.decoding.schemas import Schemas
from gnb.api.errors import Refusal
from gnb.api.monitoring.monitor import Monitor
from gnb.api.monitoring.prediction_log import PredictionLog
from gnb.registry.catalog import Catalog
from gnb.registry.store import Version
from gnb.settings import Settings


class NotLoaded(Exception):
    """A version cannot be used until `Service.load` has been awaited."""

    def __init__(self, reference: str) -> None:
        self.reference = reference


class Served:
    """A version, with what its requests need. Made on its first request."""

    def __init__(self, version: Version, settings: Settings) -> None:
        self.version = version
        self.classes = version.artifact.model.classes
        self.class_keys = version.class_keys
        self.labels = np.array(self.classes, dtype=object)  # `labels[best].tolist()` is JSON-ready
        schemas = Schemas(version)
        self.decoder = Decoder(version, settings, schemas)
        self.lenient_decoder = LenientDecoder(version, settings, schemas)


class Service:
    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        self.settings, self.catalog = settings, catalog
        folder = settings.prediction_log
        self.prediction_log = PredictionLog(folder, catalog) if folder else None
        self.monitor = Monitor(settings, catalog, self.prediction_log)
        self._served: dict[Version, Served] = {}
        self._loading: WeakValueDictionary[str, asyncio.Future[Served]] = WeakValueDictionary()
        self._loaders = ThreadPoolExecutor(16, "loading")  # so that none waits behind a large one

    def served(self, reference: str) -> Served:
        """Raises `NotFound` or `Damaged`. It can take seconds, so it is not for the event loop."""
        version = self.catalog.get(reference)
        return self._served.get(version) or self._served.setdefault(
            version, Served(version, self.settings)
        )

    def served_now(self, reference: str) -> Served:
        """As `served`, but it raises `NotLoaded` rather than take any time."""
        version = self.catalog.get_if_loaded(reference)
        if version is None or (served := self._served.get(version)) is None:
            raise NotLoaded(reference)
        return served

    async def load(self, reference: str) -> Served:
        """As `served`, for the event loop. All who wait for one reference share a thread."""
        with suppress(NotLoaded):
            return self.served_now(reference)
        loading = self._loading.get(reference)
        if loading is None or loading.done():
            loading = asyncio.wrap_future(self._loaders.submit(self.served, reference))
            self._loading[reference] = loading
        return await asyncio.shield(loading)

    def check_ready(self) -> None:
        if not self.catalog.ready():
            raise Refusal(503, "No model can be served. /models and `gnb list` say why.")

    def refresh(self) -> None:
        self.catalog.refresh()
        for version in self._served.copy().keys() - self.catalog.loaded():
            del self._served[version]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentService = Annotated[Service, Depends(_service)]
