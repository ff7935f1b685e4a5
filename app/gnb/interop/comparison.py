"""Checks that an imported model answers as the original does.

It compares log odds, since probabilities are often so near 0 and 1 that they would hide an error.
"""

from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer

from gnb.bayes.arrays import Floats
from gnb.bayes.model import Model
from gnb.bayes.scoring import Scorer
from gnb.errors import UserError
from gnb.interop.estimators import flatten, walk
from gnb.interop.steps import marker_of

TOLERANCE = 1e-5  # of log odds: absolute for small ones, relative for large
ROUNDING = 100 * np.finfo(float).eps  # of a sum, relative to its size
ROWS_PER_MARKER = 200


def compare(original: Any, model: Model, probes: Floats) -> None:
    """Refuse a model that differs on these (features, rows) values, or on them with gaps."""
    scorer, steps = Scorer(model), list(flatten(original))
    _compare_scores(scorer.scores(probes)[0], _scores(steps, probes), "complete rows")
    # The markers are read from the original, so that one lost in translation is still tried.
    markers = [marker_of(each) for each in walk(original) if type(each) is SimpleImputer]
    for marker in np.unique(markers):
        values = _with_gaps(probes[:, :ROWS_PER_MARKER], marker)
        values = values[:, _accepted(steps, values)]
        if values.size:
            rows = f"rows that hold {marker:g}"
            _compare_scores(scorer.scores(values)[0], _scores(steps, values), rows)


def _scores(steps: list[Any], values: Floats) -> Floats:
    """Return the original's (classes, rows) joint log likelihoods."""
    table = values.T.copy()  # a step with copy=False writes to its input
    for step in steps[:-1]:
        table = step.transform(table)
    return np.asarray(steps[-1].predict_joint_log_proba(table), dtype=float).T


def _with_gaps(probes: Floats, marker: float) -> Floats:
    """Return a copy in which every feature has the marker somewhere, and each row has few."""
    features, rows = probes.shape
    cells = np.arange(max(features, rows))
    values = probes.copy()
    values[cells * features // len(cells), cells * rows // len(cells)] = marker
    return values


def _accepted(steps: list[Any], values: Floats) -> list[bool]:
    """Return which rows the original answers: it may take NaN in some columns and not in others."""
    rows = values.shape[1]
    if np.isnan(values).any():
        try:
            _scores(steps, values)
        except ValueError:
            if rows == 1:
                return [False]
            first, second = np.array_split(values, 2, axis=1)
            return _accepted(steps, first) + _accepted(steps, second)
    return [True] * rows


def _compare_scores(ours: Floats, theirs: Floats, rows: str) -> None:
    best = theirs.argmax(axis=0), np.arange(theirs.shape[1])
    our_odds, their_odds = ours - ours[best], theirs - theirs[best]
    gaps = np.abs(our_odds - their_odds)
    # A tiny variance makes the scores of a far row huge, and they are only known to their rounding.
    allowed = TOLERANCE * (1 + np.abs(their_odds)) + ROUNDING * np.abs(theirs[best])
    differs = ~(np.isfinite(gaps) & (gaps <= allowed))
    if differs.any():
        raise UserError(
            f"On {rows}, the imported model's log odds would differ from the original's by "
            f"{gaps[differs].max():.2g}, so nothing was published. "
            "Train on the table with `gnb train` instead."
        )
