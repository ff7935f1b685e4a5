"""A labelled table made ready to learn from: features chosen, classes and categories sorted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np

from gnb.bayes.arrays import Integers, Label
from gnb.bayes.model import Model
from gnb.errors import BadTable, listing
from gnb.tables.observations import Observations
from gnb.tables.table import Batch, Table
from gnb.training.data import columns, conversion, labels, planning, splitting
from gnb.training.data.conversion import Conversion, Seen
from gnb.training.data.dataset import Dataset
from gnb.training.data.limits import MAX_CLASSES, MAX_MAGNITUDE, check_size
from gnb.training.data.markers import check_markers
from gnb.training.data.pooling import pooled
from gnb.training.data.rows import Rows
from gnb.training.data.splitting import Splitting
from gnb.training.data.spool import Spool
from gnb.training.data.survey import Progress, Survey
from gnb.training.data.target import count_classes, find_target
from gnb.training.data.vocabulary import Vocabulary
from gnb.training.recipe import Recipe


class NoLabels(BadTable):
    """The column of labels is empty."""


@contextmanager
def for_training(
    table: Table, recipe: Recipe, progress: Progress, class_order: Sequence[Label] = ()
) -> Iterator[Dataset]:
    """`class_order` is that of an earlier version, whose clients may go by position."""
    target = find_target(table, recipe.target)
    spellings = Vocabulary([*labels.NO_LABEL, *recipe.missing], recipe.not_missing)
    split = splitting.by_recipe(table, target, recipe)
    planned = [c for c in planning.by_recipe(table, target, recipe) if c.position != split.position]
    survey = Survey(
        table, target, spellings, planned, recipe.missing, is_training=True, readers=split.readers()
    )
    if not table.has_header:
        table.notes.append("There is no header, so the first row is data. If not, pass --header.")
    with _surveyed(survey, recipe.seed, progress) as spool:
        check_markers(recipe.missing, table.notation.decimal)
        forced = target in planning.select(table, recipe.categorical)
        rows, numbers = count_classes(survey, (), forced=forced)
        labels.check_classes(table.names[target], list(rows), list(rows.values()), forced=forced)
        sample = spool.sampler.sample()
        sample = replace(sample, labels=numbers[sample.labels])
        conversions = [
            conversion.for_training(
                column,
                Seen(values, sample.labels, spool.size, survey.unlabelled),
                recipe.not_missing,
            )
            for column, values in zip(survey.columns, sample.values, strict=True)
        ]
        _leave_out(survey, conversions)
        table.note_absent(column.position for column in planned if not column.left_out)
        split.settle(sample)
        if split.position is None:
            split = _grouping(survey, conversions, sample)
        seen = labels.typed(list(rows))
        data = pooled(_dataset(survey, spool, conversions, seen, numbers, class_order, split))
        check_size(data.unfitted, "Leave columns out with --ignore.")
        yield data


@contextmanager
def for_model(
    table: Table,
    model: Model,
    target: str,
    progress: Progress,
    beside: Model | None = None,
    on_unlabelled: Callable[[Batch], None] | None = None,
) -> Iterator[Dataset]:
    """Read more rows for a model: its features, with any new classes and categories added.

    The rows also hold the features of a model `beside` it, as that one reads them.
    """
    spellings, planned = labels.vocabulary(model), planning.by_model(table, model)
    position = find_target(table, target)
    survey = Survey(table, position, spellings, planned, model.missing, on_unlabelled=on_unlabelled)
    used = [column.position for column in planned]
    if beside:
        observations = Observations(table, beside)
        survey.readers["beside"] = observations.read
        used += observations.columns
    if position in used:
        raise BadTable(f"{target!r} is one of the model's features, not its label. Check --target.")
    with _surveyed(survey, 0, progress, len(used) - len(planned)) as spool:
        rows, numbers = count_classes(survey, model.classes)
        seen = labels.extended(model.classes, list(rows), list(rows.values()))
        conversions = list(map(conversion.for_model, planned, spool.sampler.sample().values))
        yield _dataset(survey, spool, conversions, seen, numbers, model.classes, Splitting())


@contextmanager
def _surveyed(survey: Survey, seed: int, progress: Progress, further: int = 0) -> Iterator[Spool]:
    """`further` counts the values of a row that are not the survey's own columns."""
    with closing(Spool(len(survey.columns) + further, seed)) as spool:
        survey.run(spool, progress)
        if not spool.size and len(survey.labels) <= MAX_CLASSES:
            target = survey.table.names[survey.target]
            raise NoLabels(
                f"{survey.table.source} has no rows with a label in {target!r}. Add some."
            )
        yield spool


def _leave_out(survey: Survey, conversions: Sequence[Conversion]) -> None:
    """Mark the columns that say nothing about the class."""
    varies = False
    for column, converted in zip(survey.columns, conversions, strict=True):
        if not column.asked_for or converted.reason == columns.EMPTY:
            column.left_out = converted.reason
        if column.left_out:
            continue
        if 0 < column.high - column.low < 1 / MAX_MAGNITUDE:
            raise BadTable(f"The values of {column.name!r} are too close to square. Rescale them.")
        varies |= converted.reason != columns.CONSTANT
    if not varies:
        reasons = (f"{c.name!r} ({c.left_out or columns.CONSTANT})" for c in survey.columns)
        raise BadTable(
            f"No feature varies in {survey.table.source}, so nothing can be learned. Columns: "
            f"{listing(reasons)}. Add a column that differs between the classes, or check "
            "--separator. Free text must first be turned into columns of word counts, for --counts."
        )


def _grouping(survey: Survey, conversions: Sequence[Conversion], sample: Rows) -> Splitting:
    """Go by the id, kept or not, whose rows share a label and make the largest groups."""
    ids = [
        at
        for at, each in enumerate(conversions)
        if columns.is_id(each.reason) and columns.share_labels(sample.values[at], sample.labels)
    ]
    sizes = {at: np.unique(sample.values[at], equal_nan=False).size for at in ids}
    ids = [at for at in ids if sizes[at] > columns.FEW_VALUES]
    if not ids:
        return Splitting()
    chosen = min(ids, key=sizes.__getitem__)
    survey.table.notes.append(
        f"Rows with the same {survey.columns[chosen].name!r} share a label, so they were kept "
        "together when rows were held out."
    )
    return splitting.ById(survey.columns[chosen].name, chosen)


def _dataset(
    survey: Survey,
    spool: Spool,
    conversions: Sequence[Conversion],
    seen: list[Label],
    numbers: Integers,
    order: Sequence[Label],
    split: Splitting,
) -> Dataset:
    """`numbers` are the positions in `seen` of the survey's labels."""
    kept = [at for at, column in enumerate(survey.columns) if not column.left_out]
    features = [conversions[at] for at in kept]
    positions = {label: position for position, label in enumerate(order)}
    classes = sorted(seen, key=lambda label: (positions.get(label, len(order)), label))
    numbers = np.array([classes.index(label) for label in seen])[numbers]

    def recoded(rows: Rows) -> Rows:
        values = rows.values[kept]
        for row, feature in enumerate(features):
            if feature.recode:
                values[row] = feature.recode(values[row])
        return Rows(values, numbers[rows.labels], beside=rows.beside, **split.marks(rows))

    return Dataset(
        unfitted=_unfitted(survey, features, classes, split),
        target=survey.table.names[survey.target],
        size=spool.size,
        sample=recoded(spool.sampler.sample()),
        batches=lambda: map(recoded, spool),
        columns=survey.table.names,
        notes=[*_notes(survey), *(note for each in features for note in each.notes)],
        category_rows={at: f.category_rows for at, f in enumerate(features) if f.category_rows},
        split_by=split.method,
    )


def _unfitted(
    survey: Survey, features: Sequence[Conversion], classes: list[Label], split: Splitting
) -> Model:
    inputs = tuple(each.input for each in features)
    reasons = {column.position: column.left_out for column in survey.columns}
    if split.position is not None:
        reasons[split.position] = split.reason
    ignored = {
        name: reason
        for at, name in enumerate(survey.table.names)
        if at != survey.target and (reason := reasons.get(at, "it was not asked for"))
    }
    return Model(
        classes=tuple(classes),
        inputs=inputs,
        terms=planning.own_terms(inputs),
        ignored=ignored,
        missing=survey.missing,
    )


def _notes(survey: Survey) -> list[str]:
    notes, markers = list(survey.table.notes), sorted(survey.labels.markers_seen)
    if survey.unlabelled:
        such = f", counting {listing(map(repr, markers))} as none" if markers else ""
        notes.append(f"Left out {survey.unlabelled:,} row(s) with no label{such}.")
    if survey.is_training and "NA" in markers and "NA" not in survey.missing:
        notes.append("If 'NA' is a class, pass --not-missing 'NA'.")
    return notes
