"""`text/csv` bodies, through the same reader as the commands' files."""

from typing import NamedTuple

import numpy as np

from gnb.api.decoding.decoder import Decoder
from gnb.bayes.arrays import Floats
from gnb.errors import BadTable
from gnb.registry.store import Version
from gnb.tables.no_pandas import keep_pandas_out
from gnb.tables.observations import Observations, open_for_model
from gnb.tables.options import ReadOptions
from gnb.tables.table import Batch

keep_pandas_out()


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


class CsvRows(NamedTuple):
    observations: Observations
    batches: list[Batch]
    values: Floats


def read_csv(
    version: Version, decoder: Decoder, body: CsvBody, *, keep_cells: bool = False
) -> CsvRows:
    """A row of empty cells is an observation, so that the answers stay in line with the rows."""
    artifact, options = version.artifact, ReadOptions(encoding=body.encoding, header_rows=1)
    batches, parts, rows = [], [], 0
    try:
        with open_for_model(body.text, artifact.model, artifact.layouts, options) as table:
            observations = Observations(table, artifact.model)
            for batch in observations.batches(keep_gaps=True):
                rows += len(batch.rows)
                decoder.check_size(rows)
                parts.append(observations.values(batch))
                if keep_cells:
                    batches.append(batch)
    except BadTable as problem:
        aside = " (Those are options of `gnb predict`.)" if " --" in str(problem) else ""
        raise BadTable(f"{problem}{aside}") from problem
    if table.remarks_below:  # a reply has no place for a note, and the line may be a broken row
        raise BadTable(f"The body, line {table.remarks_below[0]} is not a row. Mend or remove it.")
    return CsvRows(observations, batches, np.hstack(parts))
