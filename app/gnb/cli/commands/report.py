"""gnb report"""

from pathlib import Path

import click

from gnb.cli import options
from gnb.cli.output import note


@click.command("report")
@click.argument("reference")
@click.option("-o", "--output", type=options.OUTPUT, help="The file.  [default: NAME-VERSION.html]")
@options.registry
def command(reference: str, output: Path | None, registry: Path | None) -> None:
    """Write the training report as one HTML file."""
    from gnb.registry import location, store
    from gnb.tables.writing import whole_file
    from gnb.web.report.page import render

    version = store.open_version(location.for_reading(registry), reference)
    output = output or Path(f"{version.name}-{version.number}.html")
    with whole_file(output) as file:
        file.write(render(version))
    note(f"Wrote {output}.")
