"""Users' names as the labels of charts. Plotly neither wraps text nor makes room for it."""

import html
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

COLUMNS = 22
MAX_LINES = 3
_WORD = re.compile(r"[^\s_./-]*[\s_./-]?")


class Labels(NamedTuple):
    texts: list[str]
    footnotes: list[str]  # the whole of each name that was cut
    lines: int  # of the tallest


def width(text: str) -> int:
    """Return a text's width in Latin letters. A Japanese one takes two."""
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def labels(names: Sequence[str], columns: int = COLUMNS, most_lines: int = MAX_LINES) -> Labels:
    """Wrap each name. One that is still too long is cut and numbered, so no two look alike."""
    wrapped, footnotes = [], list[str]()
    for name in names:
        lines = _wrapped(name, columns)
        if len(lines) > most_lines:
            footnotes.append(f"[{len(footnotes) + 1}] {name}")
            lines = _wrapped(footnotes[-1], columns)[:most_lines]
            lines[-1] += "…"
        wrapped.append(lines)
    return Labels(list(map(_markup, wrapped)), footnotes, max(map(len, wrapped), default=1))


def hover(name: str) -> str:
    return _markup(_wrapped(name, 2 * COLUMNS))


def _markup(lines: list[str]) -> str:
    """Plotly reads tags in labels."""
    return "<br>".join(html.escape(each, quote=False) for each in lines)


def _wrapped(text: str, columns: int) -> list[str]:
    lines = [""]
    for word in _WORD.findall(text):
        for piece in [word] if width(word) <= columns else word:
            if width(lines[-1] + piece.rstrip()) > columns:
                lines.append("")
            lines[-1] += piece
    return lines
