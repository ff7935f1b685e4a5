"""Charts of one feature at a time."""

from statistics import NormalDist

import numpy as np

from app.bayes.categorical import Categorical
from app.bayes.counts import Count
from app.bayes.feature import Floats
from app.bayes.gaussian import Gaussian
from app.registry.records import FeatureSummary
from app.web import bells
from app.web.figures import GREY, Figure, Trace, axis, dots, faint, figure, line, named_axis, plain
from app.web.subject import DrawnClass, Subject, title

MAX_CATEGORIES = 12
WHISKER_LEVEL = 0.05


def bell_curves(subject: Subject, feature: Gaussian) -> Figure:
    known = subject.known.get(feature.name)
    values = _values(subject, feature, known)
    curves = np.array([bells.density(feature, each.at, values) for each in subject.drawn])
    traces, top = [], curves.max()
    if known:
        heights = [_heights(known, known.counts[each.at]) for each in subject.drawn]
        traces = _overall(subject, feature, known, values)
        traces += [_histogram(known, *each) for each in zip(heights, subject.drawn, strict=True)]
        # One needle of a curve must not flatten everything else.
        top = np.clip(top, np.max(heights), 2.5 * np.max(heights)) or top
    for each, curve in zip(subject.drawn, curves, strict=True):
        trace = line(values, curve.astype(np.float32), each.colour, 2.5)
        filled = {} if known else {"fill": "tozeroy", "fillcolor": faint(each.colour, 0.15)}
        traces.append(trace | filled | {"name": plain(each.name), "hoverinfo": "x+y+name"})
    x = axis(plain(title(feature)), range=[values[0], values[-1]], showgrid=False)
    return figure(traces, x, axis("density", range=[0, 1.06 * top]))


def _values(subject: Subject, feature: Gaussian, known: FeatureSummary | None) -> Floats:
    classes = [each.at for each in subject.drawn]
    if known:
        margin = (known.edges[-1] - known.edges[0]) / 10
        low, high = known.edges[0] - margin, known.edges[-1] + margin
    else:
        low, high = bells.span(feature, classes)
    own = (bells.landmarks(feature, at) for at in classes)
    narrow = [each for each in own if each.size and np.ptp(each) < (high - low) / 4]
    values = np.unique(np.concatenate([np.linspace(low, high, 100), *narrow]))
    return values[(low <= values) & (values <= high)]


def _heights(known: FeatureSummary, counts: list[int]) -> Floats:
    """The open bins have no width to draw, but their rows count toward the whole."""
    heights: Floats = np.array(counts[1:-2]) / max(sum(counts[:-1]), 1) / np.diff(known.edges)
    return heights


def _steps(known: FeatureSummary, heights: Floats) -> tuple[Floats, Floats]:
    return np.repeat(known.edges, 2), np.pad(np.repeat(heights, 2), 1)


def _histogram(known: FeatureSummary, heights: Floats, of: DrawnClass) -> Trace:
    outline = line(*_steps(known, heights), of.colour, width=0)
    return outline | {"fill": "tozeroy", "fillcolor": faint(of.colour, 0.22)}


def _overall(
    subject: Subject, feature: Gaussian, known: FeatureSummary, values: Floats
) -> list[Trace]:
    counts = np.array(known.counts)
    shares = counts[:, :-1].sum(axis=1) / max(counts[:, :-1].sum(), 1)
    mixture = sum(share * bells.density(feature, at, values) for at, share in enumerate(shares))
    steps = _steps(known, _heights(known, counts.sum(axis=0).tolist()))
    return [line(*steps, faint(GREY, 0.6), 1), line(values, mixture, GREY, 1.5, "dot")]


def _quantiles(subject: Subject, feature: Gaussian, of: DrawnClass) -> dict[float, float]:
    stored = subject.known[feature.name].quantiles
    if not stored or subject.summary is None:
        return {}
    pairs = zip(subject.summary.levels, stored[of.at], strict=True)
    return {level: value for level, value in pairs if value is not None}


def box_plot(subject: Subject, feature: Gaussian) -> Figure | None:
    quantiles = {each: _quantiles(subject, feature, each) for each in subject.drawn}
    boxed = [each for each, points in quantiles.items() if 0.25 in points]
    traces = [_box(place, each, quantiles[each]) for place, each in enumerate(boxed)]
    names = named_axis([each.name for each in boxed])
    return figure(traces, axis(plain(title(feature))), names) if boxed else None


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


def quantile_plot(subject: Subject, feature: Gaussian) -> Figure | None:
    """Judge the scored value by its unsmoothed deviation, so that only its shape matters."""
    traces = []
    for each in subject.drawn:
        points = _quantiles(subject, feature, each)
        if len(points) >= 3 and feature.squares[each.at] > 0:
            deviation = np.sqrt(feature.squares[each.at] / feature.count[each.at])
            gaps = feature.transformed(np.array([*points.values()])) - feature.mean[each.at]
            normal = np.round([NormalDist().inv_cdf(level) for level in points], 2)
            traces.append(dots(normal, (gaps / deviation).round(2), each.name, each.colour))
    diagonal = line([-2.5, 2.5], [-2.5, 2.5], GREY, 1, "dash")
    observed = axis("transformed, in deviations" if feature.transform else "value, in deviations")
    return figure([diagonal, *traces], axis("normal quantile"), observed) if traces else None


def category_shares(subject: Subject, feature: Categorical) -> Figure:
    shares = np.array(feature.frequencies)
    shown = np.sort(np.argsort(-np.dot(subject.model.class_prior, shares))[:MAX_CATEGORIES])
    names = [feature.categories[at] for at in shown]
    return _shares(subject, names, shares[:, shown], "share of the class's rows")


def count_shares(subject: Subject, features: list[Count]) -> Figure:
    shares = np.array([feature.frequencies for feature in features]).T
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
