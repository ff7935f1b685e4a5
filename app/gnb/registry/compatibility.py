"""Whether one version can take another's place without breaking its clients."""

from collections.abc import Iterator

from msgspec.structs import replace

from gnb.bayes.inputs import Input
from gnb.bayes.model import Model
from gnb.bayes.words import match_key
from gnb.errors import listing
from gnb.registry.records import Artifact

_LABEL_TYPES = {str: "text", int: "integers", bool: "booleans"}


def breaking_changes(old: Artifact, new: Artifact) -> list[str]:
    """Name each way in which a request or reply that suits `old` would not suit `new`."""
    changes = [*_feature_changes(old.model, new.model), *_class_changes(old.model, new.model)]
    if _flags_unsure(old.model) and not _flags_unsure(new.model):
        changes.append("its replies no longer have `unsure`")
    if refused := _no_longer_ignored(old, new):
        changes.append(f"it no longer ignores {listing(refused)}")
    return changes


def still_ignoring(old: Artifact, new: Artifact) -> Artifact:
    """Return `new`, made to ignore the columns that clients may be sending to `old`."""
    inherited = dict.fromkeys(_no_longer_ignored(old, new), "an earlier version ignored it")
    return replace(new, model=replace(new.model, ignored=new.model.ignored | inherited))


def _flags_unsure(model: Model) -> bool:
    return bool(model.rule and model.rule.unsure_below)


def _no_longer_ignored(old: Artifact, new: Artifact) -> list[str]:
    taken = {*new.model.names, *new.ignored_keys}
    return [name for name in old.ignored_keys if name not in taken]


def _feature_changes(old: Model, new: Model) -> Iterator[str]:
    before = {feature.name: feature for feature in old.inputs}
    now = {feature.name: feature for feature in new.inputs}
    if added := [name for name in now if name not in before]:
        yield f"it needs {listing(added)}"
    if dropped := [name for name in before if name not in now]:
        yield f"it no longer has {listing(dropped)}"
    if not added and not dropped and old.names != new.names:
        yield f"its features are in another order ({listing(new.names)})"
    kept = [(before[name], feature) for name, feature in now.items() if name in before]
    for was, feature in kept:
        if _takes(was) != _takes(feature):
            yield f"{feature.name} takes {_takes(feature)}, not {_takes(was)}"
        elif _unit_differs(was, feature):
            yield f"{feature.name} is in {feature.unit or 'no unit'}, not {was.unit or 'no unit'}"
        elif was.has_blank and not feature.has_blank:
            yield f"in {feature.name}, a missing value is no longer a category"
        elif lost := sorted(_markers(old, was) - _markers(new, feature)):
            yield f"in {feature.name}, {listing(lost)} no longer means not measured"


def _class_changes(old: Model, new: Model) -> Iterator[str]:
    """Order matters too: v2 and MLflow replies list probabilities without their classes."""
    was, now = (_LABEL_TYPES[type(model.classes[0])] for model in (old, new))
    if was != now:
        yield f"its labels are {now}, not {was}"
        return
    if added := [label for label in new.classes if label not in old.classes]:
        yield f"it has the new class {listing(map(repr, added))}"
    if dropped := [label for label in old.classes if label not in new.classes]:
        yield f"it no longer has the class {listing(map(repr, dropped))}"
    if not added and not dropped and old.classes != new.classes:
        yield f"its classes are in another order ({listing(new.classes)})"


def _takes(feature: Input) -> str:
    return feature.requirement if feature.is_number else "a category"


def _unit_differs(old: Input, new: Input) -> bool:
    """Naming a unit for the first time breaks nothing, unless it rescales, as % does."""
    if old.unit_in_cells or new.unit == "%":
        return (old.unit, old.unit_in_cells) != (new.unit, new.unit_in_cells)
    return bool(old.unit and new.unit) and old.unit != new.unit


def _markers(model: Model, feature: Input) -> set[str]:
    if not feature.is_number:
        return set(map(match_key, model.missing))
    return set(map(match_key, feature.missing_values))
