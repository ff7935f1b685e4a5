"""Learning the feature weights and class biases that make probabilities honest.

Naive Bayes counts the evidence of correlated features several times over. With the terms fixed,
the log loss is convex in the weights, and its minimum counts that evidence about once.
"""

from typing import NamedTuple

import numpy as np

from gnb.bayes.arrays import Flags, Floats
from gnb.bayes.probabilities import softmax
from gnb.training.data.rows import Rows

MAX_WEIGHT = 4.0
BIAS_PENALTY = 0.1
SIZE_PENALTY = 0.5  # keeps the weights of a separable table from growing without end
# A joint bell can be wildly sure of one odd row, which must not cost it its weight.
MAX_JOINT_LOSS = 20.0
PENALTIES = (3, 0.3, 30)


class Evidence(NamedTuple):
    """Rows' terms, each from a model that had not seen the row."""

    terms: Floats  # (weights, classes, rows)
    log_prior: Floats  # (classes, 1)
    rows: Rows  # their labels, and their groups or times
    has_joint: bool = False  # as the last term, whose weight is not pulled toward the others

    def take(self, rows: Flags) -> "Evidence":
        return self._replace(terms=self.terms.compress(rows, axis=2), rows=self.rows.take(rows))

    def with_joint(self, joint: "Evidence") -> "Evidence":
        return self._replace(terms=np.concatenate([self.terms, joint.terms]), has_joint=True)


class Weighting(NamedTuple):
    weights: Floats
    bias: Floats


def log_losses(evidence: Evidence, weighting: Weighting) -> tuple[Floats, Floats]:
    """Return each row's log loss, and its gradient in the (classes, rows) scores."""
    scores = np.tensordot(weighting.weights, evidence.terms, 1)
    scores += evidence.log_prior + weighting.bias[:, None]
    rows = evidence.rows.size
    truth = evidence.rows.labels * rows + np.arange(rows)  # flat positions are faster than pairs
    gradient = softmax(scores)
    # By way of the top class, since the true one's probability may round to 0.
    logs = scores.take(truth) - scores.max(axis=0) + np.log(gradient.max(axis=0))
    gradient.put(truth, gradient.take(truth) - 1)
    if evidence.has_joint:
        capped = np.logaddexp(logs, -MAX_JOINT_LOSS)
        gradient *= np.exp(logs - capped)
        return -capped, gradient
    return -logs, gradient


def learn_weights(evidence: Evidence, penalty: float) -> tuple[Weighting, float]:
    """Return the best weighting and its penalised loss. `penalty` pulls the weights together."""
    from scipy.optimize import minimize  # slow to load, and only the search needs it

    count, classes, rows = evidence.terms.shape
    flat = evidence.terms.reshape(count, -1)
    pulled = slice(0, count - 1 if evidence.has_joint else count)
    # In these units each parameter moves the loss about equally, which the optimiser needs.
    spread = np.minimum(np.abs(flat), 10).mean(axis=1)
    units = np.hstack(
        [1 / np.sqrt(spread**2 + penalty / rows + 1e-4), np.full(classes, np.sqrt(classes))]
    )

    def objective(scaled: Floats) -> tuple[float, Floats]:
        parameters = scaled * units
        weights, bias = parameters[:count], parameters[count:]
        losses, gradient = log_losses(evidence, Weighting(weights, bias))
        pull = SIZE_PENALTY * weights
        pull[pulled] += penalty * (weights[pulled] - weights[pulled].mean())
        loss = losses.sum() + (pull @ weights + BIAS_PENALTY * bias @ bias) / 2
        slope = np.concatenate(
            [flat @ gradient.ravel() + pull, gradient.sum(axis=1) + BIAS_PENALTY * bias]
        )
        return loss, slope * units

    start = np.hstack([np.full(count, count**-0.5), np.zeros(classes)]) / units
    bounds = [(0, MAX_WEIGHT / unit) for unit in units[:count]] + [(None, None)] * classes
    options = {"maxiter": 100, "ftol": 1e-5}
    found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    best = found.x * units
    return Weighting(best[:count], best[count:]), float(found.fun)


def best_weights(evidence: Evidence, seed: int) -> tuple[Weighting, Floats]:
    """Choose the penalty by 3 folds. Return its weighting, and the loss of each held-out row."""
    folds = evidence.rows.folds(3, seed)
    if not folds:  # the rows are of one group or time
        weighting = learn_weights(evidence, PENALTIES[0])[0]
        return weighting, log_losses(evidence, weighting)[0]
    losses: dict[float, list[Floats]] = {penalty: [] for penalty in PENALTIES}
    for fold in folds:
        seen, unseen = evidence.take(fold.fitted), evidence.take(fold.held)
        for penalty, own in losses.items():
            own.append(log_losses(unseen, learn_weights(seen, penalty)[0])[0])
    penalty = min(losses, key=lambda each: np.hstack(losses[each]).sum())
    return learn_weights(evidence, penalty)[0], np.hstack(losses[penalty])
