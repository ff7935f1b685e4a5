"""Charts of two features at a time."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gnb.bayes.arrays import Floats
from gnb.bayes.scoring import Scorer
from gnb.bayes.terms.joint import Joint
from gnb.registry.records import Pair
from gnb.web.bells import Bell
from gnb.web.report.context import DrawnClass, ReportContext, title
from gnb.web.report.figures import Figure, Trace, dots, faint, figure, line
from gnb.web.report.labels import hover, labels

PAIRED_FEATURES = 4
GRID_SIDE = 48
# The radii, in deviations, within which a two-dimensional normal has half and 90% of its mass.
HALF, MOST = 1.177, 2.146
OTHERS = DrawnClass(-1, "other classes", "#c9ced8")


class Plane(NamedTuple):
    x: Bell
    y: Bell
    x_span: tuple[float, float]
    y_span: tuple[float, float]
    pair: Pair | None

    @property
    def name(self) -> str:
        return f"{self.y.input.name} against {self.x.input.name}"


def planes(context: ReportContext) -> list[Plane]:
    """Return the summary's pairs, or without one, the pairs of the features that separate best."""
    numbers = {each.name: bell for each in context.ranked if (bell := Bell.of(each))}
    if context.summary:
        return [
            Plane(numbers[p.x], numbers[p.y], _span(p, 0), _span(p, 1), p)
            for p in context.summary.pairs
        ]
    pairs = combinations(list(numbers.values())[:PAIRED_FEATURES], 2)
    return [_across_curves(context, x, y) for x, y in pairs]


def _across_curves(context: ReportContext, x: Bell, y: Bell) -> Plane:
    classes = [each.at for each in context.drawn]
    return Plane(x, y, x.span(classes), y.span(classes), None)


def _span(pair: Pair, along: int) -> tuple[float, float]:
    """Cover the bins, and the ellipses too unless they reach far beyond."""
    edges = (pair.x_edges, pair.y_edges)[along]
    low, high = edges[0], edges[-1]
    shapes = np.reshape(pair.shapes, (-1, 6))
    means, reach, width = shapes[:, 1 + along], MOST * shapes[:, 3 + along], high - low
    least = min(low, 0) if edges[1] > 0 else -np.inf  # such a feature is likely never negative
    low = max((means - reach).min(initial=low), low - width / 3, least)
    high = min((means + reach).max(initial=high), high + width / 3)
    return float(low - width / 25), float(high + width / 25)


def _figure(context: ReportContext, plane: Plane, traces: list[Trace], *, grid: bool) -> Figure:
    names, footnotes, _ = labels([title(plane.x.input), title(plane.y.input)], 36, most_lines=2)
    x = context.value_axis(plane.x.input, names[0], plane.x_span) | {"showgrid": grid}
    y = context.value_axis(plane.y.input, names[1], plane.y_span) | {"showgrid": grid}
    return figure(traces, x, y, footnotes=footnotes)


def radii(context: ReportContext) -> tuple[float, ...]:
    """The wide ellipses of many classes would be a tangle."""
    return (MOST, HALF) if len(context.drawn) <= 4 else (HALF,)


def pair_plot(context: ReportContext, plane: Plane) -> Figure | None:
    traces: list[Trace] = []
    for each in context.drawn:
        for ring in _ellipses(plane, each, radii(context)):
            traces.append(ring | {"fill": "toself", "fillcolor": faint(each.colour, 0.1)})
    if plane.pair and plane.pair.cells:
        traces += [_cells(plane.pair, each) for each in context.drawn]
    return _figure(context, plane, traces, grid=True) if traces else None


def _ellipses(plane: Plane, of: DrawnClass, sizes: tuple[float, ...]) -> Iterator[Trace]:
    shapes = [shape for shape in plane.pair.shapes if shape[0] == of.at] if plane.pair else []
    turn = np.linspace(0, 2 * np.pi, 49)
    for _, x, y, x_deviation, y_deviation, correlation in shapes:
        across = x_deviation * np.cos(turn)
        up = y_deviation * np.cos(turn - np.arccos(correlation))
        yield from (line(x + size * across, y + size * up, of.colour, 1.2) for size in sizes)


def _cells(pair: Pair, of: DrawnClass) -> Trace:
    _, x, y, rows = np.array([c for c in pair.cells if c[0] == of.at], int).reshape(-1, 4).T
    widest = min(22, 170 / max(len(pair.x_edges), len(pair.y_edges)))
    sizes = np.maximum(widest * np.sqrt(rows / max(20, *(cell[3] for cell in pair.cells))), 3)
    middles = _middles(pair.x_edges)[x], _middles(pair.y_edges)[y]
    trace = dots(*middles, of.name, of.colour, sizes.round(1), opacity=0.6)
    return trace | {"text": [f"{each} rows" for each in rows], "hoverinfo": "text+name"}


def _middles(edges: list[float]) -> Floats:
    middles: Floats = edges[:-1] + np.diff(edges) / 2
    return middles


def has_ellipses(context: ReportContext) -> bool:
    """Say whether the regions do. Those of many classes would hide them."""
    return bool(context.summary) and not context.measured_on and MOST in radii(context)


def decision_regions(context: ReportContext, plane: Plane) -> Figure:
    if context.measured_on:  # the pair's bins and ellipses know nothing of the new rows
        plane = _across_curves(context, plane.x, plane.y)
    x, y = np.linspace(*plane.x_span, GRID_SIDE), np.linspace(*plane.y_span, GRID_SIDE)
    scores = _scores(context, plane, np.reshape(np.meshgrid(x, y), (2, -1)))
    scores += np.log(context.costs)
    others = np.delete(scores, [each.at for each in context.drawn], axis=0)
    rivals = {each: scores[each.at] for each in context.drawn}
    if others.size:
        rivals[OTHERS] = others.max(axis=0)
    second, best = np.sort([*rivals.values()], axis=0)[-2:]
    traces = []
    for each, own in rivals.items():
        lead = own - np.where(own == best, second, best)
        if lead.max() > 0:
            traces.append(_region(x, y, lead.reshape(len(y), len(x)), each))
    for each in context.drawn if has_ellipses(context) else []:
        for ring in _ellipses(plane, each, (MOST,)):
            traces.append(ring | {"line": ring["line"] | {"dash": "dot", "width": 1.5}})
    return _figure(context, plane, traces, grid=False)


def _scores(context: ReportContext, plane: Plane, grid: Floats) -> Floats:
    """Score as if all other features were missing, without a grid as wide as the whole model."""
    model, bells = context.model, (plane.x.term, plane.y.term)
    shown = [bell.inputs[0] for bell in bells]
    row = np.full((len(model.inputs), 1), np.nan)
    row[shown] = [[plane.x.input.example], [plane.y.input.example]]
    scorer, missing = context.version.scorer, np.full(grid.shape[1], np.nan)
    scores, fixed = np.zeros((len(model.classes), grid.shape[1])), scorer.baseline
    # A term that reads a shown feature is scored over the grid, as a model of its own.
    for term, constant in zip(model.terms, scorer.term_scores(row), strict=True):
        if term in bells:
            rows, term = list(term.inputs), replace(term, inputs=(0,))
        elif isinstance(term, Joint) and set(shown) & set(term.inputs):
            rows = [at for at in term.inputs if at in shown or model.inputs[at].fill is not None]
            term = term.marginal(rows)
        else:
            fixed = fixed + constant  # not 0 where gaps are filled in, or are evidence
            continue
        inputs = tuple(replace(model.inputs[at], missing_values=()) for at in rows)
        values = [grid[shown.index(at)] if at in shown else missing for at in rows]
        term_scorer = Scorer(replace(model, inputs=inputs, terms=(term,)))
        scores += term_scorer.term_scores(np.array(values))[0]
    return scores + fixed


def _region(x: Floats, y: Floats, lead: Floats, of: DrawnClass) -> Trace:
    """A contour of the class's lead over all others gives a smooth border from a coarse grid."""
    return {
        "type": "contour",
        "name": hover(of.name),
        "x": x,
        "y": y,
        "z": lead.clip(-1e6, 1e6).round(3),
        "contours": {"type": "constraint", "operation": "<", "value": 0},  # fills where it fails
        "fillcolor": faint(of.colour, 0.28),
        "line": {"color": "white", "width": 1.5},
        "hoverinfo": "skip",
    }
