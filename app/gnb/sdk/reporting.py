"""Writing a version's report."""

from pathlib import Path

from gnb.sdk import keywords
from gnb.sdk.keywords import PathLike, public
from gnb.sdk.versions import Named, opened
from gnb.tables import writing


@public
def report(
    reference: Named, *, output: PathLike | None = None, registry: PathLike | None = None
) -> Path:
    """Write the training report as one HTML file, by default NAME-VERSION.html. Return its path."""
    from gnb.web.report.page import render  # Plotly is slow to load

    version = opened(reference, registry)
    path = keywords.path("output", output or f"{version.name}-{version.number}.html")
    with writing.whole_file(path) as file:
        file.write(render(version))
    return path
