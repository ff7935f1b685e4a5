"""The joint bell, and gaps as evidence."""

import json

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from gnb.bayes.terms.joint import Joint
from gnb.training.fitting import extra_terms
from tests.support import probabilities, table_of, twisted, write_csv


def train(registry, values, labels, *flags, name="m"):
    trained = registry.train(name, *table_of(values, labels), *flags)
    return trained, registry.version(f"{name}@latest")


def of_type(version, kind):
    return [term for term in version.artifact.model.terms if term.type == kind]


def test_the_joint_bell_is_kept_where_it_gains_and_training_says_so(registry):
    trained, version = train(registry, *twisted())
    naive, naive_version = train(registry, *twisted(), "--method", "naive", name="naive")

    accuracy, without = (each["metrics"]["held_out"]["accuracy"] for each in (trained, naive))
    assert accuracy > without + 0.1
    assert of_type(version, "joint") and not of_type(naive_version, "joint")
    assert "Kept the joint bell" in trained["notes"][0] and not naive["notes"]
    assert "Correlated features" not in [each["heading"] for each in trained["findings"]]


def test_it_is_left_out_where_features_are_independent(registry):
    random = np.random.default_rng(0)
    labels = random.integers(3, size=1_500)

    trained, version = train(registry, random.normal(labels[:, None] / 2, size=(1_500, 6)), labels)

    assert not of_type(version, "joint") and "Left out the joint bell" in trained["notes"][0]


def test_smoothing_the_single_bells_does_not_blur_a_thin_ridge(registry):
    random = np.random.default_rng(0)
    labels, along = random.integers(2, size=400), random.normal(size=400)
    values = np.column_stack([along, along + random.normal(labels / 5, 0.05)])

    trained, _ = train(registry, values, labels, "--var-smoothing", "1")

    assert trained["metrics"]["held_out"]["log_loss"] < 0.1


def test_missing_values_are_marginalised_exactly(registry):
    values, labels = twisted(width=9)
    _, version = train(registry, values, labels, "--transform", "none")
    [joint] = of_type(version, "joint")
    asked = np.where(
        np.random.default_rng(0).random((60, 9)) < np.linspace(0, 1, 60)[:, None],
        np.nan,
        values[:60],
    )

    scores = version.scorer.term_scores(asked.T)[-1] / joint.weight

    for row, own in zip((asked - joint.center) / joint.scale, scores.T, strict=True):
        at = np.flatnonzero(~np.isnan(row))
        bells = zip(np.array(joint.mean), np.array(joint.covariance), strict=True)
        logs = [
            stats.multivariate_normal(m[at], c[np.ix_(at, at)]).logpdf(row[at])
            for m, c in bells
            if at.size
        ]
        assert_allclose(own, logs or 0, atol=1e-8)


def test_shares_do_not_depend_on_the_columns_order_or_units(registry):
    values, labels = twisted(gaps=0.05)
    order, units = [2, 0, 3, 1], np.array([1e-4, 1, 1e6, 7])
    _, first = train(registry, values, labels)
    _, second = train(registry, (values * units)[:, order], labels, name="other")

    ours = first.scorer.contributions(values[:50].T)[:, order]
    theirs = second.scorer.contributions((values * units)[:50, order].T)

    assert of_type(second, "joint")
    assert_allclose(ours - ours[0], theirs - theirs[0], atol=0.02)


@pytest.mark.parametrize("transform", ["none", "yeo-johnson"])
def test_the_joblib_file_is_stock_scikit_learn_with_the_same_probabilities(registry, transform):
    values, labels = twisted()
    values *= [1e-5, 1, 1e7, 1]
    gappy = values.copy()
    gappy[(labels == 0) & (np.arange(400) % 2 == 0), 3] = np.nan
    _, version = train(registry, gappy, labels, "--transform", transform)

    estimator = joblib.load(version.folder / "model.joblib")

    assert of_type(version, "missingness")
    assert (
        type(estimator if transform == "none" else estimator[-1]) is QuadraticDiscriminantAnalysis
    )
    assert_allclose(
        estimator.predict_proba(values), probabilities(version.scorer, values), atol=1e-9
    )


def test_duplicates_a_one_row_class_and_far_outliers_get_sane_answers(registry):
    values, labels = twisted()
    values = np.c_[values, values[:, 0], values[:, 0] + values[:, 1]]
    values[0], labels[0] = 500, 3
    trained, version = train(registry, values, labels, "--transform", "none")
    far = np.repeat(values[1:5], 3, axis=0)
    far[:, 2] = [1e5, -1e18, 1e308] * 4

    prediction = version.scorer.predict(np.vstack([far, values[:1]]).T)

    assert of_type(version, "joint") and trained["metrics"]["held_out"]["accuracy"] > 0.7
    assert_allclose(prediction.probabilities.sum(axis=0), 1)
    assert prediction.outliers[:-1].all() and prediction.best[-1] == 3
    assert np.isfinite(version.scorer.contributions(far.T)).all()


def test_a_small_class_stores_no_covariance_of_its_own(registry, tmp_path):
    values, labels = twisted()
    labels[:3], labels[3:5] = 3, 4
    _, version = train(registry, values, labels)
    header, rows = table_of(values[:4] + 1, np.full(4, 5))
    registry.run("update", "m", write_csv(tmp_path / "more.csv", header, rows))

    stored = json.loads((registry.version("m@2").folder / "model.json").read_text())
    comoments = np.array(stored["model"]["terms"][-1]["comoments"])

    pooled = comoments[:3].sum(axis=0) / (395 - 3)
    assert_allclose(comoments[3:], np.multiply.outer([2, 1, 3], pooled))
    assert_allclose(of_type(version, "joint")[0].comoments, comoments[:5])


def test_past_its_size_it_covers_the_numbers_that_separate_best(registry, monkeypatch):
    monkeypatch.setattr(extra_terms, "MAX_JOINT_INPUTS", 3)
    values, labels = twisted(width=6)
    values[:, 0] += labels * 4
    values[:, 2:5] = np.random.default_rng(1).normal(size=(400, 3))

    _, version = train(registry, values, labels)

    assert isinstance(joint := version.artifact.model.terms[-1], Joint)
    assert joint.inputs == (0, 1, 5)


def loans():
    """A score that most bad loans lack, and an income that any loan may."""
    random = np.random.default_rng(0)
    labels = (random.random(1_000) < 0.4).astype(int)
    values = random.normal(labels[:, None] / 2, size=(1_000, 3))
    values[random.random(1_000) < np.where(labels, 0.9, 0.1), 0] = np.nan
    values[random.random(1_000) < 0.2, 1] = np.nan
    return values, labels


def test_a_gap_is_evidence_only_where_training_shows_it(registry):
    trained, version = train(registry, *loans())

    [term] = of_type(version, "missingness")
    assert term.inputs == (0,) and term.rates == pytest.approx([0.1, 0.9], abs=0.03)
    assert trained["metrics"]["held_out"]["accuracy"] > 0.88
    pushes = np.diff(version.scorer.contributions(np.full((3, 1), np.nan))[..., 0], axis=0)[0]
    assert pushes[0] > 1.5 and not pushes[1:].any()


@pytest.mark.parametrize("flags", [["--method", "plain"], ["--impute", "mean"]])
def test_plain_and_imputing_models_take_no_evidence_from_gaps(registry, flags):
    assert not of_type(train(registry, *loans(), *flags)[1], "missingness")
