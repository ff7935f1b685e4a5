"""Options that several commands share."""

import codecs
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from gnb.tables.options import ReadOptions

Command = Callable[..., None]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)

registry = click.option(
    "--registry",
    envvar="GNB_REGISTRY",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of models.  [default: GNB_REGISTRY, else ./models]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
promote = click.option("--promote", is_flag=True, help="Make the new version production.")
force = click.option("--force", is_flag=True, help="Go ahead with what would be refused as unsafe.")
target = click.option("--target", metavar="COLUMN", help="The label.  [default: as in training]")
description = click.option("--description", default="", help="What the model is for.")


def _separator(text: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise ValueError("give one character, `tab` or `space`")
    return separator


def _encoding(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except LookupError as cause:
        raise ValueError(f"{name!r} is not an encoding, such as utf-8 or cp1252") from cause


_READING = [
    click.option(
        "--skip-rows", type=click.IntRange(0, 10**6), help="Lines to skip above the table."
    ),
    click.option("--separator", type=_separator, metavar="CHAR", help="Such as ; or tab or space."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--encoding", type=_encoding, metavar="NAME", help="Such as cp1250."),
    click.option("--header/--no-header", default=None, help="Whether the first row names columns."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
]


def reading(command: Command) -> Command:
    """Add the options for reading a table, and pass them on as one `reading` argument."""

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        chosen = {name: arguments.pop(name) for name in ReadOptions.__dataclass_fields__}
        command(reading=ReadOptions(**chosen), **arguments)

    decorated: Command = gathered
    for option in reversed(_READING):
        decorated = option(decorated)
    return decorated
