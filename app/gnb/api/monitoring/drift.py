"""The drift report: all workers' recent rows against a version's training rows."""

from itertools import pairwise
from typing import Any

import numpy as np

from gnb.api.monitoring.counts import Counts
from gnb.api.monitoring.monitor import newest
from gnb.bayes import drift
from gnb.bayes.arrays import Floats
from gnb.bayes.inputs import Input
from gnb.registry import files
from gnb.registry.records import FeatureSummary
from gnb.registry.store import Version


def drift_report(version: Version, workers: list[Counts], window_rows: int) -> dict[str, Any]:
    model, summary = version.artifact.model, version.brief_summary
    key = (version.name, version.number, version.artifact.files.get(files.SUMMARY))
    own = (
        c for worker in workers for c in worker.versions if (c.model, c.version, c.summary) == key
    )
    blocks = newest([block for counts in own for block in counts.blocks], window_rows)
    predicted = sum((np.array(block.predicted) for block in blocks), np.zeros(len(model.classes)))
    rows, features = int(predicted.sum()), []
    note = "This version was imported without data, so there is nothing to compare with."
    if summary is not None:
        ends = np.cumsum([len(known.counts[0]) for known in summary.features])
        bins = sum((np.array(block.bins) for block in blocks), np.zeros(ends[-1]))
        level = drift.FALSE_ALARM_RATE / len(model.inputs)
        each = zip(model.inputs, summary.features, np.split(bins, ends[:-1]), strict=True)
        features = [_feature(feature, known, live, level) for feature, known, live in each]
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


def _feature(feature: Input, known: FeatureSummary, live: Floats, level: float) -> dict[str, Any]:
    training, rows = np.sum(known.counts, axis=0, dtype=float), float(live.sum())
    p_value = distance = None
    if rows >= drift.MIN_ROWS:
        p_value, distance = drift.compare(training, live, ordered=feature.is_number)
    return {
        "name": feature.name,
        "drifted": p_value is not None and p_value < level,
        "p_value": p_value,
        "distance": distance,
        "missing_rate": float(live[-1] / rows) if rows else None,
        "training_missing_rate": float(training[-1] / training.sum()),
        "bins": [*_bin_names(feature, known.edges), "(missing)"],
        "training": training / training.sum(),
        "live": live / max(rows, 1),
    }


def _bin_names(feature: Input, edges: list[float]) -> list[str]:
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
