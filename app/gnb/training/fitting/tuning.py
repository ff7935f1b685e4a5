"""The default method: choose a transform, smoothing and weights by cross-validated log loss."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gnb.bayes.feature import Smoothing
from gnb.bayes.model import Model, fit, learn
from gnb.bayes.scoring import Scorer
from gnb.bayes.terms.counts import Count
from gnb.bayes.terms.gaussian import Gaussian
from gnb.training.data.rows import FOLDS, Rows, folds
from gnb.training.fitting.weights import Evidence, Weighting, learn_weights, log_loss
from gnb.training.fitting.yeo_johnson import with_transforms
from gnb.training.recipe import Recipe

MIN_ROWS = 40
SCORED_ROWS = 6_000
SCORED_CELLS = 3_000_000  # features * classes * rows
MAX_CELLS = 30_000_000
MAX_TERM = 1e3

VAR_SMOOTHINGS = (1e-9, 0.01, 0.1, 1.0)
POOLED_SHARES = (0.5, 0.1, 1.0, 0.0)
PENALTIES = (3, 0.3, 30)

Curve = list[tuple[float, float]]


class _Trial(NamedTuple):
    loss: float
    blank: Model
    evidence: Evidence


def simple_smoothing(recipe: Recipe) -> Smoothing:
    """Each feature on its own scale, and no class narrower than its few rows can show."""
    given = recipe.var_smoothing
    var_smoothing = VAR_SMOOTHINGS[0] if given is None else given
    return Smoothing(
        var_smoothing=var_smoothing, per_feature=True, pooled_rows=1, alpha=recipe.alpha
    )


def why_no_search(blank: Model, rows: Rows) -> str | None:
    if rows.size < MIN_ROWS or np.sort(np.bincount(rows.labels, minlength=2))[-2] < FOLDS:
        return "too small"
    if len(_groups(blank)) * len(blank.classes) * _scored_rows(blank, rows) > MAX_CELLS:
        return "too wide"
    return None


def tune(blank: Model, rows: Rows, recipe: Recipe) -> tuple[Model, Curve]:
    """Return the blank with its choices made, and the loss at each `var_smoothing` tried."""
    blank = replace(
        blank, smoothing=replace(simple_smoothing(recipe), pooled_share=POOLED_SHARES[0])
    )
    has_numbers = any(isinstance(feature, Gaussian) for feature in blank.features)
    shapes = [] if recipe.transform == "yeo-johnson" else [blank]
    if not shapes or (has_numbers and recipe.transform is None):
        shapes.append(with_transforms(blank, rows, within_classes=True))
    searches = [_Search(shape, rows, recipe.seed) for shape in shapes]
    search = min(searches, key=lambda each: each.best.loss)
    curve = []
    if has_numbers:
        search.vary("pooled_share", POOLED_SHARES)
        if recipe.var_smoothing is None:
            curve = search.vary("var_smoothing", VAR_SMOOTHINGS)
    evidence = search.best.evidence
    penalty = min(PENALTIES, key=lambda each: _held_out_loss(evidence, each, recipe.seed))
    return _weighted(search.best.blank, learn_weights(evidence, penalty)[0]), curve


class _Search:
    """Tries smoothings on one set of folds, whose statistics it gathers once."""

    def __init__(self, blank: Model, rows: Rows, seed: int) -> None:
        scored = np.zeros(rows.size, dtype=bool)
        scored[np.random.default_rng(seed).permutation(rows.size)[: _scored_rows(blank, rows)]] = (
            True
        )
        counts = np.bincount(rows.labels, minlength=len(blank.classes))
        scored &= counts[rows.labels] > 1  # the only row of a class cannot be held out
        self._log_prior = np.log(np.maximum(counts, 1e-9) / rows.size)[:, None]
        self._folds = [
            (learn(blank, *rows.take(~held)), rows.take(held & scored))
            for held in folds(rows.labels, FOLDS, seed)
        ]
        self.best = self._try(blank)

    def vary(self, setting: str, values: tuple[float, ...]) -> Curve:
        """Move one setting of the smoothing to its best value."""
        start, curve = self.best, []
        for value in sorted(values):
            blank = replace(
                start.blank, smoothing=replace(start.blank.smoothing, **{setting: value})
            )
            trial = start if blank.smoothing == start.blank.smoothing else self._try(blank)
            curve.append((value, trial.loss))
            self.best = min(self.best, trial, key=lambda each: each.loss)
        return curve

    def _try(self, blank: Model) -> _Trial:
        parts = [
            Scorer(fit(replace(model, smoothing=blank.smoothing))).terms(held.values)
            for model, held in self._folds
        ]
        by_feature = np.concatenate(parts, axis=2)
        terms = np.array([by_feature[:, group].sum(axis=1) for group in _groups(blank)])
        terms -= terms.max(axis=1, keepdims=True)
        # One wild cell must not cost its whole feature its weight.
        np.maximum(terms, -MAX_TERM, out=terms)
        labels = np.hstack([held.labels for _, held in self._folds])
        evidence = Evidence(terms, self._log_prior, labels)
        return _Trial(learn_weights(evidence, PENALTIES[0])[1] / len(labels), blank, evidence)


def _held_out_loss(evidence: Evidence, penalty: float, seed: int) -> float:
    return sum(
        log_loss(evidence.take(held), learn_weights(evidence.take(~held), penalty)[0])[0]
        for held in folds(evidence.labels, 3, seed)
    )


def _scored_rows(blank: Model, rows: Rows) -> int:
    affordable = SCORED_CELLS // (len(blank.features) * len(blank.classes))
    return min(rows.size, max(min(SCORED_ROWS, affordable), 500, 10 * len(blank.classes)))


def _groups(blank: Model) -> list[list[int]]:
    """Return the features that each weight is for. The counts are one likelihood, so they share."""
    counts = [at for at, feature in enumerate(blank.features) if isinstance(feature, Count)]
    others = [[at] for at, feature in enumerate(blank.features) if not isinstance(feature, Count)]
    return [*others, counts] if counts else others


def _weighted(blank: Model, weighting: Weighting) -> Model:
    features = list(blank.features)
    for group, weight in zip(_groups(blank), weighting.weights.round(4).tolist(), strict=True):
        for at in group:
            features[at] = replace(features[at], weight=weight)
    return replace(blank, features=tuple(features), bias=tuple(weighting.bias.round(4).tolist()))
