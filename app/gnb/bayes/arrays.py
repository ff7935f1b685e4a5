"""The types of the arrays that all of the mathematics passes around."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]
Label = str | int | bool
Grid = tuple[tuple[float, ...], ...]  # a matrix as a version stores it


def as_grid(matrix: Floats) -> Grid:
    return tuple(map(tuple, matrix.tolist()))


def selector(rows: Sequence[int]) -> Integers | slice:
    """Prefer a slice, which selects without copying."""
    if rows and list(rows) == list(range(rows[0], rows[-1] + 1)):
        return slice(rows[0], rows[-1] + 1)
    return np.array(rows, dtype=np.intp)
