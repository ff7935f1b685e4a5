"""A feature's bell curves as points in the user's units, so that a page needs no mathematics."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from gnb.bayes.explanation import class_keys
from gnb.bayes.feature import Floats
from gnb.bayes.model import Model
from gnb.bayes.terms.gaussian import Gaussian
from gnb.errors import NotFound, listing
from gnb.web.report import bells

GRID_POINTS, LANDMARKS = 121, 43


def curves(model: Model, name: str, classes: list[str]) -> dict[str, Any]:
    keys = class_keys(model.classes)
    feature = model.features[_position(name, model.names, "feature")]
    chosen = {key: _position(key, keys, "class") for key in classes}
    if not isinstance(feature, Gaussian):
        return {"feature": name, "range": None, "curves": {}}
    ends = _range(feature)
    grid = np.linspace(ends["min"], ends["max"], GRID_POINTS)
    points = {key: _points(_one_class(feature, at), grid) for key, at in chosen.items()}
    return {"feature": name, "range": ends, "curves": points}


def _position(name: str, names: list[str], kind: str) -> int:
    if name not in names:
        raise NotFound(f"The model has no {kind} named {name[:100]!r}. It has {listing(names)}.")
    return names.index(name)


def _one_class(feature: Gaussian, at: int) -> Gaussian:
    """Or each class's curve would cost as much as those of all classes."""
    return replace(feature, theta=(feature.theta[at],), var=(feature.var[at],))


def _points(bell: Gaussian, grid: Floats) -> dict[str, Any]:
    values = np.union1d(grid, bells.landmarks(bell, 0, LANDMARKS))
    return {"values": values, "densities": bells.densities(bell, values)[0]}


@lru_cache(maxsize=128)
def _range(feature: Gaussian) -> dict[str, float]:
    """Return round ends and a round step for a slider that covers every class."""
    own = (bells.landmarks(_one_class(feature, at), 0, LANDMARKS) for at in range(len(feature.var)))
    values = np.concatenate([[feature.example], *own])
    low, high = values.min(), values.max()
    looks_whole = feature.example % 1 == 0 and high - low >= 15
    step = max(float(f"1e{math.floor(math.log10((high - low or 1) / 100))}"), float(looks_whole))
    first, last = math.floor(low / step) * step, (math.floor(high / step) + 1) * step
    return {"min": float(f"{first:.15g}"), "max": float(f"{last:.15g}"), "step": step}
