"""The report's sections. Each gives nothing where the version lacks what it needs."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from gnb.bayes.terms.categorical import Categorical
from gnb.bayes.terms.counts import Count
from gnb.bayes.terms.gaussian import Gaussian
from gnb.web.report import feature_charts, pair_charts, quality_charts, tables
from gnb.web.report.context import Subject
from gnb.web.report.findings import findings, shape_fault
from gnb.web.report.markup import chart, note, tag

MAX_FEATURES = 12


def _findings(subject: Subject) -> Iterator[Element]:
    items = (
        tag("li", "warning" if warning else "", tag("strong", "", heading), " ", text)
        for heading, text, warning in findings(subject)
    )
    yield tag("ul", "card findings", *items)


def _quality(subject: Subject) -> Iterator[Element]:
    if metrics := subject.metrics:
        yield note(
            f"Measured by {metrics.method}. On its own training rows it is right "
            f"{metrics.training_accuracy:.1%} of the time."
        )
        yield tag("div", "card", tables.baselines(metrics))
        calibration = chart("Calibration", quality_charts.calibration(metrics))
        layout = "card halves" if len(metrics.classes) <= 4 else "card stack"
        yield tag("div", layout, tables.confusion(subject, metrics), calibration)


def _importance(subject: Subject) -> Iterator[Element]:
    total, most = len(subject.ranked), quality_charts.MAX_BARS
    yield note(
        "Importance is how much worse the probabilities of the training rows get without a "
        "feature. One that repeats another can score nothing, or less."
        if subject.summary
        else "With no data at hand, a feature is judged by how far apart its bell curves lie."
    )
    cut = f": the first {most} of {total:,}" if total > most else ""
    charts = [chart(f"Feature importance{cut}", quality_charts.importance(subject))]
    if subject.summary and subject.summary.search:
        chosen = subject.model.smoothing.var_smoothing
        curve = quality_charts.search(subject.summary.search, chosen)
        charts.append(chart(f"The search for var_smoothing chose {chosen:.3g}", curve))
    yield tag("div", "card halves", *charts)


def _features(subject: Subject) -> Iterator[Element]:
    single = [each for each in subject.ranked if not isinstance(each, Count)]
    counts = [each for each in subject.ranked if isinstance(each, Count)][:MAX_FEATURES]
    if (shown := len(single[:MAX_FEATURES]) + len(counts)) < len(subject.ranked):
        yield note(f"The {shown} most informative of {len(subject.ranked):,} features.")
    if subject.summary and any(isinstance(each, Gaussian) for each in single):
        yield note(
            "Curves are what the model believes and bars are the training rows; grey is all "
            "classes together. Whiskers reach the 5th and 95th percentiles, or less far in a small "
            "class. Where a bell curve fits, the Q-Q dots lie on the diagonal."
        )
    if cards := [_feature(subject, feature) for feature in single[:MAX_FEATURES]]:
        yield tag("div", "cards" if subject.summary else "cards halves", *cards)
    if counts:
        shares = chart("Counts by class", feature_charts.count_shares(subject, counts))
        yield tag("article", "card", shares)


def _feature(subject: Subject, feature: Gaussian | Categorical) -> Element:
    if isinstance(feature, Categorical):
        cut = len(feature.categories) > feature_charts.MAX_CATEGORIES
        title = "The commonest categories by class" if cut else "Categories by class"
        figures = {title: feature_charts.category_shares(subject, feature)}
    else:
        figures = {"Bell curves": feature_charts.bell_curves(subject, feature)}
    charts = [chart(title, figure, feature.name) for title, figure in figures.items()]
    if isinstance(feature, Gaussian) and subject.summary:
        charts += [
            chart("Box plots", feature_charts.box_plot(subject, feature), feature.name),
            chart("Normal Q-Q plot", feature_charts.quantile_plot(subject, feature), feature.name),
        ]
    about = tag("span", "note", feature.description) if feature.description else None
    heading = tag("header", "", tag("h3", "", feature.name), about, *_badges(subject, feature))
    return tag("article", "card", heading, tag("div", "views" if charts[1:] else "", *charts))


def _badges(subject: Subject, feature: Gaussian | Categorical) -> Iterator[Element]:
    if fault := shape_fault(subject, feature.name):
        yield tag("span", "badge warning", fault)
    if isinstance(feature, Gaussian) and feature.transform:
        yield tag("span", "badge", f"Yeo-Johnson, power {feature.transform.power:.2g}")
    if feature.weight != 1:
        yield tag("span", "badge", f"weight {feature.weight:.2g}")
    if known := subject.known.get(feature.name):
        yield tag("span", "badge", f"{known.solo_accuracy:.0%} right alone")
        if missing := sum(counts[-1] for counts in known.counts):
            share = missing / sum(map(sum, known.counts))
            yield tag("span", "badge", f"{share:.1%} not measured")


def _pairs(subject: Subject) -> Iterator[Element]:
    drawn = {p.name: pair_charts.pair_plot(subject, p) for p in pair_charts.planes(subject)}
    if any(drawn.values()):
        share = "half and 90%" if pair_charts.MOST in pair_charts.radii(subject) else "half"
        yield note(
            f"The ellipses would hold {share} of a normal class with the same spread and "
            "correlation. A tilt is a correlation, which the model cannot see. Each dot is a bin "
            "of at least 5 training rows."
        )
        yield tag("div", "card thirds", *(chart(*each, "pair plot") for each in drawn.items()))


def _regions(subject: Subject) -> Iterator[Element]:
    if planes := pair_charts.planes(subject):
        rings = " Dotted ellipses show where each class lies." if subject.summary else ""
        yield note(f"The prediction when only these two features are measured.{rings}")
        charts = (
            chart(plane.name, pair_charts.decision_regions(subject, plane), "decision regions")
            for plane in planes
        )
        yield tag("div", "card thirds", *charts)


def _provenance(subject: Subject) -> Iterator[Element]:
    yield tables.provenance(subject)


SECTIONS: dict[str, Callable[[Subject], Iterator[Element]]] = {
    "In short": _findings,
    "How good it is": _quality,
    "What it relies on": _importance,
    "Feature by feature": _features,
    "Pair plot": _pairs,
    "Decision regions": _regions,
    "Where it came from": _provenance,
}
