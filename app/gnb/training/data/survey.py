"""The one pass over a labelled table: cells become numbers, and each column shows what it is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from gnb.bayes.categories import TOO_LONG
from gnb.bayes.feature import Floats
from gnb.bayes.inputs import Input
from gnb.bayes.words import MAX_CHARACTERS
from gnb.errors import BadTable
from gnb.tables import cells
from gnb.tables.observations import check_values, read_numbers
from gnb.tables.pipeline import in_parallel
from gnb.tables.table import Batch, Table
from gnb.training.data import columns
from gnb.training.data.limits import MAX_CATEGORIES, MAX_CLASSES, MAX_MAGNITUDE
from gnb.training.data.rows import Rows
from gnb.training.data.spool import Spool
from gnb.training.data.vocabulary import Vocabulary

Progress = Callable[[str], None]

_WORDS = Input(name="", categories=())


@dataclass
class Column:
    """A column that may become a feature, and what the pass has found out about it."""

    position: int
    vocabulary: Vocabulary
    input: Input  # its categories are not known yet
    is_number: bool | None = None  # None until a value shows it
    asked_for: bool = False
    left_out: str | None = None
    low: float = np.nan
    high: float = np.nan

    @property
    def name(self) -> str:
        return self.input.name


@dataclass
class Survey:
    table: Table
    target: int
    labels: Vocabulary
    columns: list[Column]
    missing: tuple[str, ...]
    advice: str = ""  # what else the user can do about a cell that is no number
    unlabelled: int = 0

    def run(self, spool: Spool, progress: Progress) -> None:
        """Fill the spool with (columns, rows) values and the labels' numbers."""
        for batch, values in in_parallel(self._numbers, self._decided_batches()):
            labels = self._labels(batch)
            if len(self.labels) > MAX_CLASSES:
                return
            labelled = ~np.isnan(labels)
            self.unlabelled += int(np.count_nonzero(~labelled))
            if not labelled.any():
                continue
            if not labelled.all():
                batch, values = batch.where(labelled), values.compress(labelled, axis=1)
            for column, row in zip(self.columns, values, strict=True):
                self._take_in(column, batch, row, first=spool.size == 0)
            spool.add(Rows(values, labels[labelled].astype(np.intp)))
            progress(f"Read {spool.size:,} rows")

    def _decided_batches(self) -> Iterator[Batch]:
        for batch in self.table.batches():
            for column in self.columns:
                if column.is_number is None:
                    own = batch.columns[column.position]
                    column.is_number = columns.holds_numbers(own, self.missing)
            numeric = (column for column in self.columns if column.is_number is not False)
            self.table.notation.settle([batch.columns[column.position] for column in numeric])
            yield batch

    def _numbers(self, batch: Batch) -> tuple[Batch, Floats]:
        """Parse the numbers. This runs in several threads, so it changes nothing."""
        values = np.full((len(self.columns), len(batch.rows)), np.nan)
        numeric = [at for at, each in enumerate(self.columns) if each.is_number]
        positions = [self.columns[at].position for at in numeric]
        values[numeric] = read_numbers(self.table, batch, positions, self.missing, self.advice)
        for column, row in zip(self.columns, values, strict=True):
            for marker in column.input.missing_values:
                row[row == marker] = np.nan
        return batch, values

    def _labels(self, batch: Batch) -> Floats:
        words = cells.words(batch.columns[self.target])
        for at, word in enumerate(words.distinct):
            if word.count("\n") > 1:
                what = "runs over several lines. Look for a stray quote."
                raise self.table.problem(
                    batch, int((words.which == at).argmax()), self.target, what
                )
        labels = self.labels.encode(words)
        check_values(self.table, batch, self.target, _WORDS, labels)
        return labels

    def _take_in(self, column: Column, batch: Batch, values: Floats, *, first: bool) -> None:
        if column.is_number is False:
            return self._take_in_words(column, batch, values)
        column.low = np.fmin(column.low, np.fmin.reduce(values))
        column.high = np.fmax(column.high, np.fmax.reduce(values))
        if column.input.minimum is not None:
            check_values(self.table, batch, column.position, column.input, values)
        if max(-column.low, column.high) > MAX_MAGNITUDE:
            what = f"is past the limit of {MAX_MAGNITUDE:g}. Correct it, or pass it to --missing."
            raise self.table.problem(batch, int(np.nanargmax(abs(values))), column.position, what)
        if first and not column.asked_for and columns.counts_up(values):
            column.left_out = "it is an id (consecutive integers)"
        return None

    def _take_in_words(self, column: Column, batch: Batch, values: Floats) -> None:
        if column.left_out:
            return
        values[:] = column.vocabulary.encode(cells.words(batch.columns[column.position]))
        if column.asked_for:
            check_values(self.table, batch, column.position, _WORDS, values)
        elif (values == TOO_LONG).any():
            column.left_out = f"it is free text (a cell has over {MAX_CHARACTERS:,} characters)"
        if len(column.vocabulary) <= MAX_CATEGORIES:
            return
        if column.asked_for:
            raise BadTable(
                f"The column {column.name!r} has over {MAX_CATEGORIES:,} categories, which is the "
                "limit. Group them, or leave the column out."
            )
        reason = columns.why_not_categories(column.name, column.vocabulary)
        column.left_out = reason or f"it has over {MAX_CATEGORIES:,} different values"
