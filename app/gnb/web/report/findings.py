"""The sentences on top of the report: how good the model is, and where its assumptions fail."""

import math
from typing import NamedTuple

from gnb.errors import listing
from gnb.registry.records import Metrics, Summary
from gnb.web.bells import Bell
from gnb.web.report.context import Subject

SKEWED, HEAVY_TAILED = 1.0, 3.0
CORRELATED = 0.6
FEW_ROWS = 20
MISCALIBRATED = 0.08
NAMED = 4


class Finding(NamedTuple):
    heading: str
    text: str
    warning: bool = True


def findings(subject: Subject) -> list[Finding]:
    found: list[Finding | None] = [_accuracy(subject)]
    if metrics := subject.metrics:
        found += [_against_stock(metrics), _calibration(metrics), _missed_classes(metrics)]
    if summary := subject.summary:
        checks = [_too_perfect(subject, summary), _not_normal(subject), _correlated(summary)]
        found += checks if any(checks) else [_assumptions_hold(subject, summary)]
    return [each for each in (*found, _small_classes(subject)) if each]


def _plausible(metrics: Metrics) -> tuple[float, float]:
    """Return the accuracy's 95% interval (Wilson's)."""
    share, rows, z = metrics.held_out.accuracy, metrics.rows, 1.96
    middle = (share * rows + z**2 / 2) / (rows + z**2)
    margin = z * math.sqrt(share * (1 - share) * rows + z**2 / 4) / (rows + z**2)
    return middle - margin, middle + margin


def _accuracy(subject: Subject) -> Finding:
    if (metrics := subject.metrics) is None:
        why = (
            "There were too few rows to hold any out" if subject.summary else "It came without data"
        )
        advice = f"Run gnb evaluate {subject.version} on a labelled file."
        return Finding("Accuracy unknown", f"{why}, so nothing was measured. {advice}")
    ours, guess = metrics.held_out.accuracy, metrics.commonest.accuracy
    low, high = _plausible(metrics)
    text = (
        f"It was right on {ours:.1%} of {metrics.rows:,} rows that it had not seen, so expect "
        f"{low:z.0%} to {high:.0%}. Always guessing the commonest class gets {guess:.1%}."
    )
    if metrics.inherited_from:
        text += f" This was measured on version {metrics.inherited_from}, before more rows came."
    if low > guess:
        return Finding("Better than guessing", text, warning=False)
    return Finding("Not clearly better than guessing", text)


def _against_stock(metrics: Metrics) -> Finding | None:
    ours, stock = metrics.held_out, metrics.stock
    if stock is None:
        return None
    if math.isclose(ours.log_loss, stock.log_loss, rel_tol=1e-6, abs_tol=1e-9):
        text = "It scores exactly as scikit-learn's GaussianNB() does on the same rows."
        return Finding("The textbook model", text, warning=False)
    text = (
        f"scikit-learn's GaussianNB() gets {stock.accuracy:.1%} on the same rows, with a log loss "
        f"of {stock.log_loss:.3f} against this model's {ours.log_loss:.3f}; lower is better."
    )
    gain, (low, high) = ours.accuracy - stock.accuracy, _plausible(metrics)
    if low <= stock.accuracy <= high or not gain:
        return Finding("About as accurate as the stock model", text, warning=False)
    return Finding(
        f"{'More' if gain > 0 else 'Less'} accurate than the stock model", text, gain < 0
    )


def _calibration(metrics: Metrics) -> Finding | None:
    scores = metrics.held_out
    claimed = sum(each.confidence * each.rows for each in scores.calibration) / metrics.rows
    low, high = _plausible(metrics)
    if abs(claimed - scores.accuracy) < MISCALIBRATED or low <= claimed <= high:
        return None
    text = f"It gives its predictions {claimed:.0%} on average; {scores.accuracy:.0%} are right."
    return Finding("Too sure of itself" if claimed > scores.accuracy else "Too modest", text)


def _missed_classes(metrics: Metrics) -> Finding | None:
    recalls = zip(metrics.classes, metrics.held_out.recall, strict=True)
    missed = [
        f"{name} ({share:.0%})" for name, share in recalls if share is not None and share < 0.5
    ]
    text = f"It finds fewer than half of the rows of {listing(missed, NAMED)}."
    return Finding("Classes that it misses", text) if missed else None


def _too_perfect(subject: Subject, summary: Summary) -> Finding | None:
    # Where one class is nearly everything, any feature is nearly always right.
    allowed = (1 - max(subject.model.class_count) / sum(subject.model.class_count)) / 50
    names = [each.name for each in summary.features if 1 - each.solo_accuracy <= allowed]
    text = (
        f"The class can be told almost without fail from {listing(names, NAMED)} alone. "
        "Check that this is known at the time of predicting, and does not follow from the answer."
    )
    return Finding("Suspiciously perfect", text) if names and summary.rows >= FEW_ROWS else None


def shape_fault(subject: Subject, name: str) -> str | None:
    """Say how a feature's scored value is far from normal within the classes, if it is."""
    if (known := subject.known.get(name)) is None:
        return None
    if abs(known.skewness) > SKEWED:
        return f"skewed to the {'right' if known.skewness > 0 else 'left'}"
    if known.kurtosis < -1.3:
        return "flat or two-peaked"
    return "heavy-tailed" if known.kurtosis > HEAVY_TAILED else None


def _not_normal(subject: Subject) -> Finding | None:
    faults = ((feature.name, shape_fault(subject, feature.name)) for feature in subject.ranked)
    named = [f"{name} ({fault})" for name, fault in faults if fault]
    text = f"A bell curve is a poor fit for {listing(named, NAMED)}."
    return Finding("Far from normal", text) if named else None


def _correlated(summary: Summary) -> Finding | None:
    pairs = [f"{a} with {b} ({r:.2f})" for a, b, r in summary.correlations if abs(r) >= CORRELATED]
    # Only the strongest pairs are stored, so how many more there are is not known.
    named = listing(pairs[:NAMED]) + (" and others" if len(pairs) > NAMED else "")
    text = (
        f"The model takes features to be independent, yet within a class these move together: "
        f"{named}. What they share may be counted more than once."
    )
    return Finding("Correlated features", text) if pairs else None


def _assumptions_hold(subject: Subject, summary: Summary) -> Finding | None:
    if summary.rows < FEW_ROWS or not any(map(Bell.of, subject.ranked)):
        return None
    text = "No numeric feature is far from normal, or strongly correlated with another."
    return Finding("The assumptions look sound", text, warning=False)


def _small_classes(subject: Subject) -> Finding | None:
    sizes = sorted(zip(subject.model.class_count, subject.names, strict=True))
    small = [f"{name} ({rows:g})" for rows, name in sizes if rows < FEW_ROWS]
    text = f"What it learned is uncertain for {listing(small, NAMED)}."
    return Finding("Classes with few rows", text) if small else None
