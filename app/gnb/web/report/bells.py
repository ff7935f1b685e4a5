"""A class's bell curve in the user's units. Under a transform it is no longer symmetric."""

import numpy as np

from gnb.bayes.feature import Floats
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.transform import Transform


@np.errstate(all="ignore")
def densities(feature: Gaussian, values: Floats) -> Floats:
    """Return (classes, values) densities, per unit of the value that the user sends."""
    theta, var = np.array([feature.theta, feature.var])[:, :, None]
    squares = np.square(feature.transformed(values) - theta)
    height: Floats = np.exp(-0.5 * squares / var) / np.sqrt(2 * np.pi * var)
    return (
        np.nan_to_num(height * _slope(feature.transform, values)) if feature.transform else height
    )


@np.errstate(all="ignore")
def landmarks(feature: Gaussian, at: int, points: int = 29) -> Floats:
    """Return values across the visible part of a class's curve, however narrow that is."""
    values: Floats = feature.theta[at] + np.linspace(-3.5, 3.5, points) * np.sqrt(feature.var[at])
    if feature.transform:
        values = _undone(feature.transform, values)
        values = values[np.isfinite(values)]
    heights = densities(feature, values)[at]
    return values.compress(heights >= heights.max(initial=0) / 100)


def span(feature: Gaussian, classes: list[int]) -> tuple[float, float]:
    values = np.concatenate([[feature.example], *(landmarks(feature, at) for at in classes)])
    return float(values.min()), float(values.max())


def _slope(transform: Transform, values: Floats) -> Floats:
    standard = (values - transform.center) / transform.scale
    exponent = np.where(standard < 0, 1 - transform.power, transform.power - 1)
    slope: Floats = (1 + np.abs(standard)) ** exponent / (transform.scale * transform.post_scale)
    return slope


def _undone(transform: Transform, scored: Floats) -> Floats:
    """Invert a transform. NaN stands for a result that no value has."""
    bent = scored * transform.post_scale + transform.post_center
    exponent = np.where(bent < 0, 2 - transform.power, transform.power) + 1e-30
    size = np.expm1(np.log1p(np.abs(bent) * exponent) / exponent)
    values: Floats = transform.center + transform.scale * np.copysign(size, bent)
    return values
