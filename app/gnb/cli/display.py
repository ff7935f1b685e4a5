"""A version's facts and metrics, as the commands print them."""

from collections.abc import Mapping
from typing import Any

import gnb
from gnb.bayes.model import Feature, Model
from gnb.bayes.words import class_keys
from gnb.cli.output import say, say_json, say_table
from gnb.errors import listing
from gnb.registry import lineage
from gnb.registry.findings import missed_classes, scored_as, thresholds
from gnb.sdk.publishing import Published

Scores = Mapping[str, Any]

MOST_FEATURES = 30
MOST_CLASSES = 20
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


def say_features(model: Model, most: int | None = MOST_FEATURES) -> None:
    rows = [
        (f.name, f.term.type, f"{f.term.weight:.3g}", _details(f, model))
        for f in model.features[:most]
    ]
    say_table([("Feature", "Type", "Weight", ""), *rows], numbers=False)
    if len(model.inputs) > len(rows):
        say(f"and {len(model.inputs) - len(rows)} more, which `gnb show` lists")
    for name, reason in model.ignored.items():
        say(f"Left out {name!r}: {reason}.")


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


def say_version(version: gnb.Model) -> None:
    artifact, origin = version.stored.artifact, version.stored.artifact.provenance
    say(f"{version}  {artifact.description}".strip())
    say(f"Made {origin.created}; it has learned {origin.rows:,} rows.")
    say("\n".join(lineage.in_words(version.stored)))
    of_target = f" of {artifact.target}" if artifact.target else ""
    say(f"Classes{of_target}: {listing(version.classes, 100)}\n")
    say_features(artifact.model, most=None)
    say()
    _say_metrics(version)
    _say_findings(version)
    for text in version.notes:
        say(text)
    if artifact.no_joblib:
        return say(f"There is no model.joblib. {artifact.no_joblib}")
    return say(f"For scikit-learn: {version.stored.folder}/model.joblib")


def say_published(version: Published, *, as_json: bool) -> None:
    if as_json:
        say_json(gnb.show(version) | ({"before": version.before} if version.before else {}))
    else:
        if version.before:
            say("How {model}@{version} did on the {rows:,} new rows:".format(**version.before))
            say_evaluation(version.before)
            say()
        if not version.stored.artifact.provenance.decided_from:
            say_features(version.stored.artifact.model)
            say()
        _say_metrics(version, version.production)
        _say_findings(version)
        say(f"Published {version} in {version.stored.folder.parents[1]}.")


def say_evaluation(result: Scores) -> None:
    version = f"{result['model']}@{result['version']}"
    _say_scores({version: result}, class_keys(result["classes"]))


def _say_metrics(version: gnb.Model, production: gnb.Model | None = None) -> None:
    if not (metrics := version.metrics):
        return
    since = metrics["inherited_from"]
    inherited = f", inherited from version {since}" if since else ""
    inherited += ", without the rule" if metrics["without_rule"] else ""
    say(f"Metrics of {metrics['rows']:,} rows, by {metrics['method']}{inherited}:")
    columns = {scored_as(version.stored): metrics["held_out"]}
    if production and production.metrics and _same_rows(version, production):
        columns[f"Production ({production})"] = production.metrics["held_out"]
    columns |= {title: metrics[key] for key, title in BASELINES.items() if metrics[key]}
    _say_scores(columns, metrics["classes"], metrics["training_accuracy"])
    say()


def _same_rows(*versions: gnb.Model) -> bool:
    """Figures from other rows would look like a comparison, and be none."""
    artifacts = [version.stored.artifact for version in versions]
    sources = {
        (a.provenance.data_checksum, a.target, a.metrics and a.metrics.method) for a in artifacts
    }
    are_own = all(a.provenance.data_checksum and not a.provenance.updated_from for a in artifacts)
    return are_own and len(sources) == 1


def _say_findings(version: gnb.Model) -> None:
    for finding in version.findings:
        say(f"{'Warning: ' * finding['warning']}{finding['heading']}. {finding['text']}")
    say()
    model, metrics = version.stored.artifact.model, version.stored.artifact.metrics
    positive = model.positive(model.rule)
    if version.decision:
        given = (f"{key} {value!r}" for key, value in version.decision.items() if value is not None)
        say(f"Its rule: {', '.join(given)}.\n")
    elif metrics and len(model.classes) == 2 and positive in missed_classes(metrics):
        say_thresholds(thresholds(version.stored, positive))


def say_thresholds(points: list[dict[str, Any]]) -> None:
    if points:
        since = points[0].get("inherited_from")
        whose = f" of version {since}" if since else ""
        say(f"Looking for {points[0]['positive']!r}, on the held-out rows{whose}:")
        rows = (
            [f"{p['threshold']:.8g}", p["recall"], p["precision"], p["flagged"]] for p in points
        )
        say_table([["Threshold", "Recall", "Precision", "Share flagged"], *rows])
        say()


def _say_scores(
    columns: Mapping[str, Scores], classes: list[str], training_accuracy: float | None = None
) -> None:
    """Print scores side by side, then the first one's results for each class."""
    rows = [[title, *(each[key] for each in columns.values())] for key, title in SCORES.items()]
    rows = [row for row in rows if row[1] is not None]
    if training_accuracy is not None:
        rows.append(["Training accuracy", training_accuracy, *[""] * (len(columns) - 1)])
    say_table([["", *columns], *rows])
    say()
    scores = next(iter(columns.values()))
    predicted = classes if len(classes) <= MOST_CLASSES else []  # --json has the whole matrix
    header = ["True class", "Precision", "Recall", *(f"as {label[:20]}" for label in predicted)]
    by_class = zip(classes, scores["precision"], scores["recall"], scores["confusion"], strict=True)
    say_table([header, *([*figures, *counts[: len(predicted)]] for *figures, counts in by_class)])
