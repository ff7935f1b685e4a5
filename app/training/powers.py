"""Fitting each Gaussian feature's Yeo-Johnson transform."""

import numpy as np
from msgspec.structs import replace

from app.bayes.feature import Floats
from app.bayes.gaussian import Gaussian
from app.bayes.model import Feature, Model
from app.bayes.transform import Transform, yeo_johnson
from app.training.rows import Rows

MAX_POWER = 8.0  # either side of 1, which changes nothing
FITTED_ROWS = 2_000


def with_transforms(blank: Model, rows: Rows) -> Model:
    pairs = zip(blank.features, rows.values, strict=True)
    return replace(blank, features=tuple(_with_transform(*pair) for pair in pairs))


def _with_transform(feature: Feature, values: Floats) -> Feature:
    if not isinstance(feature, Gaussian):
        return feature
    values = feature.measured(values)
    values = values[~np.isnan(values)]
    if np.unique(values).size < 3:  # no power changes the shape of two values
        return feature
    center, scale = float(values.mean()), float(values.std())
    standard = (values - center) / scale
    power = _likeliest_power(np.sort(standard)[:: 1 + len(standard) // FITTED_ROWS])
    bent = yeo_johnson(standard, power)
    # Rounded up to a power of two, the reach does not give the most extreme value away.
    reach = 2 ** np.ceil(np.log2(max(8, 2 * np.abs(standard).max())))
    transform = Transform(
        center=center,
        scale=scale,
        power=power,
        post_center=float(bent.mean()),
        post_scale=float(bent.std()),
        reach=float(reach),
    )
    return replace(feature, transform=transform)


def _likeliest_power(standard: Floats) -> float:
    """Maximise the normal likelihood, on ever finer grids."""
    stretch = np.copysign(np.log1p(np.abs(standard)), standard).mean()
    best = 1.0
    for span in MAX_POWER / 3.0 ** np.arange(5):
        powers = np.clip(best + np.linspace(-span, span, 7), 1 - MAX_POWER, 1 + MAX_POWER)
        bent = yeo_johnson(np.tile(standard, (len(powers), 1)), powers[:, None])
        likelihood = (powers - 1) * stretch - np.log(np.maximum(bent.var(axis=1), 1e-300)) / 2
        best = float(powers[likelihood.argmax()])
    return round(best, 2)
