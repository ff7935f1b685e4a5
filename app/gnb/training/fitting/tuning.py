"""The default method: choose transforms, smoothing, terms and weights by held-out log loss."""

from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gnb.bayes.arrays import Floats
from gnb.bayes.model import Model
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.terms.term import Smoothing
from gnb.training.data.rows import FOLDS, Fold, Rows, second_class_rows
from gnb.training.fitting.extra_terms import joint_term, missingness_terms
from gnb.training.fitting.search import Choice, Curve, Folds, vary
from gnb.training.fitting.weights import (
    MAX_JOINT_LOSS,
    PENALTIES,
    Evidence,
    Weighting,
    best_weights,
    learn_weights,
)
from gnb.training.fitting.yeo_johnson import with_transforms
from gnb.training.recipe import Recipe

MIN_ROWS = 40
SCORED_ROWS = 6_000
SCORED_CELLS = 3_000_000  # inputs * classes * rows
MAX_CELLS = 30_000_000
MAX_TERM = 1e3

VAR_SMOOTHINGS = (1e-9, 0.01, 0.1, 1.0)
POOLED_SHARES = (0.5, 0.1, 1.0, 0.0)
COVARIANCE_POOLINGS = (0.0, 0.3, 0.7, 1.0)
COVARIANCE_SHRINKAGES = (0.01, 0.0, 0.1, 0.5)

# The joint bell must lower the held-out log loss by this share, and its sum by this much.
MIN_JOINT_GAIN_SHARE = 0.01
MIN_JOINT_GAIN = 1.0


class _Candidate(NamedTuple):
    unfitted: Model
    evidence: Evidence

    def weighted(self, seed: int) -> tuple[Model, Floats]:
        """Return the model with its weights and biases, and the loss of each held-out row."""
        (weights, bias), losses = best_weights(self.evidence, seed)
        pairs = zip(self.unfitted.terms, weights.round(4).tolist(), strict=True)
        terms = tuple(replace(term, weight=weight) for term, weight in pairs)
        return replace(self.unfitted, terms=terms, bias=tuple(bias.round(4).tolist())), losses


class _Trials:
    """Tries smoothings of one model on one set of folds."""

    def __init__(self, unfitted: Model, rows: Rows, seed: int) -> None:
        scored = np.zeros(rows.size, dtype=bool)
        shuffled = np.random.default_rng(seed).permutation(rows.size)
        scored[shuffled[: _scored_rows(unfitted, rows)]] = True
        counts = np.bincount(rows.labels, minlength=len(unfitted.classes))
        self.unfitted = unfitted
        self._log_prior = np.log(np.maximum(counts, 1e-9) / rows.size)[:, None]
        splits = [(seen, rows.take(held & scored)) for seen, held in _folds(rows, seed)]
        self._folds = Folds(unfitted, ((rows.take(seen), held) for seen, held in splits))
        # Learning the weights needs no values, only the labels and the groups or times.
        self._held = Rows.joined([held.with_values(held.values[:0]) for _, held in splits])
        self._weightings: dict[Smoothing, tuple[Weighting, float]] = {}

    def evidence(self, smoothing: Smoothing) -> Evidence:
        fitted = list(self._folds.scorers(smoothing))
        terms = np.concatenate([scorer.term_scores(held.values) for scorer, held in fitted], axis=2)
        terms -= terms.max(axis=1, keepdims=True)
        # One wild cell must not cost its whole term its weight.
        np.maximum(terms, -MAX_TERM, out=terms)
        return Evidence(terms, self._log_prior, self._held)

    def weighting(self, smoothing: Smoothing) -> tuple[Weighting, float]:
        if smoothing not in self._weightings:
            self._weightings[smoothing] = learn_weights(self.evidence(smoothing), PENALTIES[0])
        return self._weightings[smoothing]

    def loss(self, smoothing: Smoothing) -> float:
        """Return the log loss that the terms leave once they are weighted."""
        return self.weighting(smoothing)[1]


def simple_smoothing(recipe: Recipe) -> Smoothing:
    """Each feature on its own scale, and no class narrower than its few rows can show."""
    given = recipe.var_smoothing
    var_smoothing = VAR_SMOOTHINGS[0] if given is None else given
    return Smoothing(
        var_smoothing=var_smoothing, per_feature=True, pooled_rows=1, alpha=recipe.alpha
    )


def _folds(rows: Rows, seed: int) -> list[Fold]:
    """A row of a class that its fold has not learned says nothing about any setting."""
    return [
        Fold(seen, held & np.isin(rows.labels, rows.labels[seen]))
        for seen, held in rows.folds(FOLDS, seed)
    ]


def why_no_search(unfitted: Model, rows: Rows, seed: int) -> str | None:
    if rows.size < MIN_ROWS or second_class_rows(rows.labels) < FOLDS:
        return "too small"
    held = [rows.labels[fold.held] for fold in _folds(rows, seed)]
    if not held or second_class_rows(np.hstack(held)) < FOLDS:
        return "in too few groups" if rows.times is None else "from too few times"
    if len(unfitted.terms) * len(unfitted.classes) * _scored_rows(unfitted, rows) > MAX_CELLS:
        return "too wide"
    return None


def tune(unfitted: Model, rows: Rows, recipe: Recipe) -> Choice:
    unfitted = replace(unfitted, terms=(*unfitted.terms, *missingness_terms(unfitted, rows)))
    trials = [_Trials(each, rows, recipe.seed) for each in _variants(unfitted, rows, recipe)]
    naive, curve = _best_naive(trials, recipe)
    model, losses = naive.weighted(recipe.seed)
    if recipe.method == "naive":
        return Choice(model, curve)
    # A transform that suits the single bells may bend a straight relation, so both are tried.
    tried = (_with_joint(each, model.smoothing, rows, recipe.seed) for each in trials)
    joints = [each for each in tried if each is not None]
    if not joints:
        return Choice(model, curve)
    joint = min(joints, key=lambda each: learn_weights(each.evidence, PENALTIES[0])[1])
    joint_model, joint_losses = joint.weighted(recipe.seed)
    is_better, note = _judged(np.minimum(losses, MAX_JOINT_LOSS), joint_losses)
    return Choice(joint_model if is_better else model, curve, note)


def _has_gaussians(model: Model) -> bool:
    return any(isinstance(term, Gaussian) for term in model.terms)


def _variants(unfitted: Model, rows: Rows, recipe: Recipe) -> list[Model]:
    """Return the model as it is, or with transforms, or both if the recipe leaves that open."""
    if recipe.transform == "yeo-johnson":
        return [with_transforms(unfitted, rows, within_classes=True)]
    if recipe.transform is None and _has_gaussians(unfitted):
        return [unfitted, with_transforms(unfitted, rows, within_classes=True)]
    return [unfitted]


def _best_naive(trials: list[_Trials], recipe: Recipe) -> tuple[_Candidate, Curve]:
    """Choose the variant, and then its smoothing, one setting at a time."""
    smoothing = replace(simple_smoothing(recipe), pooled_share=POOLED_SHARES[0])
    best, curve = min(trials, key=lambda each: each.loss(smoothing)), Curve()
    if _has_gaussians(best.unfitted):
        smoothing, _ = vary(smoothing, "pooled_share", POOLED_SHARES, best.loss)
        if recipe.var_smoothing is None:
            smoothing, curve = vary(smoothing, "var_smoothing", VAR_SMOOTHINGS, best.loss)
    return _Candidate(replace(best.unfitted, smoothing=smoothing), best.evidence(smoothing)), curve


def _with_joint(trials: _Trials, smoothing: Smoothing, rows: Rows, seed: int) -> _Candidate | None:
    if (term := joint_term(trials.unfitted, rows)) is None:
        return None
    own = trials.evidence(smoothing)
    # With the other terms summed to one, each try has only two weights to learn.
    weights = trials.weighting(smoothing)[0].weights
    summed = own._replace(terms=np.tensordot(weights, own.terms, 1)[None])
    joint = cache(_Trials(replace(trials.unfitted, terms=(term,)), rows, seed).evidence)

    @cache
    def loss(tried: Smoothing) -> float:
        return learn_weights(summed.with_joint(joint(tried)), penalty=0)[1]

    smoothing = replace(smoothing, covariance_shrinkage=COVARIANCE_SHRINKAGES[0])
    smoothing, _ = vary(smoothing, "covariance_pooling", COVARIANCE_POOLINGS, loss)
    smoothing, _ = vary(smoothing, "covariance_shrinkage", COVARIANCE_SHRINKAGES, loss)
    unfitted = replace(trials.unfitted, terms=(*trials.unfitted.terms, term), smoothing=smoothing)
    return _Candidate(unfitted, own.with_joint(joint(smoothing)))


def _judged(without: Floats, with_joint: Floats) -> tuple[bool, str]:
    """Say whether the joint bell's held-out losses are clearly lower, and how to tell the user."""
    gain = without.sum() - with_joint.sum()
    figures = f"the search's log loss from {without.mean():.3f} to {with_joint.mean():.3f}"
    if gain > max(MIN_JOINT_GAIN, MIN_JOINT_GAIN_SHARE * without.sum()):
        return True, f"Kept the joint bell, which sees numbers move together: it took {figures}."
    return False, f"Left out the joint bell, for no clear gain: it took {figures}."


def _scored_rows(unfitted: Model, rows: Rows) -> int:
    affordable = SCORED_CELLS // (len(unfitted.inputs) * len(unfitted.classes))
    return min(rows.size, max(min(SCORED_ROWS, affordable), 500, 10 * len(unfitted.classes)))
