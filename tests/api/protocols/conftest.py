import shutil

import joblib
import pytest
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

from tests.support import Registry, serving


@pytest.fixture(scope="package")
def moved(tmp_path_factory, zoo):
    """A server of scikit-learn's iris model, as `gnb import` leaves it, and a few odd models."""
    folder = tmp_path_factory.mktemp("moved")
    registry, file = Registry(folder / "models"), folder / "model.joblib"
    joblib.dump(GaussianNB().fit(*load_iris(return_X_y=True)), file)
    registry.run("import", file, "--name", "unnamed", "--trust")
    names = "sepal_length,sepal_width,petal_length,petal_width"
    registry.run("import", file, "--name", "named", "--trust", "--features", names)
    rows = [[[2, 1, 0.1][at % 3], [7, 30][at % 2], "abc"[at % 3]] for at in range(60)]
    registry.train("grades", ["grade", "room", "y"], rows, "--categorical", "grade,room")
    rows = [[['a,"b', "NaN] \\", "élevé"][at % 3], at % 7, "abc"[at % 3]] for at in range(60)]
    registry.train("words", ["word", "NaN", "y"], rows, "--method", "plain")
    shutil.copytree(zoo.path / "diabetes", registry.path / "diabetes")
    (registry.path / "diabetes/1/model.json").write_text("{")
    with serving(registry.path) as server:
        yield server
