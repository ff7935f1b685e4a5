"""Training: from a dataset to a version that is ready to publish."""

import msgspec
from msgspec.structs import replace

from app.bayes.scoring import Scorer, outlier_limit
from app.registry.publishing import Draft
from app.registry.records import Artifact
from app.training import drafting, evaluation
from app.training.dataset import Dataset
from app.training.example_values import with_example
from app.training.methods import choose, fitted
from app.training.recipe import Recipe
from app.training.summarising import summarise
from app.training.survey import Progress


def train(
    data: Dataset, recipe: Recipe, origin: drafting.Origin, description: str, progress: Progress
) -> Draft:
    test = None
    if recipe.test_size:
        data, test = data.split(recipe.test_size, recipe.seed)
    progress(f"Fitting {data.size:,} rows")
    choice = choose(data.blank, data.sample, recipe)
    model = with_example(fitted(choice.blank, data.batches(), recipe), data.sample)
    model = replace(model, outlier_limit=outlier_limit(Scorer(model), data.sample.values))
    metrics = (
        evaluation.hold_out(data, test, model, recipe)
        if test
        else evaluation.cross_validate(data, model, recipe, progress)
    )
    notes = [*data.notes, *filter(None, [choice.note])]
    if metrics is None:
        notes.append("There are too few rows to hold any out, so there are no metrics.")
    artifact = Artifact(
        description=description,
        target=data.target,
        columns=data.columns,
        model=model,
        metrics=metrics,
        notes=notes,
        provenance=drafting.provenance(origin, data.size, msgspec.to_builtins(recipe)),
    )
    return drafting.draft(artifact, summarise(model, data.sample, choice.curve), data.sample.values)
