"""Charts of how good the model is, and of what makes it so."""

import numpy as np

from gnb.bayes.model import Feature
from gnb.registry.records import Metrics, Scores
from gnb.web.ranking import separation
from gnb.web.report.context import ReportContext
from gnb.web.report.figures import GREY, INK, Figure, Trace, axis, dots, figure, line, named_bars

MAX_BARS = 20


def calibration(metrics: Metrics) -> Figure:
    ours = f"version {metrics.inherited_from}" if metrics.inherited_from else "this model"
    curves = [_calibration(ours, metrics.held_out, INK)]
    if metrics.stock and not np.isclose(metrics.stock.log_loss, metrics.held_out.log_loss):
        curves.insert(0, _calibration("stock GaussianNB", metrics.stock, "#b4bac6"))
    low = min(0.48, *(curve["x"][0] - 0.04 for curve in curves))
    return figure(
        [line([0, 1], [0, 1], GREY, 1, "dash") | {"showlegend": False}, *curves],
        axis("probability of the likeliest class", range=[low, 1.03], tickformat=".0%"),
        axis("share that was right", range=[-0.05, 1.08], tickformat=".0%"),
        showlegend=True,
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
        footnotes=["On the dashed line, probabilities come true as often as they say."],
    )


def _calibration(name: str, scores: Scores, colour: str) -> Trace:
    bins = scores.calibration
    rows = np.array([each.rows for each in bins])
    points = [each.confidence for each in bins], [each.accuracy for each in bins]
    return dots(*points, name, colour, 4 + 14 * np.sqrt(rows / rows.sum()), opacity=1) | {
        "mode": "lines+markers",
        "line": {"color": colour, "width": 1.5},
        "text": [f"{each:,} rows" for each in rows],
    }


def search(curve: list[tuple[float, float]], chosen: float) -> Figure:
    tried, losses = zip(*sorted(curve), strict=True)
    mark = dots([chosen], [np.interp(chosen, tried, losses)], "chosen", INK, 11)
    return figure(
        [line(tried, losses, GREY) | {"hoverinfo": "x+y"}, mark],
        axis("var_smoothing", type="log", exponentformat="power"),
        axis("cross-validated loss"),
    )


def importance(context: ReportContext) -> Figure:
    shown = context.ranked[:MAX_BARS]
    if context.feature_stats:
        sizes = [context.feature_stats[feature.name].importance for feature in shown]
        meaning = "rise in log loss without it"
    else:
        sizes = [separation(feature, context.model.class_prior) for feature in shown]
        meaning = "spread of the means"
    return _bars(shown, sizes, meaning)


def alone(context: ReportContext) -> Figure:
    shown, rows = context.ranked[:MAX_BARS], context.model.class_count
    shares = [context.feature_stats[feature.name].solo_accuracy for feature in shown]
    if context.measured_on:  # what guessing got then is not known
        return _bars(shown, [100 * share for share in shares], "percent right")
    guess = max(rows) / sum(rows)  # not the prior, which --priors may have set
    gains = [100 * (share - guess) for share in shares]
    return _bars(shown, gains, "points above guessing")


def _bars(features: list[Feature], sizes: list[float], meaning: str) -> Figure:
    colours = ["#46536b" if size > 0 else "#b4bac6" for size in sizes]
    bars = {"x": sizes, "marker": {"color": colours}, "hoverinfo": "x"}
    x = axis(meaning, zeroline=True, zerolinecolor=GREY)
    return named_bars([bars], x, [feature.name for feature in features], row_height=24)
