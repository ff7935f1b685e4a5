"""What --require asks of a version's scores, such as auc>=0.8."""

import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

from gnb.bayes.arrays import Label
from gnb.bayes.words import class_keys, find_class
from gnb.errors import UserError, listing, suggestion
from gnb.training.assessment.scores import OF_EACH_CLASS, OVERALL

_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(r"(.+?)\s*(>=|<=|>|<)\s*(\d+\.?\d*|\.\d+)(%?)")


class Requirement(NamedTuple):
    text: str
    metric: str  # as `scores.by_name` has it
    sign: str
    limit: float

    def is_met(self, value: float | None) -> bool:
        """A figure that the rows do not define meets nothing."""
        return value is not None and bool(_SIGNS[self.sign](value, self.limit))


def parse(text: str, classes: Sequence[Label]) -> Requirement:
    if not (found := _FORM.fullmatch(text.strip())):
        raise UserError(
            f"The requirement {text!r} is not a metric, then >=, <=, > or <, then a number. Write "
            "it as 'auc>=0.8', with the quotes, since a shell takes > for its own."
        )
    name, sign, digits, percent = found.groups()
    metric, limit = _metric(text, name, classes), float(f"{digits}e-2" if percent else digits)
    if limit > 1 and metric != "log_loss":
        raise UserError(f"In {text!r}, {metric} is between 0 and 1. Write 80% as 0.8.")
    return Requirement(text.strip(), metric, sign, limit)


def _metric(text: str, name: str, classes: Sequence[Label]) -> str:
    kind, colon, label = (part.strip() for part in name.partition(":"))
    kind, keys = re.sub("[- ]", "_", kind.lower()), class_keys(classes)
    if kind in OVERALL and not colon:
        return kind
    if kind not in OF_EACH_CLASS:
        known = [*OVERALL, *(f"{each}:CLASS" for each in OF_EACH_CLASS)]
        raise UserError(
            f"In {text!r}, {name!r} is no metric.{suggestion(kind, known)} "
            f"The metrics are {listing(known)}."
        )
    if (position := find_class(label, keys)) is None:
        example = f"{kind}:{keys[-1]}"
        raise UserError(
            f"In {text!r}, {kind} needs one of the version's classes, as in "
            f"{example!r}. They are {listing(keys)}."
        )
    return f"{kind}:{keys[position]}"
