import json
import warnings

import joblib
import msgspec
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gnb.registry import files
from gnb.training.examples import cohorts
from tests.support import EXAMPLES, probabilities

VERSIONS = ["iris/1", "diabetes/1", "diabetes/2", "asthma/1"]


def leaves(content, path=""):
    if not isinstance(content, dict | list):
        return {path: content}
    items = content.items() if isinstance(content, dict) else enumerate(content)
    return {at: leaf for key, value in items for at, leaf in leaves(value, f"{path}/{key}").items()}


def lasting_content(folder):
    artifact = files.verify(folder)
    model = msgspec.to_builtins(artifact)
    del model["files"], model["provenance"]["created"], model["provenance"]["libraries"]
    return leaves(json.loads(msgspec.json.encode([model, files.read_summary(folder, artifact)])))


def test_retraining_gives_the_committed_examples(registry):
    registry.run("examples")

    for version in VERSIONS:
        files.verify(EXAMPLES / version)
        assert lasting_content(registry.path / version) == {
            at: pytest.approx(leaf, rel=1e-6, abs=1e-9) if isinstance(leaf, float) else leaf
            for at, leaf in lasting_content(EXAMPLES / version).items()
        }
    assert "stays as it is" in registry.run("examples").stderr
    assert [model["versions"] for model in registry.json("list")["models"]] == [[1], [1, 2], [1]]


def test_iris_is_the_textbook_model(examples):
    values, test, labels, _ = train_test_split(
        *load_iris(return_X_y=True), test_size=0.3, random_state=42
    )
    scores = examples.json("show", "iris")["metrics"]["held_out"]

    assert scores["accuracy"] == 0.9777777777777777
    assert scores["confusion"] == [[19, 0, 0], [0, 12, 1], [0, 0, 13]]
    expected = GaussianNB().fit(values, labels).predict_proba(test)
    assert_allclose(probabilities(examples.version("iris").scorer, test), expected, atol=1e-9)


def test_asthma_is_a_standardised_gaussian_nb(examples):
    rows = cohorts.asthma()
    values, test, labels, truth = train_test_split(
        rows.values.T, rows.labels, test_size=0.3, random_state=42
    )
    oracle = make_pipeline(StandardScaler(), GaussianNB()).fit(values, labels)
    version = examples.version("asthma")

    assert_allclose(probabilities(version.scorer, test), oracle.predict_proba(test), atol=1e-9)
    assert version.artifact.metrics.held_out.accuracy == oracle.score(test, truth)
    assert 0.656 <= oracle.score(test, truth) <= 0.778
    assert (rows.values[0] < 0).any()


@pytest.mark.parametrize("reference", ["diabetes@1", "diabetes@2"])
def test_in_diabetes_zero_is_not_measured_except_for_pregnancies(examples, reference):
    version = examples.version(reference)
    rows = [[0, 120, 0, 0, 0, 30, 0.4, 30], [0, 120, *[np.nan] * 3, 30, 0.4, 30]]

    zeros, gaps, no_count = probabilities(version.scorer, [*rows, [np.nan, *rows[1][1:]]])

    assert_allclose(zeros, gaps)
    assert abs(no_count[0] - gaps[0]) > 0.01
    assert (
        "synthetic" in version.artifact.description
        and "synthetic" in version.artifact.metrics.method
    )
    assert "not for clinical use" in version.artifact.description


@pytest.mark.parametrize("folder", VERSIONS)
def test_the_joblib_file_gives_the_served_probabilities(examples, folder):
    version = examples.version(folder.replace("/", "@"))
    model = version.artifact.model
    rows = np.outer([0.8, 1, 1.3], [feature.example for feature in model.inputs])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        estimator = joblib.load(version.folder / "model.joblib")

    assert tuple(estimator.classes_) == model.classes
    assert_allclose(estimator.predict_proba(rows), probabilities(version.scorer, rows), atol=1e-9)
