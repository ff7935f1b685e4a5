"""Which columns to survey: those that a recipe allows, or those that a model has."""

import math
from collections.abc import Sequence
from fnmatch import fnmatchcase

from gnb.bayes.model import Model
from gnb.bayes.terms.categorical import Categorical
from gnb.bayes.words import match_key
from gnb.errors import UserError
from gnb.tables.numbers import is_number
from gnb.tables.observations import feature_columns
from gnb.tables.table import Table
from gnb.training.data.survey import Column
from gnb.training.data.vocabulary import Vocabulary
from gnb.training.recipe import Recipe


def select(table: Table, asked: Sequence[str]) -> list[int]:
    """Return the columns that names, positions and patterns such as `word_*` mean, in order."""
    found: list[int] = []
    for text in asked:
        if table.position(text) is None and "," in text:
            found += select(table, [part.strip() for part in text.split(",")])
            continue
        pattern = match_key(text) if "*" in text and table.position(text) is None else None
        keys = enumerate(map(match_key, table.names))
        matches = [at for at, key in keys if fnmatchcase(key, pattern)] if pattern else []
        found += matches or [table.find(text)]
    return list(dict.fromkeys(found))


def by_recipe(table: Table, target: int, recipe: Recipe) -> list[Column]:
    features, ignored = select(table, recipe.features), set(select(table, recipe.ignore))
    kinds = _asked_kinds(table, target, recipe)
    markers = tuple(filter(math.isfinite, map(_marker_value, recipe.missing)))
    return [
        Column(
            at,
            table.names[at],
            Vocabulary(recipe.missing),
            kinds.get(at),
            asked_for=(at in kinds or at in features) and bool(table.names[at]),
            missing_values=(*markers, 0.0) if kinds.get(at) == "gaussian" else markers,
        )
        for at in features or range(len(table.names))
        if at != target and at not in ignored
    ]


def by_model(table: Table, model: Model) -> list[Column]:
    return [
        Column(at, f.name, Vocabulary(model.missing, f.categories), f.type, asked_for=True)
        if isinstance(f, Categorical)
        else Column(
            at, f.name, Vocabulary(), f.type, asked_for=True, missing_values=f.missing_values
        )
        for f, at in zip(model.features, feature_columns(table, model.names), strict=True)
    ]


def _asked_kinds(table: Table, target: int, recipe: Recipe) -> dict[int, str]:
    asked = {
        "gaussian": recipe.zero_is_missing,
        "categorical": recipe.categorical,
        "count": recipe.counts,
    }
    kinds: dict[int, str] = {}
    for kind, names in asked.items():
        for at in set(select(table, names)) - {target}:
            if kinds.setdefault(at, kind) != kind:
                raise UserError(
                    f"The column {table.names[at]!r} is given to two of --categorical, --counts "
                    "and --zero-is-missing. Choose one."
                )
    if list(kinds.values()).count("count") == 1:
        raise UserError("--counts takes two or more columns: it models the share of each.")
    return kinds


def _marker_value(text: str) -> float:
    try:
        return float(text.replace(",", ".")) if is_number(text) else math.nan
    except ValueError as cause:
        raise UserError(f"Write --missing {text} without a thousands separator.") from cause
