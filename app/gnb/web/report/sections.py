"""What the templates need worked out. They never ask for a feature's kind: this module does."""

from collections.abc import Iterator
from typing import NamedTuple

from gnb.bayes.decision import Rule
from gnb.bayes.model import Feature
from gnb.bayes.terms.categorical import Categorical
from gnb.bayes.terms.counts import Counts
from gnb.bayes.terms.missingness import Missingness
from gnb.errors import listing
from gnb.registry import lineage
from gnb.web.bells import Bell
from gnb.web.report import feature_charts, pair_charts
from gnb.web.report.context import MAX_FEATURES, ReportContext
from gnb.web.report.figures import Figure


class Card(NamedTuple):
    feature: Feature
    charts: dict[str, Figure | None]  # by title
    badges: list[str]


class FeatureSection(NamedTuple):
    cards: list[Card]
    counts: Figure | None  # they share one chart
    shown: int
    has_histograms: bool


def features(context: ReportContext) -> FeatureSection:
    counts = [each for each in context.ranked if isinstance(each.term, Counts)][:MAX_FEATURES]
    cards = [
        Card(each, _charts(context, each), [*_badges(context, each)]) for each in context.detailed
    ]
    group = counts[0].term if counts else None
    shares = (
        feature_charts.count_shares(context, group, counts) if isinstance(group, Counts) else None
    )
    has_histograms = bool(context.summary) and any(Bell.of(each) for each in context.detailed)
    return FeatureSection(cards, shares, len(cards) + len(counts), has_histograms)


def _charts(context: ReportContext, feature: Feature) -> dict[str, Figure | None]:
    charts: dict[str, Figure | None] = {}
    if isinstance(feature.term, Categorical) and (categories := feature.input.categories):
        cut = len(categories) > feature_charts.MAX_CATEGORIES
        title = "The commonest categories by class" if cut else "Categories by class"
        charts[title] = feature_charts.category_shares(context, categories, feature.term)
    if bell := Bell.of(feature):
        charts["Bell curves"] = feature_charts.bell_curves(context, bell)
        if context.summary:
            charts[f"Box plots{context.as_of}"] = feature_charts.box_plot(context, bell)
        if context.summary and not context.measured_on:  # old quantiles do not go with a new mean
            charts["Normal Q-Q plot"] = feature_charts.quantile_plot(context, bell)
    return charts


def _badges(context: ReportContext, feature: Feature) -> Iterator[str]:
    if transform := feature.input.transform:
        yield f"Yeo-Johnson, power {transform.power:.2g}"
    if (weight := f"{feature.term.weight:.2g}") != "1":
        yield f"weight {weight}"
    yield from context.model.remarks(feature.name)
    if stats := context.feature_stats.get(feature.name):
        yield f"{stats.solo_accuracy:.0%} right alone{context.as_of}"
        if missing := sum(counts[-1] for counts in stats.counts):
            yield f"{missing / sum(map(sum, stats.counts)):.1%} not measured"


def unused(context: ReportContext) -> str:
    used = context.model.weighted_names
    names = [name for name in context.model.names if name not in used]
    return listing(names, 10) if names else ""


def informative_gaps(context: ReportContext) -> str:
    terms = (term for term in context.model.terms if isinstance(term, Missingness) and term.weight)
    names = [context.model.inputs[term.inputs[0]].name for term in terms]
    return listing(names, 10) if names else ""


def rule_in_words(context: ReportContext) -> Iterator[str]:
    rule = context.model.rule or Rule()
    positive = context.with_target(context.names[context.model.positive(rule)])
    if rule.threshold:
        least = f"a probability of {rule.threshold:.8g}"
        yield f"It predicts {positive} from {least} up."
        targets = {"recall": rule.min_recall, "precision": rule.min_precision}
        if met := [f"a {name} of at least {goal:g}" for name, goal in targets.items() if goal]:
            yield f"That threshold was chosen for {' and '.join(met)}."
    elif rule.cost:
        costs = listing(f"“{name}” costs {cost:g}" for name, cost in rule.cost.items())
        others = "; any other class costs 1" if len(rule.cost) < len(context.names) else ""
        yield "It predicts the class with the greatest probability times the cost of missing it."
        yield f"Missing {costs}{others}."
        if len(context.names) == 2:
            yield f"That is a threshold of {context.threshold:.3g} for {positive}."
    else:
        yield "It predicts the likeliest class."
    if rule.unsure_below:
        yield f"A row is unsure if no class reaches a probability of {rule.unsure_below:g}."


def pair_plots(context: ReportContext) -> dict[str, Figure | None]:
    return {each.name: pair_charts.pair_plot(context, each) for each in pair_charts.planes(context)}


def provenance(context: ReportContext) -> dict[str, object]:
    artifact, model = context.version.artifact, context.model
    made, sizes = artifact.provenance, zip(context.names, model.class_count, strict=True)
    return {
        "Made": made.created.replace("T", " ").replace("+00:00", " UTC"),
        "Lineage": " ".join(lineage.in_words(context.version)),
        "Target": artifact.target,
        "Rows by class": listing(f"{name} ({rows:,.0f})" for name, rows in sizes),
        "Left out": model.ignored and listing(f"{n} ({why})" for n, why in model.ignored.items()),
        "var_smoothing": f"{model.smoothing.var_smoothing:.3g}",
        "Libraries": listing(f"{name} {number}" for name, number in made.libraries.items()),
        "Notes": " ".join(artifact.notes),
    }
