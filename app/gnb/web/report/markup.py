"""The report's HTML, built as a tree so that a user's text can never become markup."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

import orjson

from gnb.web.report.figures import Figure

Content = Element | str | None


def tag(name: str, classes: str = "", *content: Content, **attributes: str) -> Element:
    """`aria_label` gives the attribute `aria-label`. Content that is None is left out."""
    named = {key.replace("_", "-"): value for key, value in attributes.items()}
    element = Element(name, named | ({"class": classes} if classes else {}))
    for part in content:
        if isinstance(part, Element):
            element.append(part)
        elif part and len(element):
            element[-1].tail = (element[-1].tail or "") + part
        elif part:
            element.text = (element.text or "") + part
    return element


def note(text: str) -> Element:
    return tag("p", "note", text)


def chart(title: str, figure: Figure | None, about: str = "") -> Element:
    """`about` completes the title for those who cannot see what surrounds it."""
    if figure is None:
        drawing = tag("p", "note empty", "Too few different values to draw this.")
    else:
        encoded = orjson.dumps(figure, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        label = f"{title}: {about}" if about else title
        drawing = tag("div", "chart", role="img", aria_label=label, data_figure=encoded)
    return tag("figure", "", tag("figcaption", "", title), drawing)


def table(label: str, head: Sequence[Content], rows: Iterable[Sequence[Content]]) -> Element:
    """Each row starts with its heading. A wide table scrolls, by keyboard too."""
    top = tag("tr", "", *(tag("th", "", cell, scope="col") for cell in head))
    body = (
        tag("tr", "", tag("th", "", first, scope="row"), *(tag("td", "", cell) for cell in rest))
        for first, *rest in rows
    )
    whole = tag("table", "", tag("thead", "", top), tag("tbody", "", *body))
    return tag("div", "scroll", whole, tabindex="0", role="region", aria_label=label)


def swatch(name: str, colour: str) -> Element:
    return tag("span", "swatch", name, style=f"--colour: {colour}")
