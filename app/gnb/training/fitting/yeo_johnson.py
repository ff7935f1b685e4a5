"""Fitting each Gaussian feature's Yeo-Johnson transform."""

import numpy as np
from msgspec.structs import replace

from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.inputs import Input
from gnb.bayes.model import Model
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.transform import Transform, yeo_johnson
from gnb.training.data.rows import Rows

MAX_POWER = 8.0  # either side of 1, which changes nothing
FITTED_ROWS = 2_000
REFINEMENTS = 8


def with_transforms(unfitted: Model, rows: Rows, *, within_classes: bool) -> Model:
    """Make each class normal, as the model assumes; or else all rows, as scikit-learn does."""
    groups = rows.labels if within_classes else np.zeros_like(rows.labels)
    inputs = tuple(
        _with_transform(feature, values, groups) if isinstance(term, Gaussian) else feature
        for (feature, term, _), values in zip(unfitted.features, rows.values, strict=True)
    )
    return replace(unfitted, inputs=inputs)


def _with_transform(feature: Input, values: Floats, groups: Integers) -> Input:
    present = ~np.isnan(feature.measured(values))
    values, groups = values[present], groups[present]
    if np.unique(values).size < 3:  # no power changes the shape of two values
        return feature
    center, scale = float(values.mean()), float(values.std())
    standard = (values - center) / scale
    # The default sort orders equal values differently on different processors.
    spaced = np.argsort(standard, kind="stable")[:: 1 + len(standard) // FITTED_ROWS]
    power = _likeliest_power(standard[spaced], groups[spaced])
    transformed = yeo_johnson(standard, power)
    # Rounded up to a power of two, the reach does not give the most extreme value away.
    reach = 2 ** np.ceil(np.log2(max(8, 2 * np.abs(standard).max())))
    transform = Transform(
        center=center,
        scale=scale,
        power=power,
        post_center=float(transformed.mean()),
        post_scale=float(transformed.std()),
        reach=float(reach),
    )
    return replace(feature, transform=transform)


def _likeliest_power(standard: Floats, groups: Integers) -> float:
    """Maximise the normal likelihood about each group's mean, on ever finer grids."""
    log_slope = np.copysign(np.log1p(np.abs(standard)), standard).mean()
    members = (groups[:, None] == np.unique(groups)).astype(float)
    best = 1.0
    for span in MAX_POWER / 3.0 ** np.arange(REFINEMENTS):
        powers = np.clip(best + np.linspace(-span, span, 7), 1 - MAX_POWER, 1 + MAX_POWER)
        transformed = yeo_johnson(np.tile(standard, (len(powers), 1)), powers[:, None])
        transformed -= (transformed @ members / members.sum(axis=0)) @ members.T
        likelihood = (powers - 1) * log_slope - np.log(
            np.maximum(transformed.var(axis=1), 1e-20)
        ) / 2
        best = float(powers[likelihood.argmax()])
    return round(best, 4)
