import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gnb
from gnb.tables import frames

ROWS = 60
AT = np.arange(ROWS)
LABELS = np.array(["a", "b"])[AT % 2]
GAP = AT % 7 == 3
SMALL = AT * 7 % 5 + AT % 2
WORDS = np.array(["red", "green", "blue"])[SMALL % 3]

COLUMNS = {
    "NaN": pd.Series(SMALL / 3).mask(GAP),
    "float32": pd.Series(SMALL + 0.1, dtype="float32"),
    "integers with gaps": pd.Series(SMALL, dtype="Int64").mask(GAP),
    "numbers as objects": pd.Series(SMALL, dtype=object).mask(GAP, pd.NA),
    "numbers as text": pd.Series(SMALL.astype(str)).mask(GAP, "NA"),
    "text": pd.Series(WORDS).mask(GAP),
    "text as objects": pd.Series(WORDS, dtype=object).mask(GAP, None),
    "category": pd.Series(pd.Categorical(WORDS, ["unused", "red", "green", "blue"])).mask(GAP),
    "category of numbers": pd.Series(SMALL).mask(GAP).astype("category"),
    "intervals": pd.Series(pd.cut(SMALL, 3)),
    "booleans": pd.Series(SMALL > 2),
    "booleans with gaps": pd.Series(SMALL > 2, dtype="boolean").mask(GAP),
    "mixed": pd.Series([[1, "two", 3.5, True, None, "six"][at] for at in SMALL]),
    "dates": pd.Series(pd.date_range("2020-01-01", periods=ROWS, tz="UTC")).mask(GAP),
    "sparse": pd.Series(pd.arrays.SparseArray(SMALL / 2)),
    "arrow": pd.Series(WORDS, dtype=pd.ArrowDtype(pa.string())).mask(GAP),
    "empty": pd.Series([None] * ROWS),
}


def learned(table, **options):
    options = {"target": "y", "name": "m", "method": "plain"} | options
    return gnb.train(table, **options)


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_frame_and_its_csv_file_give_the_same_model_and_answers(kind):
    frame = pd.DataFrame({"x": COLUMNS[kind], 7: AT % 3 + AT % 2, "y": LABELS})
    frame.index = pd.Index(AT[::-1] * 3, name="position")
    frame.to_csv("m.csv", index=False)

    ours, files = learned(frame), learned("m.csv", header=True)

    assert ours.stored.artifact.model == files.stored.artifact.model
    assert ours.metrics == files.metrics
    np.testing.assert_array_equal(ours.predict_proba(frame), ours.predict_proba("m.csv"))


@pytest.mark.parametrize(
    "labels",
    [AT % 2, AT % 2 == 1, pd.Series(AT % 2).mask(GAP), pd.Categorical(LABELS, ["b", "a", "c"])],
    ids=["integers", "booleans", "integers with gaps", "category"],
)
def test_labels_are_typed_as_in_the_csv_file(labels):
    frame = pd.DataFrame({"x": SMALL, "y": labels})
    frame.to_csv("m.csv", index=False)

    ours, files = learned(frame), learned("m.csv")

    assert repr(ours.classes) == repr(files.classes)
    assert type(ours.predict(frame).tolist()[0]) is type(files.classes[0])


FORMS = {
    "polars": lambda frame: pl.from_pandas(frame).cast({"coast": pl.Categorical}),
    "arrow": lambda frame: pa.concat_tables([pa.table(frame)[:99], pa.table(frame)[99:]]),
    "batch": pa.RecordBatch.from_pandas,
    "records": lambda frame: frame.to_dict("records"),
    "columns": lambda frame: frame.to_dict("list"),
    "structured array": lambda frame: frame.to_records(index=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_table_gives_the_same_model_and_is_known_again(frame, form, monkeypatch):
    monkeypatch.setattr(frames, "BATCH_ROWS", 50)
    model, other = learned(frame, target="species"), learned(FORMS[form](frame), target="species")
    reordered = FORMS[form](frame[frame.columns[::-1]])

    assert other.stored.artifact.model == model.stored.artifact.model
    np.testing.assert_array_equal(model.predict_proba(reordered), model.predict_proba(frame))
    with pytest.raises(gnb.UserError, match="already learned"):
        gnb.update(model, reordered)


def test_a_frame_that_differs_in_one_cell_is_new(frame):
    model = learned(frame, target="species")

    for column, value in {"beak": 40.123, "coast": "south"}.items():
        changed = frame.copy()
        changed.loc[200, column] = value
        assert gnb.update(model, changed).before["rows"] == len(frame)


def test_a_long_code_is_the_same_category_as_a_float():
    codes = 4006381333930 + SMALL
    model = learned({"code": np.where(GAP, np.nan, codes), "y": LABELS}, categorical="code")

    answers = model.with_predictions({"code": codes})

    assert not any(answers["outlier"].to_pylist())
    assert model.stored.artifact.model.inputs[0].categories[0] == "4006381333930"


def test_infinity_can_be_a_marker():
    model = learned({"x": np.where(GAP, np.inf, SMALL), "y": LABELS}, missing=np.inf)

    marked, empty = model.predict_proba(np.array([[np.inf], [np.nan]]))

    np.testing.assert_array_equal(marked, empty)
    with pytest.raises(gnb.UserError, match="-inf is not a finite number"):
        model.predict(np.array([[-np.inf]]))


def test_an_array_is_in_the_order_of_the_features(frame):
    model = learned(frame, target="species", features=["wing", "coast", "beak"])
    rows = frame[model.features].to_numpy()

    for table in (rows, rows.tolist()):
        np.testing.assert_array_equal(model.predict_proba(table), model.predict_proba(frame))
    assert model.with_predictions(rows).column_names[:3] == model.features
    labelled = frame[[*model.features, "species"]].to_numpy()
    assert gnb.evaluate(model, labelled) == gnb.evaluate(model, frame)


def test_an_array_trains_with_its_label_by_position():
    model = learned(np.column_stack([SMALL, AT % 2]), target=2)

    assert (model.features, model.classes, model.notes) == (["column_1"], [0, 1], [])


def test_every_row_gets_an_answer_even_an_empty_one():
    model = learned(pd.DataFrame({"x": WORDS, "y": LABELS}))
    frame = pd.DataFrame({"x": ["", "red", None, " ", ""]})

    assert model.with_predictions(frame)["outlier"].to_pylist() == [True, False, True, True, True]
    assert model.predict_proba(frame).shape == (5, 2)
    for nothing in (frame[:0], [], np.empty((0, 1))):
        assert model.predict_proba(nothing).shape == (0, 2) and not model.predict(nothing).size


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (None, "NoneType is not a table"),
        (pl.LazyFrame({"x": [1]}), "LazyFrame is not a table"),
        (pd.DataFrame(), "has no columns"),
        (np.ones(4), r"shape \(4,\)"),
        ([1, 2, 3, 4], r"pass \[row\]"),
        ([[1, 2, 3, 4], [1]], "row 1 is not as long"),
        (np.ones((2, 3)), "3 columns with no names, and the model needs 4"),
        ({"a": [1, 2], "b": [1]}, "columns of 1 and of 2 values"),
        ({"sepal_lenght": [1]}, "Is it 'sepal_lenght'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "both named 'a'"),
        ([[1, 2, 3, 4], [1, "2cm", 3, 4]], r"row 1 \(counting from 0\), column 'sepal_width'"),
        ("absent.csv", "does not exist"),
    ],
)
def test_what_is_no_table_for_the_model_is_explained(table, message):
    with pytest.raises(gnb.UserError, match=message):
        gnb.load("iris").predict(table)
