import io
import pickle
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from sklearn.naive_bayes import GaussianNB

import gnb
from gnb.tables import frames
from tests.support import SETOSA


@pytest.mark.parametrize("dtype", [float, np.float32, int])
def test_a_plain_model_answers_an_array_as_scikit_learn_does(frame, dtype, monkeypatch):
    monkeypatch.setattr(frames, "BATCH_ROWS", 100)
    model = gnb.train(frame, "species", name="m", method="plain", features=["beak", "wing"])
    stock = GaussianNB().fit(frame[model.features].to_numpy(), frame["species"])
    rows = np.asfortranarray(frame[model.features], dtype=dtype)
    rows.flags.writeable = False

    np.testing.assert_allclose(model.predict_proba(rows), stock.predict_proba(rows), atol=1e-9)
    assert model.predict(rows).tolist() == stock.predict(rows).tolist()


def test_columns_of_numbers_are_scored_as_their_file_is(frame, monkeypatch):
    monkeypatch.setattr(frames, "BATCH_ROWS", 50)
    numbers = frame[["wing", "Body Mass (g)"]].assign(beak=frame["beak"].astype(int))
    numbers.loc[5, "wing"] = -99.9
    model = gnb.train(numbers.assign(y=frame["species"]), "y", name="m", missing=-99.9)
    numbers.to_csv("in.csv", index=False)
    expected, backwards = model.predict_proba("in.csv"), numbers[numbers.columns[::-1]]

    for table in (backwards, pyarrow.table(backwards), numbers.to_numpy(np.float32)):
        np.testing.assert_allclose(model.predict_proba(table), expected, atol=1e-12)


def test_a_masked_value_is_not_measured():
    iris, row = gnb.load("iris"), [[6.0, 3.0, 99.0, 1.7]]

    masked = iris.predict_proba(np.ma.masked_equal(row, 99))

    np.testing.assert_array_equal(masked, iris.predict_proba([[6, 3, None, 1.7]]))


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, pyarrow.table])
@pytest.mark.parametrize("value", [np.inf, -1])
def test_an_invalid_value_is_refused_with_its_place(zoo, form, value, monkeypatch):
    monkeypatch.setattr(frames, "BATCH_ROWS", 2)
    model = gnb.load("mail", registry=zoo.path)
    rows = pd.DataFrame(np.ones((5, 3)), columns=model.features)
    rows.loc[3, "money"] = value

    with pytest.raises(gnb.UserError, match=r"row 3 \(counting from 0\), column 'money'"):
        model.predict_proba(form(rows))


@pytest.mark.parametrize(
    ("name", "observation"),
    [
        ("iris", SETOSA),
        ("flags", {"x": 3}),
        ("mail", {"the": 2, "hello": 0, "money": None}),
        ("birds", {"beak": 41.5, "wing": 900, "Body Mass (g)": None, "coast": "?", "ringed": True}),
    ],
)
def test_an_explanation_is_the_servers(zoo, server, name, observation):
    model = gnb.load(name, registry=zoo.path)
    row, table = [observation[each] for each in model.features], pd.DataFrame([observation])

    for form in (observation, row, [row], table, table.iloc[0], np.array(row, dtype=object)):
        assert model.explain(form) == server.ask(name, observation, "explain")
    with pytest.raises(gnb.UserError, match="of one row, and this table has 2"):
        model.explain([row, row])


def test_with_predictions_has_what_the_command_writes(zoo, frame):
    model = gnb.load("birds", registry=zoo.path)
    frame.to_csv("in.csv", index=False)
    zoo.run("predict", "birds", "in.csv", "-o", "out.parquet")
    written, stream = pyarrow.parquet.read_table("out.parquet"), io.BytesIO()

    counts = gnb.predict(model, frame, output=stream)

    assert model.with_predictions("in.csv").equals(written)
    assert gnb.predict(model, frame).to_pylist() == written.to_pylist()
    assert counts["rows"] == len(frame) == stream.getvalue().count(b"\n") - 1


def test_a_pickled_model_needs_no_registry(frame):
    model = gnb.train(frame, target="species", name="birds")
    saved = pickle.dumps(model)
    shutil.rmtree("models")

    restored = pickle.loads(saved)

    np.testing.assert_array_equal(restored.predict_proba(frame), model.predict_proba(frame))
    assert repr(restored).startswith("<gnb.Model birds@1: classes auk, gull, tern; features beak")
