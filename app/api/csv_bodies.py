"""`text/csv` bodies, through the same reader as the commands' files."""

import io

import numpy as np

from app.api.exchange import Call, Job, Reply
from app.api.service import Served
from app.bayes.feature import Floats
from app.bayes.scoring import Prediction
from app.errors import BadTable
from app.tables.observations import Observations, open_for_model
from app.tables.predictions import write_predictions


def read_csv(served: Served, body: bytes, *, keep_gaps: bool = True) -> Floats:
    """With `keep_gaps`, a row of empty cells is an observation, so that answers stay in line."""
    artifact = served.version.artifact
    parts, rows = [np.empty((len(artifact.model.features), 0))], 0
    try:
        with open_for_model(body, artifact.model, artifact.layouts) as table:
            observations = Observations(table, artifact.model)
            for batch in observations.batches(keep_gaps=keep_gaps):
                served.decoder.check_size(rows := rows + len(batch.rows))
                parts.append(observations.values(batch))
    except BadTable as problem:
        aside = " (Those are options of `gnb predict`.)" if " --" in str(problem) else ""
        raise BadTable(f"{problem}{aside}") from problem
    if table.remarks_below:  # a reply has no place for a note, and the line may be a broken row
        raise BadTable(f"The body, line {table.remarks_below[0]} is not a row. Mend or remove it.")
    return np.hstack(parts)


def csv_job(served: Served, call: Call) -> Job:
    """Answer a table with the file that `gnb predict` would write."""
    artifact = served.version.artifact

    def write(_: Prediction) -> Reply:
        out = io.BytesIO()
        with open_for_model(call.body, artifact.model, artifact.layouts) as table:
            write_predictions(out, "csv", table, artifact.model, served.version.scorer.predict)
        named = [(b"gnb-version", str(served.version).encode())]
        return Reply(out.getvalue(), media_type=b"text/csv; charset=utf-8", headers=named)

    return Job(served, read_csv(served, call.body, keep_gaps=False), write)
