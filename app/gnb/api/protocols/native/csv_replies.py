"""Answering a table with its own columns and those that `gnb predict` adds."""

import io
from collections.abc import Iterator
from urllib.parse import quote

import pyarrow as pa

from gnb.api.decoding.csv_bodies import CsvRows, without_flags
from gnb.api.endpoint import Reply
from gnb.api.protocols.references import NOTES_HEADER, version_headers
from gnb.api.service import Served
from gnb.bayes.scoring import Prediction
from gnb.tables import writing
from gnb.tables.predictions import Answers

MAX_NOTES_CHARACTERS = 300  # proxies have little room for headers


def write_csv(served: Served, rows: CsvRows, prediction: Prediction) -> Reply:
    out, style = io.BytesIO(), writing.Style("csv", rows.observations.table)
    writing.write(out, style, _answered(rows, prediction, style))
    headers = version_headers(served)
    if notes := " ".join(map(without_flags, rows.observations.table.notes)):
        headers.append((NOTES_HEADER.encode(), quote(notes[:MAX_NOTES_CHARACTERS]).encode()))
    return Reply(out.getvalue(), media_type=b"text/csv; charset=utf-8", headers=headers)


def _answered(
    rows: CsvRows, prediction: Prediction, style: writing.Style
) -> Iterator[pa.RecordBatch]:
    answers, stop = Answers(rows.observations, typed=False, commas=style.allows_commas), 0
    for batch in rows.batches:
        start, stop = stop, stop + len(batch.rows)
        yield answers.added_to(batch, rows.values[:, start:stop], prediction.rows(start, stop))
