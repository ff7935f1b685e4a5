"""gnb predict"""

import sys
from contextlib import nullcontext
from pathlib import Path

import click

from gnb.cli import options
from gnb.cli.output import Progress, note
from gnb.tables.options import ReadOptions


@click.command("predict")
@click.argument("reference")
@click.argument("file", type=options.FILE)
@click.option(
    "-o",
    "--output",
    type=options.OUTPUT,
    help="A .csv, .tsv, .jsonl or .parquet file.  [default: CSV on standard output]",
)
@options.reading
@options.registry
def command(
    reference: str, file: Path, output: Path | None, reading: ReadOptions, registry: Path | None
) -> None:
    """Add predictions to a table."""
    from gnb.bayes.feature import Floats
    from gnb.bayes.scoring import Prediction
    from gnb.registry import location, store
    from gnb.tables import writing
    from gnb.tables.observations import open_for_model
    from gnb.tables.predictions import write_predictions

    version = store.open_version(location.for_reading(registry), reference)
    model, form = version.artifact.model, writing.format_of(output) if output else "csv"
    progress, rows, outliers = Progress(), [], []

    def predict(values: Floats) -> Prediction:
        prediction = version.scorer.predict(values)
        rows.append(values.shape[1])
        outliers.append(int(prediction.outliers.sum()))
        progress(f"Predicted {sum(rows):,} rows")
        return prediction

    with (
        writing.whole_file(output) if output else nullcontext(sys.stdout.buffer) as out,
        open_for_model(file, model, version.artifact.layouts, reading) as table,
    ):
        write_predictions(out, form, table, model, predict)
    note(
        *table.notes,
        f"{version} predicted {sum(rows):,} rows, of which {sum(outliers):,} are outliers.",
    )
