"""Round numbers, for what people read: examples and the edges of bins."""

import math


def round_to(value: float, step: float) -> float:
    """Round to the decimal place of a step."""
    return round(float(value), -math.floor(math.log10(step) + 1e-9))
