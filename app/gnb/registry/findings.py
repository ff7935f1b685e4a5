"""What a version's figures say about it, for the terminal, Python and the report alike.

They are worked out from what is stored, so that versions of any format have them.
"""

import math
import shlex
from collections.abc import Iterator
from typing import Any

from gnb.bayes.model import Model
from gnb.bayes.probabilities import wilson_interval
from gnb.bayes.words import class_keys
from gnb.errors import listing
from gnb.registry import lineage, quality
from gnb.registry.feature_findings import of_smoothing, of_summary
from gnb.registry.finding import FEW_ROWS, NAMED, TUNE, Finding
from gnb.registry.held_out import HeldOut
from gnb.registry.records import Metrics
from gnb.registry.store import Version

MISCALIBRATED = 0.08
SHOWN_RECALLS = (0.25, 0.5, 0.7, 0.8, 0.9, 0.95)


def findings(version: Version) -> list[Finding]:
    """Raises `Damaged` if the version's summary cannot be read."""
    artifact, summary = version.artifact, version.brief_summary
    model, metrics = artifact.model, artifact.metrics
    is_plain = artifact.provenance.options.get("method") == "plain"
    measured = [*_of_metrics(version, metrics, is_plain)] if metrics else []
    if names := quality.leaks(artifact, summary):
        measured.insert(0, _too_perfect(names))
    measured += of_summary(model, summary, is_plain) if summary else []
    if since := lineage.studied_on(version):
        origin = f"As measured on version {since}: "
        measured = [each._replace(text=origin + each.text) for each in measured]
    unknown = [_unmeasured(version)] if since or not metrics else []
    return [*unknown, *measured, *of_smoothing(model), *_small_classes(model)]


def scored_as(version: Version) -> str:
    """Name what the held-out scores are of, for the head of a table."""
    metrics, rule = version.artifact.metrics, version.artifact.model.rule
    since = lineage.studied_on(version)
    whose = f"Version {since}" if since else "This model"
    if metrics and metrics.without_rule:
        return f"{whose}, without its rule"
    if rule and rule.moves_predictions:
        return f"{whose}, by {'this' if since else 'its'} rule"
    return whose


def _unmeasured(version: Version) -> Finding:
    metrics, since = version.artifact.metrics, lineage.studied_on(version)
    if metrics:
        why = f"It has learned more rows since version {since} was measured."
        if new := sorted(set(version.class_keys) - set(metrics.classes)):
            why += f" These classes were not in that version: {listing(new, NAMED)}."
    elif since:
        why = f"It added rows to version {since}, and neither was measured."
    elif version.brief_summary:
        why = "There were too few rows to hold any out, so nothing was measured."
    else:
        why = "It came without data, so nothing was measured."
    advice = f"Run gnb evaluate {version} on labelled rows that it has not learned."
    return Finding("Accuracy unknown", f"{why} {advice}")


def _too_perfect(names: list[str]) -> Finding:
    text = (
        f"The class can be told almost without fail from {listing(names, 10)} alone. If that is "
        "not known at the time of predicting, or follows from the answer, train again with "
        f"--ignore {','.join(names[:10])!r}."
    )
    return Finding("Suspiciously perfect", text)


def thresholds(version: Version, positive: int) -> list[dict[str, Any]]:
    """Return a few thresholds for one of two classes, with what each did on the held-out rows."""
    classes = version.artifact.model.classes
    held_out = HeldOut.of(version.brief_summary, len(classes))
    points = held_out.operating_points(positive).spread(SHOWN_RECALLS) if held_out else []
    whose = {"inherited_from": since} if (since := lineage.studied_on(version)) else {}
    return [{"positive": classes[positive]} | point | whose for point in points]


def missed_classes(metrics: Metrics) -> dict[int, float]:
    """Return the recall of each class of which most rows are missed."""
    recalls = enumerate(metrics.held_out.recall)
    return {at: share for at, share in recalls if share is not None and share < 0.5}


def _of_metrics(version: Version, metrics: Metrics, is_plain: bool) -> Iterator[Finding]:
    rule = version.artifact.model.rule
    if rule and rule.moves_predictions and not metrics.without_rule:
        yield _under_a_rule(metrics, is_plain)  # it gives up accuracy on purpose
        return
    accuracy = _accuracy(metrics, is_plain)
    if metrics.without_rule:
        accuracy = accuracy._replace(text=f"{accuracy.text} That was without its rule.")
    yield accuracy
    yield from _against_baselines(metrics, is_plain)
    yield from _calibration(metrics, is_plain)
    if missed := missed_classes(metrics):
        named = [f"class {metrics.classes[at]} ({share:.0%})" for at, share in missed.items()]
        text = f"It finds fewer than half of the rows of {listing(named, NAMED)}."
        command = f"gnb decide {version} {_finding_more(version, list(missed))}"
        yield Finding("Classes that it misses", f"{text} To trade precision for more: {command}")


def _finding_more(version: Version, missed: list[int]) -> str:
    """Return options that make a miss cost as much more as its class is rarer."""
    model = version.artifact.model
    if len(model.classes) == 2 and missed == [model.positive(model.rule)]:
        points = [each for each in thresholds(version, missed[0]) if (each["recall"] or 0) >= 0.7]
        if points:
            return f"--threshold {points[0]['threshold']:.8g}"
    keys, rows = class_keys(model.classes), model.class_count
    costs = (f"{keys[at]}={max(2, round(max(rows) / max(rows[at], 1)))}" for at in missed[:NAMED])
    return f"--cost {shlex.quote(','.join(costs))}"


def _under_a_rule(metrics: Metrics, is_plain: bool) -> Finding:
    ours, guess = metrics.held_out, metrics.commonest
    recalls = zip(metrics.classes, ours.recall, strict=True)
    found = listing(
        (f"{share:.0%} of class {name}" for name, share in recalls if share is not None), NAMED
    )
    text = (
        f"Under its rule it found {found}, in {metrics.rows:,} rows that it had not seen. Its "
        f"log loss is {ours.log_loss:.3f}; the class frequencies give {guess.log_loss:.3f}."
    )
    if quality.beats_frequencies(metrics):
        return Finding("Better than guessing", text, warning=False)
    advice = TUNE if is_plain else "Add rows or columns that tell the classes apart."
    return Finding("Probabilities no better than guessing", f"{text} {advice}")


def _accuracy_interval(metrics: Metrics) -> tuple[float, float]:
    return wilson_interval(metrics.held_out.accuracy, metrics.rows)


def _accuracy(metrics: Metrics, is_plain: bool) -> Finding:
    ours, guess, (low, high) = metrics.held_out, metrics.commonest, _accuracy_interval(metrics)
    text = (
        f"It was right on {ours.accuracy:.1%} of {metrics.rows:,} rows that it had not seen, so "
        f"expect {low:z.0%} to {high:.0%}. Always guessing the commonest class gets "
        f"{guess.accuracy:.1%}."
    )
    losses = (
        f"Its log loss is {ours.log_loss:.3f}; the class frequencies give {guess.log_loss:.3f}."
    )
    if quality.beats_frequencies(metrics):
        if low > guess.accuracy:
            return Finding("Better than guessing", text, warning=False)
        return Finding("Better than guessing only in its probabilities", f"{text} {losses}")
    if low > guess.accuracy:
        advice = TUNE if is_plain else "Train again on more rows, and without --priors."
        return Finding("Probabilities no better than guessing", f"{text} {losses} {advice}")
    advice = "Check --target, and add rows or columns that tell the classes apart."
    advice = f"{TUNE} If that does not help: {advice}" if is_plain else advice
    return Finding("Not clearly better than guessing", f"{text} {losses} {advice}")


def _against_baselines(metrics: Metrics, is_plain: bool) -> Iterator[Finding]:
    ours, (_, high) = metrics.held_out, _accuracy_interval(metrics)
    if metrics.stock and math.isclose(ours.log_loss, metrics.stock.log_loss, rel_tol=1e-6):
        text = "It scores exactly as scikit-learn's GaussianNB() does on the same rows."
        yield Finding("The textbook model", text, warning=False)
    peers = {"scikit-learn's GaussianNB()": metrics.stock, "logistic regression": metrics.logistic}
    for name, peer in peers.items():
        if peer and peer.accuracy > high + 1e-9:
            text = f"That gets {peer.accuracy:.1%} on the same rows, against {ours.accuracy:.1%}."
            advice = TUNE if is_plain else "If accuracy is what counts, use that model."
            yield Finding(f"Less accurate than {name}", f"{text} {advice}")


def _calibration(metrics: Metrics, is_plain: bool) -> Iterator[Finding]:
    scores, (low, high) = metrics.held_out, _accuracy_interval(metrics)
    claimed = sum(each.confidence * each.rows for each in scores.calibration) / metrics.rows
    if abs(claimed - scores.accuracy) >= MISCALIBRATED and not low <= claimed <= high:
        text = (
            f"It gives its predictions {claimed:.0%} on average; {scores.accuracy:.0%} are right."
        )
        advice = TUNE if is_plain else "Use its probabilities to rank rows, not as chances."
        heading = "Too sure of itself" if claimed > scores.accuracy else "Too modest"
        yield Finding(heading, f"{text} {advice}")


def _small_classes(model: Model) -> Iterator[Finding]:
    sizes = sorted(zip(model.class_count, class_keys(model.classes), strict=True))
    if small := [f"{name} ({rows:g})" for rows, name in sizes if rows < FEW_ROWS]:
        text = f"What it learned is uncertain for {listing(small, NAMED)}. Add rows of those."
        yield Finding("Classes with few rows", text)
