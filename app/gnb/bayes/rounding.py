"""Round numbers, for what people read: examples and the edges of bins."""

import math

import numpy as np

from gnb.bayes.arrays import Floats


def round_to(value: float, step: float) -> float:
    """Round to the decimal place of a step."""
    return round(float(value), -math.floor(math.log10(step) + 1e-9))


def are_whole(values: Floats) -> bool:
    """NaN is not a whole number."""
    return bool((values == np.round(values)).all())
