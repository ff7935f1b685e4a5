"""What all charts share. A figure is plotly's JSON as plain data, so plotly is never imported."""

from collections.abc import Iterable
from typing import Any

from gnb.web.report.labels import hover, labels

Trace = dict[str, Any]
Axis = dict[str, Any]
Figure = dict[str, Any]

INK, GREY, GRID = "#1c2433", "#7b8494", "#eceef2"
LINE_HEIGHT = 15


def figure(traces: Iterable[Trace], x: Axis, y: Axis, **layout: Any) -> Figure:
    """The page itself reads `height` and `footnotes`."""
    common = {"automargin": True, "fixedrange": True, "zeroline": False, "gridcolor": GRID}
    return {"data": list(traces), "layout": {"xaxis": common | x, "yaxis": common | y, **layout}}


def named_axis(texts: list[str]) -> Axis:
    """Labels from top to bottom, at 0, 1, 2: as categories, plotly would parse or merge some."""
    return {
        "tickvals": list(range(len(texts))),
        "ticktext": texts,
        "ticklabelstandoff": 5,
        "range": [len(texts) - 0.5, -0.5],
        "showgrid": False,
    }


def named_bars(bars: Iterable[Trace], x: Axis, names: list[str], row_height: int) -> Figure:
    """Rows grow past `row_height` where the names need that."""
    texts, footnotes, lines = labels(names)
    height = max(130, 70 + len(names) * max(row_height, 6 + LINE_HEIGHT * lines))
    traces = ({"type": "bar", "orientation": "h"} | each for each in bars)
    return figure(traces, x, named_axis(texts), height=height, footnotes=footnotes, bargap=0.3)


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:z.1%}"


def whole(number: float) -> str:
    return f"{number:z,.0f}"


def axis(title: str, **more: Any) -> Axis:
    return {"title": {"text": title, "standoff": 6, "font": {"size": 12}}, **more}


def line(x: Any, y: Any, colour: str, width: float = 2, dash: str = "solid") -> Trace:
    style = {"color": colour, "width": width, "dash": dash}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": style, "hoverinfo": "skip"}


def dots(x: Any, y: Any, name: str, colour: str, size: Any = 6, **marker: Any) -> Trace:
    trace = {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": hover(name)}
    return trace | {"marker": {"color": colour, "size": size, **marker}}


def faint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
