"""A model as a stock scikit-learn estimator, for model.joblib.

scikit-learn takes a second to load, so each function imports what it needs.
"""

import io
from typing import Any

import numpy as np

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
from gnb.interop import bare_gaussian

TOLERANCE = 1e-7
_IDENTITY = Transform(center=0, scale=1, power=1, post_center=0, post_scale=1)


def export(model: Model, values: Floats) -> tuple[bytes | None, str | None]:
    """Return the file, checked on these (features, rows) values; or else why there is none."""
    others = [each.name for each in model.features if not isinstance(each.term, Gaussian)]
    if others:
        why = f"GaussianNB takes only Gaussian features, and these are not: {listing(others)}."
        return None, why
    used = sorted({row for term in model.terms if _is_bell(term) for row in term.inputs})
    if not used:
        return None, "Every feature has weight 0, and GaussianNB needs at least one."
    examples = [[each.example] for each in model.inputs]
    complete = np.where(np.isnan(Inputs(model.inputs).measured(values)), examples, values)
    with np.errstate(all="ignore"):
        file, theirs = _saved(model, used, complete)
    if not np.abs(theirs - Scorer(model).predict(complete).probabilities).max() <= TOLERANCE:
        return None, "scikit-learn's arithmetic loses too much precision on this model."
    return file, None


def _saved(model: Model, used: list[int], values: Floats) -> tuple[bytes, Floats]:
    """Return the file, and the probabilities that it gives."""
    bells = [term for term in model.terms if isinstance(term, Gaussian) and term.inputs[0] in used]
    joints = [term for term in model.terms if isinstance(term, Joint) and term.weight]
    steps = _steps(model, used)
    if not steps and not joints and bare_gaussian.is_known():
        attributes = _gaussian_nb_attributes(model, bells)
        return bare_gaussian.pickled(attributes), bare_gaussian.probabilities(attributes, values)
    import joblib
    from sklearn.pipeline import make_pipeline

    bayes = _quadratic(model, bells, *joints) if joints else _naive(model, bells)
    file = io.BytesIO()
    joblib.dump(make_pipeline(*steps, bayes) if steps else bayes, file)
    return file.getvalue(), joblib.load(io.BytesIO(file.getvalue())).predict_proba(values.T).T


def _is_bell(term: Term) -> bool:
    return isinstance(term, Gaussian | Joint) and term.weight > 0


def _steps(model: Model, kept: list[int]) -> list[Any]:
    steps = []
    if len(kept) < len(model.inputs):
        from sklearn.compose import ColumnTransformer

        selection = ColumnTransformer([("used", "passthrough", kept)])
        steps.append(selection.fit(np.zeros((1, len(model.inputs)))))
    transforms = [model.inputs[row].transform for row in kept]
    if any(transforms):
        steps += _transform_steps([transform or _IDENTITY for transform in transforms])
    return steps


def _transform_steps(transforms: list[Transform]) -> list[Any]:
    from sklearn.preprocessing import PowerTransformer

    power = PowerTransformer(standardize=False)
    power.lambdas_ = np.array([each.power for each in transforms], dtype=float)
    power.n_features_in_ = len(transforms)
    before = _scaler([(each.center, each.scale) for each in transforms])
    return [before, power, _scaler([(each.post_center, each.post_scale) for each in transforms])]


def _scaler(centers_and_scales: list[tuple[float, float]]) -> Any:
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler()
    scaler.mean_, scaler.scale_ = np.array(centers_and_scales, dtype=float).T
    scaler.var_, scaler.n_features_in_ = scaler.scale_**2, len(centers_and_scales)
    return scaler


def _naive(model: Model, bells: list[Gaussian]) -> Any:
    from sklearn.naive_bayes import GaussianNB

    bayes = GaussianNB()
    vars(bayes).update(_gaussian_nb_attributes(model, bells))
    return bayes


def _gaussian_nb_attributes(model: Model, terms: list[Gaussian]) -> dict[str, Any]:
    """Return a `GaussianNB`'s attributes.

    A weighted bell curve is a wider one times a constant, and the constants join the priors.
    """
    weight = np.array([term.weight for term in terms])
    var = np.array([term.var for term in terms]).T
    constants = (np.log(var / weight) - weight * np.log(var)).sum(axis=1) / 2
    return {
        "priors": None,
        "var_smoothing": model.smoothing.var_smoothing,
        "classes_": np.array(model.classes),
        "class_count_": np.array(model.class_count),
        "class_prior_": _priors(model, constants),
        "theta_": np.array([term.theta for term in terms]).T,
        "var_": var / weight,
        "epsilon_": 0.0,  # the smoothing is inside var_ already
        "n_features_in_": len(terms),
    }


def _quadratic(model: Model, bells: list[Gaussian], joint: Joint) -> Any:
    """Weighted bells and the joint bell add up to one precision matrix for each class."""
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

    theta, var = np.array([(term.theta, term.var) for term in bells]).transpose(1, 2, 0)
    # In these units the matrices are well conditioned, whatever the user's are.
    origin, unit = theta.mean(axis=0), np.sqrt(var.mean(axis=0))
    weights = np.array([term.weight for term in bells])
    theta = (theta - origin) / unit
    single = weights * unit**2 / var  # the precisions of the single bells
    at = np.searchsorted([term.inputs[0] for term in bells], joint.inputs)
    stretch = unit[at] / joint.scale
    mean = np.zeros_like(theta)
    mean[:, at] = (np.array(joint.mean) * joint.scale + joint.center - origin[at]) / unit[at]
    together = np.zeros((*theta.shape, len(bells)))  # the joint bell's precisions
    together[:, at[:, None], at] = np.linalg.inv(joint.covariance) * np.outer(stretch, stretch)
    together *= joint.weight
    precision = together + single[:, None] * np.eye(len(bells))
    pull = single * theta + np.einsum("cij,cj->ci", together, mean)
    peak = np.linalg.solve(precision, pull[:, :, None])[:, :, 0]
    eigenvalues, axes = np.linalg.eigh(precision)
    quadratic = QuadraticDiscriminantAnalysis()
    quadratic.classes_, quadratic.n_features_in_ = np.array(model.classes), len(bells)
    quadratic.means_ = origin + peak * unit
    quadratic.rotations_, quadratic.scalings_ = list(axes / unit[:, None]), list(1 / eigenvalues)
    # What each class scores at its own peak, where scikit-learn gives it only its log determinant.
    distances = np.einsum("ci,cij,cj->c", peak - mean, together, peak - mean)
    distances += (single * (peak - theta) ** 2).sum(axis=1)
    log_determinants = np.log(var) @ weights
    log_determinants += joint.weight * np.linalg.slogdet(joint.covariance)[1]
    quadratic.priors_ = _priors(
        model, -(distances + log_determinants + np.log(eigenvalues).sum(axis=1)) / 2
    )
    return quadratic


def _priors(model: Model, constants: Floats) -> Floats:
    """Every row is complete here, so the terms on gaps are constants too."""
    scorer = Scorer(model)
    example = np.array([[each.example] for each in model.inputs], dtype=float)
    on_gaps = [isinstance(term, Missingness) for term in model.terms]
    scores = scorer.baseline + constants[:, None] + scorer.term_scores(example)[on_gaps].sum(axis=0)
    return softmax(scores)[:, 0]
