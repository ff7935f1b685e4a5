"""All workers' counts as Prometheus metrics."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from gnb.api.monitoring.counts import LATENCY_BOUNDS, MAX_SERIES, Counts, class_labels
from gnb.api.monitoring.drift import Baseline, Window, baseline_of, recent_blocks
from gnb.errors import UserError
from gnb.registry.catalog import Catalog
from gnb.registry.reference import Reference

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
FEATURES_OF_A_WIDE_MODEL = 25  # that have series of their own

_VERSION = ["model", "version"]
_DRIFT = {
    "drifted": ("gnb_feature_drifted", "1 if a feature's recent values differ from training's."),
    "distance": ("gnb_feature_drift_distance", "How far they differ, from 0 to 1."),
    "missing_rate": ("gnb_feature_missing_ratio", "The share of recent rows without the feature."),
}


class _Compared(NamedTuple):
    model: str
    version: int
    baseline: Baseline
    window: Window


def exposition(catalog: Catalog, workers: list[Counts], window_rows: int) -> bytes:
    compared = tuple(_in_use(catalog, workers, window_rows))
    return generate_latest(_Collector(catalog, workers)) + _drift_text(compared)


def _family(
    kind: Any, name: str, about: str, labels: list[str], values: Mapping[Any, float]
) -> Metric:
    family = kind(name, about, labels=labels)
    for key, value in values.items():
        family.add_metric(list(map(str, key)), value)
    return family  # type: ignore[no-any-return]


_counter, _gauge = partial(_family, CounterMetricFamily), partial(_family, GaugeMetricFamily)


class _Collector(Collector):
    def __init__(self, catalog: Catalog, workers: list[Counts]) -> None:
        self._catalog, self._workers = catalog, workers
        self._versions = [counts for worker in workers for counts in worker.versions]

    def collect(self) -> Iterator[Metric]:
        for families in (self._rows(), self._requests(), self._registry()):
            yield from families

    def _rows(self) -> Iterator[Metric]:
        predictions: Counter[Any] = Counter()
        outliers: Counter[Any] = Counter()
        for version in self._catalog.loaded():  # a series that starts at 0 has a first rise
            outliers[version.name, version.number] = 0
            for key in class_labels(version):
                predictions[version.name, version.number, key] = 0
        for counts in self._versions:
            outliers[counts.model, counts.version] += counts.outliers
            predictions.update(
                {(counts.model, counts.version, k): n for k, n in counts.predictions.items()}
            )
        yield _counter("gnb_predictions", "Rows predicted.", [*_VERSION, "class"], predictions)
        yield _counter("gnb_outliers", "Rows flagged as outliers.", _VERSION, outliers)
        written = sum(worker.logged_rows for worker in self._workers)
        yield CounterMetricFamily("gnb_prediction_log_rows", "Rows written to the log.", written)
        dropped = sum(worker.dropped_rows for worker in self._workers)
        yield CounterMetricFamily("gnb_prediction_log_dropped_rows", "Rows not logged.", dropped)

    def _requests(self) -> Iterator[Metric]:
        totals: Counter[Any] = Counter()
        by_route = defaultdict(list)
        for counts in (each for worker in self._workers for each in worker.requests):
            totals[counts.route, counts.status] += sum(counts.buckets)
            by_route[counts.route].append(counts)
        yield _counter("gnb_requests", "Requests answered.", ["route", "status"], totals)
        latency = HistogramMetricFamily(
            "gnb_request_duration_seconds", "Time to answer.", labels=["route"]
        )
        bounds = [*map(str, map(float, LATENCY_BOUNDS)), "+Inf"]
        for route, parts in by_route.items():
            buckets = accumulate(np.sum([part.buckets for part in parts], axis=0).tolist())
            latency.add_metric(
                [route], list(zip(bounds, buckets, strict=True)), sum(p.seconds for p in parts)
            )
        yield latency

    def _registry(self) -> Iterator[Metric]:
        catalog = self._catalog
        loaded = {(version.name, version.number): 1 for version in catalog.loaded()}
        for counts in self._versions:  # loaded on first use, perhaps by another worker
            entry = catalog.entries.get(counts.model)
            if counts.loaded and entry and counts.version in entry.versions:
                loaded[counts.model, counts.version] = 1
        yield _gauge("gnb_version_loaded", "1 for each loaded version.", _VERSION, loaded)
        entries = catalog.entries.items()
        aliases = {
            (name, alias): n for name, entry in entries for alias, n in entry.aliases.items()
        }
        yield _gauge(
            "gnb_alias_version", "The version that an alias serves.", ["model", "alias"], aliases
        )
        problems = {(name,): len(entry.problems) for name, entry in entries}
        yield _gauge(
            "gnb_model_problems",
            "Aliases and files of a model that cannot be used.",
            ["model"],
            problems,
        )
        failures = sum(worker.load_failures for worker in self._workers)
        yield CounterMetricFamily(
            "gnb_load_failures", "Versions that a worker could not load.", failures
        )


def _in_use(catalog: Catalog, workers: list[Counts], window_rows: int) -> Iterator[_Compared]:
    # A dead worker's recent rows still count for a version that is loaded here.
    here = {(version.name, version.number) for version in catalog.loaded()}
    counted = (counts for worker in workers for counts in worker.versions)
    versions = (c for c in counted if c.loaded or (c.blocks and (c.model, c.version) in here))
    for reference in dict.fromkeys(Reference(c.model, str(c.version)) for c in versions):
        with suppress(UserError):
            version = catalog.peek(reference)
            if baseline := baseline_of(version):
                window = baseline.compare(recent_blocks(version, workers, window_rows))
                yield _Compared(version.name, version.number, baseline, window)


@lru_cache(maxsize=1)
def _drift_text(compared: tuple[_Compared, ...]) -> bytes:
    return generate_latest(_DriftCollector(compared))


class _DriftCollector(Collector):
    def __init__(self, compared: tuple[_Compared, ...]) -> None:
        self._compared = compared

    def collect(self) -> Iterator[Metric]:
        windows = {(each.model, each.version): each.window for each in self._compared}
        rows = {key: window.rows for key, window in windows.items()}
        yield _gauge("gnb_drift_window_rows", "Recent rows compared.", _VERSION, rows)
        drifted = {key: window.drifted.sum() for key, window in windows.items()}
        yield _gauge("gnb_drifted_features", "Features that have drifted.", _VERSION, drifted)
        for figure, (name, about) in _DRIFT.items():
            values = dict(each for one in self._compared for each in _by_feature(one, figure))
            yield _gauge(name, about, [*_VERSION, "feature"], values)


def _by_feature(compared: _Compared, figure: str) -> Iterator[tuple[tuple[object, ...], float]]:
    """Drifted features come first, then important ones, so that an alert's series stays."""
    model, version, baseline, window = compared
    ranked = baseline.by_importance
    most = MAX_SERIES if len(ranked) <= MAX_SERIES else FEATURES_OF_A_WIDE_MODEL
    shown = ranked[np.argsort(~window.drifted[ranked], kind="stable")[:most]].tolist()
    for at, value in zip(shown, getattr(window, figure)[shown].tolist(), strict=True):
        if not math.isnan(value):
            yield (model, version, baseline.features[at].name), value
