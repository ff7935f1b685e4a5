"""The transform that makes a skewed feature nearer to normal."""

from collections.abc import Sequence

import msgspec
import numpy as np

from gnb.bayes.arrays import Flags, Floats
from gnb.bayes.record import Record


class Transform(Record, kw_only=True, frozen=True):
    """(yeo_johnson((value - center) / scale, power) - post_center) / post_scale"""

    center: float
    scale: float
    power: float
    post_center: float
    post_scale: float
    # A power can squeeze any value back among the ordinary ones, so one that is more than this
    # many scales from the center is an outlier whatever it becomes.
    reach: float | None = None

    def slope(self, values: Floats) -> Floats:
        standard = (values - self.center) / self.scale
        growth: Floats = (1 + np.abs(standard)) ** (_exponents(standard, self.power) - 1)
        return growth / (self.scale * self.post_scale)

    @np.errstate(all="ignore")
    def inverse(self, results: Floats) -> Floats:
        """Return the values that have these results; NaN where none has."""
        bent = results * self.post_scale + self.post_center
        exponent = _exponents(bent, self.power)
        size = np.expm1(np.log1p(np.abs(bent) * exponent) / exponent)
        values: Floats = self.center + self.scale * np.copysign(size, bent)
        return values


def _exponents(values: Floats, power: Floats | float) -> Floats:
    exponents = np.where(values < 0, 2 - power, power)
    exponents += 1e-30  # at 0 the limit is the logarithm, which this gives to the last digit
    return exponents


def yeo_johnson(values: Floats, power: Floats | float) -> Floats:
    exponent = _exponents(values, power)
    result: Floats = np.log1p(np.abs(values))
    result *= exponent
    np.expm1(result, out=result)
    result /= exponent
    return np.copysign(result, values, out=result)


class Transforms:
    """Several transforms, applied at once to the rows of a (features, rows) matrix."""

    def __init__(self, transforms: Sequence[Transform]) -> None:
        table = np.array([msgspec.structs.astuple(each) for each in transforms], dtype=float)
        columns = table.T[:, :, None].copy()
        self._center, self._scale, self._power, self._post_center, self._post_scale, reach = columns
        self._reach = reach * self._scale

    def apply(self, values: Floats) -> Floats:
        result = yeo_johnson((values - self._center) / self._scale, self._power)
        result -= self._post_center
        result /= self._post_scale
        return result

    def out_of_reach(self, values: Floats) -> Flags:
        beyond: Flags = np.abs(values - self._center) > self._reach
        return beyond
