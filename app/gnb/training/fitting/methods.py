"""From rows to a fitted model, by the recipe's method."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gnb.bayes import moments
from gnb.bayes.feature import Smoothing
from gnb.bayes.model import Feature, Model, fit, learn
from gnb.bayes.probabilities import log_loss
from gnb.bayes.scoring import Scorer
from gnb.bayes.terms.gaussian import Gaussian
from gnb.errors import UserError
from gnb.training.data.rows import FOLDS, Rows, folds
from gnb.training.fitting import tuning
from gnb.training.fitting.yeo_johnson import with_transforms
from gnb.training.recipe import Recipe

SEARCHED_SMOOTHINGS = np.logspace(0, -9, 100).tolist()
SEARCH_REPEATS = 3
SEARCH_CELLS = 100_000


class Choice(NamedTuple):
    """All that is decided before the statistics are gathered."""

    blank: Model
    curve: tuning.Curve
    note: str | None = None


def choose(blank: Model, rows: Rows, recipe: Recipe) -> Choice:
    if recipe.impute:
        blank = with_mean_fills(learn(blank, *rows), blank)
    unsearchable = tuning.why_no_search(blank, rows) if recipe.method == "auto" else None
    if recipe.method == "auto" and not unsearchable:
        return Choice(*tuning.tune(blank, rows, recipe))
    if recipe.transform == "yeo-johnson":
        blank = with_transforms(blank, rows, within_classes=False)
    if unsearchable:
        note = f"The table is {unsearchable} to search, so this is the simple model."
        return Choice(replace(blank, smoothing=tuning.simple_smoothing(recipe)), [], note)
    smoothing = Smoothing(
        per_feature=recipe.transform in ("standardize", "yeo-johnson"), alpha=recipe.alpha
    )
    curve = _search_smoothing(replace(blank, smoothing=smoothing), rows, recipe)
    best = min(curve, key=lambda point: point[1])[0] if curve else recipe.var_smoothing
    smoothing = smoothing if best is None else replace(smoothing, var_smoothing=best)
    return Choice(replace(blank, smoothing=smoothing), curve)


def fitted(start: Model, batches: Iterable[Rows], recipe: Recipe) -> Model:
    """Learn rows on top of whatever `start` has learned, and work out the parameters."""
    model = start
    for rows in batches:
        model = learn(model, *rows)
    model = fit(with_mean_fills(model, model) if recipe.impute else model, recipe.priors)
    for feature in model.features:
        if isinstance(feature, Gaussian) and min(feature.var) < 1e-300:
            raise UserError(
                f"{feature.name!r} has no variance within a class, so it has no bell curve. "
                "Raise --var-smoothing above 0, or rescale or leave out the column."
            )
    return model


def with_mean_fills(learned: Model, model: Model) -> Model:
    """Fill with the means that `learned` holds. A transformed feature keeps the fill it has."""

    def filled(known: Feature, feature: Feature) -> Feature:
        if not isinstance(known, Gaussian) or not isinstance(feature, Gaussian) or known.transform:
            return feature
        return replace(feature, fill=float(moments.overall(known.moments)[0][0]))

    return replace(model, features=tuple(map(filled, learned.features, model.features)))


def _search_smoothing(blank: Model, rows: Rows, recipe: Recipe) -> tuning.Curve:
    """Return the log loss of each `var_smoothing`, by repeated stratified cross-validation."""
    if not recipe.search_smoothing:
        return []
    total, losses = min(FOLDS, rows.size), []
    most = max(200, SEARCH_CELLS // (len(blank.features) * len(blank.classes)))
    for repeat in range(SEARCH_REPEATS):
        for held in folds(rows.labels, total, recipe.seed + repeat):
            model, test = learn(blank, *rows.take(~held)), rows.take(held)
            test = test.take(np.arange(0, test.size, 1 + test.size // most))
            losses.append([_loss(model, each, test, recipe) for each in SEARCHED_SMOOTHINGS])
    return sorted(zip(SEARCHED_SMOOTHINGS, np.mean(losses, axis=0).tolist(), strict=True))


def _loss(model: Model, var_smoothing: float, test: Rows, recipe: Recipe) -> float:
    model = replace(model, smoothing=replace(model.smoothing, var_smoothing=var_smoothing))
    probabilities = Scorer(fit(model, recipe.priors)).predict(test.values).probabilities
    return log_loss(probabilities, test.labels)
