"""What a version becomes by learning new labelled rows."""

import msgspec
from msgspec.structs import replace

from gnb.bayes.arrays import Label
from gnb.bayes.model import widened
from gnb.bayes.scoring import Scorer, outlier_limit
from gnb.errors import Damaged, UserError, listing
from gnb.registry import lineage, store
from gnb.registry.publishing import Draft
from gnb.registry.store import Version
from gnb.training.artifact import Origin, draft, provenance
from gnb.training.assessment.summary import extended
from gnb.training.data.dataset import Dataset
from gnb.training.data.limits import check_growth
from gnb.training.data.pooling import pooled
from gnb.training.fitting.methods import fitted
from gnb.training.recipe import Recipe


def _learned_checksums(version: Version) -> list[str]:
    """Return the checksum of each file whose rows a version holds, oldest first."""
    checksums: list[str] = []
    while True:
        made = version.artifact.provenance
        checksums[:0] = filter(None, [*made.earlier_checksums, made.data_checksum])
        parent = made.updated_from or 0
        if made.earlier_checksums or not 0 < parent < version.number:
            return checksums
        try:  # versions that 0.1.0 wrote name only the one that they came from
            version = store.load(version.folder.parents[1], version.name, parent)
        except Damaged:
            return checksums


def has_learned(version: Version, origin: Origin) -> bool:
    """Of a folder, one file is enough: a log that has grown since still holds the old rows."""
    return not {origin.checksum, *origin.parts}.isdisjoint(_learned_checksums(version))


def update(version: Version, data: Dataset, origin: Origin) -> Draft:
    artifact, old = version.artifact, version.artifact.model
    recipe = msgspec.convert({"target": ""} | artifact.provenance.options, Recipe)
    new_classes = [label for label in data.unfitted.classes if label not in old.classes]
    if new_classes and isinstance(recipe.priors, dict):
        raise UserError(
            f"{version} has fixed priors, and none for {listing(new_classes)}. "
            "Train anew with --priors for every class."
        )
    data = pooled(data, old)
    check_growth(old, data.unfitted)
    start = widened(old, data.unfitted.classes, data.unfitted.inputs)
    model = fitted(start, data.batches(), recipe)
    if data.size > sum(old.class_count):  # a few odd rows must not move the cut for all
        limit = outlier_limit(Scorer(model), data.sample.values)
        model = replace(model, outlier_limit=max(old.outlier_limit, limit))
    metrics, rows = artifact.metrics, artifact.provenance.rows
    if metrics and not metrics.inherited_from:
        metrics = replace(metrics, inherited_from=version.number)
    summary = version.summary
    if summary:
        weight = (summary.rows / rows) / (data.sample.size / data.size)
        summary = extended(summary, old, model, data.sample, weight)
    updated = replace(
        artifact,
        model=model,
        metrics=metrics,
        notes=[*data.notes, *_notes(version, recipe, new_classes)],
        provenance=replace(
            provenance(origin, rows + data.size, artifact.provenance.options),
            updated_from=version.number,
            earlier_checksums=[*_learned_checksums(version), *origin.remembered_parts],
            lineage=lineage.steps(version),
        ),
    )
    return draft(updated, summary, data.sample.values)


def _notes(version: Version, recipe: Recipe, new_classes: list[Label]) -> list[str]:
    old = version.artifact.model
    notes = [f"New classes: {listing(new_classes)}."] if new_classes else []
    transformed = any(each.transform for each in old.inputs)
    if transformed or recipe.search_smoothing or any(term.weight != 1 for term in old.terms):
        notes.append(
            "The transform, weights and smoothing stay as they were tuned; only the statistics "
            "have learned the new rows. To tune again, train on all rows."
        )
    if version.summary is None and old.smoothing.per_feature:
        notes.append(
            "The imported scaling is gone, so each feature is now smoothed on its own scale."
        )
    return notes
