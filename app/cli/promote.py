"""gnb promote"""

from pathlib import Path

import click

from app.cli import options
from app.cli.output import say


@click.command("promote")
@click.argument("reference")
@click.option("--alias", default="production", show_default=True, help="The alias to move.")
@options.force
@options.registry
def command(reference: str, alias: str, force: bool, registry: Path | None) -> None:
    """Point an alias at a version."""
    from app.registry import location, publishing
    from app.registry.reference import Reference

    number = publishing.promote(location.for_changing(registry), reference, alias, force=force)
    say(f"{Reference.parse(reference).name}@{alias} is version {number}.")
