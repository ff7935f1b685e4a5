"""A `GaussianNB` saved without loading scikit-learn, which takes as long as a million rows do.

Its pickle is a class's name and a few arrays. Tests hold it against the real class.
"""

import pickle
from importlib.metadata import version
from typing import Any

import numpy as np

from gnb.bayes.arrays import Floats

KNOWN_RELEASE = "1.9."  # another may keep other attributes, and must save the estimator itself


def is_known() -> bool:
    return version("scikit-learn").startswith(KNOWN_RELEASE)


def pickled(attributes: dict[str, Any]) -> bytes:
    state = pickle.dumps(attributes | {"_sklearn_version": version("scikit-learn")}, protocol=3)
    start, content = state[:2], state[2:].removesuffix(pickle.STOP)
    name = pickle.GLOBAL + b"sklearn.naive_bayes\nGaussianNB\n"
    return start + name + pickle.EMPTY_TUPLE + pickle.NEWOBJ + content + pickle.BUILD + pickle.STOP


def probabilities(attributes: dict[str, Any], values: Floats) -> Floats:
    """Return (classes, rows), by scikit-learn's arithmetic."""
    classes = zip(attributes["class_prior_"], attributes["theta_"], attributes["var_"], strict=True)
    scores = [
        np.log(prior) - (np.log(2 * np.pi * var).sum() + ((values.T - theta) ** 2 / var).sum(1)) / 2
        for prior, theta, var in classes
    ]
    shares: Floats = np.exp(scores - np.logaddexp.reduce(scores))
    return shares
