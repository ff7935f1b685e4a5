"""A model as a stock scikit-learn estimator, for model.joblib."""

import io
from typing import Any

import joblib
import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler

from gnb.bayes.feature import Floats
from gnb.bayes.inputs import Inputs
from gnb.bayes.model import Model
from gnb.bayes.scoring import Scorer
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.transform import Transform
from gnb.errors import listing

TOLERANCE = 1e-7
_IDENTITY = Transform(center=0, scale=1, power=1, post_center=0, post_scale=1)


def export(model: Model, values: Floats) -> tuple[bytes | None, str | None]:
    """Return the file, proven on these (features, rows) values; or else why there is none."""
    if others := [each.name for each in model.features if not isinstance(each.term, Gaussian)]:
        why = f"GaussianNB takes only Gaussian features, and these are not: {listing(others)}."
        return None, why
    used = [term for term in model.terms if isinstance(term, Gaussian) and term.weight]
    if not used:
        return None, "Every feature has weight 0, and GaussianNB needs at least one."
    file = io.BytesIO()
    joblib.dump(_estimator(model, used), file)
    examples = [[each.example] for each in model.inputs]
    complete = np.where(np.isnan(Inputs(model.inputs).measured(values)), examples, values)
    with np.errstate(all="ignore"):
        theirs = joblib.load(io.BytesIO(file.getvalue())).predict_proba(complete.T).T
    if not np.abs(theirs - Scorer(model).predict(complete).probabilities).max() <= TOLERANCE:
        return None, "scikit-learn's arithmetic loses too much precision on this model."
    return file.getvalue(), None


def _estimator(model: Model, used: list[Gaussian]) -> Any:
    kept, steps = [term.inputs[0] for term in used], []
    if len(kept) < len(model.inputs):
        from sklearn.compose import ColumnTransformer  # slow to load, and seldom needed

        selection = ColumnTransformer([("used", "passthrough", kept)])
        steps.append(selection.fit(np.zeros((1, len(model.inputs)))))
    transforms = [model.inputs[row].transform for row in kept]
    if any(transforms):
        steps += _transform_steps([transform or _IDENTITY for transform in transforms])
    bayes = _folded(model, used)
    return make_pipeline(*steps, bayes) if steps else bayes


def _transform_steps(transforms: list[Transform]) -> list[Any]:
    power = PowerTransformer(standardize=False)
    power.lambdas_ = np.array([each.power for each in transforms], dtype=float)
    power.n_features_in_ = len(transforms)
    before = _scaler([(each.center, each.scale) for each in transforms])
    return [before, power, _scaler([(each.post_center, each.post_scale) for each in transforms])]


def _scaler(centers_and_scales: list[tuple[float, float]]) -> Any:
    scaler = StandardScaler()
    scaler.mean_, scaler.scale_ = np.array(centers_and_scales, dtype=float).T
    scaler.var_, scaler.n_features_in_ = scaler.scale_**2, len(centers_and_scales)
    return scaler


def _folded(model: Model, terms: list[Gaussian]) -> Any:
    """A weighted bell curve is a wider one times a constant, and the constants join the priors."""
    weight = np.array([term.weight for term in terms])
    var = np.array([term.var for term in terms]).T
    constants = (np.log(var / weight) - weight * np.log(var)).sum(axis=1) / 2
    log_prior = np.log(model.class_prior) + model.bias + constants
    prior = np.exp(log_prior - log_prior.max())
    bayes = GaussianNB(var_smoothing=model.smoothing.var_smoothing)
    bayes.classes_ = np.array(model.classes)
    bayes.class_count_ = np.array(model.class_count)
    bayes.class_prior_ = prior / prior.sum()
    bayes.theta_ = np.array([term.theta for term in terms]).T
    bayes.var_ = var / weight
    bayes.epsilon_ = 0.0  # the smoothing is inside var_ already
    bayes.n_features_in_ = len(terms)
    return bayes
