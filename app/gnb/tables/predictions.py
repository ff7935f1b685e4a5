"""A table with a model's answers added to its columns."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa

from gnb.bayes import explanation
from gnb.bayes.arrays import Floats
from gnb.bayes.model import Model
from gnb.bayes.scoring import Prediction, Scorer
from gnb.errors import listing
from gnb.tables.added import EARLIER, answer_names, kept_apart
from gnb.tables.column_types import common_type, with_schema
from gnb.tables.observations import Observations
from gnb.tables.pipeline import in_parallel
from gnb.tables.table import Batch, Table


class Answers:
    """Adds prediction, each probability_<class>, outlier, and any unsure and reasons."""

    def __init__(
        self, observations: Observations, *, typed: bool, commas: bool = False, reasons: int = 0
    ) -> None:
        """`typed` is for an output format whose columns have types, and `commas` for one that
        can keep decimal commas.
        """
        self._observations, self._typed, self._commas = observations, typed, commas
        table, classes = observations.table, observations.model.classes
        self._labels = pa.array(classes)
        added = answer_names(observations.model)
        added += [f"reason_{number}" for number in range(1, reasons + 1)]
        self._reasons, self._scorer = reasons, Scorer(observations.model) if reasons else None
        own = [name or (f"column_{at}" if typed else "") for at, name in enumerate(table.names, 1)]
        self._names = [*kept_apart(own, added), *added]
        self.renamed = [name for name, now in zip(own, self._names, strict=False) if name != now]

    def added_to(self, batch: Batch, values: Floats, prediction: Prediction) -> pa.RecordBatch:
        table, model = self._observations.table, self._observations.model
        columns = list(batch.columns)
        if (self._typed and not table.typed) or (
            table.notation.decimal == "," and not self._commas
        ):
            features = zip(model.inputs, self._observations.columns, values, strict=True)
            for feature, column, row in features:
                if feature.is_number:
                    columns[column] = pa.array(row, mask=np.isnan(row))
        labels = self._labels.take(prediction.best)
        columns += [labels, *prediction.probabilities, prediction.outliers]
        columns += [] if prediction.unsure is None else [prediction.unsure]
        if self._scorer:
            names = pa.array(model.names)
            found = explanation.reasons(self._scorer, values, prediction.best, self._reasons)
            columns += [names.take(pa.array(nth, mask=nth < 0)) for nth in found]
        return pa.record_batch(columns, names=self._names)


def with_answers(
    table: Table,
    model: Model,
    predict: Callable[[Floats], Prediction],
    *,
    typed: bool,
    commas: bool = False,
    reasons: int = 0,
) -> Iterator[pa.RecordBatch]:
    observations = Observations(table, model)
    answers = Answers(observations, typed=typed, commas=commas, reasons=reasons)
    if answers.renamed:
        names = listing(map(repr, answers.renamed), 5)
        table.notes.append(f"The table's own {names} now have {EARLIER!r} before their names.")

    def answer(batch: Batch) -> pa.RecordBatch:
        values = observations.values(batch)
        return answers.added_to(batch, values, predict(values))

    return in_parallel(answer, observations.batches())


def as_arrow(batches: Iterable[pa.RecordBatch]) -> pa.Table:
    """Join batches, whose columns may change type from one to the next, as in JSON Lines."""
    parts = list(batches)
    by_column = zip(*(part.schema.types for part in parts), strict=True)
    types = [common_type(set(kinds)) for kinds in by_column]
    schema = pa.schema(zip(parts[0].schema.names, types, strict=True))
    return pa.Table.from_batches([with_schema(part, schema) for part in parts])
