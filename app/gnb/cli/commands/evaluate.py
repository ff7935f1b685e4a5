"""gnb evaluate"""

from pathlib import Path

import click

from gnb.cli import options
from gnb.cli.output import note, say, say_json
from gnb.tables.options import ReadOptions


@click.command("evaluate")
@click.argument("reference")
@click.argument("file", type=options.FILE)
@options.target
@options.reading
@options.registry
@options.as_json
def command(
    reference: str,
    file: Path,
    target: str | None,
    reading: ReadOptions,
    registry: Path | None,
    as_json: bool,
) -> None:
    """Score a version on a labelled table."""
    import msgspec

    from gnb.bayes.explanation import class_keys
    from gnb.cli.display import say_scores
    from gnb.cli.labelled import labelled_rows
    from gnb.registry import location, store
    from gnb.training.update import evaluate, strangers

    version = store.open_version(location.for_reading(registry), reference)
    with labelled_rows(version, file, target, reading) as data:
        scores = evaluate(version, data)
    note(*data.notes, *strangers(version, data))
    if as_json:
        facts = {"model": version.name, "version": version.number, "rows": data.size}
        say_json(facts | {"classes": data.blank.classes} | msgspec.to_builtins(scores))
    else:
        say(f"Metrics of {data.size:,} rows of {file.name}:")
        say_scores({str(version): scores}, class_keys(data.blank.classes))
