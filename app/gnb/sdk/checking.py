"""`promote --check`: a version against the one that it would replace, on a labelled table."""

from pathlib import Path
from typing import Any

from gnb.errors import Damaged, NotFound, UserError
from gnb.registry import store
from gnb.registry.reference import check_name
from gnb.registry.store import Version
from gnb.sdk import sources
from gnb.sdk.caller import note
from gnb.sdk.evaluating import on_same_rows
from gnb.tables.options import ReadOptions
from gnb.training.artifact import Origin
from gnb.training.assessment.regressions import regressions
from gnb.training.update import has_learned


def check_promotion(
    root: Path, new: Version, alias: str, table: Any, target: str | None, reading: ReadOptions
) -> None:
    source, replaced = sources.labelled(table), f"{new.name}@{check_name(alias, 'alias')}"
    try:
        old = store.open_version(root, replaced)
    except (NotFound, Damaged):
        note(f"{replaced} names no usable version, so there was none to check against.")
        return
    if old.number == new.number:
        return
    both, origin = on_same_rows(new, old, source, target, reading), Origin.of(source)
    for each in (new, old):
        if has_learned(each, origin):
            rows = "some or all of these rows" if origin.parts else "these rows"
            note(f"{each} has learned {rows}, which flatters it. Check on rows new to both.")
    where = f"than {old} on the {both.rows:,} rows of {origin.name}"
    if found := regressions(both, new.artifact.model, old.artifact.model):
        raise UserError(
            f"{new} is clearly worse {where}: {'; '.join(found)}. To go ahead, add --force."
        )
    note(f"{new} is not clearly worse {where}.")
