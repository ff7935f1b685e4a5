"""The one pass over a labelled table: cells become numbers, and each column shows what it is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from gnb.bayes.arrays import Floats
from gnb.bayes.categories import TOO_LONG
from gnb.bayes.inputs import Input
from gnb.bayes.words import MAX_CHARACTERS
from gnb.errors import BadTable
from gnb.tables import cells
from gnb.tables.numbers import is_number
from gnb.tables.observations import Fault, check_values, read_numbers, refusal
from gnb.tables.pipeline import in_parallel
from gnb.tables.table import Batch, Table
from gnb.training.data import columns
from gnb.training.data.limits import MAX_CATEGORIES, MAX_CLASSES, MAX_MAGNITUDE
from gnb.training.data.rows import Rows
from gnb.training.data.spool import Spool
from gnb.training.data.totals import without_totals
from gnb.training.data.vocabulary import Vocabulary

Progress = Callable[[str], None]
Reader = Callable[[Batch], Floats]

_WORDS = Input(name="", categories=())


@dataclass
class Column:
    """A column that may become a feature, and what the pass has found out about it."""

    position: int
    vocabulary: Vocabulary
    input: Input  # its categories are not known yet
    is_number: bool | None = None  # None until a value shows it
    typed: bool = False  # the user has said which it is
    as_written: bool = False  # no number stands for "not measured" unless the user says so
    asked_for: bool = False
    left_out: str | None = None
    repeats: bool = False  # it is left out as an id, but may yet show which rows belong together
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
    is_training: bool = False  # so the options of `gnb train` are at hand
    readers: dict[str, Reader] = field(default_factory=dict)  # of further fields of `Rows`
    on_unlabelled: Callable[[Batch], None] | None = None  # gets the rows that are left out
    unlabelled: int = 0
    first_rows: dict[int, int] = field(default_factory=dict)  # of each label, by its number
    last_label: int = -1

    def run(self, spool: Spool, progress: Progress) -> None:
        """Fill the spool with (columns, rows) values and the labels' numbers."""
        faults: dict[int, Fault] = {}
        for batch, values, found in in_parallel(self._numbers, self._typed_batches()):
            faults = {fault.column: fault for fault in found} | faults
            if faults:  # read on, to name every faulty column
                continue
            labels = self._labels(batch)
            if len(self.labels) > MAX_CLASSES:
                return
            self._add(spool, batch, values, labels)
            progress(f"Read {spool.size:,} rows")
        if faults:
            ordered = [faults[column] for column in sorted(faults)]
            raise refusal(self.table, ordered, self._advice(ordered) if self.is_training else "")

    def _add(self, spool: Spool, batch: Batch, values: Floats, labels: Floats) -> None:
        """Spool the rows that have a label."""
        labelled = ~np.isnan(labels)
        if not labelled.all():
            self.unlabelled += int(np.count_nonzero(~labelled))
            if self.on_unlabelled:
                self.on_unlabelled(batch.where(~labelled))
            if not labelled.any():
                return
            batch, values = batch.where(labelled), values.compress(labelled, axis=1)
        for column, row in zip(self.columns, values, strict=True):
            if column.is_number is False:
                self._survey_words(column, batch, row)
            else:
                self._survey_numbers(column, batch, row, first=spool.size == 0)
        further = {name: read(batch) for name, read in self.readers.items()}
        spool.add(Rows(values, labels[labelled].astype(np.intp), **further))
        self.last_label = int(labels[labelled][-1])

    def _advice(self, faults: list[Fault]) -> str:
        names = [self.table.names[fault.column] for fault in faults]
        if not all(name and "," not in name for name in names):
            names = [str(fault.column + 1) for fault in faults]
        ways = [f"--ignore {','.join(names)!r} to leave out the column(s)"]
        text, *others = {text for fault in faults for text in fault.texts}
        if not others and not is_number(text) and len(text) < 30:
            ways.insert(0, f"--missing {text!r} if that means not measured")
        values = (len(cells.words(f.batch.columns[f.column]).distinct) for f in faults)
        if max(values) <= columns.FEW_VALUES:
            ways.append(f"--categorical {','.join(names)!r} to take the values for categories")
        return f"Or pass {', or '.join(ways)}."

    def _typed_batches(self) -> Iterator[Batch]:
        for batch in without_totals(self.table):
            for column in self.columns:
                if column.is_number is None:
                    self._infer_type(column, batch.columns[column.position])
            numeric = (column for column in self.columns if column.is_number is not False)
            self.table.notation.settle([batch.columns[column.position] for column in numeric])
            yield batch

    def _infer_type(self, column: Column, own: pa.Array) -> None:
        if (kind := columns.kind_of(column.name, own, self.missing)) is None:
            return
        column.input = replace(
            column.input,
            description="A fraction: 11.8% is 0.118" if kind.unit == "%" else "",
            unit=kind.unit,
            unit_in_cells=bool(kind.unit),
            is_code=kind.is_code and not column.typed,
        )
        column.is_number = kind.is_number or column.typed

    def _numbers(self, batch: Batch) -> tuple[Batch, Floats, list[Fault]]:
        """Parse the numbers. This runs in several threads, so it changes nothing."""
        values = np.full((len(self.columns), len(batch.rows)), np.nan)
        numeric = [at for at, each in enumerate(self.columns) if each.is_number]
        inputs = {self.columns[at].position: self.columns[at].input for at in numeric}
        values[numeric], faults = read_numbers(self.table, batch, inputs, self.missing)
        for column, row in zip(self.columns, values, strict=True):
            for marker in column.input.missing_values:
                row[row == marker] = np.nan
        return batch, values, faults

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
        for label in range(len(self.first_rows), min(len(self.labels), MAX_CLASSES)):
            self.first_rows[label] = int(batch.rows[(labels == label).argmax()])
        return labels

    def _survey_numbers(self, column: Column, batch: Batch, values: Floats, *, first: bool) -> None:
        column.low = np.fmin(column.low, np.fmin.reduce(values))
        column.high = np.fmax(column.high, np.fmax.reduce(values))
        if column.input.minimum is not None:
            check_values(self.table, batch, column.position, column.input, values)
        if max(-column.low, column.high) > MAX_MAGNITUDE:
            what = f"is past the limit of {MAX_MAGNITUDE:g}. Correct it, or pass it to --missing."
            raise self.table.problem(batch, int(np.nanargmax(abs(values))), column.position, what)
        if first and not column.asked_for and not column.left_out and columns.counts_up(values):
            column.left_out = columns.CONSECUTIVE

    def _survey_words(self, column: Column, batch: Batch, values: Floats) -> None:
        """Write the words' numbers into `values`."""
        if column.repeats:
            values[:] = column.vocabulary.fingerprints(cells.words(batch.columns[column.position]))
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
        rows = column.vocabulary.rows
        reason = columns.why_not_categories(column.name, rows, labels_shared=False)
        column.left_out = reason or f"it is an id (over {MAX_CATEGORIES:,} different values)"
        column.repeats = columns.is_id(column.left_out) and len(rows) < 0.98 * sum(rows.values())
