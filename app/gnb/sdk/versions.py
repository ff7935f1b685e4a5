"""Finding versions in a registry, and moving their aliases.

`gnb list` must be quick, so what reads tables is imported only where a model is made.
"""

import builtins
import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec

from gnb.errors import UserError, listing
from gnb.registry import location, store
from gnb.registry.catalog import Catalog
from gnb.registry.descriptions import describe
from gnb.registry.history import HISTORY, read_history
from gnb.registry.reference import NAME, PRODUCTION, Reference
from gnb.sdk import keywords
from gnb.sdk.caller import note, translate
from gnb.sdk.keywords import PathLike, Reason, path, public

if TYPE_CHECKING:
    from gnb.sdk.model import Model

# `iris`, `iris@2` or `iris@staging`; or a model, which stands for its version in its registry.
Named: TypeAlias = "str | Model"


@public
def load(reference: Named, *, registry: PathLike | None = None) -> "Model":
    """Return the version that `iris`, `iris@2` or `iris@staging` means now.

    `registry` defaults to GNB_REGISTRY, else ./models, else the packaged examples.
    """
    from gnb.sdk.model import Model

    return Model(opened(reference, registry))


@public
def show(reference: Named, *, registry: PathLike | None = None) -> dict[str, Any]:
    """Return a version's features, classes, metrics and origin, as `gnb show --json` does."""
    model = load(reference, registry=registry)
    described: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(describe(model.stored)))
    return described | {"notes": model.notes, "findings": model.findings}


@public
def list(*, registry: PathLike | None = None) -> builtins.list[dict[str, Any]]:
    """Return each model's `name`, `versions`, `aliases` and `problems`."""

    def silence(_: logging.LogRecord) -> bool:
        return False  # the problems are returned, so they need no log lines

    logging.getLogger("gnb").addFilter(silence)
    try:
        models = Catalog(named_registry(registry)).describe_all()
    finally:
        logging.getLogger("gnb").removeFilter(silence)
    for model in models:
        model["problems"] = {part: translate(why) for part, why in model["problems"].items()}
    return models


@public
def history(name: Named, *, registry: PathLike | None = None) -> builtins.list[dict[str, Any]]:
    """Return each change to a model, oldest first.

    Each has `time`, `user`, `action`, `version`, `alias` and `reason`. A change that was not
    recorded when it was made has None for its time and user.
    """
    root = location.for_reading(named_registry(own_registry(name, registry)))
    name = name if isinstance(name, str) else name.name
    events, damaged_lines = read_history(root / name) if NAME.fullmatch(name) else ([], [])
    if damaged_lines:
        note(
            f"{name}/{HISTORY} has damaged lines, which are left out: {listing(damaged_lines)}. "
            "Restore them from a copy."
        )
    if not events:
        raise store.unknown_model(root, name)
    return [msgspec.structs.asdict(event) for event in events]


@public
def promote(
    reference: Named,
    *,
    alias: str = PRODUCTION,
    check: Any = None,
    target: str | None = None,
    force: bool = False,
    reason: Reason = None,
    registry: PathLike | None = None,
    **options: Any,
) -> int:
    """Point an alias at a version, and return its number.

    Without `force`, a version that would break the clients of the one it replaces is refused,
    as is one that is clearly worse on the labelled table `check`. `target` and `options` say how
    to read that, as in `gnb.evaluate`.
    """
    from gnb.registry import publishing

    root, text = to_change(reference, registry)
    reading = keywords.reading(options)
    if check is None and (target or options):
        raise UserError("--target and the options for reading a file need --check. Add it.")
    if check is not None and not force:
        from gnb.sdk.checking import check_promotion

        version = store.open_version(root, text)
        check_promotion(root, version, alias, check, target, reading)
        text = str(version)  # an alias may have moved meanwhile
    return publishing.promote(root, text, alias, force=force, reason=reason)


@public
def rollback(name: Named, *, reason: Reason = None, registry: PathLike | None = None) -> int:
    """Return production to the version before it, and return that version's number."""
    from gnb.registry import publishing

    root, text = to_change(name, registry)
    return publishing.rollback(root, text if isinstance(name, str) else name.name, reason)


@public
def unalias(reference: str, *, reason: Reason = None, registry: PathLike | None = None) -> None:
    """Remove an alias other than production, named as in `iris@staging`."""
    from gnb.registry import publishing

    root, text = to_change(reference, registry)
    publishing.remove_alias(root, *Reference.parse(text), reason)


@public
def delete(reference: Named, *, reason: Reason = None, registry: PathLike | None = None) -> None:
    """Delete a version that no alias names, given as in `iris@2`."""
    from gnb.registry import publishing

    publishing.delete(*to_change(reference, registry), reason)


def named_registry(registry: PathLike | None) -> Path | None:
    named = registry or os.environ.get("GNB_REGISTRY")
    return path("registry", named) if named else None


def opened(reference: Named, registry: PathLike | None) -> store.Version:
    if isinstance(reference, str):
        return store.open_version(location.for_reading(named_registry(registry)), reference)
    return _model(reference).stored


def to_change(reference: Named, registry: PathLike | None) -> tuple[Path, str]:
    """Return the registry that a change is meant for, and the reference as text."""
    named = named_registry(own_registry(reference, registry))
    return location.for_changing(named), str(reference)


def own_registry(reference: Named, registry: PathLike | None) -> PathLike | None:
    """A model stands for its registry too, unless another is named."""
    if isinstance(reference, str) or _model(reference).registry == location.PACKAGED:
        return registry
    return registry or reference.registry


def _model(reference: object) -> "Model":
    from gnb.sdk.model import Model

    if not isinstance(reference, Model):
        raise UserError(
            f"A value of type {type(reference).__name__} names no version. Give a reference such "
            "as 'iris' or 'iris@2', or a model."
        )
    return reference
