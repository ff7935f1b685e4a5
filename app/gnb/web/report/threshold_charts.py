"""ROC and precision-recall curves, and the thresholds that a reader can try on them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gnb.bayes.arrays import Floats
from gnb.registry.held_out import HeldOut, OperatingPoints
from gnb.registry.records import HeldOutCell
from gnb.web.report.context import DrawnClass, ReportContext
from gnb.web.report.figures import (
    GREY,
    INK,
    Figure,
    Trace,
    axis,
    dots,
    figure,
    line,
    percent,
    whole,
)
from gnb.web.report.labels import hover

UNSURE_LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class Slider(NamedTuple):
    positive: int
    start: int
    texts: dict[str, list[str]]  # at each position, so that the page's script works nothing out


class ThresholdSection(NamedTuple):
    roc: Figure
    precision_recall: Figure
    slider: Slider | None = None


def section(context: ReportContext) -> ThresholdSection | None:
    """Return None for a version that keeps no held-out probabilities of two classes or more."""
    summary, metrics = context.summary, context.metrics
    if not (summary and summary.held_out and metrics):
        return None
    every = {c: HeldOut.against_rest(summary, c.at).operating_points(1) for c in context.drawn}
    curves = {each: own for each, own in every.items() if own.positives and own.negatives}
    if not curves:
        return None
    if len(context.names) > 2 or len(metrics.classes) > 2:
        return ThresholdSection(*_figures(curves))
    at = context.model.positive(context.model.rule)
    positive, stored = context.drawn[at], metrics.held_out.confusion
    points = _scaled(curves[positive], sum(stored[at]), sum(stored[1 - at]))
    points, start = _positions(points, context.threshold, stored[at][at], stored[1 - at][at])
    return ThresholdSection(*_figures({positive: points}, start), Slider(at, start, _texts(points)))


def unsure(
    context: ReportContext, cells: list[HeldOutCell]
) -> Iterator[tuple[float, float, float | None]]:
    """Yield levels of `--unsure-below`, the share each flags, and the accuracy on the rest."""
    costs = np.broadcast_to(context.costs, (len(context.names), 1))[:, 0].tolist()
    rows, tops, are_right = np.zeros((3, len(cells)))
    for at, (label, count, pairs) in enumerate(cells):
        best, _ = max(pairs, key=lambda pair: pair[1] * costs[pair[0]], default=(None, 0))
        rows[at], tops[at], are_right[at] = count, pairs[0][1] if pairs else 0, best == label
    for level in UNSURE_LEVELS:
        kept = rows * (tops >= level)
        accuracy = kept @ are_right / kept.sum() if kept.any() else None
        yield level, 1 - kept.sum() / rows.sum(), accuracy


def _scaled(points: OperatingPoints, positives: int, negatives: int) -> OperatingPoints:
    """Of millions of rows, only a sample's probabilities are kept."""
    hits = points.hits * (positives / points.positives)
    false_alarms = points.false_alarms * (negatives / points.negatives)
    return OperatingPoints(points.thresholds, hits, false_alarms, positives, negatives)


def _positions(
    points: OperatingPoints, threshold: float, hits: float, false_alarms: float
) -> tuple[OperatingPoints, int]:
    """Keep the roundest threshold of each outcome, and add the version's own, with its position.

    That one may lie inside a bin, so its figures are the stored ones.
    """
    outcomes = {}
    for at in sorted(range(len(points.thresholds)), key=lambda at: _roundness(points, at)):
        if points.thresholds[at] != threshold:
            outcomes[points.hits[at], points.false_alarms[at]] = points.thresholds[at]
    outcomes[hits, false_alarms] = threshold
    columns = np.array(sorted((each, *outcome) for outcome, each in outcomes.items())).T
    kept = points._replace(thresholds=columns[0], hits=columns[1], false_alarms=columns[2])
    return kept, int(np.searchsorted(kept.thresholds, threshold))


def _roundness(points: OperatingPoints, at: int) -> tuple[int, float]:
    threshold = points.thresholds[at]
    return -len(f"{threshold:.8g}"), -abs(threshold - 0.5)


def _texts(points: OperatingPoints) -> dict[str, list[str]]:
    counts = {
        "hits": points.hits,
        "misses": points.positives - points.hits,
        "false_alarms": points.false_alarms,
        "passes": points.negatives - points.false_alarms,
    }
    shares = [points.at(at) for at in range(len(points.thresholds))]
    return {
        "threshold": [f"{each:.8g}" for each in points.thresholds],
        **{name: list(map(whole, rows)) for name, rows in counts.items()},
        **{n: [percent(each[n]) for each in shares] for n in ("recall", "precision", "flagged")},
    }


def _figures(
    curves: dict[DrawnClass, OperatingPoints], marked: int | None = None
) -> tuple[Figure, Figure]:
    roc, precise = [line([0, 1], [0, 1], GREY, 1, "dash")], []
    for each, points in curves.items():
        recall, alarms = points.hits / points.positives, points.false_alarms / points.negatives
        chance = points.positives / (points.positives + points.negatives)
        precision = _precision(points, chance)
        roc.append(_curve([1, *alarms, 0], [1, *recall, 0], each))
        # In steps, whose area is the average precision: a slope between points would flatter.
        precise.append(_curve([1, *recall, 0], [chance, *precision, precision[-1]], each, "hv"))
        if marked is not None:
            roc.append(_marker(alarms, recall, marked))
            guess = line([0, 1], [chance, chance], GREY, 1, "dash")
            precise += [guess, _marker(recall, precision, marked)]
    return _square(roc, "false positive rate", "recall"), _square(precise, "recall", "precision")


def _precision(points: OperatingPoints, chance: float) -> Floats:
    """Where nothing is flagged there is none, so the curve stays level."""
    flagged = points.hits + points.false_alarms
    known = points.hits[flagged > 0] / flagged[flagged > 0]
    return np.hstack(
        [known, np.full(len(flagged) - len(known), known[-1] if known.size else chance)]
    )


def _curve(x: list[float], y: list[float], of: DrawnClass, shape: str = "linear") -> Trace:
    corners = dict.fromkeys(zip(np.round(x, 4).tolist(), np.round(y, 4).tolist(), strict=True))
    across, up = zip(*corners, strict=True)
    trace = line(across, up, of.colour)
    trace["line"]["shape"] = shape
    return trace | {"name": hover(of.name), "hoverinfo": "x+y+name"}


def _marker(x: Floats, y: Floats, at: int) -> Trace:
    """`meta` holds its place at each position of the slider."""
    places = np.column_stack([x, y]).round(4).tolist()
    marker = dots(places[at][:1], places[at][1:], "", INK, 12, line={"color": "white", "width": 2})
    return marker | {"meta": places, "hoverinfo": "x+y", "cliponaxis": False}


def _square(traces: list[Trace], x: str, y: str) -> Figure:
    shares = {"range": [-0.02, 1.02], "tickformat": ".0%", "hoverformat": ".1%"}
    return figure(
        traces, axis(x, **shares), axis(y, **shares), margin={"l": 8, "r": 20, "t": 8, "b": 8}
    )
