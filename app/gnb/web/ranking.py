"""Which features matter most, so that both pages put the same ones first."""

import numpy as np

from gnb.bayes.model import Feature, Model
from gnb.bayes.terms.gaussian import Gaussian
from gnb.registry.records import Summary


def ranked(model: Model, summary: Summary | None) -> list[Feature]:
    stats = {each.name: each for each in summary.features} if summary else {}

    def usefulness(feature: Feature) -> tuple[float, float]:
        if own := stats.get(feature.name):
            return own.importance, own.solo_accuracy
        return separation(feature, model.class_prior), 0

    return sorted(model.features, key=usefulness, reverse=True)


def separation(feature: Feature, prior: tuple[float, ...]) -> float:
    """Return the deviation between the classes' means, in deviations within a class."""
    if not isinstance(bell := feature.term, Gaussian):
        return 0.0
    gaps = np.array(bell.theta) - np.dot(prior, bell.theta)
    return float(np.sqrt(bell.weight * np.dot(prior, gaps**2) / np.dot(prior, bell.var)))
