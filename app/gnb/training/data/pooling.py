"""Rare categories become one, since a name with a few rows' labels would give those rows away."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from gnb.bayes.arrays import Floats
from gnb.bayes.categories import BLANK, POOL, Recoding, is_yes_or_no
from gnb.bayes.inputs import Input
from gnb.bayes.model import Model
from gnb.bayes.terms.categorical import Categorical
from gnb.bayes.words import match_key
from gnb.errors import listing
from gnb.training.data.columns import fewest_rows
from gnb.training.data.dataset import Dataset
from gnb.training.data.rows import Rows


def pooled(data: Dataset, earlier: Model | None = None) -> Dataset:
    """The rows that an `earlier` model has learned count too."""
    table_rows = data.size + (sum(earlier.class_count) if earlier else 0)
    inputs = list(data.unfitted.inputs)
    recodings: dict[int, Recoding] = {}
    for at, counts in data.category_rows.items():
        categories = inputs[at].categories or ()
        learned = _learned_rows(earlier, at) if earlier else {}
        rows = {c: n + learned.get(c, 0) for c, n in zip(categories, counts, strict=True)}
        if rare := _rare(rows, fewest_rows(len(rows), table_rows)):
            inputs[at] = _with_pool(inputs[at], rare)
            recodings[at] = Recoding(categories, inputs[at].codes())

    def recoded(rows: Rows) -> Rows:
        values: Floats = rows.values.copy()
        for at, recode in recodings.items():
            values[at] = recode(values[at])
        return rows.with_values(values)

    if not recodings:
        return data
    names = listing((repr(inputs[at].name) for at in recodings), 5)
    note = f"Pooled the rarest values of {names} as {POOL}, which any new value counts as too."
    return replace(
        data,
        unfitted=msgspec.structs.replace(data.unfitted, inputs=tuple(inputs)),
        sample=recoded(data.sample),
        batches=lambda: map(recoded, data.batches()),
        notes=[*data.notes, note],
        category_rows={},
    )


def _learned_rows(model: Model, at: int) -> dict[str, float]:
    feature, term, _ = model.features[at]
    counts = np.sum(term.counts, axis=0) if isinstance(term, Categorical) else ()
    return dict(zip(feature.categories or (), counts, strict=False))


def _rare(rows: Mapping[str, float], fewest: int) -> list[str]:
    named = [category for category in rows if category not in (BLANK, POOL)]
    if is_yes_or_no(map(match_key, named)):  # these name nobody
        return []
    return [category for category in named if rows[category] < fewest]


def _with_pool(feature: Input, rare: Sequence[str]) -> Input:
    categories = tuple(sorted({*(feature.categories or ()), POOL}.difference(rare)))
    example = POOL if feature.example in rare else feature.example
    return msgspec.structs.replace(feature, categories=categories, has_pool=True, example=example)
