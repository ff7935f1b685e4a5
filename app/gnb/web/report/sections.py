"""What the templates need worked out. They never ask for a feature's kind: this module does."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gnb.bayes.decision import Rule
from gnb.bayes.model import Feature
from gnb.bayes.terms.categorical import Categorical
from gnb.bayes.terms.counts import Counts
from gnb.errors import listing
from gnb.registry.records import Metrics
from gnb.web.bells import Bell
from gnb.web.report import feature_charts, pair_charts
from gnb.web.report.context import Subject
from gnb.web.report.figures import Figure

MAX_FEATURES = 12
MAX_CLASSES = 30


class Card(NamedTuple):
    feature: Feature
    charts: dict[str, Figure | None]  # by title
    badges: list[str]


class FeatureSection(NamedTuple):
    cards: list[Card]
    counts: Figure | None  # they share one chart
    shown: int
    has_histograms: bool


def features(subject: Subject) -> FeatureSection:
    single = [each for each in subject.ranked if not isinstance(each.term, Counts)][:MAX_FEATURES]
    counts = [each for each in subject.ranked if isinstance(each.term, Counts)][:MAX_FEATURES]
    cards = [Card(each, _charts(subject, each), [*_badges(subject, each)]) for each in single]
    group = counts[0].term if counts else None
    shares = (
        feature_charts.count_shares(subject, group, counts) if isinstance(group, Counts) else None
    )
    has_histograms = any("Box plots" in card.charts for card in cards)
    return FeatureSection(cards, shares, len(single) + len(counts), has_histograms)


def _charts(subject: Subject, feature: Feature) -> dict[str, Figure | None]:
    charts: dict[str, Figure | None] = {}
    if isinstance(feature.term, Categorical) and (categories := feature.input.categories):
        cut = len(categories) > feature_charts.MAX_CATEGORIES
        title = "The commonest categories by class" if cut else "Categories by class"
        charts[title] = feature_charts.category_shares(subject, categories, feature.term)
    if bell := Bell.of(feature):
        charts["Bell curves"] = feature_charts.bell_curves(subject, bell)
        if subject.summary:
            charts["Box plots"] = feature_charts.box_plot(subject, bell)
            charts["Normal Q-Q plot"] = feature_charts.quantile_plot(subject, bell)
    return charts


def _badges(subject: Subject, feature: Feature) -> Iterator[str]:
    if transform := feature.input.transform:
        yield f"Yeo-Johnson, power {transform.power:.2g}"
    if feature.term.weight != 1:
        yield f"weight {feature.term.weight:.2g}"
    yield from subject.model.remarks(feature.name)
    if known := subject.known.get(feature.name):
        yield f"{known.solo_accuracy:.0%} right alone"
        if missing := sum(counts[-1] for counts in known.counts):
            yield f"{missing / sum(map(sum, known.counts)):.1%} not measured"


def largest_classes(metrics: Metrics) -> dict[int, str]:
    """Return the names that the confusion matrix has room for, by position."""
    totals = np.sum(metrics.held_out.confusion, axis=1)
    shown = np.argsort(-totals, kind="stable")[:MAX_CLASSES].tolist()
    return {at: metrics.classes[at] for at in sorted(shown)}


def rule_in_words(subject: Subject) -> Iterator[str]:
    rule = subject.model.rule or Rule()
    positive = f"“{subject.names[subject.model.positive(rule)]}”"
    if rule.threshold:
        yield f"It predicts {positive} from a probability of {rule.threshold:.8g} up."
        targets = {"recall": rule.min_recall, "precision": rule.min_precision}
        if met := [f"a {name} of at least {least:g}" for name, least in targets.items() if least]:
            yield f"That threshold was chosen for {' and '.join(met)}."
    elif rule.cost:
        costs = listing(f"“{name}” costs {cost:g}" for name, cost in rule.cost.items())
        others = "; any other class costs 1" * (len(rule.cost) < len(subject.names))
        yield "It predicts the class with the greatest probability times the cost of missing it."
        yield f"Missing {costs}{others}."
        if len(subject.names) == 2:
            yield f"That is a threshold of {subject.threshold:.3g} for {positive}."
    else:
        yield "It predicts the likeliest class."
    if rule.unsure_below:
        yield f"A row is unsure if no class reaches a probability of {rule.unsure_below:g}."


def pair_plots(subject: Subject) -> dict[str, Figure | None]:
    return {each.name: pair_charts.pair_plot(subject, each) for each in pair_charts.planes(subject)}


def provenance(subject: Subject) -> dict[str, object]:
    artifact, model = subject.version.artifact, subject.model
    made, sizes = artifact.provenance, zip(subject.names, model.class_count, strict=True)
    return {
        "Made": made.created.replace("T", " ").replace("+00:00", " UTC"),
        "Source": made.source,
        "Target": artifact.target,
        "Rows by class": listing(f"{name} ({rows:,.0f})" for name, rows in sizes),
        "Left out": model.ignored and listing(f"{n} ({why})" for n, why in model.ignored.items()),
        "var_smoothing": f"{model.smoothing.var_smoothing:.3g}",
        "Libraries": listing(f"{name} {number}" for name, number in made.libraries.items()),
        "Notes": " ".join(artifact.notes),
    }
