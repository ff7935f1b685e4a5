"""gnb examples"""

from pathlib import Path

import click

from gnb.cli import options
from gnb.cli.output import note, say


@click.command("examples")
@options.registry
def command(registry: Path | None) -> None:
    """Train and publish the example models."""
    from gnb.registry import location, publishing, store
    from gnb.training.examples.recipes import examples

    root = location.for_publishing(registry)
    for name, drafts in examples():
        if store.list_model(root, name).versions:
            note(f"{root} already has a model named {name}, which stays as it is.")
            continue
        for draft in drafts:
            number, metrics = publishing.publish(root, name, draft), draft.artifact.metrics
            assert metrics is not None
            accuracy = f"{metrics.held_out.accuracy:.4f}"
            say(f"Published {name}@{number}: accuracy {accuracy} on {metrics.method}.")
