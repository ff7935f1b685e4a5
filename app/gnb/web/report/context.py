"""The version that a report is about, and which of its classes and features are drawn."""

from typing import NamedTuple

import numpy as np

from gnb.bayes.arrays import Floats
from gnb.bayes.inputs import Input
from gnb.bayes.terms.counts import Counts
from gnb.bayes.terms.joint import Joint
from gnb.bayes.words import class_keys
from gnb.registry import findings, lineage
from gnb.registry.store import Version
from gnb.web import assets
from gnb.web.ranking import ranked
from gnb.web.report.figures import Axis, axis

MAX_FEATURES = 12


class DrawnClass(NamedTuple):
    at: int
    name: str
    colour: str


class ReportContext:
    def __init__(self, version: Version) -> None:
        self.version, self.summary = version, version.brief_summary
        self.model, self.metrics = version.artifact.model, version.artifact.metrics
        self.names = class_keys(self.model.classes)
        self.ranked = ranked(self.model, self.summary)
        not_counts = [each for each in self.ranked if not isinstance(each.term, Counts)]
        self.detailed = not_counts[:MAX_FEATURES]  # each gets a card of its own
        # Bins and quantiles by class are large, so only those features' are read.
        summary = version.read_summary(by_class={each.name for each in self.detailed})
        self.feature_stats = {each.name: each for each in summary.features} if summary else {}
        self.joint = next((term for term in self.model.terms if isinstance(term, Joint)), None)
        self.drawn = self._drawn_classes()
        self.measured_on = lineage.studied_on(version)  # an earlier version, after an update
        # Ends the title of whatever an update did not bring up to date.
        self.as_of = f", in version {self.measured_on}" if self.measured_on else ""

    @property
    def under_rule(self) -> str:
        """Return words such as ", by its rule" to follow a score, or none."""
        _, comma, words = findings.scored_as(self.version).partition(",")
        return comma + words

    @property
    def costs(self) -> Floats:
        """Return the (classes, 1) costs of a miss that the rule amounts to."""
        rule = self.model.rule
        if rule and rule.threshold:
            is_positive = np.arange(2)[:, None] == self.model.positive(rule)
            return np.where(is_positive, 1 - rule.threshold, rule.threshold)
        return self.version.scorer.decider.costs

    @property
    def threshold(self) -> float:
        """Return the threshold that the rule of a model of two classes amounts to."""
        rule, costs = self.model.rule, self.costs
        if rule and rule.threshold:
            return rule.threshold
        return float(costs[1 - self.model.positive(rule), 0] / costs.sum())

    def with_target(self, name: str) -> str:
        """Return a class's name for a sentence, where a bare 1 or yes would say nothing."""
        target = self.version.artifact.target
        return f"{target} = “{name}”" if target else f"“{name}”"

    def value_axis(self, feature: Input, label: str, span: tuple[float, float]) -> Axis:
        """Whole numbers, such as years, get no ticks between them."""
        stats = self.feature_stats.get(feature.name)
        is_whole = stats is not None and all(edge % 1 == 0.5 for edge in stats.edges)
        ticks = {"dtick": 1} if is_whole and span[1] - span[0] <= 6 else {}
        return axis(label, range=span, **ticks)

    def colour(self, name: str) -> str:
        palette = assets.palette()
        return palette[self.names.index(name) % len(palette)]

    def _drawn_classes(self) -> list[DrawnClass]:
        """Colours repeat when there are many classes, so take the likeliest class of each."""
        colours, total = len(assets.palette()), len(self.names)
        sharing = (range(first, total, colours) for first in range(min(colours, total)))
        chosen = sorted(max(group, key=self.model.class_prior.__getitem__) for group in sharing)
        return [DrawnClass(at, self.names[at], self.colour(self.names[at])) for at in chosen]


def title(feature: Input) -> str:
    return f"{feature.name} ({feature.unit})" if feature.unit else feature.name
