"""Whether a version is clearly worse on some rows than the one that it would replace.

It is if its probabilities are, or if its predictions are. Another rule trades one kind of mistake
for another on purpose, so predictions are worse only if they are by the costs of both rules.
"""

import numpy as np

from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.decision import Decider
from gnb.bayes.model import Model
from gnb.training.assessment.intervals import Difference
from gnb.training.assessment.paired import Paired

# On a large file, any two versions differ beyond chance. Being worse starts at this share.
TOLERANCE = 0.01


def regressions(paired: Paired, new: Model, old: Model) -> list[str]:
    """Each test errs on an equally good version under 2.5% of the time, so both under 5%."""
    found = []
    if _is_worse(paired.theirs.log_loss, loss := paired.log_loss()):
        found.append(f"its log loss is {_figures(paired.theirs.log_loss, loss)}")
    total = len(paired.classes)
    ours = _miss_costs(new, np.arange(len(new.classes)), total)
    theirs = _miss_costs(old, paired.their_positions, total)
    if _is_worse(*paired.cost(ours)) and _is_worse(*paired.cost(theirs)):
        what = "error rate" if (ours == 1).all() else "mean cost of mistakes, by its own rule,"
        found.append(f"its {what} is {_figures(*paired.cost(ours))}")
    return found


def _is_worse(before: float, rise: Difference) -> bool:
    return rise.low > max(TOLERANCE * before, 1e-6)


def _figures(before: float, rise: Difference) -> str:
    return (
        f"{before + rise.difference:.4f} against {before:.4f} "
        f"(higher by {rise.low:.4f} to {rise.high:.4f})"
    )


def _miss_costs(model: Model, positions: Integers, total: int) -> Floats:
    """Return what a model's rule takes a miss of each class to cost. A threshold implies that."""
    rule, costs = model.rule, np.ones(total)
    if rule and rule.threshold:
        costs[positions[model.positive(rule)]] = (1 - rule.threshold) / rule.threshold
    else:
        costs[positions] = Decider(rule, model.classes).costs[:, 0]
    return costs
