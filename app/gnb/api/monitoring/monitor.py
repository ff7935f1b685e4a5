"""Counting requests and rows: a few appends in the request, and the sums outside it."""

import asyncio
import time
from bisect import bisect_left
from contextlib import suppress

import msgspec
import numpy as np

from gnb.api.monitoring.counts import (
    LATENCY_BOUNDS,
    Block,
    Counts,
    RequestCounts,
    SharedCounts,
    VersionCounts,
    class_labels,
    newest,
)
from gnb.api.monitoring.drift import baseline_of
from gnb.api.monitoring.prediction_log import PredictionLog
from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.model import Model
from gnb.bayes.scoring import Prediction
from gnb.errors import Damaged
from gnb.registry import files
from gnb.registry.catalog import Catalog
from gnb.registry.store import Version
from gnb.settings import Settings

MAX_UNCOUNTED_ROWS = 8_000
MAX_UNCOUNTED_VALUES = 4_000_000
BLOCK_ROWS = 200  # a block takes in later rows until it has this many

_Sample = tuple[Floats, Integers]


class _Traffic:
    """One version's rows since the counts were last summed."""

    def __init__(self, model: Model, window_rows: int) -> None:
        self.predicted, self.outliers = np.zeros(len(model.classes), dtype=int), 0
        self.recent: list[_Sample] = []  # the newest, up to a window of them
        self._window_rows = window_rows
        self._uncounted: list[tuple[Floats, Prediction]] = []
        self._uncounted_rows = 0
        self._most_rows = min(MAX_UNCOUNTED_ROWS, MAX_UNCOUNTED_VALUES // len(model.inputs))

    def add(self, values: Floats, prediction: Prediction) -> None:
        self._uncounted.append((values, prediction))
        self._uncounted_rows += values.shape[1]
        if self._uncounted_rows > self._most_rows:
            self.count(thin_from=MAX_UNCOUNTED_ROWS)

    def count(self, thin_from: int = 0) -> None:
        """Sampling is slow, so batches of up to `thin_from` rows are kept whole for now."""
        batches, self._uncounted, self._uncounted_rows = self._uncounted, [], 0
        if batches:
            best = np.concatenate([prediction.best for _, prediction in batches])
            self.predicted += np.bincount(best, minlength=len(self.predicted))
            self.outliers += int(np.count_nonzero(np.concatenate([p.outliers for _, p in batches])))
        candidates = [*self.recent, *((values, prediction.best) for values, prediction in batches)]
        self.recent, rows = [], 0
        while candidates and rows < self._window_rows:
            sample = candidates.pop()
            self.recent.append(self._thinned(*sample) if len(sample[1]) > thin_from else sample)
            rows += len(self.recent[-1][1])
        self.recent.reverse()

    def _thinned(self, values: Floats, best: Integers) -> _Sample:
        if len(best) <= self._window_rows:
            return values, best
        chosen = np.random.default_rng(len(best)).choice(
            len(best), self._window_rows, replace=False
        )
        return values[:, chosen], best[chosen]


class Monitor:
    """`count_*` are for the event loop only."""

    def __init__(self, settings: Settings, catalog: Catalog, log: PredictionLog | None) -> None:
        self._window_rows, self._catalog = settings.drift_window_rows, catalog
        self._log = log
        self._shared = SharedCounts(settings)
        self._requests: dict[tuple[str, int], RequestCounts] = {}
        self._traffic: dict[Version, _Traffic] = {}
        self._versions: dict[str, VersionCounts] = {}
        self._summing = asyncio.Lock()

    def count_request(self, route: str, status: int, seconds: float) -> None:
        counts = self._requests.get((route, status))
        if counts is None:
            buckets = [0] * (len(LATENCY_BOUNDS) + 1)
            counts = self._requests[route, status] = RequestCounts(route, status, buckets)
        counts.buckets[bisect_left(LATENCY_BOUNDS, seconds)] += 1
        counts.seconds += seconds

    def count_rows(self, version: Version, values: Floats, prediction: Prediction) -> None:
        traffic = self._traffic.get(version)
        if traffic is None:
            traffic = self._traffic[version] = _Traffic(version.artifact.model, self._window_rows)
        traffic.add(values, prediction)

    async def sum_counts(self) -> None:
        """Turn the rows held so far into counts, forget them, and share the counts."""
        async with self._summing:
            traffic, self._traffic = self._traffic, {}
            await asyncio.to_thread(self._sum_counts, traffic, list(self._requests.values()))

    async def of_all_workers(self) -> list[Counts]:
        await self.sum_counts()
        return await asyncio.to_thread(self._shared.read)

    def _sum_counts(self, traffic: dict[Version, _Traffic], requests: list[RequestCounts]) -> None:
        for version, rows in traffic.items():
            rows.count()
            counts = self._versions.setdefault(
                str(version), VersionCounts(version.name, version.number)
            )
            for key, predicted in zip(class_labels(version), rows.predicted.tolist(), strict=True):
                counts.predictions[key] = counts.predictions.get(key, 0) + predicted
            counts.outliers += rows.outliers
            with suppress(Damaged):  # the drift route says what is wrong with the summary
                self._add_block(version, counts, rows.recent)
        loaded = set(map(str, self._catalog.loaded()))
        for reference, counts in self._versions.items():
            counts.loaded = reference in loaded
            if not counts.loaded:  # its totals stay, so that they never fall
                counts.blocks = []
        totals = Counts(requests, list(self._versions.values()), self._catalog.failures)
        if self._log:
            totals.logged_rows, totals.dropped_rows = self._log.written_rows, self._log.dropped_rows
        self._shared.write(msgspec.json.encode(totals))

    def _add_block(self, version: Version, counts: VersionCounts, recent: list[_Sample]) -> None:
        if not recent or (baseline := baseline_of(version)) is None:
            return
        if counts.summary != (checksum := version.artifact.files[files.SUMMARY]):
            counts.summary, counts.blocks = checksum, []
        values, best = (np.concatenate(parts, axis=-1) for parts in zip(*recent, strict=True))
        predicted = np.bincount(best, minlength=len(version.class_keys))
        started, bins = time.time(), baseline.count(values)
        if counts.blocks and counts.blocks[-1].rows < BLOCK_ROWS and len(best) < self._window_rows:
            last = counts.blocks.pop()
            # It keeps its age, or a quiet worker's old rows would pass for recent ones.
            started, predicted, bins = last.time, predicted + last.predicted, bins + last.bins
        blocks = [*counts.blocks, Block.of(started, predicted, bins)]
        counts.blocks = newest(blocks, self._window_rows)
