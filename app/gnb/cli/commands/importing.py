"""gnb import"""

from pathlib import Path

import click

from gnb.cli import options
from gnb.errors import UserError


@click.command("import")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--name", required=True, help="The model's name.")
@click.option("--trust", is_flag=True, help="Agree that loading the file may run its code.")
@click.option(
    "--features",
    metavar="NAMES",
    help="The features' names in order, with commas.  [default: the model's own, or x0, x1, ...]",
)
@options.description
@options.promote
@options.force
@options.registry
@options.as_json
def command(
    file: Path,
    name: str,
    trust: bool,
    features: str | None,
    description: str,
    promote: bool,
    force: bool,
    registry: Path | None,
    as_json: bool,
) -> None:
    """Publish a fitted scikit-learn GaussianNB.

    FILE is a joblib, pickle or skops file, or the folder of an MLflow model.
    """
    if not trust:
        raise UserError(
            f"Loading a saved model can run any code, so {file} has not been opened. "
            "If you trust whoever made it, add --trust."
        )
    from gnb.cli.publish import publish
    from gnb.registry.reference import check_name
    from gnb.training.importing import import_file

    check_name(name)
    names = [each.strip() for each in features.split(",")] if features else []
    draft = import_file(file, names, description)
    publish(registry, name, draft, promote=promote, force=force, as_json=as_json)
