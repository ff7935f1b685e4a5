"""A model as a stock scikit-learn estimator, for model.joblib."""

import io
from typing import Any

import joblib
import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler

from gnb.bayes.arrays import Floats
from gnb.bayes.inputs import Inputs
from gnb.bayes.model import Model
from gnb.bayes.probabilities import softmax
from gnb.bayes.scoring import Scorer
from gnb.bayes.terms import Term
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.terms.joint import Joint
from gnb.bayes.terms.missingness import Missingness
from gnb.bayes.transform import Transform
from gnb.errors import listing

TOLERANCE = 1e-7
_IDENTITY = Transform(center=0, scale=1, power=1, post_center=0, post_scale=1)


def export(model: Model, values: Floats) -> tuple[bytes | None, str | None]:
    """Return the file, proven on these (features, rows) values; or else why there is none."""
    if others := [each.name for each in model.features if not isinstance(each.term, Gaussian)]:
        why = f"GaussianNB takes only Gaussian features, and these are not: {listing(others)}."
        return None, why
    used = sorted({row for term in model.terms if _is_bell(term) for row in term.inputs})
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


def _is_bell(term: Term) -> bool:
    return isinstance(term, Gaussian | Joint) and term.weight > 0


def _estimator(model: Model, kept: list[int]) -> Any:
    steps = []
    if len(kept) < len(model.inputs):
        from sklearn.compose import ColumnTransformer  # slow to load, and seldom needed

        selection = ColumnTransformer([("used", "passthrough", kept)])
        steps.append(selection.fit(np.zeros((1, len(model.inputs)))))
    transforms = [model.inputs[row].transform for row in kept]
    if any(transforms):
        steps += _transform_steps([transform or _IDENTITY for transform in transforms])
    bells = [term for term in model.terms if isinstance(term, Gaussian) and term.inputs[0] in kept]
    joints = [term for term in model.terms if isinstance(term, Joint) and term.weight]
    bayes = _quadratic(model, bells, *joints) if joints else _folded(model, bells)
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
    bayes = GaussianNB(var_smoothing=model.smoothing.var_smoothing)
    bayes.classes_ = np.array(model.classes)
    bayes.class_count_ = np.array(model.class_count)
    bayes.class_prior_ = _priors(model, constants)
    bayes.theta_ = np.array([term.theta for term in terms]).T
    bayes.var_ = var / weight
    bayes.epsilon_ = 0.0  # the smoothing is inside var_ already
    bayes.n_features_in_ = len(terms)
    return bayes


def _quadratic(model: Model, bells: list[Gaussian], joint: Joint) -> Any:
    """Weighted bells and the joint bell add up to one precision matrix for each class."""
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

    theta, var = np.array([(term.theta, term.var) for term in bells]).transpose(1, 2, 0)
    # In these units the matrices are well conditioned, whatever the user's are.
    origin, unit = theta.mean(axis=0), np.sqrt(var.mean(axis=0))
    theta, single = (
        (theta - origin) / unit,
        np.array([term.weight for term in bells]) * unit**2 / var,
    )
    at = np.searchsorted([term.inputs[0] for term in bells], joint.inputs)
    stretch, mean = unit[at] / joint.scale, np.zeros_like(theta)
    mean[:, at] = (np.array(joint.mean) * joint.scale + joint.center - origin[at]) / unit[at]
    together = np.zeros((*theta.shape, len(bells)))
    together[:, at[:, None], at] = np.linalg.inv(joint.covariance) * np.outer(stretch, stretch)
    together *= joint.weight
    precision = together + single[:, None] * np.eye(len(bells))
    pull = single * theta + np.einsum("cij,cj->ci", together, mean)
    centre = np.linalg.solve(precision, pull[:, :, None])[:, :, 0]
    sizes, axes = np.linalg.eigh(precision)
    quadratic = QuadraticDiscriminantAnalysis()
    quadratic.classes_, quadratic.n_features_in_ = np.array(model.classes), len(bells)
    quadratic.means_ = origin + centre * unit
    quadratic.rotations_, quadratic.scalings_ = list(axes / unit[:, None]), list(1 / sizes)
    # What each class scores at its own peak, where scikit-learn gives it only its log determinant.
    apart = np.einsum("ci,cij,cj->c", centre - mean, together, centre - mean)
    apart += (single * (centre - theta) ** 2).sum(axis=1)
    volumes = np.log(var) @ [term.weight for term in bells]
    volumes += joint.weight * np.linalg.slogdet(joint.covariance)[1]
    quadratic.priors_ = _priors(model, -(apart + volumes + np.log(sizes).sum(axis=1)) / 2)
    return quadratic


def _priors(model: Model, constants: Floats) -> Floats:
    """Every row is complete here, so the terms on gaps are constants too."""
    scorer = Scorer(model)
    example = np.array([[each.example] for each in model.inputs], dtype=float)
    on_gaps = [isinstance(term, Missingness) for term in model.terms]
    scores = scorer.baseline + constants[:, None] + scorer.term_scores(example)[on_gaps].sum(axis=0)
    return softmax(scores)[:, 0]
