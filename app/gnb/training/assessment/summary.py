"""The training data in bins, for the report and for drift. No raw row can be read from it."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from gnb.bayes import drift
from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.inputs import Input, Inputs
from gnb.bayes.model import Model
from gnb.bayes.probabilities import log_loss, softmax
from gnb.bayes.rounding import are_whole, round_to
from gnb.bayes.scoring import Scorer
from gnb.bayes.terms.gaussian import Gaussian
from gnb.registry.records import FeatureSummary, Pair, Summary
from gnb.training.assessment import assumptions
from gnb.training.assessment.leaks import leaking_inputs
from gnb.training.data.rows import Rows
from gnb.training.fitting.search import Curve

MIN_ROWS = 5  # in a pair's cell, and beyond any quantile or edge
LEVELS = [0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5]
LEVELS += [round(1 - level, 3) for level in LEVELS[-2::-1]]
PAIRED_FEATURES = 4
CORRELATED_FEATURES = 200
SUSPECTED_FEATURES = 200
STUDIED_CELLS = 4_000_000  # features * classes * rows


def summarise(model: Model, rows: Rows, search: Curve) -> Summary:
    measured = rows.with_values(Inputs(model.inputs).measured(rows.values))
    most = max(200, min(10_000, STUDIED_CELLS // (len(model.inputs) * len(model.classes))))
    studied = measured.spaced(most)
    residuals = assumptions.residuals(model, studied)
    importance, solo_accuracy = _usefulness(model, studied)
    bin_total = min(40, max(8, round(2 * rows.size ** (1 / 3))))
    features = []
    for at, (feature, values) in enumerate(zip(model.inputs, measured.values, strict=True)):
        edges = _edges(values, bin_total) if feature.is_number else []
        skewness, kurtosis = assumptions.shape(residuals.values[at], residuals.labels)
        summary = FeatureSummary(
            name=feature.name,
            edges=tuple(edges),
            counts=_counts(feature, edges, values, rows.labels, len(model.classes)).tolist(),
            quantiles=_quantiles(values, rows.labels, len(model.classes)) if edges else [],
            importance=round(importance[at], 5),
            solo_accuracy=round(solo_accuracy[at], 4),
            skewness=skewness,
            kurtosis=kurtosis,
        )
        features.append(summary)
    gaussians = [at for at, each in enumerate(model.features) if isinstance(each.term, Gaussian)]
    ranked = sorted(gaussians, key=lambda at: (-importance[at], -solo_accuracy[at]))
    paired = combinations(sorted(ranked[:PAIRED_FEATURES]), 2)
    suspects = np.argsort(solo_accuracy, kind="stable")[-SUSPECTED_FEATURES:].tolist()
    correlated = sorted(ranked[:CORRELATED_FEATURES])
    together, in_a_class = assumptions.correlations(
        residuals.with_values(residuals.values[correlated]),
        [model.inputs[at].name for at in correlated],
    )
    return Summary(
        rows=rows.size,
        levels=LEVELS,
        features=features,
        pairs=[_pair(model, measured, x, y) for x, y in paired],
        correlations=together,
        class_correlations=in_a_class,
        search=search,
        leaks=[model.inputs[at].name for at in leaking_inputs(measured, suspects)],
    )


def extended(summary: Summary, old: Model, new: Model, rows: Rows, weight: float) -> Summary:
    """Add rows, each counted `weight` times, to the same bins. The rest stays as it was."""
    places = list(range(len(old.classes)))
    unknown: list[float | None] = [None] * len(summary.levels)
    of_new_classes = [unknown] * (len(new.classes) - len(old.classes))
    features = []
    for before, feature, known, values in zip(
        old.inputs, new.inputs, summary.features, rows.values, strict=True
    ):
        added = _counts(feature, known.edges, values, rows.labels, len(new.classes))
        counts = np.round(added * weight).astype(int)
        bins = list(range(counts.shape[1]))
        if before.categories and feature.categories:
            bins = [*before.places_in(feature), *bins[-2:]]
        np.add.at(counts, np.ix_(places, bins), known.counts)
        quantiles = known.quantiles + of_new_classes if known.quantiles else []
        features.append(replace(known, counts=counts.tolist(), quantiles=quantiles))
    return replace(summary, rows=summary.rows + round(rows.size * weight), features=features)


def _counts(
    feature: Input, edges: Sequence[float], values: Floats, labels: Integers, classes: int
) -> Integers:
    width = drift.bin_total(feature, edges)
    cells = labels * width + drift.bins(feature, edges, values)
    return np.bincount(cells, minlength=classes * width).reshape(classes, width)


def _edges(values: Floats, bin_total: int) -> list[float]:
    """Return evenly spaced, round edges over all but the most extreme values."""
    values = np.sort(values[~np.isnan(values)])
    if not values.size:
        return [-0.5, 0.5]
    tail = max(MIN_ROWS, len(values) // 200)
    low, high = (values[tail], values[-tail - 1]) if len(values) > 4 * tail else (0.0, 0.0)
    if low == high:
        spread = 2 * values.std() or abs(values[0]) or 1.0
        low, high = values.mean() - spread, values.mean() + spread
    rough = max((high - low) / bin_total, abs(low) * 1e-12)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = unit * min((1, 2, 5, 10), key=lambda size: abs(math.log(size * unit / rough)))
    # Edges lie between the values that people write, so that rounding moves none across.
    whole = are_whole(values) and high < 1e12
    step, shift = (max(step, 1), 0.5) if whole else (step, step / 1000)
    places = range(math.floor(low / step), math.floor(high / step) + 2)
    return [round_to(place * step - shift, shift) for place in places]


def _quantiles(values: Floats, labels: Integers, classes: int) -> list[list[float | None]]:
    present = ~np.isnan(values)
    spread = values[present].std() if present.any() else 0
    by_class = []
    for label in range(classes):
        own = values[present & (labels == label)]
        points = np.quantile(own, LEVELS) if own.size else np.zeros(len(LEVELS))
        by_class.append(
            [
                round_to(point, spread / 1000 or 1)
                if min(level, 1 - level) * own.size >= 2.5
                else None
                for level, point in zip(LEVELS, points, strict=True)
            ]
        )
    return by_class


def _usefulness(model: Model, rows: Rows) -> tuple[list[float], list[float]]:
    """Return each feature's rise in log loss when it is dropped, and its accuracy alone."""
    scorer = Scorer(model)
    weighted = scorer.contributions(rows.values, conditional=True)
    weighted -= weighted.max(axis=0)
    scores = scorer.scores(rows.values)[0]
    # An input that is given no weight beside others may do well alone.
    single = (term for term in model.terms if term.is_own or len(term.inputs) == 1)
    unweighted = replace(model, terms=tuple(replace(term, weight=1.0) for term in single))
    alone = Scorer(unweighted).contributions(rows.values)
    alone += np.log(model.class_prior)[:, None, None] - alone.max(axis=0)
    full = log_loss(softmax(scores), rows.labels)
    importance = [
        log_loss(softmax(scores - weighted[:, at]), rows.labels) - full
        for at in range(len(model.inputs))
    ]
    return importance, (alone.argmax(axis=0) == rows.labels).mean(axis=1).tolist()


def _pair(model: Model, rows: Rows, x: int, y: int) -> Pair:
    rows = rows.with_values(rows.values[[x, y]])
    rows = rows.take(~np.isnan(rows.values.sum(axis=0)))
    side = min(24, max(5, round(math.sqrt(rows.size / 6))))
    edges = [_edges(values, side) for values in rows.values]
    shape = (len(model.classes), len(edges[0]) - 1, len(edges[1]) - 1)
    bins = [np.searchsorted(edges[at][1:-1], rows.values[at], side="right") for at in (0, 1)]
    flat = np.ravel_multi_index((rows.labels, *bins), shape)
    counts = np.bincount(flat, minlength=math.prod(shape))
    shown = np.flatnonzero(counts >= MIN_ROWS)
    cells = np.array([*np.unravel_index(shown, shape), counts[shown]]).T.tolist()
    return Pair(
        x=model.inputs[x].name,
        y=model.inputs[y].name,
        x_edges=edges[0],
        y_edges=edges[1],
        cells=list(map(tuple, cells)),
        shapes=[
            (label, *_ellipse(rows.values[:, rows.labels == label]))
            for label in np.flatnonzero(np.bincount(rows.labels) >= MIN_ROWS).tolist()
        ],
    )


def _ellipse(values: Floats) -> tuple[float, float, float, float, float]:
    """Return two features' means, their deviations and their correlation."""
    means, deviations = values.mean(axis=1), values.std(axis=1)
    scales = np.where(deviations > 0, deviations, 1)
    correlation = ((values - means[:, None]) / scales[:, None]).prod(axis=0).mean()
    x, y, x_deviation, y_deviation = map(round_to, [*means, *deviations], np.tile(scales / 100, 2))
    return x, y, x_deviation, y_deviation, round(float(correlation), 2)
