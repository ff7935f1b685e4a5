"""The report's tables."""

from xml.etree.ElementTree import Element

import numpy as np

from gnb.errors import listing
from gnb.registry.records import Metrics, Scores
from gnb.web.report.context import Subject
from gnb.web.report.figures import faint
from gnb.web.report.markup import Content, note, swatch, table, tag

MAX_CLASSES = 30


def baselines(metrics: Metrics) -> Element:
    rivals = {
        "This model": metrics.held_out,
        "Stock GaussianNB": metrics.stock,
        "The commonest class": metrics.commonest,
    }
    head = ["Predicted by", "Accuracy", "Balanced accuracy", "Log loss", "Calibration error"]
    rows = ([name, *_scores(scores)] for name, scores in rivals.items() if scores)
    return table("Scores against the baselines", head, rows)


def _scores(scores: Scores) -> list[str]:
    shares = map(_percent, (scores.accuracy, scores.balanced_accuracy))
    return [*shares, f"{scores.log_loss:z.3f}", _percent(scores.calibration_error)]


def confusion(subject: Subject, metrics: Metrics) -> Element:
    counts, scores = np.array(metrics.held_out.confusion), metrics.held_out
    totals = counts.sum(axis=1)
    shown = np.sort(np.argsort(-totals, kind="stable")[:MAX_CLASSES])
    names = [metrics.classes[at] for at in shown]
    colours = list(map(subject.colour, names))
    rows: list[list[Content]] = [
        [swatch(name, colour)]
        + [_cell(n, totals[at], c) for n, c in zip(counts[at, shown], colours, strict=True)]
        + [_percent(scores.recall[at])]
        for at, name, colour in zip(shown, names, colours, strict=True)
    ]
    rows.append(["Precision", *(_percent(scores.precision[at]) for at in shown), ""])
    matrix = table("Confusion matrix", ["True ↓ Predicted →", *names, "Recall"], rows)
    cut = note(f"The {len(shown)} largest of {len(totals)} classes.")
    caption = tag("figcaption", "", "Confusion matrix")
    return tag("figure", "confusion", caption, matrix, cut if len(shown) < len(totals) else None)


def _cell(rows: int, total: int, colour: str) -> Element:
    shade = faint(colour, round(0.08 + 0.5 * rows / total, 2)) if rows else "none"
    return tag("span", "cell" if rows else "cell none", f"{rows:,}", style=f"background: {shade}")


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def provenance(subject: Subject) -> Element:
    artifact, model = subject.version.artifact, subject.model
    made, sizes = artifact.provenance, zip(subject.names, model.class_count, strict=True)
    facts = {
        "Made": made.created.replace("T", " ").replace("+00:00", " UTC"),
        "Source": made.source,
        "Target": artifact.target,
        "Rows by class": listing(f"{name} ({rows:,.0f})" for name, rows in sizes),
        "Left out": model.ignored and listing(f"{n} ({why})" for n, why in model.ignored.items()),
        "var_smoothing": f"{model.smoothing.var_smoothing:.3g}",
        "Libraries": listing(f"{name} {number}" for name, number in made.libraries.items()),
        "Notes": " ".join(artifact.notes),
    }
    pairs = ((tag("dt", "", key), tag("dd", "", str(fact))) for key, fact in facts.items() if fact)
    return tag("dl", "card", *(part for pair in pairs for part in pair))
