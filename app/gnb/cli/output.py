"""Results go to standard output; progress and notes go to standard error."""

import json
import re
import sys
import time
from collections.abc import Iterable, Sequence

import click

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_NOT_INLINE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # or turns text around


def echo(text: str = "", *, err: bool = False) -> None:
    """Print text that may come from a user's file, and so must not drive the terminal."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    text = _CONTROL.sub("?", text).encode(encoding, "backslashreplace").decode(encoding)
    click.echo(text, err=err)


def one_line(text: str) -> str:
    """Spell out line breaks and the like, so that a cell cannot pass for another row."""
    return _NOT_INLINE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def echo_json(content: object) -> None:
    click.echo(json.dumps(content, indent=2))


def echo_table(rows: Iterable[Sequence[object]], *, numbers: bool = True) -> None:
    """Print aligned columns. With `numbers`, all but the first align to the right."""
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        pairs = enumerate(zip(row, widths, strict=True))
        padded = (cell.rjust(w) if numbers and at else cell.ljust(w) for at, (cell, w) in pairs)
        echo("  ".join(padded).rstrip())


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.4f}" if isinstance(value, float) else str(value)


class Terminal:
    """A command as the Python API's caller: messages keep their flags."""

    def __init__(self) -> None:
        self._notes: list[str] = []
        self._last_progress: float | None = None

    def translate(self, message: str) -> str:
        return message

    def note(self, message: str) -> None:
        """Hold a note until the results have been printed, so that it does not scroll away."""
        self._notes.append(message)

    def progress(self, message: str) -> None:
        """Report at most once a second, so that quick work shows nothing."""
        now = time.monotonic()
        self._last_progress = self._last_progress or now
        if now - self._last_progress >= 1:
            self._last_progress = now
            echo(f"{message} ...", err=True)

    def close(self) -> None:
        for message in self._notes:
            echo(message, err=True)
