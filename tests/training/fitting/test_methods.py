import json
import subprocess

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler

from gnb.training.assessment.scores import Tally
from gnb.training.data import rows as sampling
from gnb.training.data import spool
from tests.support import GNB, birds, environment, probabilities, table_of, write_csv

PLAIN = ("--method", "plain")


def train(registry, values, labels, *flags, name="m"):
    return registry.train(name, *table_of(values, labels), *flags)


def with_gaps(values):
    return np.where(np.random.default_rng(0).random(values.shape) < 0.1, np.nan, values)


@pytest.mark.parametrize(
    ("flags", "gaps", "oracle", "tolerance"),
    [
        ([], False, GaussianNB(), 1e-9),
        (["--var-smoothing", "0.01"], False, GaussianNB(var_smoothing=0.01), 1e-9),
        (["--impute", "mean"], True, make_pipeline(SimpleImputer(), GaussianNB()), 1e-9),
        (
            ["--transform", "standardize"],
            False,
            make_pipeline(StandardScaler(), GaussianNB()),
            1e-9,
        ),
        (
            ["--transform", "yeo-johnson"],
            False,
            make_pipeline(StandardScaler(), PowerTransformer(), GaussianNB()),
            1e-3,
        ),
    ],
)
def test_plain_is_scikit_learn(registry, flags, gaps, oracle, tolerance):
    values, labels = load_wine(return_X_y=True)
    values = with_gaps(values) if gaps else values
    train(registry, values, labels, *PLAIN, *flags)

    ours = probabilities(registry.version("m").scorer, values)

    assert_allclose(ours, oracle.fit(values, labels).predict_proba(values), atol=tolerance)


def test_a_held_out_part_is_scikit_learns_split(registry):
    trained = train(
        registry, *load_iris(return_X_y=True), *PLAIN, "--test-size", "0.3", "--seed", "42"
    )

    assert trained["metrics"]["held_out"]["confusion"] == [[19, 0, 0], [0, 12, 1], [0, 0, 13]]
    assert trained["provenance"]["rows"] == 105


def test_auto_beats_stock_and_folds_into_a_stock_estimator(registry):
    values, labels = load_breast_cancer(return_X_y=True)

    scores = train(registry, values, labels)["metrics"]

    assert scores["held_out"]["accuracy"] > scores["stock"]["accuracy"] + 0.015
    assert scores["held_out"]["log_loss"] < scores["stock"]["log_loss"] / 3
    version = registry.version("m")
    estimator = joblib.load(version.folder / "model.joblib")
    assert_allclose(
        estimator.predict_proba(values), probabilities(version.scorer, values), atol=1e-9
    )
    assert b"gnb." not in (version.folder / "model.joblib").read_bytes()


def test_a_repeated_column_leaves_auto_calibrated(registry):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=2000)
    train(registry, np.tile(random.normal(labels)[:, None], 10), labels)

    chance = probabilities(registry.version("m").scorer, [[1.5] * 10])[0, 1]

    assert chance == pytest.approx(1 / (1 + np.exp(-1)), abs=0.04)


def test_auto_does_not_depend_on_units(registry):
    values, labels = load_wine(return_X_y=True)
    converted = values * 10.0 ** np.arange(-6, 7) + 10.0 ** np.arange(-6, 7)
    train(registry, values, labels)
    train(registry, converted, labels, name="converted")

    ours = probabilities(registry.version("converted").scorer, converted)

    assert_allclose(ours, probabilities(registry.version("m").scorer, values), atol=0.01)


def test_metrics_of_pure_noise_show_no_skill(registry):
    random = np.random.default_rng(1)

    scores = train(registry, random.normal(size=(120, 80)), np.arange(120) % 2, *PLAIN)["metrics"]
    tuned = train(registry, random.normal(size=(120, 80)), np.arange(120) % 2)["metrics"]

    assert scores["training_accuracy"] > 0.8
    assert max(scores["held_out"]["accuracy"], tuned["held_out"]["accuracy"]) < 0.62


def test_a_transform_does_not_depend_on_the_processor(registry, tmp_path):
    """NumPy's vector instructions sort equal values into another order."""
    labels = np.arange(6_000) % 2
    values = np.random.default_rng(0).lognormal(labels, 0.5).round(1)[:, None]
    file = write_csv(tmp_path / "m.csv", *table_of(values, labels))
    command = [GNB, "train", file, "--target", "y", "--transform", "yeo-johnson"]
    extensions = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])

    for disabled in ([], extensions):
        variables = {"NPY_DISABLE_CPU_FEATURES": " ".join(disabled)}
        subprocess.run(command, env=environment(registry=registry.path) | variables, check=True)

    first, second = (registry.version(f"m@{at}").artifact.model.inputs[0] for at in (1, 2))
    assert first.transform.power == second.transform.power


def test_the_same_file_and_seed_give_the_same_model(registry):
    for name in ("a", "b"):
        registry.train(name, *birds())

    first, second = (registry.version(name) for name in "ab")

    assert (first.artifact.model, first.artifact.metrics, first.summary) == (
        second.artifact.model,
        second.artifact.metrics,
        second.summary,
    )


@pytest.mark.parametrize("flags", [PLAIN, ("--transform", "none")])
def test_a_large_table_is_searched_on_a_sample_and_learned_whole(registry, monkeypatch, flags):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 2_000)
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 1_000)
    labels = np.repeat([2, 0, 1], [60_000, 60_000, 3])  # sorted, and with a rare class last
    values = np.random.default_rng(0).normal(labels[:, None], size=(len(labels), 2))

    trained = train(registry, values, labels, *flags)

    assert "on a sample of 120,003 rows" in trained["metrics"]["method"]
    means = np.transpose([f.theta for f in registry.version("m").artifact.model.terms])
    assert_allclose(means, GaussianNB().fit(values, labels).theta_, atol=1e-12)


@pytest.mark.parametrize("flags", [PLAIN, (), ("--transform", "yeo-johnson")])
def test_few_ordinary_rows_of_a_skewed_table_are_outliers(registry, flags):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=12_000)
    values = random.lognormal(labels[:, None] / 2, size=(len(labels), 6))
    train(registry, values[:2000], labels[:2000], *flags)

    assert registry.version("m").scorer.predict(values[2000:].T).outliers.mean() <= 0.01


@pytest.mark.parametrize("flags", [PLAIN, (), ("--transform", "yeo-johnson")])
def test_an_iris_in_millimetres_is_always_an_outlier(registry, flags):
    values, labels = load_iris(return_X_y=True)
    train(registry, values, labels, *flags)

    assert registry.version("m").scorer.predict(values.T * 10).outliers.all()


def test_a_version_holds_no_row_and_no_extreme_value(registry):
    random = np.random.default_rng(0)
    labels = np.arange(101) % 2
    values = np.round(random.lognormal(labels[:, None], size=(101, 3)), 6)
    values[0] = np.median(values[1:], axis=0).round(1)  # a row that is the median

    trained = train(registry, values, labels)

    folder = registry.version("m").folder
    text = (folder / "model.json").read_text() + (folder / "summary.json").read_text()
    assert not [value for value in (*values.min(axis=0), *values.max(axis=0)) if str(value) in text]
    assert [feature["example"] for feature in trained["features"]] not in values.tolist()
    pairs = json.loads((folder / "summary.json").read_text())["pairs"]
    assert min(cell[3] for pair in pairs for cell in pair["cells"]) >= 5


def test_scores_equal_scikit_learns():
    random = np.random.default_rng(0)
    chances = random.dirichlet([1, 1, 1], 500)
    labels = np.array([random.choice(3, p=row) for row in chances])
    best, tally = chances.argmax(axis=1), Tally(3)
    tally.add(chances[:200].T, labels[:200])
    tally.add(chances[200:].T, labels[200:])

    ours = tally.scores()

    assert ours.accuracy == metrics.accuracy_score(labels, best)
    assert ours.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(labels, best))
    assert ours.log_loss == pytest.approx(metrics.log_loss(labels, chances))
    assert ours.precision == pytest.approx(metrics.precision_score(labels, best, average=None))
    assert ours.confusion == metrics.confusion_matrix(labels, best).tolist()
    gaps = np.bincount(
        (chances.max(axis=1) * 10).astype(int), chances.max(axis=1) - (best == labels)
    )
    assert ours.calibration_error == pytest.approx(np.abs(gaps).sum() / 500)
