"""The recipes of the example models."""

import hashlib
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace
from sklearn.datasets import load_iris

from gnb.bayes.inputs import Input
from gnb.bayes.model import Model
from gnb.registry.publishing import Draft
from gnb.training.artifact import Origin
from gnb.training.data.dataset import Dataset
from gnb.training.data.planning import own_terms
from gnb.training.data.rows import Rows
from gnb.training.examples import cohorts
from gnb.training.recipe import Recipe
from gnb.training.train import train

_TEXTBOOK = Recipe(target="", method="plain", test_size=0.3, seed=42)
_DEMONSTRATION = "A demonstration, not for clinical use."


def _unfitted(classes: tuple[str, ...], inputs: tuple[Input, ...]) -> Model:
    return Model(classes=classes, inputs=inputs, terms=own_terms(inputs))


_IRIS = _unfitted(
    classes=("setosa", "versicolor", "virginica"),
    inputs=tuple(
        Input(name=f"{part}_{size}", description=f"{size.title()} of the {part}", unit="cm")
        for part in ("sepal", "petal")
        for size in ("length", "width")
    ),
)
_ASTHMA = _unfitted(
    classes=("no_asthma", "possible_asthma", "asthma"),
    inputs=(
        Input(name="FeNO", description="Exhaled nitric oxide", unit="ppb"),
        Input(name="FEV1", description="Forced expiratory volume in one second", unit="L"),
        Input(name="BD", description="Bronchodilation", unit="mL"),
    ),
)
_ZERO_IS_MISSING = ("Glucose", "BloodPressure", "SkinThickness", "Insulin", "BMI")
_DIABETES = _unfitted(
    classes=("no_diabetes", "diabetes"),
    inputs=tuple(
        Input(
            name=name,
            description=description,
            unit=unit,
            missing_values=(0.0,) if name in _ZERO_IS_MISSING else (),
        )
        for name, description, unit in [
            ("Pregnancies", "Number of pregnancies", ""),
            ("Glucose", "Plasma glucose, two hours into a tolerance test", "mg/dL"),
            ("BloodPressure", "Diastolic blood pressure", "mmHg"),
            ("SkinThickness", "Triceps skin fold", "mm"),
            ("Insulin", "Serum insulin, two hours into the test", "µU/mL"),
            ("BMI", "Body mass index", "kg/m²"),
            ("DiabetesPedigreeFunction", "Score of diabetes in the family", ""),
            ("Age", "Age", "years"),
        ]
    ),
)


def examples() -> Iterator[tuple[str, list[Draft]]]:
    """Yield each model's name and versions."""
    values, labels = load_iris(return_X_y=True)
    iris = Dataset.of(_IRIS, "species", Rows(values.T.copy(), labels))
    about = "Three species of iris, by four measurements of the flower (Anderson; Fisher, 1936)."
    yield "iris", [_version(iris, _TEXTBOOK, "sklearn.datasets.load_iris", about)]

    diabetes = Dataset.of(_DIABETES, "Outcome", cohorts.diabetes())
    about = (
        "Diabetes, from a synthetic cohort drawn from the summary statistics of the Pima table "
        f"(NIDDK; Smith et al., 1988). {_DEMONSTRATION}"
    )
    textbook = replace(_TEXTBOOK, zero_is_missing=_ZERO_IS_MISSING)
    searched = replace(textbook, transform="yeo-johnson", search_smoothing=True)
    yield (
        "diabetes",
        [_version(diabetes, each, "synthetic", about) for each in (textbook, searched)],
    )

    asthma = Dataset.of(_ASTHMA, "diagnosis", cohorts.asthma())
    about = f"Asthma, from three breathing tests of a synthetic cohort. {_DEMONSTRATION}"
    yield (
        "asthma",
        [_version(asthma, replace(_TEXTBOOK, transform="standardize"), "synthetic", about)],
    )


def _version(data: Dataset, recipe: Recipe, source: str, description: str) -> Draft:
    table = np.vstack([data.sample.values, data.sample.labels])
    digest = hashlib.sha256(table.round(6).astype("<f8").tobytes()).hexdigest()
    origin = Origin(source, f"sha256:{digest}")
    draft = train(data, replace(recipe, target=data.target), origin, description, lambda _: None)
    if source != "synthetic" or not (metrics := draft.artifact.metrics):
        return draft
    metrics = replace(metrics, method=f"{metrics.method} of synthetic rows")
    return Draft(replace(draft.artifact, metrics=metrics), draft.summary, draft.joblib)
