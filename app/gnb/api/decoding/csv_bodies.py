"""`text/csv` bodies, through the same reader as the commands' files."""

import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gnb.api.endpoint import Call, Job, Reply
from gnb.api.service import Served
from gnb.api.transport.headers import charset
from gnb.bayes.feature import Floats
from gnb.bayes.scoring import Prediction
from gnb.errors import BadTable
from gnb.tables import writing
from gnb.tables.no_pandas import keep_pandas_out
from gnb.tables.observations import Observations, open_for_model
from gnb.tables.options import ReadOptions
from gnb.tables.predictions import Answers
from gnb.tables.table import Batch

keep_pandas_out()


class CsvBody(NamedTuple):
    text: bytes
    encoding: str | None  # None if the reader is to work it out

    @classmethod
    def of(cls, call: Call) -> "CsvBody":
        """A body with a declared charset becomes UTF-8."""
        if (declared := charset(call.headers)) is None:
            return cls(call.body, None)
        try:
            return cls(call.body.decode(declared).encode(), "utf_8")
        except (UnicodeError, LookupError) as cause:
            raise BadTable(
                f"The body is not in its declared charset ({cause}). Correct the Content-Type."
            ) from cause


class CsvRows(NamedTuple):
    observations: Observations
    batches: list[Batch]
    values: Floats


def read_csv(served: Served, body: CsvBody, *, keep_cells: bool = False) -> CsvRows:
    """A row of empty cells is an observation, so that the answers stay in line with the rows."""
    artifact, options = served.version.artifact, ReadOptions(encoding=body.encoding)
    batches, parts, rows = [], [], 0
    try:
        with open_for_model(body.text, artifact.model, artifact.layouts, options) as table:
            observations = Observations(table, artifact.model)
            for batch in observations.batches(keep_gaps=True):
                served.decoder.check_size(rows := rows + len(batch.rows))
                parts.append(observations.values(batch))
                batches += [batch] if keep_cells else []
    except BadTable as problem:
        aside = " (Those are options of `gnb predict`.)" if " --" in str(problem) else ""
        raise BadTable(f"{problem}{aside}") from problem
    if table.remarks_below:  # a reply has no place for a note, and the line may be a broken row
        raise BadTable(f"The body, line {table.remarks_below[0]} is not a row. Mend or remove it.")
    return CsvRows(observations, batches, np.hstack(parts))


def csv_job(served: Served, body: CsvBody) -> Job:
    """Answer a table with its own columns and those that `gnb predict` adds."""
    observations, batches, values = read_csv(served, body, keep_cells=True)

    def answered(prediction: Prediction) -> Iterator[pa.RecordBatch]:
        answers, stop = Answers(observations, typed=False), 0
        for batch in batches:
            start, stop = stop, stop + len(batch.rows)
            yield answers.added_to(batch, values[:, start:stop], prediction.rows(start, stop))

    def write(prediction: Prediction) -> Reply:
        out = io.BytesIO()
        writing.write(out, "csv", answered(prediction))
        named = [(b"gnb-version", str(served.version).encode())]
        return Reply(out.getvalue(), media_type=b"text/csv; charset=utf-8", headers=named)

    return Job(served, values, write)
