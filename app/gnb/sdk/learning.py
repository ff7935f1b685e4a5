"""Making versions."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gnb.errors import UserError
from gnb.registry import location, store
from gnb.registry.reference import check_name, name_from
from gnb.registry.store import Version
from gnb.sdk import keywords, retraining, sources
from gnb.sdk.caller import note, progress
from gnb.sdk.evaluating import evaluation, labelled_rows
from gnb.sdk.keywords import PathLike, Reason, public
from gnb.sdk.model import Model
from gnb.sdk.publishing import Published, publish
from gnb.sdk.versions import Named, named_registry, opened, own_registry, to_change
from gnb.tables.frames import Frame
from gnb.tables.packing import Piped, stem
from gnb.tables.reading import Source, open_table
from gnb.tables.table import is_position
from gnb.training import rules
from gnb.training import train as training
from gnb.training import update as updating
from gnb.training.artifact import Origin
from gnb.training.data.dataset import Dataset
from gnb.training.data.loading import for_training


@public
def train(
    table: Any,
    target: str | None = None,
    *,
    like: "Named | None" = None,
    name: str | None = None,
    description: str | None = None,
    promote: bool = False,
    force: bool = False,
    reason: Reason = None,
    registry: PathLike | None = None,
    **options: Any,
) -> Published:
    """Train a model on a table, publish it, and return it.

    `table` is a path, a pandas, Polars or Arrow table, or an array. `target` is the label's column:
    a name, a position from 1, or "last". `name` defaults to the file's. A model's first version is
    production, and a later one only with `promote`. `reason` goes into `gnb.history`.

    `options` are the other flags of `gnb train`, as in `method="plain"`, `ignore=["id"]`,
    `test_size=0.3` or `priors={"yes": 0.3, "no": 0.7}`. `like` names a version whose name, target,
    options, description and rule hold wherever none is given now.
    """
    asked, keep, options = keywords.rule(options)
    source = sources.labelled(table)
    options["target"] = target
    template = None
    if like is not None:
        template, registry = opened(like, registry), own_registry(like, registry)
        options = retraining.options_like(template, options, source)
        name = template.name if name is None else name
        description = template.artifact.description if description is None else description
    if options["target"] is None:
        raise UserError("Name the column of labels with --target, or take a version's with --like.")
    recipe, reading = keywords.recipe_and_reading(options)
    root = location.for_publishing(named_registry(registry))
    if isinstance(source, Frame):
        source = source.named(source.names)  # an array's first row cannot be a header
    chosen = _default_name(source) if name is None else check_name(name)
    current = store.production(root, chosen)
    follows = (template or current) if keep else None
    rule = rules.combined(asked, follows.artifact.model.rule if follows else None)
    earlier = current or template
    class_order = earlier.artifact.model.classes if earlier else ()
    wanted = [] if is_position(recipe.target) else [recipe.target]
    with ThreadPoolExecutor(1) as pool, open_table(source, wanted, reading) as read:
        origin = pool.submit(Origin.of, source)  # hashing a large file takes seconds
        with for_training(read, recipe, progress, class_order) as data:
            if name is None and current:
                _check_same_features(current, data)
            rules.for_classes(rule, data.unfitted.classes)  # to refuse a mistake before the work
            draft = training.train(data, recipe, origin.result(), description or "", progress)
    draft = rules.with_rule(retraining.with_reading(draft, reading), rule)
    return publish(root, chosen, draft, reason, current, promote=promote, force=force)


@public
def update(
    reference: Named,
    table: Any,
    *,
    target: str | None = None,
    promote: bool = False,
    force: bool = False,
    reason: Reason = None,
    registry: PathLike | None = None,
    **options: Any,
) -> Published:
    """Publish and return a version that has also learned these rows.

    Its `before` is what `gnb.evaluate` gives for the old version on them. A table that has been
    learned already needs `force`. `options` say how to read a file, as in `gnb.predict`.
    """
    root, text = to_change(reference, registry)
    asked, keep, options = keywords.rule(options)
    version, reading = store.open_version(root, text), keywords.reading(options)
    source = sources.labelled(table)
    rule = rules.combined(asked, version.artifact.model.rule if keep else None)
    origin = Origin.of(source)
    if updating.has_learned(version, origin) and not force:
        rows = "some or all of the rows" if origin.parts else "the rows"
        raise UserError(
            f"{version} has already learned {rows} of {origin.name}, and they would count twice. "
            "Give it new rows only, or insist with --force."
        )
    with labelled_rows(version, source, target, reading) as data, ThreadPoolExecutor(1) as pool:
        learned = pool.submit(updating.update, version, data, origin)
        before = evaluation(version, data)
    draft = rules.with_rule(learned.result(), rule)
    return publish(
        root, version.name, draft, reason, version, promote=promote, force=force, before=before
    )


@public
def import_model(
    file: PathLike,
    *,
    name: str,
    trust: bool = False,
    features: str | Sequence[str] = (),
    description: str = "",
    rule: bool = True,
    promote: bool = False,
    force: bool = False,
    reason: Reason = None,
    registry: PathLike | None = None,
) -> Published:
    """Publish and return a scikit-learn GaussianNB: a joblib, pickle or skops file, or an MLflow
    folder. Loading it can run any code, so it needs `trust`. `features` names its columns.
    It keeps production's rule, unless `rule` is false.
    """
    path = sources.existing(file)
    if not trust:
        raise UserError(
            f"Loading a saved model can run any code, so {path} has not been opened. "
            "If you trust whoever made it, add --trust."
        )
    from gnb.training.importing import import_file  # scikit-learn takes a second to load

    root = location.for_publishing(named_registry(registry))
    if isinstance(features, str):
        features = [each.strip() for each in features.split(",")] if features else []
    check_name(name)
    draft = import_file(path, keywords.checked("features", features, tuple[str, ...]), description)
    current = store.production(root, name)
    if rule and current and current.artifact.model.rule:
        draft = rules.with_rule(draft, current.artifact.model.rule)
    return publish(root, name, draft, reason, current, promote=promote, force=force)


@public
def examples(*, reason: Reason = None, registry: PathLike | None = None) -> list[Model]:
    """Train and publish the example models that the registry lacks, and return their versions."""
    from gnb.training.examples import recipes  # which loads scikit-learn

    root = location.for_publishing(named_registry(registry))
    made: list[Model] = []
    for name, drafts in recipes.examples():
        if store.list_model(root, name).versions:
            note(f"{root} already has a model named {name}, which stays as it is.")
        else:
            made += [publish(root, name, draft, reason) for draft in drafts]
    return made


def _default_name(source: Source) -> str:
    if isinstance(source, Frame):
        raise UserError("A table in memory has no name to give its model. Give one with --name.")
    if isinstance(source, Piped):
        raise UserError("Standard input has no name to give its model. Give one with --name.")
    return name_from(stem(source.name))


def _check_same_features(current: Version, data: Dataset) -> None:
    """A file's name may be an existing model's by chance."""
    if set(current.artifact.model.names) != set(data.unfitted.names):
        raise UserError(
            f"There is already a model named {current.name}, with other features. Give this one "
            f"another --name, or pass --name {current.name!r} to add a version to it."
        )
