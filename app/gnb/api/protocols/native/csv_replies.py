"""Answering a table with its own columns and those that `gnb predict` adds."""

import io
from collections.abc import Iterator

import pyarrow as pa

from gnb.api.decoding.csv_bodies import CsvRows
from gnb.api.endpoint import Reply
from gnb.api.protocols.references import naming
from gnb.api.service import Served
from gnb.bayes.scoring import Prediction
from gnb.tables import writing
from gnb.tables.predictions import Answers


def write_csv(served: Served, rows: CsvRows, prediction: Prediction) -> Reply:
    out, style = io.BytesIO(), writing.Style("csv", rows.observations.table)
    writing.write(out, style, _answered(rows, prediction, style))
    return Reply(out.getvalue(), media_type=b"text/csv; charset=utf-8", headers=naming(served))


def _answered(
    rows: CsvRows, prediction: Prediction, style: writing.Style
) -> Iterator[pa.RecordBatch]:
    answers, stop = Answers(rows.observations, typed=False, commas=style.allows_commas), 0
    for batch in rows.batches:
        start, stop = stop, stop + len(batch.rows)
        yield answers.added_to(batch, rows.values[:, start:stop], prediction.rows(start, stop))
