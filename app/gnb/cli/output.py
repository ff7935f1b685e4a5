"""Results go to standard output; progress and notes go to standard error."""

import json
import re
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from shlex import quote

import click

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str = "", *, err: bool = False) -> None:
    """Print text that may come from a user's file, and so must not drive the terminal."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    text = _CONTROL.sub("?", text).encode(encoding, "backslashreplace").decode(encoding)
    click.echo(text, err=err)


def note(*notes: str) -> None:
    for text in notes:
        say(text, err=True)


def say_json(content: object) -> None:
    click.echo(json.dumps(content, indent=2))


def say_table(rows: Iterable[Sequence[object]], *, numbers: bool = True) -> None:
    """Print aligned columns. With `numbers`, all but the first align to the right."""
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        pairs = enumerate(zip(row, widths, strict=True))
        padded = (cell.rjust(w) if numbers and at else cell.ljust(w) for at, (cell, w) in pairs)
        say("  ".join(padded).rstrip())


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)


def registry_flag(registry: Path | None) -> str:
    """Return what a suggested command needs in order to reach the same registry."""
    return f" --registry {quote(str(registry))}" if registry else ""


class Progress:
    """Reports at most once a second, so that quick work shows nothing."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def __call__(self, message: str) -> None:
        if time.monotonic() - self._last >= 1:
            self._last = time.monotonic()
            note(f"{message} ...")
