"""Findings on the features: where they break what the model assumes of them."""

from collections.abc import Iterator

import numpy as np

from gnb.bayes.model import Model
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.words import class_keys
from gnb.errors import listing
from gnb.registry.finding import FEW_ROWS, NAMED, TUNE, Finding
from gnb.registry.records import FeatureSummary, Summary

SKEWED, HEAVY_TAILED, FLAT = 1.0, 3.0, -1.3
CORRELATED = 0.6


def shape_fault(known: FeatureSummary) -> str | None:
    """Say how a feature's scored value is far from normal within the classes, if it is."""
    if abs(known.skewness) > SKEWED:
        return f"skewed to the {'right' if known.skewness > 0 else 'left'}"
    if known.kurtosis < FLAT:
        return "flat or two-peaked"
    return "heavy-tailed" if known.kurtosis > HEAVY_TAILED else None


def of_summary(model: Model, summary: Summary, is_plain: bool) -> Iterator[Finding]:
    """Tuning allows for both of these, so they are warnings only without it."""
    used = model.weighted_names
    ranked = sorted(summary.features, key=lambda each: each.importance, reverse=True)
    after = {each.name: " once transformed" if each.transform else "" for each in model.inputs}
    odd = [
        f"{each.name} ({fault}{after[each.name]})"
        for each in ranked
        if each.name in used and (fault := shape_fault(each))
    ]
    if odd:
        advice = TUNE if is_plain else "If one holds codes, pass it to --categorical."
        text = f"A bell curve is a poor fit for {listing(odd, NAMED)}. {advice}"
        yield Finding("Far from normal", text, is_plain)
    strong = _correlated(model, summary)
    pairs = [
        f"{a} with {b} ({size})"
        for (a, b), size in strong.items()
        if {a, b} <= used and not model.joins(a, b)
    ]
    if pairs and (is_plain or any(term.weight != 1 for term in model.terms)):
        # Only the strongest pairs are stored, so how many more there are is not known.
        named = listing(pairs[:NAMED]) + (" and others" if len(pairs) > NAMED else "")
        effect = f"What they share is counted more than once. {TUNE}"
        text = f"Within a class these move together: {named}. "
        text += effect if is_plain else "Their weights allow for that."
        yield Finding("Correlated features", text, is_plain)
    is_judged = summary.class_correlations is not None and max(model.class_count) >= FEW_ROWS
    has_bells = any(isinstance(term, Gaussian) for term in model.terms)
    if is_judged and has_bells and not strong and not any(map(shape_fault, ranked)):
        text = "No numeric feature is far from normal, or strongly correlated with another."
        yield Finding("The assumptions look sound", text, warning=False)


def _correlated(model: Model, summary: Summary) -> dict[tuple[str, str], str]:
    keys = class_keys(model.classes)
    found = [(a, b, r, "") for a, b, r in summary.correlations]
    found += [
        (a, b, r, f" in class {keys[at]}") for a, b, r, at in summary.class_correlations or []
    ]
    strong: dict[tuple[str, str], str] = {}
    for a, b, r, where in sorted(found, key=lambda pair: -abs(pair[2])):
        if abs(r) >= CORRELATED:
            strong.setdefault((a, b), f"{r:.2f}{where}")
    return strong


def of_smoothing(model: Model) -> Iterator[Finding]:
    """Name what scikit-learn's smoothing does badly. `plain` keeps its numbers all the same."""
    if model.smoothing.pooled_rows:
        return
    spreads = {each.name: spread for each in model.features if (spread := each.term.spread())}
    if not spreads:
        return
    widest = max(spreads, key=lambda name: spreads[name].measured.max())
    used = model.weighted_names
    spreads = {name: spread for name, spread in spreads.items() if name in used}
    drowned = [
        name
        for name, (_, measured, smoothed) in spreads.items()
        if 0 < measured.max() < smoothed.min() / 2 and name != widest
    ]
    if drowned and not model.smoothing.per_feature:
        text = (
            f"The smoothing follows the scale of {widest}, and so hides what "
            f"{listing(drowned, NAMED)} says. Train again with --transform 'standardize'."
        )
        yield Finding("Features lost in the smoothing", text)
    keys = class_keys(model.classes)
    needles = [
        f"{name} (in {keys[at]})"
        for name, (rows, measured, smoothed) in spreads.items()
        for at in np.flatnonzero((rows > 0) & (smoothed < 1e-6 * measured.max()))[:1]
    ]
    if needles:
        text = (
            f"These hardly vary within a class: {listing(needles, NAMED)}. Any other value "
            f"rules that class out, with false certainty. {TUNE}"
        )
        yield Finding("Constant within a class", text)
