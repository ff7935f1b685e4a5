"""A table with its predictions, returned or written."""

import io
from typing import Any, BinaryIO, cast

from gnb.bayes.arrays import Floats
from gnb.bayes.scoring import Prediction
from gnb.errors import UserError
from gnb.registry.store import Version
from gnb.sdk import caller, keywords, sources
from gnb.sdk.keywords import PathLike, public
from gnb.sdk.model import Model
from gnb.sdk.versions import Named, opened
from gnb.tables import writing
from gnb.tables.folders import Folder
from gnb.tables.observations import open_for_model
from gnb.tables.options import ReadOptions
from gnb.tables.predictions import with_answers
from gnb.tables.reading import Source


@public
def predict(
    reference: Named,
    table: Any,
    *,
    output: PathLike | BinaryIO | None = None,
    reasons: int = 0,
    raw: bool = False,
    registry: PathLike | None = None,
    **options: Any,
) -> Any:
    """Return an Arrow table of the input's columns, `prediction`, probabilities and `outlier`.

    `reasons` adds `reason_1` and so on: the features that speak most for each prediction.

    With `output`, write it batch by batch instead, and return the `model`, `version`, and the
    numbers of `rows` and `outliers`. `output` is a .csv, .tsv, .jsonl or .parquet path, or a
    binary file to write CSV to. CSV and TSV are for a spreadsheet, unless `raw`. `options` say how
    to read a file: `skip_rows`, `separator`, `quote`, `decimal`, `encoding`, `header`,
    `header_rows` and `sheet`.
    """
    version, reasons = opened(reference, registry), keywords.reasons(reasons)
    if output is None:
        return Model(version).with_predictions(table, reasons=reasons, **options)
    source = sources.observed(table, version.artifact.model.names)
    reading = keywords.reading(options)
    if isinstance(output, io.BufferedIOBase | io.RawIOBase):
        return _write(version, source, reading, cast(BinaryIO, output), "csv", raw, reasons)
    path = keywords.path("output", output)
    form = writing.format_of(path)
    if form == "parquet" and isinstance(source, Folder) and source.would_hold(path):
        raise UserError(
            f"{str(path)!r} is in the folder that is read, whose rows would then be there twice. "
            "Write it elsewhere."
        )
    with writing.whole_file(path) as out:
        return _write(version, source, reading, out, form, raw, reasons)


def _write(
    version: Version,
    source: Source,
    reading: ReadOptions,
    out: BinaryIO,
    form: str,
    raw: bool,
    reasons: int,
) -> dict[str, Any]:
    model = version.artifact.model
    progress = caller.current.get().progress  # other threads do not see this one's caller
    rows: list[int] = []  # lists, since several threads count
    outliers: list[int] = []

    def counted(values: Floats) -> Prediction:
        prediction = version.scorer.predict(values)
        rows.append(values.shape[1])
        outliers.append(int(prediction.outliers.sum()))
        progress(f"Predicted {sum(rows):,} rows")
        return prediction

    with open_for_model(source, model, version.artifact.layouts, reading) as table:
        style = writing.Style(form, table, raw=raw)
        answers = with_answers(
            table, model, counted, typed=style.typed, commas=style.allows_commas, reasons=reasons
        )
        writing.write(out, style, answers)
    caller.note(*table.notes)
    counts = {"rows": sum(rows), "outliers": sum(outliers)}
    return {"model": version.name, "version": version.number} | counts
