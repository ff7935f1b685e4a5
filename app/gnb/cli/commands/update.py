"""gnb update"""

from pathlib import Path

import click

from gnb.cli import options
from gnb.cli.output import say
from gnb.errors import UserError
from gnb.tables.options import ReadOptions


@click.command("update")
@click.argument("reference")
@click.argument("file", type=options.FILE)
@options.target
@options.reading
@options.promote
@options.force
@options.registry
@options.as_json
def command(
    reference: str,
    file: Path,
    target: str | None,
    reading: ReadOptions,
    promote: bool,
    force: bool,
    registry: Path | None,
    as_json: bool,
) -> None:
    """Publish a version that has also learned more rows."""
    import msgspec

    from gnb.bayes.explanation import class_keys
    from gnb.cli.display import say_scores
    from gnb.cli.labelled import labelled_rows
    from gnb.cli.publish import publish
    from gnb.registry import location, store
    from gnb.training.artifact import Origin
    from gnb.training.update import evaluate, learned_checksums, update

    version = store.open_version(location.for_changing(registry), reference)
    origin = Origin.of(file)
    if origin.checksum in learned_checksums(version) and not force:
        raise UserError(
            f"{version} has already learned the rows of {file.name}, and they would count twice. "
            "Give it a file of new rows only, or insist with --force."
        )
    with labelled_rows(version, file, target, reading) as data:
        before = evaluate(version, data)
        draft = update(version, data, origin)
    if not as_json:
        say(f"How {version} did on the {data.size:,} new rows:")
        say_scores({str(version): before}, class_keys(data.blank.classes))
        say()
    scores = msgspec.to_builtins(before)
    publish(
        registry, version.name, draft, promote=promote, force=force, as_json=as_json, before=scores
    )
