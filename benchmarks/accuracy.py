"""python -m benchmarks.accuracy FOLDER: the default method beside scikit-learn's models.

FOLDER/INDEX.tsv has the columns `file` and `target`. A target that starts with "last" is the last
column, and a row that says "not benchmarked" is skipped.
"""

import argparse
import csv
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec.structs import replace
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import machine
from gnb.bayes.model import Model
from gnb.bayes.scoring import Scorer, outlier_limit
from gnb.tables.reading import open_table
from gnb.training.assessment.scores import Tally
from gnb.training.data.loading import for_training
from gnb.training.data.planning import own_terms
from gnb.training.data.rows import Rows
from gnb.training.fitting.methods import choose, fitted
from gnb.training.recipe import Recipe

PEERS = {
    "`GaussianNB()`": make_pipeline(SimpleImputer(), GaussianNB()),
    "Logistic regression": make_pipeline(
        SimpleImputer(), StandardScaler(), LogisticRegression(max_iter=2_000)
    ),
    "Random forest": make_pipeline(SimpleImputer(), RandomForestClassifier(random_state=0)),
    "Gradient boosting": make_pipeline(
        SimpleImputer(), HistGradientBoostingClassifier(random_state=0)
    ),
}
COLUMNS = ["gnb", "`--method naive`", *PEERS]


def numeric_columns(file: Path, recipe: Recipe) -> tuple[Model, Rows]:
    with (
        open_table(file, [recipe.target]) as table,
        for_training(table, recipe, lambda _: None) as data,
    ):
        kept = [at for at, feature in enumerate(data.unfitted.inputs) if feature.is_number]
        inputs = tuple(data.unfitted.inputs[at] for at in kept)
        unfitted = replace(data.unfitted, inputs=inputs, terms=own_terms(inputs))
        return unfitted, Rows(data.sample.values[kept], data.sample.labels)


def figures(unfitted: Model, rows: Rows, recipe: Recipe) -> tuple[list[list[float]], float]:
    """Return four scores for each of the columns, and our share of held-out outliers."""
    tallies, outliers = [Tally(len(unfitted.classes)) for _ in COLUMNS], 0
    for parts in StratifiedKFold(5, shuffle=True, random_state=0).split(rows.labels, rows.labels):
        training, test = map(rows.take, parts)
        model, naive = (
            fitted(choose(unfitted, training, each).unfitted, [training], each)
            for each in (recipe, replace(recipe, method="naive"))
        )
        model = replace(model, outlier_limit=outlier_limit(Scorer(model), training.values))
        prediction = Scorer(model).predict(test.values)
        tallies[0].add(prediction.probabilities, test.labels)
        outliers += prediction.outliers.sum()
        tallies[1].add(Scorer(naive).predict(test.values).probabilities, test.labels)
        for tally, peer in zip(tallies[2:], PEERS.values(), strict=True):
            probabilities = np.zeros_like(prediction.probabilities)
            peer.fit(training.values.T, training.labels)
            probabilities[peer.classes_] = peer.predict_proba(test.values.T).T
            tally.add(probabilities, test.labels)
    every = [tally.scores() for tally in tallies]
    return [
        [s.accuracy, s.log_loss, s.balanced_accuracy, s.calibration_error] for s in every
    ], outliers / rows.size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="FILE=COLUMN", help="an id with no name"
    )
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "The least populated class")
    with (arguments.folder / "INDEX.tsv").open() as index:
        entries = [
            row
            for row in csv.DictReader(index, delimiter="\t")
            if "not benchmarked" not in str(row)
        ]
    print(f"| Table | {' | '.join(COLUMNS)} | Outliers | `gnb train` |")
    print(f"|---|{'---|' * len(COLUMNS)}--:|--:|")
    every = []
    for entry in entries:
        file = (arguments.folder / entry["file"]).resolve()
        target = "last" if entry["target"].startswith("last ") else entry["target"]
        ignored = (
            each.partition("=")[2] for each in arguments.ignore if each.startswith(f"{file.name}=")
        )
        recipe = Recipe(target=target, ignore=tuple(ignored))
        scores, outliers = figures(*numeric_columns(file, recipe), recipe)
        with TemporaryDirectory() as folder:
            seconds, _ = machine.run([machine.GNB, "train", file, "--target", target], Path(folder))
        every.append(scores)
        cells = " | ".join(f"{accuracy:.3f} / {loss:.3f}" for accuracy, loss, *_ in scores)
        print(f"| {file.stem} | {cells} | {outliers:.1%} | {seconds:.1f} s |", flush=True)
    names = ["accuracy", "log loss", "balanced accuracy", "calibration error"]
    for name, means in zip(names, np.mean(every, axis=0).T, strict=True):
        print(f"| **Mean {name}** | {' | '.join(f'{mean:.3f}' for mean in means)} | | |")


if __name__ == "__main__":
    main()
