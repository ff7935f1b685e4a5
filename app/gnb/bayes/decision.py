"""From probabilities to a prediction. Every route, command, metric and explanation comes here."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from gnb.bayes.arrays import Flags, Floats, Integers, Label
from gnb.bayes.probabilities import likeliest
from gnb.bayes.record import Record
from gnb.bayes.words import class_keys

Share = Annotated[float, Meta(gt=0, lt=1)]
PREDICTION_FIELDS = ("cost", "threshold", "min_recall", "min_precision")  # of a rule


class Rule(Record, kw_only=True, frozen=True):
    """The fields are also the options that ask for it, and their types are the checks."""

    cost: dict[str, Annotated[float, Meta(ge=1e-9, le=10**9)]] | None = None  # of a miss; else 1
    positive: Label | None = None
    threshold: Share | None = None
    min_recall: Share | None = None  # what the threshold was chosen to reach
    min_precision: Share | None = None
    unsure_below: Annotated[float, Meta(ge=0, le=1)] | None = None

    @property
    def moves_predictions(self) -> bool:
        return any(getattr(self, field) for field in PREDICTION_FIELDS)


def rarest(counts: ArrayLike) -> int:
    """Return the class with the fewest rows, and of two alike the last."""
    backwards = np.flip(counts)
    return len(backwards) - 1 - int(backwards.argmin())


class Decider:
    """A rule, or none, as arrays. Probabilities are (classes, rows)."""

    def __init__(self, rule: Rule | None, classes: Sequence[Label]) -> None:
        rule = rule or Rule()
        self._threshold, self._unsure_below = rule.threshold, rule.unsure_below
        self._positive = 0 if rule.positive is None else list(classes).index(rule.positive)
        costs = [(rule.cost or {}).get(key, 1.0) for key in class_keys(classes)]
        self.costs: Floats = np.array(costs)[:, None]
        self._has_costs = bool(rule.cost)

    def predict(self, probabilities: Floats) -> Integers:
        """Return each row's class: the one with the greatest probability times cost of a miss."""
        if self._threshold:  # the same, but exact at the threshold itself
            reached: Flags = probabilities[self._positive] >= self._threshold
            return (reached if self._positive else ~reached).astype(np.intp)
        return likeliest(probabilities * self.costs if self._has_costs else probabilities)

    def unsure(self, probabilities: Floats) -> Flags | None:
        if not self._unsure_below:
            return None
        flags: Flags = np.maximum.reduce(probabilities) < self._unsure_below
        return flags
