"""The chi-square distribution by Wilson and Hilferty's cube root: serving loads no SciPy."""

import math
from statistics import NormalDist


def quantile(level: float, degrees: int) -> float:
    spread = 2 / (9 * degrees)
    return degrees * (1 - spread + NormalDist().inv_cdf(level) * math.sqrt(spread)) ** 3


def tail(statistic: float, degrees: int) -> float:
    """Return the probability of a larger statistic."""
    spread = 2 / (9 * degrees)
    score = (math.cbrt(statistic / degrees) - 1 + spread) / math.sqrt(spread)
    return math.erfc(score / math.sqrt(2)) / 2
