"""Measuring versions on a table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import msgspec

from gnb.bayes.arrays import Label
from gnb.errors import UserError
from gnb.registry.records import Scores
from gnb.registry.store import Version
from gnb.sdk import keywords, sources
from gnb.sdk.caller import note, progress
from gnb.sdk.keywords import PathLike, public
from gnb.sdk.versions import Named, opened, own_registry
from gnb.tables.observations import open_for_model
from gnb.tables.options import ReadOptions
from gnb.tables.reading import Source, open_table
from gnb.tables.table import Batch, Table, is_position
from gnb.training.assessment import new_rows, paired, requirements
from gnb.training.assessment.requirements import Requirement
from gnb.training.assessment.scores import by_name
from gnb.training.data.dataset import Dataset
from gnb.training.data.loading import NoLabels, for_model
from gnb.training.data.outcomes import Matched, Outcomes, read_outcomes
from gnb.training.data.totals import without_totals


class RequirementsNotMet(UserError):
    """The version was measured, and fell short. `result` is what `evaluate` would have returned."""

    result: dict[str, Any]


class _Evaluation(NamedTuple):
    result: dict[str, Any]
    scores: Scores | None = None  # None where there are no labels


@public
def evaluate(
    reference: Named,
    table: Any,
    *,
    target: str | None = None,
    labels: Any = None,
    on: str | None = None,
    against: "Named | None" = None,
    require: str | Sequence[str] = (),
    registry: PathLike | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Return a version's `accuracy` and other scores on a labelled table.

    `labels` is another table to take the labels from. Its column `on` is matched to the same
    column, or else to a prediction log's `gnb_id`, and the result's `labels` counts the matches.

    `against` names a version to compare with on the same rows. That adds its scores as `against`,
    the `differences` with their 95% intervals, and the `changes` in predictions, which need no
    labels. If any of `require`, such as "auc>=0.8" or "recall:yes>=0.9", is not met, it raises a
    `UserError` that has the `result`.

    `target` defaults to training's. `options` say how to read a file, as in `gnb.predict`.
    """
    version, reading = opened(reference, registry), keywords.reading(options)
    texts = keywords.checked("require", () if require is None else require, tuple[str, ...])
    required = [requirements.parse(text, version.artifact.model.classes) for text in texts]
    if (labels is None) != (on is None):
        raise UserError(
            "--labels and --on go together: the table of labels, and its column of ids."
        )
    other = None if against is None else opened(against, own_registry(reference, registry))
    may_lack_labels = other is not None or on is not None
    with _open(version, sources.labelled(table), target, reading, may_lack_labels) as rows:
        if on is not None:
            # Parquet has no use for the options, so there they are meant for the labels.
            outcomes = _outcomes(version, labels, on, target, reading if rows.typed else None)
            rows = Matched(rows, outcomes)
            target = rows.target
        if other is None:
            result, scores = _alone(version, rows, target)
        else:
            result, scores = _comparison(version, other, rows, target, bool(target or required))
    if isinstance(rows, Matched):
        result["labels"] = rows.counts()
    return _with_requirements(result, scores, required) if scores and required else result


def _outcomes(
    version: Version, labels: Any, on: str, target: str | None, reading: ReadOptions | None
) -> Outcomes:
    target = _target(version, target)
    wanted = [name for name in (on, target) if not is_position(name)]
    with open_table(sources.labelled(labels), wanted, reading) as table:
        outcomes = read_outcomes(table, on, target, version.artifact.model)
    note(*(f"{table.source}: {each}" for each in table.notes))
    return outcomes


def _alone(version: Version, table: Table, target: str | None) -> _Evaluation:
    with for_model(table, version.artifact.model, _target(version, target), progress) as data:
        scores = new_rows.evaluate(version, data)
    note(*data.notes, *new_rows.unknown_class_notes(version, data.unfitted.classes, scores))
    return _Evaluation(_result(version, data.unfitted.classes, scores), scores)


def _comparison(
    version: Version, other: Version, table: Table, target: str | None, needs_labels: bool
) -> _Evaluation:
    changes = paired.Changes(table, version.scorer, other.scorer, progress)
    both = None
    usual = version.artifact.target
    if needs_labels or (usual and table.position(usual) is not None):
        try:
            both = _paired(version, other, table, target, changes.add_rows)
        except NoLabels:
            if needs_labels:
                raise
    else:
        for batch in without_totals(table):
            changes.add_rows(batch)
    if both is None:
        note(
            *table.notes, "There are no labels, so there are no metrics. Give --target or --labels."
        )
        moved = changes.result()
        details = {"rows": moved["rows"], "against": _named(other), "changes": moved}
        return _Evaluation(_named(version) | details)
    changes.add_scored(both)
    details = {
        "against": _result(other, both.classes, both.theirs),
        "differences": both.differences(),
        "changes": changes.result(),
    }
    return _Evaluation(_result(version, both.classes, both.ours) | details, both.ours)


def on_same_rows(
    version: Version, other: Version, source: Source, target: str | None, reading: ReadOptions
) -> paired.Paired:
    with _open(version, source, target, reading) as table:
        return _paired(version, other, table, target)


def _paired(
    version: Version,
    other: Version,
    table: Table,
    target: str | None,
    on_unlabelled: Callable[[Batch], None] | None = None,
) -> paired.Paired:
    ours, theirs, target = version.artifact.model, other.artifact.model, _target(version, target)
    with for_model(table, ours, target, progress, theirs, on_unlabelled) as data:
        both = paired.Paired(version.scorer, other.scorer, data)
    note(*data.notes)
    for each in (version, other):
        note(*new_rows.unknown_class_notes(each, both.classes, both.ours))
    return both


def _with_requirements(
    result: dict[str, Any], scores: Scores, required: list[Requirement]
) -> dict[str, Any]:
    figures = by_name(scores, result["classes"])
    result["requirements"] = []
    failures = []
    for each in required:
        value = figures[each.metric]
        is_met = each.is_met(value)
        result["requirements"].append({"requirement": each.text, "value": value, "met": is_met})
        if not is_met:
            found = "these rows do not define it" if value is None else f"it is {value:.6g}"
            failures.append(f"{each.text!r} ({found})")
    if failures:
        name = "{model}@{version}".format(**result)
        refusal = RequirementsNotMet(f"{name} does not meet {', nor '.join(failures)}.")
        refusal.result = result
        raise refusal
    return result


@contextmanager
def labelled_rows(
    version: Version, source: Source, target: str | None, reading: ReadOptions
) -> Iterator[Dataset]:
    with (
        _open(version, source, target, reading) as table,
        for_model(table, version.artifact.model, _target(version, target), progress) as data,
    ):
        yield data


def _open(
    version: Version,
    source: Source,
    target: str | None,
    reading: ReadOptions,
    may_lack_labels: bool = False,
) -> AbstractContextManager[Table]:
    artifact = version.artifact
    labelled = [*artifact.model.names, artifact.target or target or ""]
    layouts = [labelled, *artifact.layouts] if may_lack_labels else [artifact.columns, labelled]
    return open_for_model(source, artifact.model, layouts, reading)


def _target(version: Version, given: str | None) -> str:
    if not (target := given or version.artifact.target):
        raise UserError(f"{version} does not know its label's column. Name it with --target.")
    return target


def evaluation(version: Version, data: Dataset) -> dict[str, Any]:
    return _result(version, data.unfitted.classes, new_rows.evaluate(version, data))


def _result(version: Version, classes: Sequence[Label], scores: Scores) -> dict[str, Any]:
    details = {"rows": sum(map(sum, scores.confusion)), "classes": list(classes)}
    return {**_named(version), **details, **msgspec.to_builtins(scores)}


def _named(version: Version) -> dict[str, Any]:
    return {"model": version.name, "version": version.number}
