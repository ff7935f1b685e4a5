"""gnb list"""

from pathlib import Path

import click

from gnb.cli import options
from gnb.cli.output import say, say_json, say_table


@click.command("list")
@options.registry
@options.as_json
def command(registry: Path | None, as_json: bool) -> None:
    """List the models, with their versions and aliases."""
    import logging

    from gnb.registry.catalog import Catalog

    logging.disable()  # the problems are printed below
    catalog = Catalog(registry)
    models = catalog.describe_all()
    if as_json:
        return say_json({"models": models})
    if not models:
        return say(f"There are no models in {catalog.root}. Make one with: gnb train")
    rows = [["Model", "Versions", "Aliases"]]
    for model in models:
        aliases = (f"{alias}={number}" for alias, number in model["aliases"].items())
        rows.append([model["name"], ", ".join(map(str, model["versions"])), ", ".join(aliases)])
    say_table(rows, numbers=False)
    for problem in dict.fromkeys(why for model in models for why in model["problems"].values()):
        say(f"Problem: {problem}")
    return None
