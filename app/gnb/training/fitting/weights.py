"""Learning the feature weights and class biases that make probabilities honest.

Naive Bayes counts the evidence of correlated features several times over. With the terms fixed,
the log loss is convex in the weights, and its minimum counts that evidence about once.
"""

from typing import NamedTuple

import numpy as np

from gnb.bayes.feature import Flags, Floats, Integers
from gnb.bayes.probabilities import softmax

MAX_WEIGHT = 4.0
BIAS_PENALTY = 0.1
SIZE_PENALTY = 0.5  # keeps the weights of a separable table from growing without end


class Evidence(NamedTuple):
    """Rows' terms, each from a model that had not seen the row."""

    terms: Floats  # (weights, classes, rows)
    log_prior: Floats  # (classes, 1)
    labels: Integers

    def take(self, rows: Flags) -> "Evidence":
        return Evidence(self.terms.compress(rows, axis=2), self.log_prior, self.labels[rows])


class Weighting(NamedTuple):
    weights: Floats
    bias: Floats


def log_loss(evidence: Evidence, weighting: Weighting) -> tuple[float, Floats]:
    """Return the summed log loss, and its gradient in the (classes, rows) scores."""
    scores = np.tensordot(weighting.weights, evidence.terms, 1)
    scores += evidence.log_prior + weighting.bias[:, None]
    truth = evidence.labels, np.arange(len(evidence.labels))
    gradient = softmax(scores)
    # By way of the top class, since the true one's probability may round to 0.
    logs = scores[truth] - scores.max(axis=0) + np.log(gradient.max(axis=0))
    gradient[truth] -= 1
    return -float(logs.sum()), gradient


def learn_weights(evidence: Evidence, penalty: float) -> tuple[Weighting, float]:
    """Return the best weighting and its penalised loss. `penalty` pulls the weights together."""
    from scipy.optimize import minimize  # slow to load, and only the search needs it

    count, classes, rows = evidence.terms.shape
    flat = evidence.terms.reshape(count, -1)
    # In these units each parameter moves the loss about equally, which the optimiser needs.
    spread = np.minimum(np.abs(flat), 10).mean(axis=1)
    units = np.hstack(
        [1 / np.sqrt(spread**2 + penalty / rows + 1e-4), np.full(classes, np.sqrt(classes))]
    )

    def objective(scaled: Floats) -> tuple[float, Floats]:
        weights, bias = np.split(scaled * units, [count])
        loss, gradient = log_loss(evidence, Weighting(weights, bias))
        pull = penalty * (weights - weights.mean()) + SIZE_PENALTY * weights
        loss += (pull @ weights + BIAS_PENALTY * bias @ bias) / 2
        slope = np.hstack(
            [flat @ gradient.ravel() + pull, gradient.sum(axis=1) + BIAS_PENALTY * bias]
        )
        return loss, slope * units

    start = np.hstack([np.full(count, count**-0.5), np.zeros(classes)]) / units
    bounds = [(0, MAX_WEIGHT / unit) for unit in units[:count]] + [(None, None)] * classes
    options = {"maxiter": 100, "ftol": 1e-5}
    found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return Weighting(*np.split(found.x * units, [count])), float(found.fun)
