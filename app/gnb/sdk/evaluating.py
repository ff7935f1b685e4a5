"""Measuring versions on a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from gnb.errors import UserError
from gnb.registry.store import Version
from gnb.sdk import keywords, sources
from gnb.sdk.caller import note, progress
from gnb.sdk.keywords import PathLike, public
from gnb.sdk.sources import Source
from gnb.sdk.versions import Named, opened
from gnb.tables.observations import open_for_model
from gnb.tables.options import ReadOptions
from gnb.training.assessment import new_rows
from gnb.training.data.dataset import Dataset
from gnb.training.data.loading import for_model


@public
def evaluate(
    reference: Named,
    table: Any,
    *,
    target: str | None = None,
    registry: PathLike | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Return a version's `accuracy` and other scores on a labelled table.

    `target` defaults to training's. `options` say how to read a file, as in `gnb.predict`.
    """
    version, reading = opened(reference, registry), keywords.reading(options)
    with labelled_rows(version, sources.labelled(table), target, reading) as data:
        result = evaluation(version, data)
    note(*data.notes, *new_rows.strangers(version, data))
    return result


@contextmanager
def labelled_rows(
    version: Version, source: Source, target: str | None, reading: ReadOptions
) -> Iterator[Dataset]:
    artifact = version.artifact
    if not (target := target or artifact.target):
        raise UserError(f"{version} does not know its label's column. Name it with --target.")
    layouts = [artifact.columns, [*artifact.model.names, artifact.target or target]]
    with (
        open_for_model(source, artifact.model, layouts, reading) as table,
        for_model(table, artifact.model, target, progress) as data,
    ):
        yield data


def evaluation(version: Version, data: Dataset) -> dict[str, Any]:
    facts = {"model": version.name, "version": version.number, "rows": data.size}
    scores = msgspec.to_builtins(new_rows.evaluate(version, data))
    return {**facts, "classes": list(data.unfitted.classes), **scores}
