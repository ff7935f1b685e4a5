"""Charts of one feature at a time."""

from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np

from gnb.bayes.arrays import Floats
from gnb.bayes.model import Feature
from gnb.bayes.terms.categorical import Categorical
from gnb.bayes.terms.counts import Counts
from gnb.errors import listing
from gnb.registry.records import FeatureSummary
from gnb.web.bells import Bell
from gnb.web.report.context import DrawnClass, ReportContext, title
from gnb.web.report.figures import (
    GREY,
    Axis,
    Figure,
    Trace,
    axis,
    dots,
    faint,
    figure,
    line,
    named_axis,
    named_bars,
    whole,
)
from gnb.web.report.labels import hover, labels

MAX_CATEGORIES = 12
MIN_HISTOGRAM_ROWS = 10  # with fewer, each row is a tower of its own
MAX_TAIL_SHARE, MAX_TAIL_ROWS = 0.1, 10  # of a class, that its bars leave out without a word
WHISKER_LEVEL = 0.05


def bell_curves(context: ReportContext, bell: Bell) -> Figure:
    stats, span = context.feature_stats.get(bell.input.name), _span(context, bell)
    values = _values(context, bell, *span)
    densities = bell.densities(values)
    traces = [*_histograms(context, stats), _mixture(stats, values, densities)] if stats else []
    top = densities[[each.at for each in context.drawn]].max()
    if tallest := max((trace["y"].max() for trace in traces[:-1]), default=0):
        top = np.clip(top, tallest, 2.5 * tallest)  # a needle must not flatten everything else
    for each in context.drawn:
        curve = line(values, densities[each.at].astype(np.float32), each.colour, 2.5)
        filled = {} if stats else {"fill": "tozeroy", "fillcolor": faint(each.colour, 0.15)}
        traces.append(curve | filled | {"name": hover(each.name), "hoverinfo": "x+y+name"})
    x = _value_axis(context, bell, span) | {"showgrid": False}
    y = axis("density", range=[0, 1.06 * top], exponentformat="e")
    footnotes = _left_out(context, stats, span[1]) if stats else []
    return figure(traces, x, y, footnotes=footnotes)


def _value_axis(context: ReportContext, bell: Bell, span: tuple[float, float]) -> Axis:
    """The card's heading has the name, so a long one need not be repeated."""
    [label], is_cut, _ = labels([title(bell.input)], columns=32, most_lines=1)
    return context.value_axis(bell.input, "value" if is_cut else label, span)


def _span(context: ReportContext, bell: Bell) -> tuple[float, float]:
    """An update's rows may lie far from the edges, where only the curves can show them."""
    stats = context.feature_stats.get(bell.input.name)
    curves = bell.span(each.at for each in context.drawn)
    if stats is None:
        return curves
    low, high = _bulk(stats)
    if context.measured_on and _left_out(context, stats, high):
        return min(low, curves[0]), max(high, curves[1])
    return low, high


def _bulk(stats: FeatureSummary) -> tuple[float, float]:
    """Return the edges' span with a margin, less a thin tail that would take most of the room."""
    counts, edges = np.array(stats.counts)[:, :-1], stats.edges
    reached = (counts.cumsum(axis=1) >= 0.95 * counts.sum(axis=1, keepdims=True)).all(axis=0)
    last = max(int(reached.argmax()), 2)
    low, high = edges[0], edges[last] if last < len(edges) / 2 else edges[-1]
    return low - (high - low) / 10, high + (high - low) / 10


def _left_out(context: ReportContext, stats: FeatureSummary, high: float) -> list[str]:
    """Say so if the bars miss more than a class's farthest few values."""
    counts = np.array(stats.counts)[:, :-1]
    rows = counts.sum(axis=1)
    beyond = rows - counts[:, 1:-1][:, np.less(stats.edges[:-1], high)].sum(axis=1)
    # Training leaves its own farthest rows out on purpose, which is much of a small table.
    allowed = np.maximum(MAX_TAIL_SHARE * rows, 0 if context.measured_on else MAX_TAIL_ROWS)
    shares = [
        f"{beyond[at] / rows[at]:.0%} of “{name}”"
        for at, name, _ in context.drawn
        if beyond[at] > allowed[at]
    ]
    return [f"The bars leave out rows that lie beyond them: {listing(shares)}."] if shares else []


def _values(context: ReportContext, bell: Bell, low: float, high: float) -> Floats:
    own = (bell.landmarks(each.at) for each in context.drawn)
    narrow = [each for each in own if each.size and np.ptp(each) < (high - low) / 4]
    values = np.unique(np.concatenate([np.linspace(low, high, 100), *narrow]))
    return values[(low <= values) & (values <= high)]


def _histograms(context: ReportContext, stats: FeatureSummary) -> Iterator[Trace]:
    opacity = min(0.22, 0.9 / len(context.drawn))  # many would add up to mud
    yield line(*_steps(stats.edges, np.sum(stats.counts, axis=0).tolist()), faint(GREY, 0.6), 1)
    for each in context.drawn:
        if sum(stats.counts[each.at][:-1]) >= MIN_HISTOGRAM_ROWS:
            outline = line(*_steps(stats.edges, stats.counts[each.at]), each.colour, width=0)
            yield outline | {"fill": "tozeroy", "fillcolor": faint(each.colour, opacity)}


def _steps(edges: Sequence[float], counts: list[int]) -> tuple[Floats, Floats]:
    """The open bins have no width to draw, but their rows count toward the whole."""
    heights = np.array(counts[1:-2]) / max(sum(counts[:-1]), 1) / np.diff(edges)
    return np.repeat(edges, 2), np.pad(np.repeat(heights, 2), 1)


def _mixture(stats: FeatureSummary, values: Floats, densities: Floats) -> Trace:
    rows = np.array(stats.counts)[:, :-1].sum(axis=1)
    return line(values, rows @ densities / max(rows.sum(), 1), GREY, 1.5, "dot")


def _quantiles(context: ReportContext, bell: Bell, of: DrawnClass) -> dict[float, float]:
    stored = context.feature_stats[bell.input.name].quantiles
    if not stored or context.summary is None:
        return {}
    pairs = zip(context.summary.levels, stored[of.at], strict=True)
    return {level: value for level, value in pairs if value is not None}


def box_plot(context: ReportContext, bell: Bell) -> Figure | None:
    quantiles = {each: _quantiles(context, bell, each) for each in context.drawn}
    boxed = [each for each, points in quantiles.items() if 0.25 in points]
    traces = [_box(place, each, quantiles[each]) for place, each in enumerate(boxed)]
    if not boxed:
        return None
    ends = [end for trace in traces for end in trace["lowerfence"] + trace["upperfence"]]
    margin = (max(ends) - min(ends)) / 12 or 1
    x = _value_axis(context, bell, (min(ends) - margin, max(ends) + margin))
    # Long names would leave no room for the boxes, and the card's key has them in this order.
    names, are_cut, _ = labels([each.name for each in boxed], columns=16, most_lines=1)
    return figure(traces, x, named_axis(names) | {"showticklabels": not are_cut})


def _box(place: int, of: DrawnClass, points: dict[float, float]) -> Trace:
    inner = [v for level, v in points.items() if WHISKER_LEVEL <= level <= 1 - WHISKER_LEVEL]
    return {
        "type": "box",
        "orientation": "h",
        "name": hover(of.name),
        "y": [place],
        "width": 0.55,
        "lowerfence": inner[:1],
        "q1": [points[0.25]],
        "median": [points[0.5]],
        "q3": [points[0.75]],
        "upperfence": inner[-1:],
        "line": {"color": of.colour, "width": 1.5},
        "fillcolor": faint(of.colour, 0.22),
        "hoverinfo": "x",
    }


def quantile_plot(context: ReportContext, bell: Bell) -> Figure | None:
    """Judge the scored value by its unsmoothed deviation, so that only its shape matters."""
    traces = []
    for each in context.drawn:
        points = _quantiles(context, bell, each)
        if len(points) >= 3 and bell.term.squares[each.at] > 0:
            deviation = np.sqrt(bell.term.squares[each.at] / bell.term.count[each.at])
            gaps = bell.input.transformed(np.array([*points.values()])) - bell.term.mean[each.at]
            normal = np.round([NormalDist().inv_cdf(level) for level in points], 2)
            traces.append(dots(normal, (gaps / deviation).round(2), each.name, each.colour))
    diagonal = line([-2.5, 2.5], [-2.5, 2.5], GREY, 1, "dash")
    observed = axis("z-score, once transformed" if bell.input.transform else "z-score")
    return figure([diagonal, *traces], axis("normal quantile"), observed) if traces else None


def category_shares(
    context: ReportContext, categories: tuple[str, ...], term: Categorical
) -> Figure:
    """Draw what was counted. The model's frequencies are smoothed, so none of them is 0."""
    counts = np.array([term.counts[each.at] for each in context.drawn])
    shown = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[:MAX_CATEGORIES])
    names = [categories[at] for at in shown]
    return _shares(context, names, counts, shown.tolist(), "share of the class's rows")


def count_shares(context: ReportContext, term: Counts, features: list[Feature]) -> Figure:
    counts = np.array([[totals[each.at] for totals in term.totals] for each in context.drawn])
    names, shown = [each.name for each in features], [each.place for each in features]
    return _shares(context, names, counts, shown, "share of the class's counts")


def _shares(
    context: ReportContext, names: list[str], counts: Floats, shown: list[int], meaning: str
) -> Figure:
    bars = (
        {
            "name": hover(each.name),
            "x": (own[shown] / (own.sum() or 1)).tolist(),
            "marker": {"color": each.colour},
            "hovertext": [f"{whole(count)} of {whole(own.sum())}" for count in own[shown]],
            "hoverinfo": "x+text+name",
        }
        for each, own in zip(context.drawn, counts, strict=True)
    )
    row_height = min(14 + 8 * len(context.drawn), 570 // len(names))
    return named_bars(bars, axis(meaning, tickformat=".2~%"), names, row_height)
