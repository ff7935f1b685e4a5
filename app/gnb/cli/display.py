"""A version's facts and metrics, as the commands print them."""

from collections.abc import Mapping

from gnb.bayes.model import Feature, Model
from gnb.bayes.terms.categorical import Categorical
from gnb.bayes.terms.gaussian import Gaussian
from gnb.cli.output import say, say_table
from gnb.errors import listing
from gnb.registry.records import Metrics, Scores

MOST_FEATURES = 30
MOST_CLASSES = 20


def say_features(model: Model, most: int | None = MOST_FEATURES) -> None:
    rows = [
        (f.name, f.type, f"{f.weight:.3g}", _details(f, sum(model.class_count)))
        for f in model.features[:most]
    ]
    say_table([("Feature", "Type", "Weight", ""), *rows], numbers=False)
    if len(model.features) > len(rows):
        say(f"and {len(model.features) - len(rows)} more, which `gnb show` lists")
    for name, reason in model.ignored.items():
        say(f"Left out {name!r}: {reason}.")


def _details(feature: Feature, rows: float) -> str:
    details = [feature.unit]
    if isinstance(feature, Categorical):
        details.append(listing(feature.categories, 5))
    else:
        details += [f"{value:g} means not measured" for value in feature.missing_values]
    if isinstance(feature, Gaussian):
        details.append(f"Yeo-Johnson {feature.transform.power:.3g}" if feature.transform else "")
        details.append("" if feature.fill is None else f"missing becomes {feature.fill:.4g}")
        absent = rows - sum(feature.count)
        details.append(f"{absent:,.0f} missing" if absent else "")
    return "; ".join(filter(None, details))


def say_metrics(metrics: Metrics, others: Mapping[str, Metrics] | None = None) -> None:
    """`others` are further versions to show beside it, by their column's title."""
    inherited = (
        f", inherited from version {metrics.inherited_from}" if metrics.inherited_from else ""
    )
    say(f"Metrics of {metrics.rows:,} rows, by {metrics.method}{inherited}:")
    columns = {"This model": metrics.held_out}
    columns |= {title: other.held_out for title, other in (others or {}).items()}
    columns |= {"Stock GaussianNB": metrics.stock} if metrics.stock else {}
    say_scores(
        columns | {"Commonest class": metrics.commonest}, metrics.classes, metrics.training_accuracy
    )


def say_scores(
    columns: Mapping[str, Scores], classes: list[str], training_accuracy: float | None = None
) -> None:
    """Print scores side by side, then the first one's results for each class."""
    names = ("accuracy", "balanced_accuracy", "log_loss", "calibration_error")
    rows = [
        [name.replace("_", " ").capitalize(), *(getattr(s, name) for s in columns.values())]
        for name in names
    ]
    if training_accuracy is not None:
        rows.append(["Training accuracy", training_accuracy, *[""] * (len(columns) - 1)])
    say_table([["", *columns], *rows])
    say()
    scores = next(iter(columns.values()))
    predicted = classes if len(classes) <= MOST_CLASSES else []  # --json has the whole matrix
    header = ["True class", "Precision", "Recall", *(f"as {label[:20]}" for label in predicted)]
    by_class = zip(classes, scores.precision, scores.recall, scores.confusion, strict=True)
    say_table([header, *([*figures, *counts[: len(predicted)]] for *figures, counts in by_class)])
