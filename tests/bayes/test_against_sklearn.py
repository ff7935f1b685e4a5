import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

from tests.support import probabilities, textbook

POINTS = [[-2, -1], [-1, -1], [-1, -2], [1, 1], [1, 2], [2, 1]]
SIDES = [1, 1, 1, 2, 2, 2]


@given(
    seed=st.integers(0, 2**32 - 1),
    rows=st.integers(3, 60),
    width=st.integers(1, 40),
    classes=st.integers(2, 12),
    exponent=st.integers(-12, 12),
)
def test_textbook_model_equals_gaussian_nb(seed, rows, width, classes, exponent):
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(classes), random.integers(3, rows + 1, classes))
    scales = 10.0 ** (exponent + random.uniform(-3, 3, width))
    centres = random.normal(size=(classes, width))
    values = (random.normal(size=(len(labels), width)) + centres[labels]) * scales
    asked = random.normal(size=(300, width)) * 2 * scales

    ours, theirs = textbook(values, labels), GaussianNB().fit(values, labels)

    features = ours.model.terms
    assert_allclose(
        np.transpose([f.theta for f in features]) / scales, theirs.theta_ / scales, atol=1e-13
    )
    assert_allclose(np.transpose([f.var for f in features]), theirs.var_, rtol=1e-11)
    assert_allclose(ours.model.class_prior, theirs.class_prior_, rtol=1e-14)
    assert_allclose(probabilities(ours, asked), theirs.predict_proba(asked), rtol=0, atol=1e-9)


def test_six_separable_points_are_classified():
    assert (
        probabilities(textbook(POINTS, SIDES), POINTS).argmax(axis=1).tolist() == [0] * 3 + [1] * 3
    )


def test_normalised_scores_are_the_log_probabilities():
    scorer = textbook(POINTS, SIDES)
    joint = scorer.baseline + scorer.contributions(np.array(POINTS, dtype=float).T).sum(axis=1)
    oracle = GaussianNB().fit(POINTS, SIDES)

    assert_allclose(joint.T, oracle.predict_joint_log_proba(POINTS))
    assert_allclose((joint - np.logaddexp(*joint)).T, oracle.predict_log_proba(POINTS), atol=1e-8)
    assert_allclose(
        np.log(probabilities(scorer, POINTS)), oracle.predict_log_proba(POINTS), atol=1e-8
    )


def test_learned_priors_are_the_class_frequencies():
    assert textbook([*POINTS, [3, 3], [3, 2]], [*SIDES, 2, 2]).model.class_prior == (3 / 8, 5 / 8)


def test_given_priors_are_kept_and_give_the_pinned_posterior():
    scorer = textbook(POINTS, SIDES, {"1": 0.3, "2": 0.7})

    assert scorer.model.class_prior == (0.3, 0.7)
    assert_allclose(
        probabilities(scorer, [[-0.1, -0.1]]), [[0.8253036621616, 0.1746963378383]], atol=1e-8
    )


def test_a_lopsided_prior_flips_a_borderline_point():
    assert probabilities(textbook(POINTS, SIDES), [[-0.1, -0.1]]).argmax() == 0
    assert (
        probabilities(textbook(POINTS, SIDES, {"1": 0.01, "2": 0.99}), [[-0.1, -0.1]]).argmax() == 1
    )


@pytest.mark.parametrize("factor", [1e-10, 1e10])
def test_other_units_give_the_same_probabilities(factor):
    values, labels = load_iris(return_X_y=True)

    scaled = probabilities(textbook(values * factor, labels), values * factor)

    assert_allclose(scaled, probabilities(textbook(values, labels), values), atol=1e-9)
