"""gnb train"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from gnb.cli import options
from gnb.cli.output import Progress
from gnb.errors import UserError
from gnb.tables.options import ReadOptions


def _priors(text: str) -> dict[str, float] | str:
    if text == "uniform":
        return text
    priors: dict[str, float] = {}
    rest = ""
    for part in text.split(","):  # a class's name may hold a comma
        name, equals, share = (rest + part).rpartition("=")
        rest = "" if equals else f"{share},"
        priors |= {name.strip(): float(share)} if equals else {}
    if rest:
        raise ValueError("give `uniform`, or every class as in yes=0.3,no=0.7")
    return priors


class _Finite(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail("give a number", param, ctx)
        return number


def _columns(flag: str, help: str) -> Callable[[options.Command], options.Command]:
    return click.option(flag, multiple=True, metavar="COLUMNS", help=help)


@click.command("train")
@click.argument("file", type=options.FILE)
@click.option(
    "--target",
    required=True,
    metavar="COLUMN",
    help="The label: a name, a position from 1, or `last`.",
)
@click.option("--name", help="The model's name.  [default: the file's]")
@options.description
@click.option(
    "--method",
    type=click.Choice(["auto", "plain"]),
    default="auto",
    show_default=True,
    help="`auto` tunes; `plain` is scikit-learn's GaussianNB.",
)
@_columns("--features", "Use only these. COLUMNS are names, positions or patterns, with commas.")
@_columns("--ignore", "Leave these out.")
@_columns("--categorical", "Treat these as categories.")
@_columns("--counts", "Treat these as one group of counts.")
@_columns("--zero-is-missing", "In these, 0 means not measured.")
@click.option(
    "--missing",
    multiple=True,
    metavar="TEXT",
    help="A cell that means not measured, such as -999. Repeat it for more.",
)
@click.option(
    "--impute", type=click.Choice(["mean"]), help="Fill missing numbers in place of dropping them."
)
@click.option(
    "--priors", type=_priors, metavar="PRIORS", help="`uniform`, or as in yes=0.3,no=0.7."
)
@click.option(
    "--transform",
    type=click.Choice(["none", "standardize", "yeo-johnson"]),
    help="Fix the transform of numbers.",
)
@click.option(
    "--search-smoothing",
    is_flag=True,
    help="With plain, choose --var-smoothing by cross-validation.",
)
@click.option(
    "--var-smoothing", type=_Finite(0, 1e6), help="Share of the variance added to each class's."
)
@click.option(
    "--alpha",
    type=_Finite(1e-100, 1e100),
    default=1.0,
    show_default=True,
    help="Added to each category's count.",
)
@click.option(
    "--test-size",
    type=_Finite(0, 1, min_open=True, max_open=True),
    help="Hold out this share in place of cross-validating.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**31),
    default=0,
    show_default=True,
    help="For folds, samples and the held-out part.",
)
@options.reading
@options.promote
@options.force
@options.registry
@options.as_json
def command(
    file: Path,
    name: str | None,
    description: str,
    reading: ReadOptions,
    promote: bool,
    force: bool,
    registry: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Train a model on a table, and publish it."""

    from concurrent.futures import ThreadPoolExecutor

    from gnb.cli.publish import publish
    from gnb.registry import location, store
    from gnb.registry.reference import check_name, name_from
    from gnb.tables.reading import open_table
    from gnb.training.artifact import Origin
    from gnb.training.data.loading import for_training
    from gnb.training.recipe import Recipe
    from gnb.training.train import train

    recipe, progress = Recipe(**choices), Progress()
    if recipe.search_smoothing and recipe.var_smoothing is not None:
        raise UserError("--search-smoothing chooses --var-smoothing. Give only one of them.")
    if recipe.method == "auto" and recipe.var_smoothing == 0:
        raise UserError("The search needs some variance. Raise --var-smoothing, or use plain.")
    chosen = (
        name_from(Path(file.name.removesuffix(".gz")).stem) if name is None else check_name(name)
    )
    current = store.production(location.for_publishing(registry), chosen)
    class_order = current.artifact.model.classes if current else ()
    wanted = [] if recipe.target.isdecimal() or recipe.target == "last" else [recipe.target]
    with ThreadPoolExecutor(1) as aside, open_table(file, wanted, reading) as table:
        origin = aside.submit(Origin.of, file)  # hashing a large file takes seconds
        with for_training(table, recipe, progress, class_order) as data:
            # A file's name may be an existing model's by chance.
            if name is None and current and {*current.artifact.model.names} != {*data.blank.names}:
                raise UserError(
                    f"There is already a model named {chosen}, with other features. Give this one "
                    f"another --name, or pass --name {chosen} to add a version to it."
                )
            draft = train(data, recipe, origin.result(), description, progress)
    publish(registry, chosen, draft, promote=promote, force=force, as_json=as_json)
