"""gnb show"""

from pathlib import Path

import click

from gnb.cli import options
from gnb.cli.output import say, say_json


@click.command("show")
@click.argument("reference")
@options.registry
@options.as_json
def command(reference: str, registry: Path | None, as_json: bool) -> None:
    """Show a version: its features, classes and metrics."""
    from gnb.cli import display
    from gnb.errors import listing
    from gnb.registry import location, store
    from gnb.registry.descriptions import describe

    version = store.open_version(location.for_reading(registry), reference)
    if as_json:
        return say_json(describe(version))
    artifact, origin = version.artifact, version.artifact.provenance
    say(f"{version}  {artifact.description}".strip())
    say(f"Made {origin.created} from {origin.source}; it has learned {origin.rows:,} rows.")
    say(f"Classes: {listing(artifact.model.classes, 100)}\n")
    display.say_features(artifact.model, most=None)
    say()
    if artifact.metrics:
        display.say_metrics(artifact.metrics)
        say()
    for text in artifact.notes:
        say(text)
    if artifact.no_joblib:
        return say(f"There is no model.joblib. {artifact.no_joblib}")
    return say(f"For scikit-learn: {version.folder}/model.joblib")
