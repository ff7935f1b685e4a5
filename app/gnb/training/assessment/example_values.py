"""The example observation that the docs and the playground show: medians, never a training row."""

import math

import numpy as np
from msgspec.structs import replace

from gnb.bayes.arrays import Floats
from gnb.bayes.inputs import Input
from gnb.bayes.model import Model
from gnb.bayes.rounding import are_whole, round_to
from gnb.training.data.rows import Rows


def with_example(model: Model, rows: Rows) -> Model:
    examples = list(map(_typical_value, model.inputs, rows.values))
    numbers = [at for at, each in enumerate(model.inputs) if each.is_number]

    def is_a_training_row() -> bool:
        example = np.array([[examples[at]] for at in numbers])
        return bool(np.isclose(rows.values[numbers], example, rtol=1e-12, atol=0).all(axis=0).any())

    if numbers:
        # A fraction looks wrong in a column of whole numbers, so another moves if there is one.
        fractional = (at for at in numbers if not are_whole(np.nan_to_num(rows.values[at])))
        moved = next(fractional, numbers[0])
        step = max(_step(rows.values[moved]) / 10, abs(float(examples[moved])) * 1e-10)
        step = max(step, _least_step(model.inputs[moved], rows.values[moved]))
        while is_a_training_row():
            examples[moved] = round_to(float(examples[moved]) + step, step)
            step *= 2
    pairs = zip(model.inputs, examples, strict=True)
    return replace(model, inputs=tuple(replace(each, example=value) for each, value in pairs))


def _typical_value(feature: Input, values: Floats) -> float | str:
    values = feature.measured(values)
    values = values[~np.isnan(values)]
    if feature.categories:
        return feature.categories[np.bincount(values.astype(int), minlength=1).argmax()]
    step = max(_step(values), _least_step(feature, values))
    return round_to(np.median(values), step) if values.size else 0.0


def _least_step(feature: Input, values: Floats) -> float:
    """A count stays whole, unless the table's own are not."""
    is_count = feature.minimum == 0
    return 1.0 if is_count and are_whole(np.nan_to_num(values)) else 0.0


def _step(values: Floats) -> float:
    """Return a power of ten that is small beside the values' spread."""
    spread = np.nanstd(values) if np.isfinite(values).any() else 0
    return 10.0 ** math.floor(math.log10(spread / 10)) if spread else 1.0
