import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import gnb
from gnb.training.recipe import Recipe
from tests.support import twisted


@pytest.fixture
def X(frame):
    return frame.drop(columns="species").assign(coast=frame["coast"].mask(frame.index % 9 == 0))


@pytest.fixture
def y(frame):
    return frame["species"]


@parametrize_with_checks([gnb.Classifier(), gnb.Classifier(method="plain")])
def test_scikit_learns_own_checks_pass(estimator, check):
    check(estimator)


def test_it_has_every_option_that_shapes_the_model():
    options = set(Recipe.__struct_fields__) - {"target", "test_size", "transform"}

    assert gnb.Classifier().get_params().keys() == options | {"transformation"}


@pytest.mark.parametrize("form", [lambda X: X, pl.from_pandas, pa.table])
def test_it_fits_the_model_that_train_does_and_writes_nothing(X, y, form):
    X = X.assign(id=X.index)

    estimator = gnb.Classifier().fit(form(X), y)

    assert not list(Path().iterdir())
    model = gnb.train(X.assign(y=y), target="y", name="m")
    assert (estimator.features_, estimator.ignored_) == (model.features, model.ignored)
    np.testing.assert_array_equal(estimator.predict_proba(form(X)), model.predict_proba(X))


def test_it_works_in_a_pipeline_and_a_search_on_text_and_gaps(X, y):
    scale = make_column_transformer((StandardScaler(), ["beak"]), remainder="passthrough")
    pipeline = make_pipeline(scale, gnb.Classifier())  # which gets an array of objects
    grid = {"classifier__method": ["auto", "plain"], "classifier__transformation": ["none"]}

    search = GridSearchCV(pipeline, grid, cv=3, scoring="neg_log_loss", error_score="raise")

    assert search.fit(X, y).score(X, y) > -0.7
    assert len(search.best_estimator_[-1].features_) == X.shape[1]
    assert cross_val_score(gnb.Classifier(), X, y, cv=3).min() > 0.65


@pytest.mark.parametrize(
    "classes", [["NA", "a", "A"], [10.0, 2.0, -1.0], [True, False], list(range(12, 0, -1))]
)
def test_labels_and_priors_are_scikit_learns(classes):
    at = np.arange(240) % len(classes)
    X, y = np.random.default_rng(0).normal(at[:, None], size=(240, 2)), np.array(classes)[at]
    stock = GaussianNB().fit(X, y)

    estimator = gnb.Classifier(method="plain", missing=[0]).fit(X, y)

    assert repr(estimator.classes_) == repr(stock.classes_)
    np.testing.assert_allclose(estimator.predict_proba(X), stock.predict_proba(X), atol=1e-9)
    priors = np.arange(1, len(classes) + 1) / sum(range(len(classes) + 1))
    for each in (estimator, stock):
        each.set_params(priors=priors).fit(X, y)
    np.testing.assert_allclose(estimator.predict_proba(X), stock.predict_proba(X), atol=1e-9)


def test_positions_count_from_0(X, y):
    estimator = gnb.Classifier(ignore=[0, -1]).fit(X.to_numpy().tolist(), y)

    assert estimator.features_ == ["x1", "x2", "x3"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transformation": "log"}, "`transformation` is wrong"),
        ({"ignore": 5}, "no column 5. Give one from 0 to 4"),
        ({"ignore": "baek"}, "X has no column 'baek'. Did you mean 'beak'"),
        ({"priors": {"auk": 1}}, "the classes are auk, gull, tern"),
        ({"priors": [1]}, "each of the 3 classes"),
    ],
)
def test_a_mistake_is_both_kinds_of_error(X, y, options, message):
    with pytest.raises(ValueError, match=message) as caught:
        gnb.Classifier(**options).fit(X, y)

    assert isinstance(caught.value, gnb.UserError)


def test_a_missing_label_and_infinity_are_refused(X, y):
    with pytest.raises(ValueError, match="no label"):
        gnb.Classifier().fit(X, y.mask(y.index == 3))
    with pytest.raises(ValueError, match="column 'wing': inf"):
        gnb.Classifier().fit(X, y).predict(X.assign(wing=np.inf))


def test_one_with_a_joint_bell_survives_pickling():
    values, labels = twisted()
    fitted = gnb.Classifier().fit(values, labels)

    again = pickle.loads(pickle.dumps(fitted))

    naive = gnb.Classifier(method="naive").fit(values, labels)
    assert fitted.score(values, labels) > naive.score(values, labels)
    assert np.array_equal(again.predict_proba(values), fitted.predict_proba(values))
