"""Training: from a dataset to a version that is ready to publish."""

import dataclasses

import msgspec
from msgspec.structs import replace

from gnb.bayes.scoring import Scorer, outlier_limit
from gnb.registry.publishing import Draft
from gnb.registry.records import Artifact
from gnb.training.artifact import Origin, draft, provenance
from gnb.training.assessment import evaluation
from gnb.training.assessment.example_values import with_example
from gnb.training.assessment.summary import summarise
from gnb.training.data.dataset import Dataset
from gnb.training.data.survey import Progress
from gnb.training.fitting.methods import choose, fitted
from gnb.training.recipe import Recipe


def train(
    data: Dataset, recipe: Recipe, origin: Origin, description: str, progress: Progress
) -> Draft:
    test = None
    if recipe.test_size:
        data, test = data.split(recipe.test_size, recipe.seed)
    progress(f"Fitting {data.size:,} rows")
    choice = choose(data.unfitted, data.sample, recipe)
    model = with_example(fitted(choice.unfitted, data.batches(), recipe), data.sample)
    model = replace(model, outlier_limit=outlier_limit(Scorer(model), data.sample.values))
    measured = (
        evaluation.hold_out(data, test, model, recipe)
        if test
        else evaluation.cross_validate(data, model, recipe, progress)
    )
    notes = [*data.notes, *filter(None, [choice.note])]
    metrics, held_out = measured or (None, None)
    if metrics is None:
        notes.append("There are too few rows to hold any out, so there are no metrics.")
    artifact = Artifact(
        description=description,
        target=data.target,
        columns=data.columns,
        model=model,
        metrics=metrics,
        notes=notes,
        provenance=provenance(origin, data.size, msgspec.to_builtins(recipe)),
    )
    summary = summarise(model, data.sample, choice.curve)
    if held_out:
        summary = replace(summary, held_out=held_out.binned())
    return dataclasses.replace(draft(artifact, summary, data.sample.values), held_out=held_out)
