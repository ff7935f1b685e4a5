"""gnb unalias"""

from pathlib import Path

import click

from app.cli import options
from app.cli.output import say


@click.command("unalias")
@click.argument("reference", metavar="NAME@ALIAS")
@options.registry
def command(reference: str, registry: Path | None) -> None:
    """Remove an alias other than production."""
    from app.registry import location, publishing
    from app.registry.reference import Reference

    publishing.remove_alias(location.for_changing(registry), *Reference.parse(reference))
    say(f"Removed the alias {reference}.")
