"""Publishing a version, however it was made, and promoting it if that was asked for."""

from pathlib import Path
from typing import Any

from gnb.errors import UserError
from gnb.registry import publishing, store
from gnb.registry.publishing import Draft
from gnb.registry.store import Version
from gnb.sdk.caller import note
from gnb.sdk.model import Model


class Published(Model):
    """A version that has just been made, and what its registry looked like."""

    production: Model | None = None  # the one that clients were using, if there was one
    is_production: bool = False
    before: dict[str, Any] | None = None  # how the version that was updated did on the new rows


class NotPromoted(UserError):
    """A version was published, and then its promotion was refused."""

    model: Published


def publish(
    root: Path,
    name: str,
    draft: Draft,
    reason: str | None,
    known: Version | None = None,
    *,
    promote: bool = False,
    force: bool = False,
    before: dict[str, Any] | None = None,
) -> Published:
    """`known` is a version of the model that is in memory, and may well be production."""
    current = store.production(root, name, known)
    number = publishing.publish(root, name, draft, reason, current)
    model = Published(store.load(root, name, number, draft.summary))
    if production := store.production(root, name, current, model.stored):
        model.is_production = production.number == model.version
        model.production = None if model.is_production else Model(production)
    note(*model.stored.artifact.notes)
    model.before = before
    if not promote:
        return model
    try:
        publishing.promote(model.registry, str(model), force=force, reason=reason)
    except UserError as cause:
        refusal = NotPromoted(f"{model} was published, but not promoted. {cause}")
        refusal.model = model
        raise refusal from None
    model.is_production = True
    return model
