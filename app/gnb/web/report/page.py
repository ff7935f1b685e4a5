"""The training report: one HTML file that needs no other file and no network."""

from threading import Lock
from weakref import WeakKeyDictionary

import jinja2
import orjson

from gnb.registry import feature_findings, findings, lineage
from gnb.registry.store import Version
from gnb.web import assets
from gnb.web.report import (
    figures,
    mistakes,
    pair_charts,
    quality_charts,
    sections,
    threshold_charts,
)
from gnb.web.report.context import ReportContext

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("gnb.web.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {
    "assets": assets,
    "feature_findings": feature_findings,
    "figures": figures,
    "findings": findings,
    "lineage": lineage,
    "mistakes": mistakes,
    "pair_charts": pair_charts,
    "quality_charts": quality_charts,
    "sections": sections,
    "threshold_charts": threshold_charts,
}
_templates.filters |= {
    "json": lambda figure: orjson.dumps(figure, option=orjson.OPT_SERIALIZE_NUMPY).decode(),
    "percent": figures.percent,
    "whole": figures.whole,
}

# Each busy thread takes its turn at the interpreter, so several at once would starve predictions.
_drawing = Lock()
_pages: WeakKeyDictionary[Version, bytes] = WeakKeyDictionary()  # each goes when its version does


def render(version: Version) -> bytes:
    """Raises `Damaged` if the version's summary cannot be read."""
    with _drawing:
        page = _page(version)
    scripts = (part for s in assets.report_scripts() for part in (b"<script>", s, b"</script>"))
    return b"".join([page, *scripts, b"</html>"])


def _page(version: Version) -> bytes:
    """Return all but the scripts, which are 5 MB and the same for every version."""
    if version not in _pages:
        page = _templates.get_template("page.html").render(context=ReportContext(version))
        _pages[version] = page.encode(errors="replace")
    return _pages[version]
