import pickle

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PowerTransformer, StandardScaler

from app.training import from_sklearn
from tests.support import birds, probabilities, write_csv

VALUES, LABELS = load_wine(return_X_y=True)
GAPS = np.random.default_rng(0).random(VALUES.shape) < 0.1


def saved(tmp_path, estimator):
    joblib.dump(estimator, tmp_path / "model.joblib")
    return "import", tmp_path / "model.joblib", "--name", "m", "--trust"


@pytest.mark.parametrize(
    ("estimator", "gap"),
    [
        (GaussianNB(), None),
        (GaussianNB(priors=[0.2, 0.3, 0.5], var_smoothing=0.01), None),
        (make_pipeline(StandardScaler(with_mean=False), "passthrough", GaussianNB()), None),
        (make_pipeline(MinMaxScaler((-1, 3)), GaussianNB()), None),
        (make_pipeline(PowerTransformer(), GaussianNB()), None),
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), GaussianNB()), np.nan),
        (make_pipeline(SimpleImputer(missing_values=0), GaussianNB()), 0),
        (
            make_pipeline(
                StandardScaler(), PowerTransformer(), SimpleImputer(), MinMaxScaler(), GaussianNB()
            ),
            np.nan,
        ),
        (
            GridSearchCV(
                make_pipeline(StandardScaler(), GaussianNB()),
                {"gaussiannb__var_smoothing": [0.1, 1]},
            ),
            None,
        ),
    ],
    ids=lambda each: "".join(str(each).split())[:60],
)
def test_an_import_gives_the_originals_probabilities(registry, tmp_path, estimator, gap):
    values = VALUES if gap is None else np.where(GAPS, gap, VALUES)

    registry.run(*saved(tmp_path, estimator.fit(values, LABELS)))

    version = registry.version("m")
    assert_allclose(
        probabilities(version.scorer, values), estimator.predict_proba(values), atol=1e-9
    )
    assert version.artifact.model.classes == (0, 1, 2)
    assert version.scorer.predict(values.T).outliers.mean() < 0.05


def test_our_own_joblib_file_imports(registry):
    header, rows = birds()
    noisy = [[at * 7 % 11, *row] for at, row in enumerate(rows)]
    registry.train(
        "own", ["noise", *header], noisy, "--ignore", "coast,ringed", "--transform", "yeo-johnson"
    )
    own = registry.version("own")
    assert 0 in [feature.weight for feature in own.artifact.model.features]

    registry.run(
        "import", own.folder / "model.joblib", "--name", "m", "--trust", "--features", "a,b,c,d"
    )

    asked = [[1, 40, 190, 30], [9, 45, 205, 50]]
    assert_allclose(
        probabilities(registry.version("m").scorer, asked), probabilities(own.scorer, asked)
    )
    assert (
        not registry.version("m").scorer.predict(np.transpose(asked).astype(float)).outliers.any()
    )


def test_an_imported_model_can_learn_more(registry, tmp_path):
    registry.run(*saved(tmp_path, GaussianNB().fit(VALUES[::2, :2], LABELS[::2])))
    more = write_csv(
        tmp_path / "more.csv", ["x0", "x1", "y"], np.c_[VALUES[1::2, :2], LABELS[1::2]]
    )

    registry.run("update", "m", more, "--target", "y")

    expected = GaussianNB().fit(VALUES[:, :2], LABELS).predict_proba(VALUES[:, :2])
    assert_allclose(
        probabilities(registry.version("m@2").scorer, VALUES[:, :2]), expected, atol=1e-9
    )


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (make_pipeline(PCA(2), GaussianNB()).fit(VALUES, LABELS), "PCA(n_components=2) cannot"),
        (make_pipeline(MinMaxScaler(clip=True), GaussianNB()).fit(VALUES, LABELS), "clip=True"),
        (LogisticRegression(), "LogisticRegression"),
        (GaussianNB(), "unfitted"),
        ({"model": 1}, "dict"),
    ],
)
def test_what_cannot_be_taken_is_named(registry, tmp_path, estimator, message):
    assert message in registry.refused(*saved(tmp_path, estimator))
    assert not registry.path.exists()


def test_a_translation_that_differs_is_not_published(registry, tmp_path, monkeypatch):
    monkeypatch.setattr(from_sklearn._Path, "rescale", lambda *_: None)
    estimator = make_pipeline(StandardScaler(), GaussianNB()).fit(VALUES, LABELS)

    assert "would differ" in registry.refused(*saved(tmp_path, estimator))


def test_without_trust_the_file_is_not_opened(registry, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    (tmp_path / "trap.pkl").write_bytes(pickle.dumps(Trap()))

    assert "--trust" in registry.refused("import", tmp_path / "trap.pkl", "--name", "m")
    assert not (tmp_path / "sprung").exists()
    registry.refused("import", tmp_path / "trap.pkl", "--name", "m", "--trust")
    assert (tmp_path / "sprung").exists()
