"""A version's features and metrics, as the commands print them."""

from collections.abc import Mapping
from typing import Any

import gnb
from gnb.bayes.model import Feature, Model
from gnb.bayes.words import class_keys
from gnb.cli.output import echo, echo_json, echo_table
from gnb.errors import listing
from gnb.registry import lineage
from gnb.registry.findings import missed_classes, scored_as, thresholds
from gnb.sdk.publishing import Published

Scores = Mapping[str, Any]

MAX_FEATURES = 30
MAX_CLASSES = 20
SCORES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "ROC AUC",
    "average_precision": "Average precision",
    "log_loss": "Log loss",
    "calibration_error": "Calibration error",
}
BASELINES = {
    "stock": "Stock GaussianNB",
    "logistic": "Logistic regression",
    "commonest": "Commonest class",
}


def _echo_features(model: Model, most: int | None = MAX_FEATURES) -> None:
    rows = [
        (f.name, f.term.type, f"{f.term.weight:.3g}", _details(f, model))
        for f in model.features[:most]
    ]
    echo_table([("Feature", "Type", "Weight", ""), *rows], numbers=False)
    if len(model.inputs) > len(rows):
        echo(f"and {len(model.inputs) - len(rows)} more, which `gnb show` lists")
    for name, reason in model.ignored.items():
        echo(f"Left out {name!r}: {reason}.")


def _details(feature: Feature, model: Model) -> str:
    own, spread = feature.input, feature.term.spread()
    absent = sum(model.class_count) - spread.rows.sum() if spread else 0
    details = [
        own.unit,
        listing(own.categories, 5) if own.categories else "",
        *(f"{value:g} means not measured" for value in own.missing_values),
        f"Yeo-Johnson {own.transform.power:.3g}" if own.transform else "",
        "" if own.fill is None else f"missing becomes {own.fill:.4g}",
        f"{absent:,.0f} missing" if absent else "",
        *model.remarks(own.name),
    ]
    return "; ".join(filter(None, details))


def echo_version(version: gnb.Model) -> None:
    artifact, origin = version.stored.artifact, version.stored.artifact.provenance
    echo(f"{version}  {artifact.description}".strip())
    echo(f"Made {origin.created}; it has learned {origin.rows:,} rows.")
    echo("\n".join(lineage.in_words(version.stored)))
    of_target = f" of {artifact.target}" if artifact.target else ""
    echo(f"Classes{of_target}: {listing(version.classes, 100)}\n")
    _echo_features(artifact.model, most=None)
    echo()
    _echo_metrics(version)
    _echo_findings(version)
    for text in version.notes:
        echo(text)
    if artifact.no_joblib:
        echo(f"There is no model.joblib. {artifact.no_joblib}")
    else:
        echo(f"For scikit-learn: {version.stored.folder}/model.joblib")


def echo_published(version: Published, *, as_json: bool) -> None:
    before, artifact = version.before, version.stored.artifact
    if as_json:
        echo_json(gnb.show(version) | ({"before": before} if before else {}))
        return
    if before:
        echo(f"How {version_name(before)} did on the {before['rows']:,} new rows:")
        echo_evaluation(before)
        echo()
    if not artifact.provenance.decided_from:
        _echo_features(artifact.model)
        echo()
    _echo_metrics(version, version.production)
    _echo_findings(version)
    echo(f"Published {version} in {version.stored.folder.parents[1]}.")


def version_name(result: Scores) -> str:
    return f"{result['model']}@{result['version']}"


def echo_evaluation(result: Scores) -> None:
    _echo_scores({version_name(result): result}, class_keys(result["classes"]))


def _echo_metrics(version: gnb.Model, production: gnb.Model | None = None) -> None:
    if not (metrics := version.metrics):
        return
    since = metrics["inherited_from"]
    inherited = f", inherited from version {since}" if since else ""
    inherited += ", without the rule" if metrics["without_rule"] else ""
    echo(f"Metrics of {metrics['rows']:,} rows, by {metrics['method']}{inherited}:")
    columns = {scored_as(version.stored): metrics["held_out"]}
    if production and production.metrics and _same_rows(version, production):
        columns[f"Production ({production})"] = production.metrics["held_out"]
    columns |= {title: metrics[key] for key, title in BASELINES.items() if metrics[key]}
    _echo_scores(columns, metrics["classes"], metrics["training_accuracy"])
    echo()


def _same_rows(*versions: gnb.Model) -> bool:
    """Figures from other rows would look like a comparison, and be none."""
    artifacts = [version.stored.artifact for version in versions]
    sources = {
        (a.provenance.data_checksum, a.target, a.metrics and a.metrics.method) for a in artifacts
    }
    are_own = all(a.provenance.data_checksum and not a.provenance.updated_from for a in artifacts)
    return are_own and len(sources) == 1


def _echo_findings(version: gnb.Model) -> None:
    for finding in version.findings:
        prefix = "Warning: " if finding["warning"] else ""
        echo(f"{prefix}{finding['heading']}. {finding['text']}")
    echo()
    model, metrics = version.stored.artifact.model, version.stored.artifact.metrics
    positive = model.positive(model.rule)
    if version.decision:
        given = (f"{key} {value!r}" for key, value in version.decision.items() if value is not None)
        echo(f"Its rule: {', '.join(given)}.\n")
    elif metrics and len(model.classes) == 2 and positive in missed_classes(metrics):
        echo_thresholds(thresholds(version.stored, positive))


def echo_thresholds(points: list[dict[str, Any]]) -> None:
    if points:
        since = points[0].get("inherited_from")
        whose = f" of version {since}" if since else ""
        echo(f"Looking for {points[0]['positive']!r}, on the held-out rows{whose}:")
        rows = (
            [f"{p['threshold']:.8g}", p["recall"], p["precision"], p["flagged"]] for p in points
        )
        echo_table([["Threshold", "Recall", "Precision", "Share flagged"], *rows])
        echo()


def _echo_scores(
    columns: Mapping[str, Scores], classes: list[str], training_accuracy: float | None = None
) -> None:
    """Print scores side by side, then the first one's results for each class."""
    rows = [[title, *(each[key] for each in columns.values())] for key, title in SCORES.items()]
    rows = [row for row in rows if row[1] is not None]
    if training_accuracy is not None:
        rows.append(["Training accuracy", training_accuracy, *[""] * (len(columns) - 1)])
    echo_table([["", *columns], *rows])
    echo()
    scores = next(iter(columns.values()))
    predicted = classes if len(classes) <= MAX_CLASSES else []  # --json has the whole matrix
    header = ["True class", "Precision", "Recall", *(f"as {label[:20]}" for label in predicted)]
    by_class = zip(classes, scores["precision"], scores["recall"], scores["confusion"], strict=True)
    rows = [[*figures, *counts[: len(predicted)]] for *figures, counts in by_class]
    echo_table([header, *rows])
