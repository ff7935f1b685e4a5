"""gnb delete"""

from pathlib import Path

import click

from gnb.cli import options
from gnb.cli.output import say


@click.command("delete")
@click.argument("reference", metavar="NAME@VERSION")
@options.registry
def command(reference: str, registry: Path | None) -> None:
    """Delete a version that no alias names."""
    from gnb.registry import location, publishing

    publishing.delete(location.for_changing(registry), reference)
    say(f"Deleted {reference}.")
