import subprocess
import sys

import joblib
from numpy.testing import assert_allclose, assert_equal
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB

from gnb.interop import bare_gaussian
from tests.support import environment, probabilities, table_of, write_csv

VALUES, LABELS = load_wine(return_X_y=True)


def test_a_bare_estimator_is_what_scikit_learn_would_save(registry, monkeypatch):
    assert bare_gaussian.is_known(), "Check this test with the new release, then name that."
    registry.train("ours", *table_of(VALUES, LABELS), "--method", "plain")
    monkeypatch.setattr(bare_gaussian, "KNOWN_RELEASE", "0.")
    registry.train("theirs", *table_of(VALUES, LABELS), "--method", "plain")
    version = registry.version("ours")

    ours, theirs = (
        joblib.load(registry.version(name).folder / "model.joblib") for name in ("ours", "theirs")
    )
    assert type(ours) is GaussianNB
    assert_equal(vars(ours), vars(theirs))
    assert vars(ours).keys() == vars(GaussianNB().fit(VALUES, LABELS)).keys()
    assert_allclose(ours.predict_proba(VALUES), probabilities(version.scorer, VALUES), atol=1e-9)


def test_updating_a_plain_model_does_not_load_scikit_learn(registry, tmp_path):
    registry.train("m", *table_of(VALUES, LABELS), "--method", "plain")
    file = write_csv(tmp_path / "more.csv", *table_of(VALUES[::2], LABELS[::2]))
    script = "import gnb, sys; gnb.update('m', sys.argv[1]); print('sklearn' in sys.modules)"

    loaded = subprocess.check_output(
        [sys.executable, "-c", script, file], env=environment(registry=registry.path), text=True
    )

    assert loaded == "False\n"
    assert (registry.path / "m/2/model.joblib").exists()
