"""The drift report: all workers' recent rows against a version's training rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gnb.api.monitoring.counts import Block, Counts, newest
from gnb.bayes import drift
from gnb.bayes.arrays import Flags, Floats, Integers
from gnb.bayes.inputs import Input
from gnb.registry import files
from gnb.registry.records import Summary
from gnb.registry.store import Version

BINNED_VALUES = 1 << 16  # at a time, to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Window:
    """How recent rows compare. A figure is NaN while there are too few rows for it."""

    blocks: list[Block]
    rows: int
    live: Floats  # by bin, and the rest by feature
    p_value: Floats
    distance: Floats
    missing_rate: Floats

    @property
    def drifted(self) -> Flags:
        return self.p_value < drift.FALSE_ALARM_RATE / len(self.p_value)


class Baseline:
    """A version's training rows in bins."""

    def __init__(self, features: tuple[Input, ...], summary: Summary) -> None:
        self.features, self.known = features, summary.features
        self.bins = drift.Bins(features, [each.edges for each in self.known])
        self.counts = np.concatenate([np.sum(each.counts, 0, float) for each in self.known])
        self.by_importance = np.argsort([-each.importance for each in self.known], kind="stable")
        self._last: Window | None = None

    def count(self, values: Floats) -> Integers:
        """Return how many of the (features, rows) values fall in each bin."""
        counts, step = np.zeros(len(self.counts), np.intp), max(1, BINNED_VALUES // len(values))
        for at in range(0, values.shape[1], step):
            np.add.at(counts, self.bins.find(values[:, at : at + step]).ravel(), 1)
        return counts

    def compare(self, blocks: list[Block]) -> Window:
        """Return the very same window as last time if no row has come since."""
        if (window := self._last) is None or window.blocks != blocks:
            rows = sum(block.rows for block in blocks)
            live = np.zeros(len(self.counts))
            for block in blocks:
                live += block.bins
            unknown = np.full(len(self.features), np.nan)
            enough = rows >= drift.MIN_ROWS
            p_value, distance = (
                self.bins.compare(self.counts, live) if enough else (unknown, unknown)
            )
            missing_rate = live[self.bins.missing] / rows if rows else unknown
            window = self._last = Window(blocks, rows, live, p_value, distance, missing_rate)
        return window


_baselines: WeakKeyDictionary[Version, Baseline] = WeakKeyDictionary()


def baseline_of(version: Version) -> Baseline | None:
    """Return None for a version that was made without data. Raises `Damaged`."""
    if version not in _baselines and (summary := version.brief_summary):
        _baselines[version] = Baseline(version.artifact.model.inputs, summary)
    return _baselines.get(version)


def recent_blocks(version: Version, workers: list[Counts], window_rows: int) -> list[Block]:
    key = (version.name, version.number, version.artifact.files.get(files.SUMMARY))
    own = (
        c for worker in workers for c in worker.versions if (c.model, c.version, c.summary) == key
    )
    return newest([block for counts in own for block in counts.blocks], window_rows)


def drift_report(version: Version, workers: list[Counts], window_rows: int) -> dict[str, Any]:
    model, blocks = version.artifact.model, recent_blocks(version, workers, window_rows)
    predicted = sum((np.array(block.predicted) for block in blocks), np.zeros(len(model.classes)))
    rows, features = int(predicted.sum()), []
    note = "This version was imported without data, so there is nothing to compare with."
    if baseline := baseline_of(version):
        features = list(_features(baseline, baseline.compare(blocks)))
        note = (
            f"Drift needs {drift.MIN_ROWS} recent rows, and this has seen {rows}."
            if rows < drift.MIN_ROWS
            else ""
        )
    return {
        "model": version.name,
        "version": version.number,
        "rows": rows,
        "window_rows": window_rows,
        "note": note or None,
        "drifted": [feature["name"] for feature in features if feature["drifted"]],
        "features": features,
        "classes": [
            {
                "name": label,
                "training": count / sum(model.class_count),
                "predicted": seen / rows if rows else None,
            }
            for label, count, seen in zip(
                model.classes, model.class_count, predicted.tolist(), strict=True
            )
        ],
    }


def _features(baseline: Baseline, window: Window) -> Iterator[dict[str, Any]]:
    """NaN is sent as null."""
    drifted = window.drifted
    for at, feature in enumerate(baseline.features):
        own = slice(baseline.bins.starts[at], baseline.bins.missing[at] + 1)
        training = baseline.counts[own] / baseline.counts[own].sum()
        yield {
            "name": feature.name,
            "drifted": drifted[at],
            "p_value": window.p_value[at],
            "distance": window.distance[at],
            "missing_rate": window.missing_rate[at],
            "training_missing_rate": training[-1],
            "bins": [*_bin_names(feature, baseline.known[at].edges), "(missing)"],
            "training": training,
            "live": window.live[own] / max(window.rows, 1),
        }


def _bin_names(feature: Input, edges: Sequence[float]) -> list[str]:
    if feature.categories:
        return [*feature.categories, "(unknown)"]
    # Edges lie a hair below round numbers, and the names give the round ones.
    digits = 1 - int(np.floor(np.log10(edges[1] - edges[0]) + 1e-6))
    shown = [f"{round(edge, digits) + 0:.12g}" for edge in edges]
    return [
        f"under {shown[0]}",
        *(f"{low} to {high}" for low, high in pairwise(shown)),
        f"from {shown[-1]}",
    ]
