"""Charts of one feature at a time."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from gnb.bayes.arrays import Floats
from gnb.bayes.model import Feature
from gnb.bayes.terms.categorical import Categorical
from gnb.bayes.terms.counts import Counts
from gnb.registry.records import FeatureSummary
from gnb.web.bells import Bell
from gnb.web.report.context import DrawnClass, Subject, title
from gnb.web.report.figures import (
    GREY,
    Figure,
    Trace,
    axis,
    dots,
    faint,
    figure,
    line,
    named_axis,
    plain,
)

MAX_CATEGORIES = 12
MIN_HISTOGRAM_ROWS = 10  # with fewer, each row is a tower of its own
WHISKER_LEVEL = 0.05


def bell_curves(subject: Subject, bell: Bell) -> Figure:
    known = subject.known.get(bell.input.name)
    values = _values(subject, bell, known)
    densities = bell.densities(values)
    traces = [*_histograms(subject, known), _mixture(known, values, densities)] if known else []
    top = densities[[each.at for each in subject.drawn]].max()
    if tallest := max((trace["y"].max() for trace in traces[:-1]), default=0):
        top = np.clip(top, tallest, 2.5 * tallest)  # a needle must not flatten everything else
    for each in subject.drawn:
        curve = line(values, densities[each.at].astype(np.float32), each.colour, 2.5)
        filled = {} if known else {"fill": "tozeroy", "fillcolor": faint(each.colour, 0.15)}
        traces.append(curve | filled | {"name": plain(each.name), "hoverinfo": "x+y+name"})
    x = axis(plain(title(bell.input)), range=[values[0], values[-1]], showgrid=False)
    return figure(traces, x, axis("density", range=[0, 1.06 * top]))


def _bulk(known: FeatureSummary) -> tuple[float, float]:
    """Return the edges' span with a margin, less a thin tail that would take most of the room."""
    counts, edges = np.array(known.counts)[:, :-1], known.edges
    reached = (counts.cumsum(axis=1) >= 0.95 * counts.sum(axis=1, keepdims=True)).all(axis=0)
    last = max(int(reached.argmax()), 2)
    low, high = edges[0], edges[last] if last < len(edges) / 2 else edges[-1]
    return low - (high - low) / 10, high + (high - low) / 10


def _values(subject: Subject, bell: Bell, known: FeatureSummary | None) -> Floats:
    classes = [each.at for each in subject.drawn]
    low, high = _bulk(known) if known else bell.span(classes)
    own = (bell.landmarks(at) for at in classes)
    narrow = [each for each in own if each.size and np.ptp(each) < (high - low) / 4]
    values = np.unique(np.concatenate([np.linspace(low, high, 100), *narrow]))
    return values[(low <= values) & (values <= high)]


def _histograms(subject: Subject, known: FeatureSummary) -> Iterator[Trace]:
    yield line(*_steps(known.edges, np.sum(known.counts, axis=0).tolist()), faint(GREY, 0.6), 1)
    for each in subject.drawn:
        if sum(known.counts[each.at][:-1]) >= MIN_HISTOGRAM_ROWS:
            outline = line(*_steps(known.edges, known.counts[each.at]), each.colour, width=0)
            yield outline | {"fill": "tozeroy", "fillcolor": faint(each.colour, 0.22)}


def _steps(edges: list[float], counts: list[int]) -> tuple[Floats, Floats]:
    """The open bins have no width to draw, but their rows count toward the whole."""
    heights = np.array(counts[1:-2]) / max(sum(counts[:-1]), 1) / np.diff(edges)
    return np.repeat(edges, 2), np.pad(np.repeat(heights, 2), 1)


def _mixture(known: FeatureSummary, values: Floats, densities: Floats) -> Trace:
    rows = np.array(known.counts)[:, :-1].sum(axis=1)
    return line(values, rows @ densities / max(rows.sum(), 1), GREY, 1.5, "dot")


def _quantiles(subject: Subject, bell: Bell, of: DrawnClass) -> dict[float, float]:
    stored = subject.known[bell.input.name].quantiles
    if not stored or subject.summary is None:
        return {}
    pairs = zip(subject.summary.levels, stored[of.at], strict=True)
    return {level: value for level, value in pairs if value is not None}


def box_plot(subject: Subject, bell: Bell) -> Figure | None:
    quantiles = {each: _quantiles(subject, bell, each) for each in subject.drawn}
    boxed = [each for each, points in quantiles.items() if 0.25 in points]
    traces = [_box(place, each, quantiles[each]) for place, each in enumerate(boxed)]
    names = named_axis([each.name for each in boxed])
    return figure(traces, axis(plain(title(bell.input))), names) if boxed else None


def _box(place: int, of: DrawnClass, points: dict[float, float]) -> Trace:
    inner = [v for level, v in points.items() if WHISKER_LEVEL <= level <= 1 - WHISKER_LEVEL]
    return {
        "type": "box",
        "orientation": "h",
        "name": plain(of.name),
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


def quantile_plot(subject: Subject, bell: Bell) -> Figure | None:
    """Judge the scored value by its unsmoothed deviation, so that only its shape matters."""
    traces = []
    for each in subject.drawn:
        points = _quantiles(subject, bell, each)
        if len(points) >= 3 and bell.term.squares[each.at] > 0:
            deviation = np.sqrt(bell.term.squares[each.at] / bell.term.count[each.at])
            gaps = bell.input.transformed(np.array([*points.values()])) - bell.term.mean[each.at]
            normal = np.round([NormalDist().inv_cdf(level) for level in points], 2)
            traces.append(dots(normal, (gaps / deviation).round(2), each.name, each.colour))
    diagonal = line([-2.5, 2.5], [-2.5, 2.5], GREY, 1, "dash")
    observed = axis(
        "transformed, in deviations" if bell.input.transform else "value, in deviations"
    )
    return figure([diagonal, *traces], axis("normal quantile"), observed) if traces else None


def category_shares(subject: Subject, categories: tuple[str, ...], term: Categorical) -> Figure:
    shares = np.array(term.frequencies)
    shown = np.sort(np.argsort(-np.dot(subject.model.class_prior, shares))[:MAX_CATEGORIES])
    names = [categories[at] for at in shown]
    return _shares(subject, names, shares[:, shown], "share of the class's rows")


def count_shares(subject: Subject, term: Counts, features: list[Feature]) -> Figure:
    shares = np.array([term.frequencies[feature.place] for feature in features]).T
    names = [feature.name for feature in features]
    return _shares(subject, names, shares, "share of all that the class counts")


def _shares(subject: Subject, names: list[str], shares: Floats, meaning: str) -> Figure:
    bars = (
        {"type": "bar", "orientation": "h", "name": plain(each.name), "hoverinfo": "x+name"}
        | {"x": shares[each.at].tolist(), "marker": {"color": each.colour}}
        for each in subject.drawn
    )
    height = 70 + len(names) * (14 + 8 * len(subject.drawn))
    x = axis(meaning, tickformat=".2~%")
    return figure(bars, x, named_axis(names), height=min(max(height, 170), 640))
