"""Which folder is the registry."""

from pathlib import Path

from app.errors import NotFound

DEFAULT = Path("models")
_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has the examples inside the package; a checkout has them beside it.
PACKAGED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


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
    return DEFAULT if named is None else named
