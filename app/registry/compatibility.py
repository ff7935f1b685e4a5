"""Whether one version can take another's place without breaking its clients."""

from app.bayes.categorical import Categorical
from app.bayes.model import Feature, Model
from app.errors import listing

_LABEL_TYPES = {str: "text", int: "integers", bool: "booleans"}


def breaking_changes(old: Model, new: Model) -> list[str]:
    """Name each way in which a request or reply that suits `old` would not suit `new`."""
    changes = []
    if added := [name for name in new.names if name not in old.names]:
        changes.append(f"it needs {listing(added)}")
    if dropped := [name for name in old.names if name not in new.names]:
        changes.append(f"it no longer has {listing(dropped)}")
    if not changes and old.names != new.names:
        changes.append(f"its features are in another order ({listing(new.names)})")
    before = {feature.name: _takes(feature) for feature in old.features}
    changes += [
        f"{feature.name} takes {_takes(feature)}, not {before[feature.name]}"
        for feature in new.features
        if before.get(feature.name, _takes(feature)) != _takes(feature)
    ]
    was, now = (_LABEL_TYPES[type(model.classes[0])] for model in (old, new))
    if was != now:
        changes.append(f"its labels are {now}, not {was}")
    return changes


def _takes(feature: Feature) -> str:
    return "a category" if isinstance(feature, Categorical) else f"a {feature.type} number"
