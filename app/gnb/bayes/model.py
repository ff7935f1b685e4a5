"""A model, and how it is fitted: gather statistics, then smooth them into parameters."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from gnb.bayes.feature import Floats, Integers, Label, Likelihoods, Smoothing, widened
from gnb.bayes.terms import categorical, counts, gaussian
from gnb.bayes.terms.categorical import Categorical
from gnb.bayes.terms.counts import Count
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.words import match_key
from gnb.errors import UserError, listing

Feature = Gaussian | Categorical | Count


class FeatureType(NamedTuple):
    smooth: Callable[[Any, Floats, Smoothing], Sequence[Feature]]
    likelihoods: Callable[[Any], Likelihoods]


TYPES: dict[type[Feature], FeatureType] = {
    Gaussian: FeatureType(gaussian.smooth, gaussian.Gaussians),
    Categorical: FeatureType(categorical.smooth, categorical.Categoricals),
    Count: FeatureType(counts.smooth, counts.Counts),
}


class Model(msgspec.Struct, kw_only=True, frozen=True):
    """score(class) = log prior + bias + sum of weight * log likelihood(transform(value) | class)"""

    classes: tuple[Label, ...]
    features: tuple[Feature, ...]
    class_count: tuple[float, ...] = ()
    class_prior: tuple[float, ...] = ()
    bias: tuple[float, ...] = ()
    smoothing: Smoothing = Smoothing()
    outlier_limit: float = 1.0  # the strangeness past which a row is an outlier
    ignored: dict[str, str] = {}  # columns that training left out, each with its reason
    missing: tuple[str, ...] = ()  # cell texts that mean "not measured", beyond the usual ones

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def by_type(self) -> Iterator[tuple[FeatureType, list[int], list[Feature]]]:
        """Yield each type in use, with its features and their positions."""
        for kind, feature_type in TYPES.items():
            if rows := [row for row, each in enumerate(self.features) if isinstance(each, kind)]:
                yield feature_type, rows, [self.features[row] for row in rows]


def learn(model: Model, values: Floats, labels: Integers) -> Model:
    """Add rows to the statistics. `labels` are positions in `classes`. Call `fit` afterwards."""
    total = len(model.classes)
    class_count = np.bincount(labels, minlength=total) + np.array(model.class_count or 0.0)
    pairs = zip(model.features, values, strict=True)
    features = tuple(feature.learn(row, labels, total) for feature, row in pairs)
    return replace(model, features=features, class_count=tuple(class_count.tolist()))


def with_classes(model: Model, classes: tuple[Label, ...]) -> Model:
    """Return the model with its statistics moved into a longer list of classes."""
    places = [classes.index(label) for label in model.classes], len(classes)
    return replace(
        model,
        classes=classes,
        features=tuple(feature.widen(*places) for feature in model.features),
        class_count=tuple(widened(model.class_count, *places).tolist()),
        bias=tuple(widened(model.bias, *places).tolist()),
    )


def fit(model: Model, priors: Mapping[str, float] | str | None = None) -> Model:
    """Work out the parameters. Priors are by class name, "uniform", or else the frequencies."""
    class_count = np.array(model.class_count)
    features = list(model.features)
    for feature_type, rows, members in model.by_type():
        smoothed = feature_type.smooth(members, class_count, model.smoothing)
        for row, feature in zip(rows, smoothed, strict=True):
            features[row] = feature
    if priors is None:
        shares = np.maximum(class_count, 1e-9)  # a fold may hold no row of a rare class
    elif isinstance(priors, str):
        shares = np.ones(len(model.classes))
    else:
        shares = _named_priors(priors, model.classes)
    prior = tuple((shares / shares.sum()).tolist())
    bias = model.bias or (0.0,) * len(prior)
    return replace(model, features=tuple(features), class_prior=prior, bias=bias)


def _named_priors(priors: Mapping[str, float], classes: Sequence[Label]) -> Floats:
    given = {match_key(name): share for name, share in priors.items()}
    if given.keys() != set(map(match_key, classes)) or len(given) < len(priors):
        raise UserError(
            f"The priors name {listing(priors)}, but the classes are {listing(classes)}. "
            "Give one prior for each class."
        )
    for name, share in priors.items():
        if not 1e-100 < share < 1e100:
            raise UserError(
                f"The prior of {name} is {share:g}, so a class could never be predicted. "
                "Give each a share such as 0.3, or take the class's rows out."
            )
    return np.array([given[match_key(label)] for label in classes], dtype=float)
