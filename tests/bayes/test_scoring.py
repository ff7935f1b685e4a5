import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

from gnb.bayes.categories import UNKNOWN, Codes
from gnb.bayes.inputs import Input
from gnb.bayes.model import Model, fit, learn
from gnb.bayes.scoring import Scorer
from gnb.bayes.terms.gaussian import Gaussian
from tests.support import probabilities, textbook

IRIS, SPECIES = load_iris(return_X_y=True)


def test_iris_log_probabilities_of_the_worked_example():
    logs = np.log(probabilities(textbook(IRIS, SPECIES), [[5.0, 3.2, 1.5, 0.3]]))

    assert_allclose(logs, [[0, -35.444504, -53.283858]], atol=1e-6)


def test_asthma_posterior_of_the_worked_example():
    curves = {
        "FEV1": [(4.70, 1.08), (3.70, 1.13), (3.01, 1.22)],
        "FeNO": [(19.71, 19.29), (42.34, 19.85), (61.78, 21.39)],
        "BD": [(152.59, 50.33), (199.14, 50.81), (256.13, 47.04)],
    }
    inputs = tuple(Input(name=name) for name in curves)
    terms = tuple(
        Gaussian(inputs=(row,), theta=tuple(m for m, _ in pairs), var=tuple(d**2 for _, d in pairs))
        for row, pairs in enumerate(curves.values())
    )
    scorer = Scorer(
        Model(
            classes=(0, 1, 2), inputs=inputs, terms=terms, class_prior=(1 / 3,) * 3, bias=(0,) * 3
        )
    )
    row = np.array([[2.75], [27], [125]])

    posterior = [0.48025560789786736, 0.5057549566226964, 0.013989435479436194]
    densities = [0.07237350450545216, 0.247944311905203, 0.3196596825408855]
    assert_allclose(scorer.predict(row).probabilities[:, 0], posterior, rtol=1e-12)
    assert_allclose(np.exp(scorer.contributions(row)[:, 0, 0]), densities, rtol=1e-12)


def test_a_missing_value_gives_the_model_without_that_feature():
    gappy = IRIS.copy()
    gappy[:, 1] = np.nan
    rest = np.delete(IRIS, 1, axis=1)

    expected = GaussianNB().fit(rest, SPECIES).predict_proba(rest)

    assert_allclose(probabilities(textbook(IRIS, SPECIES), gappy), expected, atol=1e-12)


@pytest.mark.parametrize("far", [1e5, -1e18, 1e308])
def test_a_term_that_all_classes_share_does_not_drown_the_others(far):
    scorer = textbook([(1, 0.1), (2, 0.1), (3, 0.1), (4, 0.1)], list("aabb"))

    assert probabilities(scorer, [[3.5, far]])[0, 1] == pytest.approx(0.99966, abs=1e-5)


def test_a_term_that_the_leading_classes_share_does_not_drown_the_others():
    scorer = textbook([(1, 0), (2, 0), (3, 0), (4, 0), (1, 1), (4, 1)], list("aabbcc"))

    assert probabilities(scorer, [[3.5, -1e5]])[0, 1] == pytest.approx(0.99966, abs=1e-5)


def test_large_close_values_keep_their_precision():
    scorer = textbook([20000000.2, 20000000.4, 20000000.6, 20000000.8], list("aabb"))

    assert probabilities(scorer, [[20000000.45]])[0, 0] == pytest.approx(
        1 / (1 + np.exp(-2)), abs=1e-6
    )


def test_batches_merge_into_one_fit():
    whole = textbook([1, 2, 5, 6, -1e5, 1e5], list("aabbbb")).model
    first = textbook([1, 2, 5, 6], list("aabb")).model

    merged = fit(learn(first, np.array([[-1e5, 1e5]]), np.array([1, 1])))

    assert merged.class_prior == whole.class_prior
    assert_allclose(merged.terms[0].theta, whole.terms[0].theta, rtol=1e-14)
    assert_allclose(merged.terms[0].var, whole.terms[0].var, rtol=1e-14)


@pytest.mark.parametrize("name", ["iris", "diabetes@2", "birds", "tuned", "mail"])
@given(data=st.data())
def test_any_finite_row_gets_probabilities_that_do_not_depend_on_its_batch(zoo, name, data):
    scorer = zoo.version(name).scorer

    def cells(feature):
        if feature.categories:
            return st.sampled_from([np.nan, UNKNOWN, *range(len(feature.categories))])
        return st.just(np.nan) | st.floats(feature.minimum, allow_nan=False, allow_infinity=False)

    rows = data.draw(st.lists(st.tuples(*map(cells, scorer.model.inputs)), min_size=1, max_size=4))
    values = np.array(rows, dtype=float).T
    before = values.copy()

    together = scorer.predict(values)

    assert np.array_equal(values, before, equal_nan=True)
    assert_allclose(together.probabilities.sum(axis=0), 1)
    alone = scorer.predict(values[:, :1])
    assert_allclose(alone.probabilities[:, 0], together.probabilities[:, 0], atol=1e-3)
    assert alone.outliers[0] == together.outliers[0]


def test_a_large_batch_equals_its_parts():
    scorer, many = textbook(IRIS, SPECIES), np.tile(IRIS, (200, 1))

    assert_allclose(probabilities(scorer, many), np.tile(probabilities(scorer, IRIS), (200, 1)))


def test_any_spelling_finds_its_category():
    codes = Codes(["No", "Yes"], missing=["-"])

    assert [codes[each] for each in (" YES ", "yes.", True, 1, "false", 0.0, "maybe")] == [
        1,
        1,
        1,
        1,
        0,
        0,
        UNKNOWN,
    ]
    assert np.isnan([codes[None], codes["NA"], codes["-"]]).all()
    assert [Codes(["1", "2", "3"])[each] for each in (2, 2.0, "2.0", 0)] == [1, 1, 1, UNKNOWN]


def test_the_spellings_that_are_remembered_are_few_and_short():
    codes = Codes(["east", "west"])

    assert {codes["East".ljust(length)] for length in range(1_000, 4, -1)} == {0}

    assert sum(len(str(spelling)) for spelling in codes) < 5_000


def test_a_row_with_only_features_of_weight_0_is_an_outlier():
    model = textbook([[1, 1], [3, 2], [2, 3], [4, 4]], list("aabb")).model
    terms = replace(model.terms[0], weight=0.0), model.terms[1]
    inputs = model.inputs[0], replace(model.inputs[1], missing_values=(0.0,))
    rows = np.array([[2, np.nan], [2, 0], [np.nan, 2], [2, 2]])

    outliers = Scorer(replace(model, inputs=inputs, terms=terms)).predict(rows.T).outliers

    assert outliers.tolist() == [True, True, False, False]
