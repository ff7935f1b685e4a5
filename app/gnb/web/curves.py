"""A feature's bell curves as points in the user's units, so that a page needs no mathematics."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from gnb.bayes.arrays import Floats
from gnb.bayes.model import Model
from gnb.bayes.words import class_keys
from gnb.errors import NotFound, listing
from gnb.web.bells import Bell

GRID_POINTS = 121  # across the whole range
CLASS_POINTS = 43  # across each class's own curve, which may be narrow


def curves(model: Model, name: str, classes: list[str]) -> dict[str, Any]:
    keys = class_keys(model.classes)
    bell = Bell.of(model.features[_position(name, model.names, "feature")])
    chosen = {key: _position(key, keys, "class") for key in classes}
    if bell is None:
        return {"feature": name, "range": None, "curves": {}}
    ends = _range(bell)
    grid = np.linspace(ends["min"], ends["max"], GRID_POINTS)
    points = {key: _points(bell, at, grid) for key, at in chosen.items()}
    return {"feature": name, "range": ends, "curves": points}


def _position(name: str, names: list[str], kind: str) -> int:
    if name not in names:
        raise NotFound(f"The model has no {kind} named {name[:100]!r}. It has {listing(names)}.")
    return names.index(name)


def _points(bell: Bell, at: int, grid: Floats) -> dict[str, Floats]:
    values = np.union1d(grid, bell.landmarks(at, CLASS_POINTS))
    [densities] = bell.densities(values, slice(at, at + 1))
    return {"values": values, "densities": densities}


@lru_cache(maxsize=128)
def _range(bell: Bell) -> dict[str, float]:
    """Return round ends and a round step for a slider that covers every class."""
    low, high = bell.span(range(len(bell.term.var)), CLASS_POINTS)
    exponent = math.floor(math.log10((high - low or 1) / 100))
    step = float(f"1e{exponent}")  # 10.0**exponent is not always the nearest float
    if float(bell.input.example).is_integer() and high - low >= 15:  # likely all whole numbers
        step = max(step, 1.0)
    first, last = math.floor(low / step) * step, (math.floor(high / step) + 1) * step
    return {"min": float(f"{first:.15g}"), "max": float(f"{last:.15g}"), "step": step}
