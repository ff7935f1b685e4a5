"""What all charts share. A figure is plotly's JSON as plain data, so plotly is never imported."""

import html
from collections.abc import Iterable
from typing import Any

Trace = dict[str, Any]
Axis = dict[str, Any]
Figure = dict[str, Any]

INK, GREY, GRID = "#1c2433", "#7b8494", "#eceef2"
MAX_LABEL_LENGTH = 28


def figure(traces: Iterable[Trace], x: Axis, y: Axis, **layout: Any) -> Figure:
    common = {"automargin": True, "fixedrange": True, "zeroline": False, "gridcolor": GRID}
    return {"data": list(traces), "layout": {"xaxis": common | x, "yaxis": common | y, **layout}}


def plain(text: str) -> str:
    """Plotly reads tags in labels, and has no room for long ones."""
    short = text if len(text) <= MAX_LABEL_LENGTH else text[: MAX_LABEL_LENGTH - 1] + "…"
    return html.escape(short, quote=False)


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def whole(number: float) -> str:
    return f"{number:z,.0f}"


def axis(title: str, **more: Any) -> Axis:
    return {"title": {"text": title, "standoff": 6, "font": {"size": 12}}, **more}


def named_axis(names: list[str]) -> Axis:
    """Names from top to bottom, at 0, 1, 2: as categories, plotly would parse or merge some."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [f"{plain(name)} " for name in names],
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
    }


def line(x: Any, y: Any, colour: str, width: float = 2, dash: str = "solid") -> Trace:
    style = {"color": colour, "width": width, "dash": dash}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": style, "hoverinfo": "skip"}


def dots(x: Any, y: Any, name: str, colour: str, size: Any = 6, **marker: Any) -> Trace:
    style = {"color": colour, "size": size, **marker}
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": plain(name)} | {
        "marker": style
    }


def faint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
