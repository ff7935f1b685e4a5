"""A table with a model's answers added to its columns."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from app.bayes.categorical import Categorical
from app.bayes.explanation import class_keys
from app.bayes.feature import Floats
from app.bayes.model import Model
from app.bayes.scoring import Prediction
from app.tables import writing
from app.tables.observations import Observations
from app.tables.pipeline import in_parallel
from app.tables.table import Batch, Table


def write_predictions(
    out: BinaryIO, form: str, table: Table, model: Model, predict: Callable[[Floats], Prediction]
) -> None:
    """Write the input's columns, then prediction, probability_<class> for each, and outlier."""
    writing.write(out, form, _answered(table, model, predict, typed=form in ("jsonl", "parquet")))


def _answered(
    table: Table, model: Model, predict: Callable[[Floats], Prediction], *, typed: bool
) -> Iterator[pa.RecordBatch]:
    observations = Observations(table, model)
    labels = pa.array(model.classes)
    added = ["prediction", *(f"probability_{key}" for key in class_keys(model.classes)), "outlier"]
    own = [name or (f"column_{at}" if typed else "") for at, name in enumerate(table.names, 1)]
    names = [_free_name(name, added, table) for name in own] + added

    def answer(batch: Batch) -> pa.RecordBatch:
        values = observations.values(batch)
        columns = list(batch.columns)
        if (typed and not table.typed) or table.notation.decimal == ",":
            for feature, column, row in zip(
                model.features, observations.columns, values, strict=True
            ):
                if not isinstance(feature, Categorical):
                    columns[column] = pa.array(row, mask=np.isnan(row))
        answers = predict(values)
        columns += [labels.take(answers.best), *answers.probabilities, answers.outliers]
        return pa.record_batch(columns, names=names)

    answered = in_parallel(answer, observations.batches())
    no_rows = Batch([pa.array([], pa.string())] * len(table.names), np.arange(0))
    yield next(answered, None) or answer(no_rows)
    yield from answered


def _free_name(name: str, added: list[str], table: Table) -> str:
    """Keep a column of an earlier run's answers apart from the new ones."""
    if name not in added:
        return name
    while name in added or name in table.names:
        name = f"input_{name}"
    return name
