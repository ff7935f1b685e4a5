"""The default method: choose a transform, smoothing and weights by cross-validated log loss."""

import numpy as np
from msgspec.structs import replace

from gnb.bayes.model import Model
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.terms.term import Smoothing
from gnb.training.data.rows import FOLDS, Rows, folds
from gnb.training.fitting.search import Curve, Folds, vary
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


def simple_smoothing(recipe: Recipe) -> Smoothing:
    """Each feature on its own scale, and no class narrower than its few rows can show."""
    given = recipe.var_smoothing
    var_smoothing = VAR_SMOOTHINGS[0] if given is None else given
    return Smoothing(
        var_smoothing=var_smoothing, per_feature=True, pooled_rows=1, alpha=recipe.alpha
    )


def why_no_search(unfitted: Model, rows: Rows) -> str | None:
    if rows.size < MIN_ROWS or np.sort(np.bincount(rows.labels, minlength=2))[-2] < FOLDS:
        return "too small"
    if len(unfitted.terms) * len(unfitted.classes) * _scored_rows(unfitted, rows) > MAX_CELLS:
        return "too wide"
    return None


def tune(unfitted: Model, rows: Rows, recipe: Recipe) -> tuple[Model, Curve]:
    """Return the model with its choices made, and the loss at each `var_smoothing` tried."""
    smoothing = replace(simple_smoothing(recipe), pooled_share=POOLED_SHARES[0])
    has_bells = any(isinstance(term, Gaussian) for term in unfitted.terms)
    shapes = [] if recipe.transform == "yeo-johnson" else [unfitted]
    if not shapes or (has_bells and recipe.transform is None):
        shapes.append(with_transforms(unfitted, rows, within_classes=True))
    trials = [_Trials(shape, rows, recipe.seed) for shape in shapes]
    best, curve = min(trials, key=lambda each: each.loss(smoothing)), Curve()
    if has_bells:
        smoothing, _ = vary(smoothing, "pooled_share", POOLED_SHARES, best.loss)
        if recipe.var_smoothing is None:
            smoothing, curve = vary(smoothing, "var_smoothing", VAR_SMOOTHINGS, best.loss)
    evidence = best.evidence(smoothing)
    penalty = min(PENALTIES, key=lambda each: _held_out_loss(evidence, each, recipe.seed))
    chosen = replace(best.unfitted, smoothing=smoothing)
    return _weighted(chosen, learn_weights(evidence, penalty)[0]), curve


class _Trials:
    """Judges a smoothing by the log loss that its terms leave once they are weighted."""

    def __init__(self, unfitted: Model, rows: Rows, seed: int) -> None:
        scored = np.zeros(rows.size, dtype=bool)
        shuffled = np.random.default_rng(seed).permutation(rows.size)
        scored[shuffled[: _scored_rows(unfitted, rows)]] = True
        counts = np.bincount(rows.labels, minlength=len(unfitted.classes))
        scored &= counts[rows.labels] > 1  # the only row of a class cannot be held out
        self.unfitted = unfitted
        self._log_prior = np.log(np.maximum(counts, 1e-9) / rows.size)[:, None]
        held_out = rows.folds(FOLDS, seed)
        self._folds = Folds(unfitted, ((rows.take(~h), rows.take(h & scored)) for h in held_out))
        self._losses: dict[Smoothing, float] = {}

    def evidence(self, smoothing: Smoothing) -> Evidence:
        fitted = list(self._folds.scorers(smoothing))
        terms = np.concatenate([scorer.term_scores(held.values) for scorer, held in fitted], axis=2)
        terms -= terms.max(axis=1, keepdims=True)
        # One wild cell must not cost its whole term its weight.
        np.maximum(terms, -MAX_TERM, out=terms)
        return Evidence(terms, self._log_prior, np.hstack([held.labels for _, held in fitted]))

    def loss(self, smoothing: Smoothing) -> float:
        if smoothing not in self._losses:
            evidence = self.evidence(smoothing)
            self._losses[smoothing] = learn_weights(evidence, PENALTIES[0])[1] / len(
                evidence.labels
            )
        return self._losses[smoothing]


def _held_out_loss(evidence: Evidence, penalty: float, seed: int) -> float:
    return sum(
        log_loss(evidence.take(held), learn_weights(evidence.take(~held), penalty)[0])[0]
        for held in folds(evidence.labels, 3, seed)
    )


def _scored_rows(unfitted: Model, rows: Rows) -> int:
    affordable = SCORED_CELLS // (len(unfitted.inputs) * len(unfitted.classes))
    return min(rows.size, max(min(SCORED_ROWS, affordable), 500, 10 * len(unfitted.classes)))


def _weighted(unfitted: Model, weighting: Weighting) -> Model:
    pairs = zip(unfitted.terms, weighting.weights.round(4).tolist(), strict=True)
    terms = tuple(replace(term, weight=weight) for term, weight in pairs)
    return replace(unfitted, terms=terms, bias=tuple(weighting.bias.round(4).tolist()))
