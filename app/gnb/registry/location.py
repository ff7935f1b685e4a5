"""Which folder is the registry."""

import re
from pathlib import Path

from gnb.errors import NotFound, UserError

DEFAULT = Path("models")
_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has the examples inside the package; a checkout has them at its top.
PACKAGED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:(/|$)")  # a path keeps one slash of s3://


def for_reading(named: Path | None) -> Path:
    return PACKAGED if named is None and not DEFAULT.is_dir() else for_changing(named)


def for_changing(named: Path | None) -> Path:
    """Return a registry that must exist already. It is never the packaged one."""
    root = for_publishing(named)
    if not root.is_dir():
        raise NotFound(
            f"There is no registry at {root}. Check --registry and GNB_REGISTRY, "
            "or make one with `gnb train` or `gnb examples`."
        )
    return root


def for_publishing(named: Path | None) -> Path:
    if named is None:
        return DEFAULT
    if _URL.match(named.as_posix()):
        raise UserError(
            f"A registry is a folder, and {named.parts[0]}// starts a URL. Mount the storage, "
            "or use a local folder and sync it."
        )
    return named.expanduser()  # no shell does that in --registry=~/models, or in a .env file
