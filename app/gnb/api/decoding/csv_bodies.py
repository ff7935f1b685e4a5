"""Bodies that are CSV or another table, through the same reader as the commands' files."""

import re
from typing import NamedTuple

import numpy as np

from gnb.api.decoding.decoder import Decoder, header_line
from gnb.api.decoding.fast_csv import FastCsv, Rows
from gnb.bayes.arrays import Floats
from gnb.errors import FLAG_PATTERN, QUOTED_PATTERN, BadTable
from gnb.registry.store import Version
from gnb.tables import cells
from gnb.tables.added import LOG_ID
from gnb.tables.limits import Allowance, check_unpacked
from gnb.tables.no_pandas import keep_pandas_out
from gnb.tables.observations import Observations, open_for_model
from gnb.tables.options import ReadOptions
from gnb.tables.packing import Piped
from gnb.tables.table import Batch

keep_pandas_out()

MAX_HEADERS = 4  # that a version remembers
_SOURCE = "The body"
_QUOTED_OR_FLAG = re.compile(f"{QUOTED_PATTERN}|{FLAG_PATTERN}")
# The reader's messages end with any advice about flags, as a sentence or a clause of its own.
_LAST_CLAUSE = re.compile(r"(.*)(\. |, (or|and|choose) ).*")


class CsvBody(NamedTuple):
    text: bytes
    encoding: str | None  # None if the reader is to work it out

    @classmethod
    def of(cls, body: bytes, charset: str | None) -> "CsvBody":
        """A body with a declared charset becomes UTF-8."""
        if charset is None:
            return cls(body, None)
        try:
            return cls(body.decode(charset).encode(), "utf_8")
        except (UnicodeError, LookupError) as cause:
            raise BadTable(
                f"The body is not in its declared charset ({cause}). Correct the Content-Type."
            ) from cause


class FileBody(NamedTuple):
    content: bytes
    max_bytes: int  # once it is unpacked


class CsvRows(NamedTuple):
    observations: Observations
    batches: list[Batch]
    values: Floats
    ids: list[str | None] | None  # from a column named as in the prediction log


def read_rows(version: Version, decoder: Decoder, body: CsvBody | FileBody) -> Rows:
    if isinstance(body, CsvBody):
        readers, header = decoder.csv_readers, header_line(body.text)
        if reader := readers.get(header) or FastCsv.of(version.scorer, header, decoder.max_rows):
            if header not in readers and len(readers) >= MAX_HEADERS:
                readers.clear()
            readers[header] = reader
            if rows := reader.read(body.text):
                return rows
    table = read_csv(version, decoder, body)
    return Rows(table.values, table.ids)


def read_csv(
    version: Version, decoder: Decoder, body: CsvBody | FileBody, *, keep_cells: bool = False
) -> CsvRows:
    """Read a file just as `gnb predict` does.

    In CSV, a row of empty cells is an observation, so that the answers stay in line with the rows.
    """
    source: bytes | Piped
    if isinstance(body, CsvBody):
        source, options = body.text, ReadOptions(encoding=body.encoding, header_rows=1)
    else:
        source, options = Piped(_SOURCE, *body), ReadOptions()
    artifact, is_csv = version.artifact, isinstance(body, CsvBody)
    batches, parts, ids, rows = [], [], [], 0
    try:
        with open_for_model(source, artifact.model, artifact.layouts, options) as table:
            observations = Observations(table, artifact.model)
            id_column = table.position(LOG_ID)
            for batch in observations.batches(keep_gaps=is_csv):
                rows += len(batch.rows)
                decoder.check_size(rows)
                if isinstance(body, FileBody):  # JSON Lines has cells that take up no bytes
                    check_unpacked(_SOURCE, rows * len(table.names), Allowance(0, body.max_bytes))
                parts.append(observations.values(batch))
                if id_column is not None:
                    ids += cells.as_text(batch.columns[id_column]).to_pylist()
                if keep_cells:
                    batches.append(batch)
    except BadTable as problem:
        raise BadTable("\n".join(map(without_flags, str(problem).split("\n")))) from problem
    if is_csv and table.remarks_below:  # the line may be a broken row
        raise BadTable(f"The body, line {table.remarks_below[0]} is not a row. Mend or remove it.")
    return CsvRows(observations, batches, np.hstack(parts), [each or None for each in ids] or None)


def without_flags(message: str) -> str:
    """Leave out the advice that only a command's user can follow."""
    for found in _QUOTED_OR_FLAG.finditer(message):
        if found["flag"]:
            return _LAST_CLAUSE.sub(r"\1.", message[: found.start()])
    return message
