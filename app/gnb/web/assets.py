"""The files that the pages are made of: our own, and scripts from installed packages."""

import base64
import hashlib
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path


def package_folder(package: str) -> Path:
    """Find a package without importing it."""
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


STATIC = Path(__file__).with_name("static")
PLOTLY = package_folder("plotly") / "package_data" / "plotly.min.js"


def text(name: str) -> str:
    return (STATIC / name).read_text("utf-8")


@cache
def palette() -> list[str]:
    """Return the classes' colours. They live in the style sheet, so that both pages agree."""
    return re.findall(r"--class-\d+: (#\w{6})", text("theme.css"))


@cache
def report_scripts() -> tuple[bytes, ...]:
    return PLOTLY.read_bytes().replace(b"\r\n", b"\n"), text("report.js").encode()


@cache
def report_script_sources() -> str:
    """Return the Content-Security-Policy sources that allow the report's scripts and no other."""
    digests = (hashlib.sha256(script).digest() for script in report_scripts())
    return " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
