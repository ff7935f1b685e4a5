"""gnb rollback"""

from pathlib import Path

import click

from gnb.cli import options
from gnb.cli.output import say


@click.command("rollback")
@click.argument("name")
@options.registry
def command(name: str, registry: Path | None) -> None:
    """Return to the previous production version."""
    from gnb.registry import location, publishing

    number = publishing.rollback(location.for_changing(registry), name)
    say(f"{name}@production is version {number}.")
