import json
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from msgspec.structs import replace
from numpy.testing import assert_allclose
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    PowerTransformer,
    StandardScaler,
)

from gnb.interop import from_sklearn
from gnb.registry.files import file_checksum
from tests.support import birds, probabilities, write_csv

VALUES, LABELS = load_wine(return_X_y=True)
GAPS = np.random.default_rng(0).random(VALUES.shape) < 0.1
NAMES = ["alcohol", "acid", "ash", "alkalinity"]
FRAME = pd.DataFrame(VALUES[:, :4], columns=NAMES)
# Gaps of two kinds in every column.
TWO_MARKERS = np.where(GAPS, -999, np.where(GAPS[::-1], 0, VALUES))[:, :4]

# The parts that matter of what MLflow 3.19 writes.
MLMODEL = """\
flavors:
  python_function:
    loader_module: mlflow.sklearn
    model_path: {file}
  sklearn:
    code: null
    pickled_model: {file}
    sklearn_version: 1.9.1
mlflow_version: 3.19.0
"""


def saved(tmp_path, estimator):
    joblib.dump(estimator, tmp_path / "model.joblib")
    return "import", tmp_path / "model.joblib", "--name", "m", "--trust"


def mlflow_folder(tmp_path, estimator, file="model.skops", inputs=None):
    folder = tmp_path / "mlflow"
    folder.mkdir()
    dumps = skops.io.dumps if file == "model.skops" else pickle.dumps
    (folder / file).write_bytes(dumps(estimator))
    signature = f"signature:\n  inputs: '{json.dumps(inputs)}'\n" if inputs else ""
    (folder / "MLmodel").write_text(MLMODEL.format(file=file) + signature)
    return folder


def fitted(*steps, values=FRAME):
    return make_pipeline(*steps, GaussianNB()).fit(values, LABELS)


def altered(**attributes):
    bayes = GaussianNB().fit(FRAME, LABELS)
    vars(bayes).update(attributes)
    return bayes


def constant(marker, fill):
    return SimpleImputer(missing_values=marker, strategy="constant", fill_value=fill)


def assert_same_answers(registry, estimator, values):
    ours = probabilities(registry.version("m").scorer, values)
    assert_allclose(ours, estimator.predict_proba(values), atol=1e-9)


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
        (make_pipeline(SimpleImputer(missing_values=np.int64(-999)), GaussianNB()), -999),
        (make_pipeline(SimpleImputer(missing_values=np.float32(-1)), GaussianNB()), -1),
        (make_pipeline(SimpleImputer(missing_values=pd.NA), GaussianNB()), np.nan),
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
    assert_same_answers(registry, estimator, values)
    assert version.artifact.model.classes == (0, 1, 2)
    assert version.scorer.predict(values.T).outliers.mean() < 0.05


@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(
            Pipeline([("scale", StandardScaler()), ("bayes", GaussianNB())]),
            {"scale": ["passthrough"]},
        ),
        make_pipeline("passthrough", StandardScaler(), GaussianNB()),
        make_pipeline(None, GaussianNB()),
        make_pipeline(make_pipeline(None, StandardScaler()), GaussianNB()),
        make_pipeline(make_pipeline("passthrough"), make_pipeline(None, GaussianNB())),
        make_pipeline(None, GridSearchCV(GaussianNB(), {"var_smoothing": [0.1]})),
        make_pipeline(FunctionTransformer(validate=True), GaussianNB()),
        make_pipeline(None, FrozenEstimator(StandardScaler().fit(FRAME)), GaussianNB()),
    ],
)
def test_the_names_are_those_of_the_first_real_step(registry, tmp_path, estimator):
    registry.run(*saved(tmp_path, estimator.fit(FRAME, LABELS)))

    assert registry.version("m").artifact.model.names == NAMES
    assert_same_answers(registry, estimator, FRAME)


@pytest.mark.parametrize(
    ("output", "frame"), [("pandas", FRAME), ("polars", pl.DataFrame(VALUES[:, :4], NAMES))]
)
def test_steps_that_put_out_data_frames_import(registry, tmp_path, output, frame):
    columns = make_column_transformer((PowerTransformer(), ["ash"]), remainder="passthrough")
    estimator = make_pipeline(SimpleImputer(), columns, StandardScaler(), GaussianNB())
    estimator.set_output(transform=output).fit(frame, LABELS)
    arguments = [*saved(tmp_path, estimator), "--registry", registry.path]

    # Only the tests have these libraries, so the command must do without them.
    without_frames = """
import sys
class Absent:
    def find_spec(self, name, *_):
        if name in ("pandas", "polars"):
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent())
from gnb.cli import main
main()
"""
    subprocess.run([sys.executable, "-c", without_frames, *arguments], check=True)

    assert registry.version("m").artifact.model.names == NAMES
    assert_same_answers(registry, estimator, frame)


@pytest.mark.parametrize(
    ("branches", "remainder", "weights"),
    [
        ([("passthrough", ["ash", "alcohol"])], "drop", [1, 0, 1, 0]),
        ([("passthrough", slice(1, 3))], "drop", [0, 1, 1, 0]),
        ([("passthrough", [True, False, False, True])], "drop", [1, 0, 0, 1]),
        ([("drop", [0]), (MinMaxScaler(), [-1]), (PCA(), [])], "passthrough", [0, 1, 1, 1]),
        ([(make_pipeline(SimpleImputer(), PowerTransformer()), [2])], StandardScaler(), [1] * 4),
    ],
)
def test_a_column_step_imports(registry, tmp_path, branches, remainder, weights):
    # Our own model.joblib calls its branch "used", which must mean nothing special.
    named = [(f"used{at or ''}", *branch) for at, branch in enumerate(branches)]
    estimator = fitted(ColumnTransformer(named, remainder=remainder))

    registry.run(*saved(tmp_path, estimator))

    features = registry.version("m").artifact.model.features
    assert {each.name: each.term.weight for each in features} == dict(
        zip(NAMES, weights, strict=True)
    )
    assert_same_answers(registry, estimator, FRAME)


@pytest.mark.parametrize(
    "imputers",
    [
        [constant(-999, 5), constant(0, 5)],
        [constant(-999, 0), SimpleImputer(missing_values=0)],
        [constant(-999, 5), constant(0, 5), constant(-999, 7), SimpleImputer()],
    ],
)
def test_imputers_that_agree_keep_every_marker(registry, tmp_path, imputers):
    estimator = fitted(*imputers, values=TWO_MARKERS)

    registry.run(*saved(tmp_path, estimator))

    features = registry.version("m").artifact.model.inputs
    assert {feature.missing_values for feature in features} == {(-999, 0)}
    assert_same_answers(registry, estimator, TWO_MARKERS)


def imputed_by_column():
    values = np.where(GAPS[:, :4], [-999, 0, np.nan, 20], VALUES[:, :4])
    branches = [(SimpleImputer(missing_values=each), [at]) for at, each in enumerate([-999, 0])]
    step = make_column_transformer(*branches, (SimpleImputer(), [2]), remainder="passthrough")
    return fitted(step, values=values), values


def test_each_column_may_have_its_own_marker(registry, tmp_path):
    estimator, values = imputed_by_column()

    registry.run(*saved(tmp_path, estimator))

    features = registry.version("m").artifact.model.inputs
    assert [feature.missing_values for feature in features] == [(-999,), (0,), (), ()]
    assert_same_answers(registry, estimator, values)


@pytest.mark.parametrize(
    "steps", [[], [StandardScaler()], [MinMaxScaler()], [SimpleImputer(), StandardScaler()]]
)
def test_constant_columns_import(registry, tmp_path, steps):
    pixels, digits = load_digits(return_X_y=True)
    estimator = make_pipeline(*steps, GaussianNB()).fit(pixels, digits)

    registry.run(*saved(tmp_path, estimator))

    assert_same_answers(registry, estimator, pixels)
    assert (registry.version("m").folder / "model.joblib").exists()


def test_a_model_fitted_on_float32_imports(registry, tmp_path):
    pixels, digits = load_digits(return_X_y=True)
    estimator = make_pipeline(StandardScaler(), PowerTransformer(), GaussianNB())
    estimator.fit(pixels.astype(np.float32), digits)

    registry.run(*saved(tmp_path, estimator))

    ours = probabilities(registry.version("m").scorer, pixels)
    assert_allclose(ours, estimator.predict_proba(pixels), atol=1e-4)


def test_a_pickle_from_an_old_version_imports(registry, tmp_path):
    values = np.where(GAPS, np.nan, VALUES)
    estimator = fitted(SimpleImputer(), MinMaxScaler(), values=values)
    expected = estimator.predict_proba(values)
    imputer, scaler, bayes = estimator
    bayes.sigma_ = bayes.var_
    del bayes.var_, bayes.n_features_in_, scaler.clip, scaler.n_features_in_
    del imputer.keep_empty_features, imputer._fit_dtype, imputer._fill_dtype

    registry.run(*saved(tmp_path, estimator))

    assert_allclose(probabilities(registry.version("m").scorer, values), expected, atol=1e-9)


@pytest.mark.parametrize("file", ["model.skops", "model.pkl"])
@pytest.mark.parametrize("given", ["", "MLmodel", "{file}"])
def test_an_mlflow_model_imports(registry, tmp_path, file, given):
    estimator = fitted(SimpleImputer(), StandardScaler())
    folder = mlflow_folder(tmp_path, estimator, file)
    arguments = "import", folder / given.format(file=file), "--name", "m"

    assert "--trust" in registry.refused(*arguments)
    registry.run(*arguments, "--trust")

    artifact = registry.version("m").artifact
    assert artifact.model.names == NAMES
    assert artifact.provenance.source == file
    assert artifact.provenance.data_checksum == file_checksum(folder / file)
    assert_same_answers(registry, estimator, FRAME)


@pytest.mark.parametrize("given", ["", "model.skops"])
@pytest.mark.parametrize(
    ("inputs", "names"),
    [
        ([{"type": "double", "name": "a"}, {"type": "long", "name": "b"}], ["a", "b"]),
        ([{"type": "double", "name": 0}, {"type": "double", "name": 1}], ["x0", "x1"]),
        ([{"type": "tensor", "name": "x", "tensor-spec": {"shape": [-1, 2]}}], ["x0", "x1"]),
    ],
)
def test_mlflows_signature_names_an_arrays_columns(registry, tmp_path, given, inputs, names):
    folder = mlflow_folder(tmp_path, GaussianNB().fit(VALUES[:, :2], LABELS), inputs=inputs)

    registry.run("import", folder / given, "--name", "m", "--trust")

    assert registry.version("m").artifact.model.names == names


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("MLmodel", None, "has no MLmodel file"),
        ("MLmodel", b"flavors: {xgboost: {}}", "does not describe a scikit-learn model"),
        ("MLmodel", b"{\xff", "does not describe a scikit-learn model"),
        ("model.skops", None, "model.skops, which is missing"),
        ("model.skops", b"", "model.skops cannot be loaded"),
        ("model.skops", b"PK\x03\x04", "model.skops cannot be loaded"),
        ("model.skops", b"cabsent\nStep\n.", "needs the module absent"),
    ],
)
def test_a_broken_mlflow_folder_is_explained(registry, tmp_path, file, content, message):
    folder = mlflow_folder(tmp_path, fitted())
    (folder / file).unlink()
    if content is not None:
        (folder / file).write_bytes(content)

    assert message in registry.refused("import", folder, "--name", "m", "--trust")


def test_our_own_joblib_file_imports(registry):
    header, rows = birds()
    noisy = [[at * 7 % 11, *row] for at, row in enumerate(rows)]
    registry.train(
        "own", ["noise", *header], noisy, "--ignore", "coast,ringed", "--transform", "yeo-johnson"
    )
    own = registry.version("own")
    assert 0 in [feature.weight for feature in own.artifact.model.terms]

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
        (None, "NoneType"),
        (VALUES, "ndarray"),
        (GaussianNB, "not a fitted GaussianNB"),
        (make_pipeline("passthrough"), "not a fitted GaussianNB"),
        (GridSearchCV(GaussianNB(), {}, refit=False).fit(VALUES, LABELS), "refit=True"),
        (make_pipeline(StandardScaler(), altered()), "StandardScaler() has not been fitted"),
        (make_pipeline(ColumnTransformer([]), altered()), "has not been fitted"),
        (make_pipeline(StandardScaler().fit(VALUES), altered()), "does not work here"),
        (altered(theta_=np.full((3, 4), np.nan)), "not finite"),
        (altered(classes_=None), "does not work here"),
        (altered(classes_=np.array(["a", "b", "\ud800"])), "surrogates not allowed"),
        (fitted(FunctionTransformer(np.log)), "FunctionTransformer(func="),
        (fitted(PowerTransformer(), PowerTransformer()), "one Yeo-Johnson"),
        (fitted(make_column_transformer((PCA(1), [0, 1]))), "PCA(n_components=1) cannot"),
        (fitted(make_column_transformer(("passthrough", [2, 2])), values=VALUES), "x2 twice"),
        (
            fitted(ColumnTransformer([("a", "passthrough", [0])], transformer_weights={"a": 2})),
            "without weights",
        ),
        (
            fitted(SimpleImputer(missing_values=-999), constant(0, 5), values=TWO_MARKERS),
            "Two imputers fill x0",
        ),
        (fitted(constant(np.nan, 1), constant(0, 2)), "one with 1 and one with 2"),
        (fitted(MinMaxScaler(), SimpleImputer(missing_values=0)), "Put the imputer first"),
        (fitted(constant("?", 1), values=VALUES.astype(object)), "takes '?' for missing"),
    ],
)
def test_what_cannot_be_taken_is_named(registry, tmp_path, estimator, message):
    refusal = registry.refused(*saved(tmp_path, estimator))

    assert message in refusal
    assert len(refusal.splitlines()) == 1
    assert not registry.path.exists()


def mistranslate(monkeypatch, name, mistake):
    """Make the import get one feature wrong: `mistake` returns the fields to change."""
    translate = from_sklearn._translated

    def wrong(*arguments):
        model, probes = translate(*arguments)
        row, parts = model.names.index(name), {"inputs": [*model.inputs], "terms": [*model.terms]}
        fields = mistake(model.terms[row])
        part = parts["terms" if hasattr(model.terms[row], next(iter(fields))) else "inputs"]
        part[row] = replace(part[row], **fields)
        return replace(model, **parts), probes

    monkeypatch.setattr(from_sklearn, "_translated", wrong)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda feature: {"weight": 0.0},
        lambda feature: {"theta": tuple(np.add(feature.theta, 0.001))},
        lambda feature: {"var": tuple(np.multiply(feature.var, 1.0001))},
        lambda feature: {"theta": (np.nan,) * 10},
    ],
)
def test_a_translation_that_differs_is_not_published(registry, tmp_path, monkeypatch, mistake):
    mistranslate(monkeypatch, "x20", mistake)
    estimator = make_pipeline(StandardScaler(), GaussianNB()).fit(*load_digits(return_X_y=True))

    assert "would differ" in registry.refused(*saved(tmp_path, estimator))
    assert not registry.path.exists()


@pytest.mark.parametrize(
    ("name", "fields", "marker"),
    [
        ("x0", {"missing_values": ()}, "-999"),
        ("x1", {"missing_values": ()}, "0"),
        ("x3", {"missing_values": (0.0,)}, "0"),
        ("x2", {"fill": None}, "nan"),
        ("x2", {"fill": 2.0}, "nan"),
    ],
)
def test_the_check_tries_every_marker(registry, tmp_path, monkeypatch, name, fields, marker):
    mistranslate(monkeypatch, name, lambda _: fields)

    refusal = registry.refused(*saved(tmp_path, imputed_by_column()[0]))

    assert f"On rows that hold {marker}," in refusal


def test_without_trust_the_file_is_not_opened(registry, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    (tmp_path / "trap.pkl").write_bytes(pickle.dumps(Trap()))

    assert "--trust" in registry.refused("import", tmp_path / "trap.pkl", "--name", "m")
    assert not (tmp_path / "sprung").exists()
    registry.refused("import", tmp_path / "trap.pkl", "--name", "m", "--trust")
    assert (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("features", "classes", "problem"),
    [(1, 1_001, "1,001 classes"), (10_001, 2, "10,001 features"), (501, 1_000, "501,000 param")],
)
def test_a_model_past_the_limits_is_refused(registry, tmp_path, features, classes, problem):
    values = np.random.default_rng(0).normal(size=(2 * classes, features))
    command = saved(tmp_path, GaussianNB().fit(values, np.arange(2 * classes) // 2))

    assert problem in registry.refused(*command)
