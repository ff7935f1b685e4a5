"""From rows to a fitted model, by the recipe's method."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from statistics import fmean

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from gnb.bayes import moments
from gnb.bayes.model import Model, fit, learn
from gnb.bayes.probabilities import log_loss
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.terms.term import Smoothing
from gnb.training.data.rows import FOLDS, Rows
from gnb.training.fitting import tuning
from gnb.training.fitting.search import Choice, Curve, Folds, vary
from gnb.training.fitting.yeo_johnson import with_transforms
from gnb.training.recipe import Recipe

SEARCHED_SMOOTHINGS = np.logspace(0, -9, 100).tolist()
SEARCH_REPEATS = 3
SEARCH_CELLS = 100_000


def choose(unfitted: Model, rows: Rows, recipe: Recipe) -> Choice:
    """Decide the transforms, smoothing, terms and weights on a sample. `fitted` then learns."""
    if recipe.impute:
        unfitted = _with_mean_fills(learn(unfitted, rows.values, rows.labels), unfitted)
    if recipe.method == "plain":
        return _plain(unfitted, rows, recipe)
    if why := tuning.why_no_search(unfitted, rows, recipe.seed):
        simple = replace(unfitted, smoothing=tuning.simple_smoothing(recipe))
        note = f"The table is {why} to search, so this is the simple model."
        return Choice(_transformed_if_asked(simple, rows, recipe), [], note)
    with _one_blas_thread():
        return tuning.tune(unfitted, rows, recipe)


def _transformed_if_asked(unfitted: Model, rows: Rows, recipe: Recipe) -> Model:
    if recipe.transform != "yeo-johnson":
        return unfitted
    return with_transforms(unfitted, rows, within_classes=False)


def _plain(unfitted: Model, rows: Rows, recipe: Recipe) -> Choice:
    unfitted = _transformed_if_asked(unfitted, rows, recipe)
    smoothing = Smoothing(
        per_feature=recipe.transform in ("standardize", "yeo-johnson"), alpha=recipe.alpha
    )
    curve = Curve()
    if recipe.search_smoothing and rows.folds(FOLDS, recipe.seed):  # one group or time has none
        loss = _repeated_log_loss(unfitted, rows, recipe)
        smoothing, curve = vary(smoothing, "var_smoothing", SEARCHED_SMOOTHINGS, loss)
    elif recipe.var_smoothing is not None:
        smoothing = replace(smoothing, var_smoothing=recipe.var_smoothing)
    return Choice(replace(unfitted, smoothing=smoothing), curve)


def _one_blas_thread() -> AbstractContextManager[object]:
    """The products are small, so further threads only spin, and on a busy machine they stall."""
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which must be loaded to be limited)

    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit


def fitted(start: Model, batches: Iterable[Rows], recipe: Recipe) -> Model:
    """Learn rows on top of whatever `start` has learned, and work out the parameters."""
    model = start
    for rows in batches:
        model = learn(model, rows.values, rows.labels)
    return fit(_with_mean_fills(model, model) if recipe.impute else model, recipe.priors)


def _with_mean_fills(learned: Model, model: Model) -> Model:
    """Fill with the means that `learned` holds. A transformed input keeps the fill it has."""
    inputs = list(model.inputs)
    for row, (feature, term, _) in enumerate(learned.features):
        if isinstance(term, Gaussian) and not feature.transform:
            inputs[row] = replace(inputs[row], fill=float(moments.overall(term.moments)[0][0]))
    return replace(model, inputs=tuple(inputs))


def _repeated_log_loss(unfitted: Model, rows: Rows, recipe: Recipe) -> Callable[[Smoothing], float]:
    """Return what judges a smoothing by repeated stratified cross-validation."""
    most = max(200, SEARCH_CELLS // (len(unfitted.inputs) * len(unfitted.classes)))
    splits = (
        (rows.take(seen), rows.take(held).spaced(most))
        for repeat in range(SEARCH_REPEATS if rows.times is None else 1)  # times have one order
        for seen, held in rows.folds(min(FOLDS, rows.size), recipe.seed + repeat)
    )
    repeated = Folds(unfitted, splits)

    def loss(smoothing: Smoothing) -> float:
        return fmean(
            log_loss(scorer.predict(held.values).probabilities, held.labels)
            for scorer, held in repeated.scorers(smoothing, recipe.priors)
        )

    return loss
