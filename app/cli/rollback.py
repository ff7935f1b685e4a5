"""gnb rollback"""

from pathlib import Path

import click

from app.cli import options
from app.cli.output import say


@click.command("rollback")
@click.argument("name")
@options.registry
def command(name: str, registry: Path | None) -> None:
    """Return to the previous production version."""
    from app.registry import location, publishing

    number = publishing.rollback(location.for_changing(registry), name)
    say(f"{name}@production is version {number}.")
