"""Measuring versions on a table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec

from gnb.bayes.arrays import Label
from gnb.errors import UserError
from gnb.registry.records import Scores
from gnb.registry.store import Version
from gnb.sdk import keywords, sources
from gnb.sdk.caller import note, progress
from gnb.sdk.keywords import PathLike, public
from gnb.sdk.sources import Source
from gnb.sdk.versions import Named, opened, own_registry
from gnb.tables.observations import open_for_model
from gnb.tables.options import ReadOptions
from gnb.training.assessment import new_rows, paired, requirements
from gnb.training.assessment.requirements import Requirement
from gnb.training.assessment.scores import by_name
from gnb.training.data.dataset import Dataset
from gnb.training.data.loading import NoLabels, for_model


class RequirementsNotMet(UserError):
    """The version was measured, and fell short. `result` is what `evaluate` would have returned."""

    result: dict[str, Any]


@public
def evaluate(
    reference: Named,
    table: Any,
    *,
    target: str | None = None,
    against: "Named | None" = None,
    require: str | Sequence[str] = (),
    registry: PathLike | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Return a version's `accuracy` and other scores on a labelled table.

    `against` names a version to compare with on the same rows. That adds its scores as `against`,
    the `differences` with their 95% intervals, and the `changes` in predictions, which need no
    labels. If any of `require`, such as "auc>=0.8" or "recall:yes>=0.9", is not met, it raises a
    `UserError` that has the `result`.

    `target` defaults to training's. `options` say how to read a file, as in `gnb.predict`.
    """
    version, reading = opened(reference, registry), keywords.reading(options)
    texts = keywords.checked("require", () if require is None else require, tuple[str, ...])
    required = [requirements.parse(text, version.artifact.model.classes) for text in texts]
    if against is None:
        with labelled_rows(version, sources.labelled(table), target, reading) as data:
            scores = new_rows.evaluate(version, data)
        note(*data.notes, *new_rows.strangers(version, data.unfitted.classes, scores))
        result = _result(version, data.unfitted.classes, scores)
    else:
        other = opened(against, own_registry(reference, registry))
        source, needs_labels = sources.labelled(table), bool(target or required)
        result = _comparison(version, other, source, target, reading, needs_labels)
    return _judged(result, required) if required else result


def _comparison(
    version: Version,
    other: Version,
    source: Source,
    target: str | None,
    reading: ReadOptions,
    needs_labels: bool,
) -> dict[str, Any]:
    artifact = version.artifact
    layouts = [[*artifact.model.names, artifact.target or target or ""], *artifact.layouts]
    with open_for_model(source, artifact.model, layouts, reading) as table:
        changes = paired.changes(table, version.scorer, other.scorer, progress)
    if needs_labels or (artifact.target and table.position(artifact.target) is not None):
        try:
            both = on_same_rows(version, other, source, target, reading)
        except NoLabels:
            if needs_labels:
                raise
        else:
            return _result(version, both.classes, both.ours) | {
                "against": _result(other, both.classes, both.theirs),
                "differences": both.differences(),
                "changes": changes,
            }
    note(*table.notes, "There are no labels, so there are no metrics. --target names their column.")
    facts = {"rows": changes["rows"], "against": _named(other), "changes": changes}
    return _named(version) | facts


def on_same_rows(
    version: Version, other: Version, source: Source, target: str | None, reading: ReadOptions
) -> paired.Paired:
    with labelled_rows(version, source, target, reading, other) as data:
        both = paired.Paired(version.scorer, other.scorer, data)
    note(*data.notes)
    for each in (version, other):
        note(*new_rows.strangers(each, both.classes, both.ours))
    return both


def _judged(result: dict[str, Any], required: list[Requirement]) -> dict[str, Any]:
    scores = msgspec.convert({key: result[key] for key in Scores.__struct_fields__}, Scores)
    figures = by_name(scores, result["classes"])
    result["requirements"], failures = [], []
    for each in required:
        is_met = each.is_met(value := figures[each.metric])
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
    version: Version,
    source: Source,
    target: str | None,
    reading: ReadOptions,
    beside: Version | None = None,
) -> Iterator[Dataset]:
    artifact = version.artifact
    if not (target := target or artifact.target):
        raise UserError(f"{version} does not know its label's column. Name it with --target.")
    layouts = [artifact.columns, [*artifact.model.names, artifact.target or target]]
    with (
        open_for_model(source, artifact.model, layouts, reading) as table,
        for_model(
            table, artifact.model, target, progress, beside.artifact.model if beside else None
        ) as data,
    ):
        yield data


def evaluation(version: Version, data: Dataset) -> dict[str, Any]:
    return _result(version, data.unfitted.classes, new_rows.evaluate(version, data))


def _result(version: Version, classes: Sequence[Label], scores: Scores) -> dict[str, Any]:
    facts = {"rows": sum(map(sum, scores.confusion)), "classes": list(classes)}
    return {**_named(version), **facts, **msgspec.to_builtins(scores)}


def _named(version: Version) -> dict[str, Any]:
    return {"model": version.name, "version": version.number}
