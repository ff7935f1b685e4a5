"""The training report: one HTML file that needs no other file and no network."""

from functools import lru_cache
from threading import Lock
from xml.etree.ElementTree import Element, tostring

from gnb.registry.store import Version
from gnb.web import assets
from gnb.web.report.context import Subject
from gnb.web.report.markup import note, swatch, tag
from gnb.web.report.sections import SECTIONS

# Each busy thread takes its turn at the interpreter, so several at once would starve predictions.
_drawing = Lock()


def render(version: Version) -> bytes:
    """Raises `Damaged` if the version's summary cannot be read."""
    with _drawing:
        page = _page(version)
    scripts = (part for s in assets.report_scripts() for part in (b"<script>", s, b"</script>"))
    return b"".join([b'<!doctype html><html lang="en">', page, *scripts, b"</html>"])


@lru_cache(maxsize=4)
def _page(version: Version) -> bytes:
    subject = Subject(version)
    parts = (_head(version), _introduction(subject), _body(subject))
    return "".join(tostring(part, "unicode", "html") for part in parts).encode(errors="replace")


def _head(version: Version) -> Element:
    policy = (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
        f"script-src {assets.report_script_sources()}"
    )
    return tag(
        "head",
        "",
        Element("meta", charset="utf-8"),
        Element("meta", {"http-equiv": "Content-Security-Policy"}, content=policy),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        Element("link", rel="icon", href="data:,"),
        tag("title", "", f"{version} · training report"),
        tag("style", "", assets.text("theme.css"), assets.text("report.css")),
    )


def _introduction(subject: Subject) -> Element:
    version, model = subject.version, subject.model
    figures = {
        "classes": f"{len(model.classes):,}",
        "features" if model.features[1:] else "feature": f"{len(model.features):,}",
        "training rows": f"{sum(model.class_count):,.0f}",
    }
    if subject.metrics:
        figures = {"right on unseen rows": f"{subject.metrics.held_out.accuracy:.1%}"} | figures
    tiles = (tag("li", "", tag("strong", "", size), " ", what) for what, size in figures.items())
    return tag(
        "header",
        "page introduction",
        tag("p", "eyebrow", "Training report"),
        tag("h1", "", version.name, " ", tag("span", "", f"version {version.number}")),
        note(version.artifact.description),
        tag("ul", "figures", *tiles),
    )


def _body(subject: Subject) -> Element:
    sections = (
        tag("section", "", tag("h2", "", heading), *content)
        for heading, build in SECTIONS.items()
        if (content := list(build(subject)))
    )
    return tag("main", "page", _legend(subject), *sections)


def _legend(subject: Subject) -> Element:
    items = [tag("li", "", swatch(each.name, each.colour)) for each in subject.drawn]
    if left_out := len(subject.names) - len(items):
        items.append(tag("li", "note", f"and {left_out} more that the charts leave out"))
    return tag("ul", "legend", *items, aria_label="The classes' colours")
