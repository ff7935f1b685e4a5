"""gnb unalias"""

from pathlib import Path

import click

from gnb.cli import options
from gnb.cli.output import say


@click.command("unalias")
@click.argument("reference", metavar="NAME@ALIAS")
@options.registry
def command(reference: str, registry: Path | None) -> None:
    """Remove an alias other than production."""
    from gnb.registry import location, publishing
    from gnb.registry.reference import Reference

    publishing.remove_alias(location.for_changing(registry), *Reference.parse(reference))
    say(f"Removed the alias {reference}.")
