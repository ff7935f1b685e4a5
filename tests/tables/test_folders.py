"""A folder of Parquet files as one table."""

import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gnb
from gnb.tables.folders import Folder
from gnb.tables.reading import open_table
from gnb.training import artifact
from tests.support import SETOSA, birds


def put(folder, name, table):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(table), folder / name)
    return folder


def bird_table(rows=240, seed=0):
    header, table = birds(rows, seed)
    return pa.Table.from_pylist(
        [{k: None if v == "" else v for k, v in zip(header, row, strict=True)} for row in table]
    )


def irises(rows, **more):
    return pa.table({name: [value] * rows for name, value in SETOSA.items()} | more)


def logged(model, table):
    """Return a table as the prediction log has it."""
    rows = range(len(table))
    own = {
        "gnb_time": [datetime.datetime(2026, 3, 1, tzinfo=datetime.UTC) for _ in rows],
        "gnb_request_id": [f"r{at % 2}" for at in rows],
        "gnb_id": [str(at % 3) for at in rows],
        "gnb_version": [1 + at % 2 for at in rows],
    }
    return model.with_predictions(pa.table(own | table.to_pydict()))


@pytest.fixture
def iris(zoo):
    return gnb.load("iris", registry=zoo.path)


def test_every_command_reads_parts_as_it_reads_their_one_file(registry, tmp_path):
    table, folder = bird_table(), tmp_path / "birds"
    for at in reversed(range(0, 240, 20)):
        put(folder, f"part-{at:05}.snappy.parquet", table.slice(at, 20))
    put(folder, "part-99999.parquet", {"beak": pa.array([], pa.string())})
    for name in ("_SUCCESS", ".part-00000.snappy.parquet.crc", ".unfinished.parquet"):
        (folder / name).write_text("x")
    put(folder, "_temporary/0/part-00000.parquet", table)
    file = put(tmp_path, "one.parquet", table) / "one.parquet"

    flags = ["--target", "species", "--method", "plain"]
    first = registry.json("train", folder, *flags)
    second = registry.json("train", file, *flags, "--name", "birds")

    assert (first["model"], first["notes"], first["metrics"]) == ("birds", [], second["metrics"])
    for command in (["predict", "birds"], ["evaluate", "birds", "--json"]):
        assert registry.run(*command, folder).stdout == registry.run(*command, file).stdout
    said = registry.run("promote", "birds@2", "--check", folder).stderr
    assert "birds@1 has learned" in said and "240 rows of birds" in said


def test_partitions_are_columns(iris, tmp_path):
    for at, name in enumerate(["007", "DE", "__HIVE_DEFAULT_PARTITION__", "a%2Fb%3D c"]):
        put(tmp_path, f"country={name}/_day={at}/000000_0", irises(1))

    answers = iris.with_predictions(tmp_path)

    assert answers["country"].to_pylist() == ["007", "DE", None, "a/b= c"]
    assert answers["_day"].to_pylist() == list("0123")


def test_a_pandas_index_is_no_feature(registry, tmp_path):
    frame = bird_table().to_pandas().set_index(pd.Index([at % 7 for at in range(240)], name="i"))
    frame.to_parquet(tmp_path / "birds", partition_cols=["species"])

    model = gnb.train(tmp_path / "birds", "species", method="plain", registry=registry.path)

    assert model.ignored == {"i": "it is the index"} and model.classes == ["auk", "gull", "tern"]


def test_columns_are_joined_by_name_whatever_their_types(iris, tmp_path):
    narrow = pa.array([5.1], pa.float32())
    put(tmp_path, "1.parquet", irises(1, code=[7.0], size=narrow, Old=["a"], sepal_width=[3]))
    put(tmp_path, "2.parquet", irises(1, old=pa.array(["b"]).dictionary_encode(), size=[0.1]))
    put(tmp_path, "3.parquet", irises(1, code=["x"], size=[None], sepal_width=["3.5"]))

    answers = iris.with_predictions(tmp_path)

    assert answers.select(["code", "size", "Old"]).to_pydict() == {
        "code": ["7", None, "x"],
        "size": [5.1, 0.1, None],
        "Old": ["a", "b", None],
    }
    rows = [SETOSA | {"sepal_width": width} for width in (3, 3.2, 3.5)]
    assert answers["probability_setosa"].to_pylist() == list(iris.predict_proba(rows)[:, 0])


def test_joining_two_types_never_changes_a_value(iris, tmp_path):
    put(tmp_path, "1.parquet", irises(1, id=[2**53 + 1]))
    put(tmp_path, "2.parquet", irises(1, id=[Decimal("1.5")]))
    assert iris.with_predictions(tmp_path)["id"].to_pylist() == [2**53 + 1, 1.5]

    put(tmp_path, "2.parquet", irises(1, id=[1.5]))
    with pytest.raises(gnb.UserError, match="'id' has several types"):
        iris.with_predictions(tmp_path)


def test_rows_that_lack_a_feature_are_counted(examples, tmp_path):
    folder = put(tmp_path / "log", "1.parquet", irises(3, species=["setosa"] * 3, spare=[1] * 3))
    put(folder, "2.parquet", irises(2, species=["setosa"] * 2).drop_columns("petal_width"))

    for command in ("predict", "evaluate", "update"):
        said = examples.run(command, "iris", folder, *["--target", "species"] * (command[0] != "p"))
        assert (
            said.output.count(f"2 row(s) of {folder} are in files with no column 'petal_width',")
            == 1
        )
        assert "spare" not in said.stderr


def test_a_faulty_cell_is_named_with_its_file(zoo, tmp_path):
    put(tmp_path, "a.parquet", irises(3))
    put(tmp_path, "day=2/b.parquet", irises(2, petal_width=["0.2", "wide"]))

    message = zoo.refused("predict", "iris", tmp_path)

    assert "file day=2/b.parquet, row 2, column 'petal_width': 'wide'" in message


def test_a_folder_that_is_no_table_is_refused_with_the_cause(zoo, iris, tmp_path):
    assert "has no Parquet files yet" in zoo.refused("predict", "iris", tmp_path)
    (tmp_path / "a.csv").write_text("x\n1\n")
    assert "has no Parquet files, only a.csv" in zoo.refused("predict", "iris", tmp_path)
    put(tmp_path, "iris/1.parquet", logged(iris, irises(2)))
    assert "no Parquet file: a.csv" in zoo.run("predict", "iris", tmp_path).stderr
    put(tmp_path, "rose/1.parquet", logged(iris, irises(2)))
    assert "logs of several models: iris, rose" in zoo.refused("predict", "iris", tmp_path)


@pytest.mark.parametrize(
    ("kind", "file"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Iceberg", "metadata/v1.metadata.json"),
        ("Hudi", ".hoodie/1"),
    ],
)
def test_a_table_whose_files_hold_deleted_rows_is_refused(zoo, tmp_path, kind, file):
    put(tmp_path, "data/1.parquet", irises(2))
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).touch()

    assert f"{kind} table" in zoo.refused("predict", "iris", tmp_path)


def test_a_link_to_nothing_is_named(zoo, tmp_path):
    (put(tmp_path, "1.parquet", irises(2)) / "2.parquet").symlink_to("not-fetched")

    assert "no Parquet file: 2.parquet" in zoo.run("predict", "iris", tmp_path).stderr


@pytest.mark.parametrize("damage", [lambda b: b[:-20], lambda b: b[:4] + bytes(40) + b[44:]])
def test_a_damaged_file_is_named(zoo, tmp_path, damage):
    file = put(put(tmp_path / "log", "1.parquet", irises(9)), "2.parquet", irises(9)) / "2.parquet"
    file.write_bytes(damage(file.read_bytes()))

    assert "log/2.parquet cannot be read" in zoo.refused("predict", "iris", file.parent)


def test_files_may_come_and_go_while_it_is_read(tmp_path):
    for at in range(3):
        put(tmp_path, f"{at}.parquet", {"x": [at]})

    with open_table(Folder.of(tmp_path)) as table:
        (put(tmp_path, "3.parquet", {"y": [3]}) / "1.parquet").unlink()
        (batch,) = table.batches()

    assert batch.columns[0].to_pylist() == [0, 2] and table.place(1) == "file 2.parquet, row 1"
    assert "1 file(s)" in table.notes[0]


def test_answers_are_not_written_among_the_rows(zoo, tmp_path):
    put(tmp_path, "1.parquet", irises(2))

    assert "twice" in zoo.refused("predict", "iris", tmp_path, "-o", tmp_path / "out.parquet")
    assert [each.name for each in tmp_path.iterdir()] == ["1.parquet"]


def test_logged_answers_stay_apart_from_new_ones(iris, tmp_path, caplog):
    put(tmp_path, "1.parquet", logged(iris, irises(2, unsure=[True] * 2, probability_x=[0.5] * 2)))

    names = iris.with_predictions(tmp_path).column_names

    assert {"input_prediction", "input_unsure", "input_probability_x"} < set(names)
    assert "unsure" not in names and "'input_' before" in caplog.text


def test_what_a_log_adds_is_no_feature_unless_it_is_asked_for(zoo, registry, tmp_path):
    model = gnb.load("birds", registry=zoo.path)
    folder = put(tmp_path / "log", "1.parquet", model.with_predictions(logged(model, bird_table())))
    options = {"method": "plain", "registry": registry.path}

    assert gnb.train(folder, "species", **options).features == model.features
    stacked = gnb.train(folder, "prediction", features="probability_auk", name="s", **options)
    assert stacked.features == ["probability_auk"]


def test_a_feature_or_label_named_like_an_answer_is_not_read_from_the_answers(registry, tmp_path):
    table = bird_table().rename_columns({"coast": "prediction", "species": "outlier"})
    model = gnb.train(table, "outlier", name="m", method="plain", registry=registry.path)
    folder = put(tmp_path / "log", "1.parquet", logged(model, table))

    assert "prediction" in model.features
    assert gnb.evaluate(model, folder) == gnb.evaluate(model, table)


def test_logged_predictions_are_labels_only_with_a_warning(zoo, iris, tmp_path):
    put(tmp_path, "1.parquet", logged(iris, irises(2)))

    said = zoo.run("evaluate", "iris", tmp_path, "--target", "prediction").stderr

    assert "are a model's answers" in said


def test_update_knows_a_folder_that_has_since_grown_and_expired(registry, tmp_path, monkeypatch):
    monkeypatch.setattr(artifact, "MAX_REMEMBERED_PARTS", 3)
    old, new = tmp_path / "old", tmp_path / "new"
    for at in range(8):
        put(old, f"{at}.parquet", bird_table(30, at))
    for folder in (old, new):
        put(folder, "empty.parquet", bird_table().slice(0, 0))
    registry.run("train", old, "--target", "species", "--name", "m", "--method", "plain")
    registry.run("update", "m", put(new, "1.parquet", bird_table(30, 20)))
    put(old, "8.parquet", bird_table(30, 8))
    for at in range(7):
        (old / f"{at}.parquet").unlink()

    for table in (old, new, new / "1.parquet"):
        assert "already learned" in registry.refused("update", "m@2", table)
    registry.run("update", "m@2", old / "8.parquet")
    assert len(registry.version("m@1").artifact.provenance.earlier_checksums) == 3


def test_a_table_with_no_rows_keeps_its_types(iris, tmp_path):
    table = irises(1, visits=[3])
    put(tmp_path, "part.parquet", table.slice(0, 0))

    for empty in (tmp_path, table.slice(0, 0)):
        assert iris.with_predictions(empty).schema == iris.with_predictions(table).schema
