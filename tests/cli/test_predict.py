import csv
import io
import json

import numpy as np
import pyarrow.parquet
import pytest

import gnb
from gnb.bayes import explanation
from gnb.tables import delimited, json_lines
from tests.support import SETOSA, table_of, twisted, write_csv

NAMES = list(SETOSA)
ADDED = [
    "prediction",
    "probability_setosa",
    "probability_versicolor",
    "probability_virginica",
    "outlier",
]
SMALL, LARGE = list(SETOSA.values()), [6.9, 3.1, 5.8, 2.2]


def parsed(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_rows_keep_their_order_and_other_columns(zoo, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 512)
    rows = [[f"{at:04}", *(LARGE if at % 3 else SMALL)[::-1], 'a "b",\nc'] for at in range(500)]
    file = write_csv(tmp_path / "in.csv", ["code", *map(str.upper, NAMES[::-1]), "note"], rows)

    answers = parsed(zoo.run("predict", "iris", file).stdout)

    assert list(answers[0]) == ["code", *map(str.upper, NAMES[::-1]), "note", *ADDED]
    assert [(each["code"], each["note"]) for each in answers] == [(row[0], row[-1]) for row in rows]
    assert [each["prediction"] for each in answers] == [
        "virginica" if at % 3 else "setosa" for at in range(500)
    ]


def test_every_format_gives_the_servers_answer(zoo, server, tmp_path):
    row = {"beak": 41.5, "wing": 200, "Body Mass (g)": None, "coast": " EAST", "ringed": "true"}
    file = write_csv(tmp_path / "in.csv", list(row), [row.values()])
    for name in ("out.csv", "out.jsonl", "out.parquet"):
        zoo.run("predict", "birds", file, "-o", tmp_path / name)

    from_csv = parsed((tmp_path / "out.csv").read_text())[0]
    from_json = json.loads((tmp_path / "out.jsonl").read_text())

    assert from_json == pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()[0]
    assert {name: from_json[name] for name in row} == row
    expected = server.ask("birds", row)["probabilities"]["gull"]
    assert (
        float(from_csv["probability_gull"])
        == from_json["probability_gull"]
        == pytest.approx(expected, abs=1e-12)
    )


def test_text_that_a_spreadsheet_would_run_stays_text(registry, tmp_path):
    registry.train("m", ["x", "y"], [[-5, "=1+1"], [-4, "=1+1"], [4, "b"], [5, "b"]])
    notes = ["=cmd()", "+A1", "-A1", "@SUM(1)", " =A1", "\t=A1", "-1.5", "-", "a=b"]
    file = write_csv(tmp_path / "in.csv", ["x", "=note"], [[-4.5, note] for note in notes])

    answers = parsed(registry.run("predict", "m", file).stdout)

    assert [each["'=note"] for each in answers] == [*(f"'{n}" for n in notes[:6]), *notes[6:]]
    assert {(each["x"], each["prediction"]) for each in answers} == {("-4.5", "'=1+1")}


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_failure_leaves_no_partial_file_and_spares_the_old_one(zoo, tmp_path, monkeypatch, name):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 512)
    file = write_csv(tmp_path / "in.csv", NAMES, [SMALL] * 900 + [["5cm", 1, 1, 1]])
    (tmp_path / name).write_text("before")

    assert "line 902, column 'sepal_length'" in zoo.refused(
        "predict", "iris", file, "-o", tmp_path / name
    )
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", name}
    assert (tmp_path / name).read_text() == "before"


def test_an_absent_column_is_named(zoo, tmp_path):
    file = write_csv(tmp_path / "in.csv", ["sepal_lenght", *NAMES[1:]], [SMALL])

    assert "no column 'sepal_length'. Is it 'sepal_lenght'?" in zoo.refused("predict", "iris", file)


def test_a_file_with_no_header_is_matched_by_its_width(registry, tmp_path):
    rows = [["ab"[at % 2], at + 1, at % 2 * 9 + at % 3, at % 5] for at in range(30)]
    registry.run("train", write_csv(tmp_path / "m.csv", None, rows), "--target", "1")

    for row in (["a", 7, 10, 2], [7, 10, 2], [10, 2]):
        answers = parsed(
            registry.run("predict", "m", write_csv(tmp_path / "in.csv", None, [row] * 2)).stdout
        )
        assert [each["prediction"] for each in answers] == ["b", "b"]
    assert "no header" in registry.refused(
        "predict", "m", write_csv(tmp_path / "in.csv", None, [range(3, 8)])
    )


def test_no_header_is_refused_where_two_orders_fit(registry, tmp_path):
    rows = [[at % 5, at % 3 + at % 2, at % 2] for at in range(12)]
    registry.train("m", ["x", "z", "y"], rows, "--features", "z,x")

    assert "x, z, or else z, x" in registry.refused(
        "predict", "m", write_csv(tmp_path / "in.csv", None, [[1, 9]])
    )


def test_a_column_that_changes_type_is_not_bent_to_fit_parquet(zoo, tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "BATCH_ROWS", 1)
    (tmp_path / "in.jsonl").write_text('{"x": 1, "code": 1}\n{"x": 5.5, "code": "007"}\n')

    message = zoo.refused(
        "predict", "numbered", tmp_path / "in.jsonl", "-o", tmp_path / "out.parquet"
    )

    assert "'code' changes from int64 to string" in message


@pytest.mark.parametrize("cell", ["{}", "[{}]", '{"a": 1, "b": {}}'])
def test_a_column_that_parquet_cannot_hold_is_named(zoo, tmp_path, cell):
    (file := tmp_path / "in.jsonl").write_text(f'{{"x": 1, "extra": {cell}}}\n')

    message = zoo.refused("predict", "numbered", file, "-o", tmp_path / "out.parquet")

    assert "Parquet cannot hold the column 'extra'" in message and "cannot be read" not in message
    assert list(tmp_path.iterdir()) == [file]
    zoo.run("predict", "numbered", file, "-o", tmp_path / "out.jsonl")


def test_its_own_output_can_be_predicted_again(zoo, tmp_path):
    zoo.run(
        "predict", "iris", write_csv(tmp_path / "in.csv", NAMES, [SMALL]), "-o", tmp_path / "in.csv"
    )

    answer = parsed(zoo.run("predict", "iris", tmp_path / "in.csv").stdout)[0]

    assert answer["input_prediction"] == answer["prediction"] == "setosa"


def test_a_header_alone_gets_a_header(zoo, tmp_path):
    assert (
        zoo.run("predict", "iris", write_csv(tmp_path / "in.csv", NAMES, [])).stdout
        == ",".join(NAMES + ADDED) + "\n"
    )


@pytest.mark.parametrize("rule", [[], ["--cost", "auk=30"]])
def test_reasons_are_the_measured_features_that_explain_finds_supporting(
    registry, monkeypatch, rule
):
    monkeypatch.setattr(explanation, "MAX_CONTRIBUTIONS", 500)
    values, labels = twisted(gaps=0.1)
    values[(labels == 0) & (values[:, 0] > 45), 3] = np.nan  # so that a gap itself tells
    header, rows = table_of(values, np.array(["auk", "gull", "tern"])[labels])
    registry.train("m", header, rows, *rule)
    model = gnb.load("m", registry=registry.path)

    answers, gaps_that_support = gnb.predict(model, values[:150], reasons=5).to_pylist(), 0

    for answer, row in zip(answers, values, strict=False):
        told = model.explain(row)
        measured = [name for name in told["supporting"] if answer[name] is not None]
        gaps_that_support += len(told["supporting"]) - len(measured)
        assert [answer[f"reason_{n}"] for n in range(1, 6)] == [*measured, *[None] * 5][:5]
    assert gaps_that_support and model.stored.artifact.model.joins("x0", "x1")


def test_reasons_stay_text_and_the_version_stays_off_the_table(registry, tmp_path):
    registry.train("m", ["=x", "y"], [[-5, "a"], [-4, "a"], [4, "b"], [5, "b"]])
    file = write_csv(tmp_path / "in.csv", ["=x", "note"], [[4, "a"], ["", "b"]])

    result = registry.run("predict", "m", file, "--reasons", "1")

    assert [each["reason_1"] for each in parsed(result.stdout)] == ["'=x", ""]
    assert "m@1 predicted 2 rows" in result.stderr
    assert "--reasons is wrong" in registry.refused("predict", "m", file, "--reasons", "-1")
