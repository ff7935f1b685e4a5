"""What the routes share: the settings, the loaded versions and the counts."""

from functools import cached_property
from typing import Annotated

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


class Served:
    """A version, with what its requests need. Made on its first request."""

    def __init__(self, version: Version, settings: Settings) -> None:
        self.version, self._settings = version, settings
        self.classes = version.artifact.model.classes
        self.class_keys = version.class_keys
        self.labels = np.array(self.classes, dtype=object)  # `labels[best].tolist()` is JSON-ready

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.version, self._settings, Schemas(self.version))

    @cached_property
    def lenient_decoder(self) -> LenientDecoder:
        return LenientDecoder(self.version, self._settings, self.decoder.schemas)


class Service:
    def __init__(self, settings: Settings, catalog: Catalog) -> None:
        self.settings, self.catalog = settings, catalog
        folder = settings.prediction_log
        self.prediction_log = PredictionLog(folder, catalog) if folder else None
        self.monitor = Monitor(settings, catalog, self.prediction_log)
        self._served: dict[Version, Served] = {}

    def served(self, reference: str) -> Served:
        """Raises `NotFound` or `Damaged`."""
        version = self.catalog.get(reference)
        return self._served.get(version) or self._served.setdefault(
            version, Served(version, self.settings)
        )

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
