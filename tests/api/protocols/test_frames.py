"""The data frames of KServe v1 and MLflow."""

from math import inf, nan

import pytest

from tests.api.protocols.calls import (
    BIRD_NAMES,
    BIRDS,
    NAMES,
    ROWS,
    answered,
    assert_as_native,
    by_column,
    native,
    post,
    records,
    refusal,
    shares,
)

FRAMES = {
    "lists": lambda names, rows: rows,
    "objects": records,
    "objects of lists": lambda names, rows: records(names, [[[c] for c in row] for row in rows]),
    "columns": lambda names, rows: dict(reversed(by_column(names, rows).items())),
}
MLFLOW = {
    "split": lambda names, rows: {"dataframe_split": {"columns": names, "data": rows}},
    "split in another order": lambda names, rows: {
        "dataframe_split": {
            "columns": [*names[::-1], "note"],
            "data": [[*row[::-1], "-"] for row in rows],
            "index": list(range(len(rows))),
        }
    },
    "records": lambda names, rows: {
        "dataframe_records": [each | {"note": "-"} for each in records(names, rows)]
    },
    "instances": lambda names, rows: {"instances": rows, "params": {}},
    "inputs": lambda names, rows: {"inputs": by_column(names, rows) | {"note": 1}},
}
mlflow_forms = pytest.mark.parametrize("form", MLFLOW.values(), ids=MLFLOW)
models = pytest.mark.parametrize(
    ("model", "names", "rows"), [("iris", NAMES, ROWS), ("birds", BIRD_NAMES, BIRDS)]
)


def invoke(server, model, body):
    path = f"/model/{model}/predict_proba/invocations"
    if isinstance(body, str):
        return server.post(path, content=body, headers={"content-type": "text/csv"})
    return post(server, path, body)


@models
@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_v1_gives_our_own_labels(server, frame, model, names, rows):
    labels, path = native(server, model, rows)["predictions"], f"/v1/models/{model}:predict"
    assert post(server, path, {"instances": frame(names, rows)}).json() == {"predictions": labels}
    both = {"predictions": labels, "outputs": labels}
    assert post(server, path, {"inputs": frame(names, rows)}).json() == both


@pytest.mark.parametrize("path", ["diabetes@2", "diabetes/versions/2", "diabetes/labels/latest"])
def test_v1_takes_a_version_and_any_content_type(server, path):
    reply = server.post(f"/v1/models/{path}:predict", content='{"instances":[[1,2,3,4,5,6,7,8]]}')
    assert (reply.status_code, reply.headers["gnb-version"]) == (200, "diabetes@2")


def test_v1_status_routes(server):
    assert "iris" in server.get("/v1/models").json()["models"]
    assert server.get("/v1/models/iris").json() == {"name": "iris", "ready": True}
    assert "no model named" in refusal(server.get("/v1/models/rose"), 404)
    assert "/explain" in refusal(server.post("/v1/models/iris:explain"))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({}, "exactly one of instances, inputs"),
        ({"instances": ROWS, "inputs": ROWS}, "exactly one of"),
        ({"instances": None}, "valid list"),
        ({"instances": records([*NAMES, "note"], [[1] * 5])}, "instances.0.note: Extra"),
        ({"instances": records(NAMES, [[[1, 2]] * 4])}, "valid number"),
        ({"inputs": by_column(NAMES[1:], [[1] * 3])}, "sepal_length: Field required"),
    ],
)
def test_v1_refusals(server, body, words):
    assert words in refusal(post(server, "/v1/models/iris:predict", body))


@models
@mlflow_forms
def test_mlflow_gives_our_own_answer(server, form, model, names, rows):
    assert_as_native(server, model, rows, shares(invoke(server, model, form(names, rows))))
    reply = post(server, f"/model/{model}@1/invocations", form(names, rows))
    assert answered(reply) == {"predictions": native(server, model, rows)["predictions"]}
    assert reply.headers["gnb-version"] == f"{model}@1"


@mlflow_forms
def test_mlflow_takes_bare_nan_in_a_large_body(server, form):
    row = [5.123456789012345, 3.123456789012345, 4.123456789012345]
    found = shares(invoke(server, "iris", form(NAMES, [[nan, *row]] * 80_000)))
    assert len(found) == 80_000
    assert_as_native(server, "iris", [[None, *row]], found[-1:])


@pytest.mark.parametrize("form", ["split", "records"])
@pytest.mark.parametrize("rows", [1, 10_000])
def test_mlflow_ignores_a_nested_column_in_a_body_of_any_size(server, form, rows):
    orders = [{"at": [[1], [2]]}] * 5
    body = MLFLOW[form]([*NAMES, "orders"], [[*ROWS[0], orders]] * rows)
    assert_as_native(server, "iris", ROWS[:1] * rows, shares(invoke(server, "iris", body)))


@mlflow_forms
@pytest.mark.parametrize("cell", [True, "2", inf])
def test_mlflow_refuses_what_is_no_finite_number(server, form, cell):
    assert "petal_length" in refusal(invoke(server, "iris", form(NAMES, [[5, 3, cell, 1]])))


@mlflow_forms
def test_mlflow_row_limit(server, form):
    reply = invoke(server, "numbered", form(["x"], [[1]] * 100_001))
    assert "100,000 observations" in refusal(reply, 413)


@pytest.mark.parametrize("form", ["split", "records", "inputs"])
def test_ignoring_other_columns_lets_no_typo_pass(server, form):
    body = MLFLOW[form](["sepal_lenght", *NAMES[1:]], ROWS)
    assert "Did you mean 'sepal_length'" in refusal(invoke(server, "iris", body))


def test_a_refusal_quotes_only_the_start_of_a_long_key(server):
    key = "k" * 10_000
    for path, body in [
        ("/v1/models/iris:predict", {"instances": records([*NAMES, key], [[1] * 5])}),
        ("/model/iris/invocations", {"dataframe_split": {"columns": [key, key], "data": []}}),
        ("/model/iris/predict", {"observations": ROWS, key: 1}),
    ]:
        text = post(server, path, body).text
        assert key[:200] in text and key[:201] not in text


def test_a_split_row_must_match_its_columns(server):
    body = {"dataframe_split": {"columns": NAMES[::-1], "data": [[1, 2, 3, 4, 5]]}}
    assert "data.0: Send a list of 4 values" in refusal(invoke(server, "iris", body))


@pytest.mark.parametrize(
    ("model", "names"), [("unnamed", "dcba"), ("unnamed", "0123"), ("named", "0123")]
)
def test_columns_go_by_position_where_one_side_has_no_names(moved, model, names):
    objects = records(names, ROWS)
    objects[1] = dict(reversed(objects[1].items()))
    for body in (
        {"dataframe_split": {"columns": list(names), "data": ROWS}},
        {"dataframe_records": objects},
        {"inputs": by_column(names, ROWS)},
        "".join(",".join(map(str, row)) + "\r\n" for row in [names, *ROWS]),
    ):
        assert_as_native(moved, model, ROWS, shares(invoke(moved, model, body)))


def test_names_that_a_model_knows_never_go_by_position(moved):
    backwards = {"columns": ["x3", "x2", "x1", "x0"], "data": [row[::-1] for row in ROWS]}
    found = shares(invoke(moved, "unnamed", {"dataframe_split": backwards}))
    assert_as_native(moved, "unnamed", ROWS, found)
    for model, names in (("unnamed", ["x1", "x2", "x3", "x4"]), ("named", "abcd")):
        assert "required" in refusal(invoke(moved, model, {"inputs": by_column(names, ROWS)}))


def test_a_table_with_no_header_loses_no_row(moved):
    table = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
    assert_as_native(moved, "unnamed", ROWS, shares(invoke(moved, "unnamed", table)))


@pytest.mark.parametrize("table", ["", "\n", '"', "\0,\0", "a," * 100_000], ids=range(5))
def test_a_table_that_is_none_is_refused(moved, table):
    assert refusal(invoke(moved, "unnamed", table))
