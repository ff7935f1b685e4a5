"""The example observation that the docs and the playground show: medians, never a training row."""

import math

import numpy as np
from msgspec.structs import replace

from gnb.bayes.feature import Floats
from gnb.bayes.model import Feature, Model
from gnb.bayes.rounding import round_to
from gnb.bayes.terms.categorical import Categorical
from gnb.training.data.rows import Rows


def with_example(model: Model, rows: Rows) -> Model:
    features = list(map(_with_typical_value, model.features, rows.values))
    numeric = [at for at, feature in enumerate(features) if not isinstance(feature, Categorical)]

    def is_a_training_row() -> bool:
        example = np.array([[features[at].example] for at in numeric])
        return bool(np.isclose(rows.values[numeric], example, rtol=1e-12, atol=0).all(axis=0).any())

    if numeric:
        first = features[numeric[0]]
        assert not isinstance(first, Categorical)
        step = max(_step(rows.values[numeric[0]]) / 10, abs(first.example) * 1e-10)
        while is_a_training_row():
            features[numeric[0]] = first = replace(
                first, example=round_to(first.example + step, step)
            )
            step *= 2
    return replace(model, features=tuple(features))


def _with_typical_value(feature: Feature, values: Floats) -> Feature:
    if isinstance(feature, Categorical):
        return replace(feature, example=feature.categories[np.sum(feature.counts, axis=0).argmax()])
    values = feature.measured(values)
    values = values[~np.isnan(values)]
    return (
        replace(feature, example=round_to(np.median(values), _step(values)))
        if values.size
        else feature
    )


def _step(values: Floats) -> float:
    """Return a power of ten that is small beside the values' spread."""
    spread = np.nanstd(values) if np.isfinite(values).any() else 0
    return 10.0 ** math.floor(math.log10(spread / 10)) if spread else 1.0
