"""A feature that has bell curves, as charts need it: in the user's units."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gnb.bayes.arrays import Floats
from gnb.bayes.inputs import Input
from gnb.bayes.model import Feature
from gnb.bayes.terms.gaussian import Gaussian

LANDMARKS = 29  # points across one class's curve


class Bell(NamedTuple):
    input: Input
    term: Gaussian

    @classmethod
    def of(cls, feature: Feature) -> "Bell | None":
        return cls(feature.input, feature.term) if isinstance(feature.term, Gaussian) else None

    def densities(self, values: Floats, classes: slice = slice(None)) -> Floats:
        return self.term.densities(self.input, values, classes)

    def landmarks(self, at: int, points: int = LANDMARKS) -> Floats:
        return self.term.landmarks(self.input, at, points)

    def span(self, classes: Iterable[int], points: int = LANDMARKS) -> tuple[float, float]:
        """Return the ends of a range that holds the example and these classes' curves."""
        own = (self.landmarks(at, points) for at in classes)
        values = np.concatenate([[float(self.input.example)], *own])
        return float(values.min()), float(values.max())
