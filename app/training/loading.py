"""A labelled table made ready to learn from: features chosen, classes and categories sorted."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from app.bayes.categorical import Categorical
from app.bayes.counts import Count
from app.bayes.feature import Floats, Label
from app.bayes.gaussian import Gaussian
from app.bayes.model import Feature, Model
from app.bayes.words import match_key
from app.errors import BadTable, UserError, listing
from app.tables.observations import feature_columns
from app.tables.table import Table
from app.training import columns, labels
from app.training.dataset import Dataset
from app.training.limits import MAX_CLASSES, MAX_PARAMETERS
from app.training.recipe import Recipe
from app.training.rows import Rows
from app.training.spool import Spool
from app.training.survey import Column, Progress, Survey
from app.training.vocabulary import Vocabulary


@dataclass
class _Recoding:
    """From the survey's numbers, which are in order of appearance, to the model's."""

    kept: list[int]
    classes: np.ndarray
    categories: dict[int, Floats]  # by position in `kept`; the last entry is NaN

    def apply(self, rows: Rows) -> Rows:
        values = rows.values[self.kept]
        for row, codes in self.categories.items():
            values[row] = codes[np.nan_to_num(values[row], nan=-1).astype(np.intp)]
        return Rows(values, self.classes[rows.labels])


@contextmanager
def for_training(table: Table, recipe: Recipe, progress: Progress) -> Iterator[Dataset]:
    target = table.find(recipe.target)
    survey = Survey(
        table, target, Vocabulary(recipe.missing), _plan(table, target, recipe), recipe.missing
    )
    with _surveyed(survey, recipe.seed, progress) as spool:
        forced = target in _select(table, recipe.categorical)
        words = survey.labels.words
        labels.check_classes(table.names[target], words, survey.labels.rows, forced=forced)
        _judge(survey, spool)
        yield _dataset(survey, spool, labels.typed(words))


@contextmanager
def for_model(table: Table, model: Model, target: str, progress: Progress) -> Iterator[Dataset]:
    """Read more rows for a model: its features, with any new classes and categories added."""
    planned = [
        Column(
            position,
            feature.name,
            Vocabulary(model.missing, getattr(feature, "categories", ())),
            feature.type,  # type: ignore[arg-type]
            asked_for=True,
            missing_values=getattr(feature, "missing_values", ()),
        )
        for feature, position in zip(
            model.features, feature_columns(table, model.names), strict=True
        )
    ]
    known = Vocabulary(model.missing, model.classes)
    survey = Survey(table, table.find(target), known, planned, model.missing)
    with _surveyed(survey, 0, progress) as spool:
        if len(known) > MAX_CLASSES:
            raise BadTable(f"{target!r} has over {MAX_CLASSES:,} classes. Check --target.")
        yield _dataset(survey, spool, labels.typed_like(known.words, model.classes))


@contextmanager
def _surveyed(survey: Survey, seed: int, progress: Progress) -> Iterator[Spool]:
    with closing(Spool(len(survey.columns), seed)) as spool:
        survey.run(spool, progress)
        if not spool.size and len(survey.labels) <= MAX_CLASSES:
            target = survey.table.names[survey.target]
            raise BadTable(
                f"{survey.table.source} has no rows with a label in {target!r}. Add some."
            )
        yield spool


def _select(table: Table, asked: Sequence[str]) -> list[int]:
    """Return the columns that names, positions and patterns such as `word_*` mean, in order."""
    found: list[int] = []
    for text in asked:
        if table.position(text) is None and "," in text:
            found += _select(table, [part.strip() for part in text.split(",")])
            continue
        pattern = match_key(text) if "*" in text and table.position(text) is None else None
        keys = enumerate(map(match_key, table.names))
        matches = [at for at, key in keys if fnmatchcase(key, pattern)] if pattern else []
        found += matches or [table.find(text)]
    return list(dict.fromkeys(found))


def _plan(table: Table, target: int, recipe: Recipe) -> list[Column]:
    """Return the columns that the recipe allows as features."""
    features, ignored = _select(table, recipe.features), set(_select(table, recipe.ignore))
    categorical, counts = (
        set(_select(table, recipe.categorical)),
        set(_select(table, recipe.counts)),
    )
    zeros = set(_select(table, recipe.zero_is_missing))
    if clash := (categorical & counts) | (zeros & (categorical | counts)) - {target}:
        raise UserError(
            f"The column {table.names[min(clash)]!r} is given to two of --categorical, --counts "
            "and --zero-is-missing. Choose one."
        )
    if len(counts - {target}) == 1:
        raise UserError("--counts takes two or more columns: it models the share of each.")
    markers = tuple(_numbers_among(recipe.missing))
    asked_for = {*features, *categorical, *counts, *zeros}
    kinds = dict.fromkeys(zeros, "gaussian") | dict.fromkeys(categorical, "categorical")
    kinds |= dict.fromkeys(counts, "count")
    return [
        Column(
            at,
            table.names[at],
            Vocabulary(recipe.missing),
            kinds.get(at),  # type: ignore[arg-type]
            asked_for=at in asked_for and bool(table.names[at]),
            missing_values=(*markers, 0.0) if at in zeros else markers,
        )
        for at in features or range(len(table.names))
        if at != target and at not in ignored
    ]


def _numbers_among(texts: Sequence[str]) -> Iterator[float]:
    for text in texts:
        try:
            if np.isfinite(number := float(text)):
                yield number
        except ValueError:
            continue


def _judge(survey: Survey, spool: Spool) -> None:
    """Mark the columns that say nothing about the class."""
    for column, sample in zip(survey.columns, spool.sampler.sample().values, strict=True):
        if column.kind == "categorical":
            reason = columns.why_not_categories(column.name, column.vocabulary)
        else:
            rows = spool.size + survey.unlabelled
            reason = columns.why_not_numbers(column.name, sample, column.low, column.high, rows)
        if not column.asked_for or reason == "it is empty":
            column.left_out = column.left_out or reason
    kept = (column for column in survey.columns if not column.left_out)
    if not any(len(column.vocabulary) > 1 or column.low < column.high for column in kept):
        reasons = (f"{c.name!r} ({c.left_out or 'it is constant'})" for c in survey.columns)
        raise BadTable(
            f"No feature varies in {survey.table.source}, so nothing can be learned. Columns: "
            f"{listing(reasons)}. Add a column that differs between the classes, name one with "
            "--features, or check --separator."
        )


def _dataset(survey: Survey, spool: Spool, seen: list[Label]) -> Dataset:
    kept = [at for at, column in enumerate(survey.columns) if not column.left_out]
    features = [_feature(survey.columns[at]) for at in kept]
    classes = sorted(seen)
    size = len(classes) * sum(len(getattr(feature, "categories", "1")) for feature in features)
    if size > MAX_PARAMETERS:
        raise BadTable(
            f"The model would have {size:,} parameters (classes times features and categories); "
            f"the limit is {MAX_PARAMETERS:,}. Leave columns out with --ignore."
        )
    categories = {
        row: np.append(_ranks(survey.columns[at].vocabulary.words), np.nan)
        for row, at in enumerate(kept)
        if survey.columns[at].kind == "categorical"
    }
    recoding = _Recoding(kept, _ranks(seen), categories)
    reasons = {column.position: column.left_out for column in survey.columns}
    table = survey.table
    ignored = {
        name: reason
        for at, name in enumerate(table.names)
        if at != survey.target and (reason := reasons.get(at, "it was not asked for"))
    }
    blank = Model(
        classes=tuple(classes), features=tuple(features), ignored=ignored, missing=survey.missing
    )
    return Dataset(
        blank=blank,
        target=table.names[survey.target],
        size=spool.size,
        sample=recoding.apply(spool.sampler.sample()),
        batches=lambda: map(recoding.apply, spool),
        columns=table.names,
        notes=_notes(survey),
    )


def _ranks(items: Sequence[Label]) -> np.ndarray:
    return np.argsort(sorted(range(len(items)), key=items.__getitem__))


def _feature(column: Column) -> Feature:
    if column.kind == "categorical":
        return Categorical(name=column.name, categories=tuple(sorted(column.vocabulary.words)))
    if column.kind == "count":
        return Count(name=column.name)
    return Gaussian(name=column.name, missing_values=column.missing_values)


def _notes(survey: Survey) -> list[str]:
    notes = list(survey.table.notes)
    if survey.unlabelled:
        notes.append(f"Left out {survey.unlabelled:,} row(s) with no label.")
    notes += [f"Took {listing(map(repr, group))} for one class." for group in survey.labels.respelt]
    return notes
