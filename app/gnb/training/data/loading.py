"""A labelled table made ready to learn from: features chosen, classes and categories sorted."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from gnb.bayes.categories import Recoding
from gnb.bayes.feature import Label
from gnb.bayes.inputs import Input
from gnb.bayes.model import Model
from gnb.errors import BadTable, listing
from gnb.tables.table import Table
from gnb.training.data import columns, labels, planning
from gnb.training.data.dataset import Dataset
from gnb.training.data.limits import MAX_CLASSES, MAX_MAGNITUDE, MAX_PARAMETERS
from gnb.training.data.rows import Rows
from gnb.training.data.spool import Spool
from gnb.training.data.survey import Column, Progress, Survey
from gnb.training.data.vocabulary import Vocabulary
from gnb.training.recipe import Recipe

_ADVICE = ", or pass --missing with its text, or --ignore or --categorical with the column"


@dataclass
class _Recoding:
    """From the survey's numbers, which are in order of appearance, to the model's."""

    kept: list[int]
    classes: np.ndarray
    categories: dict[int, Recoding]  # by position in `kept`

    def apply(self, rows: Rows) -> Rows:
        values = rows.values[self.kept]
        for row, recode in self.categories.items():
            values[row] = recode(values[row])
        return replace(rows, values=values, labels=self.classes[rows.labels])


@contextmanager
def for_training(
    table: Table, recipe: Recipe, progress: Progress, class_order: Sequence[Label] = ()
) -> Iterator[Dataset]:
    """`class_order` is that of an earlier version, whose clients may go by position."""
    target = table.find(recipe.target)
    planned = planning.by_recipe(table, target, recipe)
    survey = Survey(table, target, Vocabulary(recipe.missing), planned, recipe.missing, _ADVICE)
    if not table.has_header:
        table.notes.append("There is no header, so the first row is data. If not, pass --header.")
    with _surveyed(survey, recipe.seed, progress) as spool:
        forced = target in planning.select(table, recipe.categorical)
        words = survey.labels.words
        labels.check_classes(table.names[target], words, survey.labels.rows, forced=forced)
        _judge(survey, spool)
        yield _dataset(survey, spool, labels.typed(words), class_order)


@contextmanager
def for_model(table: Table, model: Model, target: str, progress: Progress) -> Iterator[Dataset]:
    """Read more rows for a model: its features, with any new classes and categories added."""
    planned, known = planning.by_model(table, model), Vocabulary(model.missing, model.classes)
    survey = Survey(table, table.find(target), known, planned, model.missing)
    if survey.target in (column.position for column in planned):
        raise BadTable(f"{target!r} is one of the model's features, not its label. Check --target.")
    with _surveyed(survey, 0, progress) as spool:
        seen = labels.extended(model.classes, known.words, known.rows)
        yield _dataset(survey, spool, seen, model.classes)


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


def _judge(survey: Survey, spool: Spool) -> None:
    """Mark the columns that say nothing about the class."""
    for column, sample in zip(survey.columns, spool.sampler.sample().values, strict=True):
        if column.is_number is False:
            reason = columns.why_not_categories(column.name, column.vocabulary)
        else:
            rows = spool.size + survey.unlabelled
            reason = columns.why_not_numbers(column.name, sample, column.low, column.high, rows)
        if not column.asked_for or reason == "it is empty":
            column.left_out = column.left_out or reason
        if not column.left_out and 0 < column.high - column.low < 1 / MAX_MAGNITUDE:
            raise BadTable(f"The values of {column.name!r} are too close to square. Rescale them.")
    kept = (column for column in survey.columns if not column.left_out)
    if not any(len(column.vocabulary) > 1 or column.low < column.high for column in kept):
        reasons = (f"{c.name!r} ({c.left_out or 'it is constant'})" for c in survey.columns)
        raise BadTable(
            f"No feature varies in {survey.table.source}, so nothing can be learned. Columns: "
            f"{listing(reasons)}. Add a column that differs between the classes, name one with "
            "--features, or check --separator."
        )


def _dataset(survey: Survey, spool: Spool, seen: list[Label], order: Sequence[Label]) -> Dataset:
    kept = [at for at, column in enumerate(survey.columns) if not column.left_out]
    inputs = tuple(_input(survey.columns[at]) for at in kept)
    positions = {label: position for position, label in enumerate(order)}
    classes = sorted(seen, key=lambda label: (positions.get(label, len(order)), label))
    size = len(classes) * sum(len(each.categories) if each.categories else 1 for each in inputs)
    if size > MAX_PARAMETERS:
        raise BadTable(
            f"The model would have {size:,} parameters (classes times features and categories); "
            f"the limit is {MAX_PARAMETERS:,}. Leave columns out with --ignore."
        )
    categories = {
        row: Recoding(survey.columns[at].vocabulary.words, feature.categories)
        for row, (at, feature) in enumerate(zip(kept, inputs, strict=True))
        if feature.categories
    }
    recoding = _Recoding(kept, np.array([classes.index(label) for label in seen]), categories)
    reasons = {column.position: column.left_out for column in survey.columns}
    table = survey.table
    ignored = {
        name: reason
        for at, name in enumerate(table.names)
        if at != survey.target and (reason := reasons.get(at, "it was not asked for"))
    }
    unfitted = Model(
        classes=tuple(classes),
        inputs=inputs,
        terms=planning.own_terms(inputs),
        ignored=ignored,
        missing=survey.missing,
    )
    return Dataset(
        unfitted=unfitted,
        target=table.names[survey.target],
        size=spool.size,
        sample=recoding.apply(spool.sampler.sample()),
        batches=lambda: map(recoding.apply, spool),
        columns=table.names,
        notes=_notes(survey),
    )


def _input(column: Column) -> Input:
    if column.is_number:
        return column.input
    categories = column.vocabulary.categories
    return msgspec.structs.replace(column.input, categories=categories, missing_values=())


def _notes(survey: Survey) -> list[str]:
    notes = list(survey.table.notes)
    if survey.unlabelled:
        markers = listing(map(repr, sorted(survey.labels.markers_seen)))
        such = f", counting {markers} as none" if survey.labels.markers_seen else ""
        notes.append(f"Left out {survey.unlabelled:,} row(s) with no label{such}.")
    notes += [f"Took {listing(map(repr, group))} for one class." for group in survey.labels.respelt]
    return notes + [
        f"In {column.name!r}, took {listing(map(repr, group))} for one category."
        for column in survey.columns
        for group in column.vocabulary.respelt[:3]
        if not column.left_out
    ]
