"""gnb promote"""

from pathlib import Path

import click

from gnb.cli import options
from gnb.cli.output import say


@click.command("promote")
@click.argument("reference")
@click.option("--alias", default="production", show_default=True, help="The alias to move.")
@options.force
@options.registry
def command(reference: str, alias: str, force: bool, registry: Path | None) -> None:
    """Point an alias at a version."""
    from gnb.registry import location, publishing
    from gnb.registry.reference import Reference

    number = publishing.promote(location.for_changing(registry), reference, alias, force=force)
    say(f"{Reference.parse(reference).name}@{alias} is version {number}.")
