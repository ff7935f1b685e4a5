"""Replies recorded from MLServer 1.7.1 and MLflow 3.19, serving scikit-learn's iris model."""

import uuid

import pytest

from tests.api.protocols.calls import NAMES, ROWS, answered, columns, flat, infer, post, refusal

ROW = ROWS[0]
BY_NAME = dict(zip(NAMES, ROW, strict=True))
SHARES = pytest.approx([1.0, 1.3578426545097534e-18, 7.112835116303153e-26], rel=1e-9, abs=0)
AS_NUMPY = {"parameters": {"content_type": "np"}}
PREDICT = {"name": "predict", "shape": [1, 1], "datatype": "INT64", "data": [0]} | AS_NUMPY
PROBA = {"name": "predict_proba", "shape": [1, 3], "datatype": "FP64", "data": SHARES} | AS_NUMPY
INVOCATIONS = "/model/named/predict_proba/invocations"


@pytest.mark.parametrize("output", [PREDICT, PROBA])
@pytest.mark.parametrize(
    "inputs",
    [[flat([ROW])], [flat([ROW], shape=[-1, 4])], [flat([ROW], extra=1)], columns("abcd", [ROW])],
)
def test_mlserver_reply(moved, inputs, output):
    reply = infer(moved, "unnamed", *inputs, id="a", outputs=[{"name": output["name"]}])
    assert answered(reply) == {
        "model_name": "unnamed",
        "model_version": "1",
        "id": "a",
        "parameters": {},
        "outputs": [output],
    }


@pytest.mark.parametrize("outputs", [None, []])
def test_mlserver_makes_up_an_id_and_takes_null_for_absent(moved, outputs):
    rest = {"id": None, "parameters": None, "outputs": outputs, "more": 2}
    first, second = (answered(infer(moved, "unnamed", flat([ROW]), **rest)) for _ in range(2))
    assert uuid.UUID(first["id"]) != uuid.UUID(second["id"])
    assert first["outputs"] == [PREDICT, PROBA]


def test_mlserver_statuses(moved):
    assert "predict_proba" in refusal(infer(moved, "named", flat([ROW]), outputs=[{"name": "z"}]))
    for path in ("/v2/models/no", "/v2/models/no/ready"):
        assert "no model named" in refusal(moved.get(path), 404)


@pytest.mark.parametrize(
    "body",
    [
        {"dataframe_split": {"columns": NAMES, "data": [ROW], "index": [0]}},
        {"dataframe_split": {"columns": [*NAMES, "z"], "data": [[*ROW, 1]]}},
        {"dataframe_records": [BY_NAME | {"z": 1}]},
        {"instances": [BY_NAME]},
        {"instances": BY_NAME},
        {"inputs": BY_NAME},
        {"inputs": {name: [value] for name, value in BY_NAME.items()}},
        {"inputs": [BY_NAME], "params": {"a": 1}, "z": 1},
    ],
)
def test_mlflow_reply(moved, body):
    assert answered(post(moved, INVOCATIONS, body)) == {"predictions": [SHARES]}


@pytest.mark.parametrize("table", ["{}\n5.1,3.5,1.4,0.2\n", ",{}\n0,5.1,3.5,1.4,0.2\n"])
def test_mlflow_reply_to_csv(moved, table):
    body, headers = table.format(",".join(NAMES)), {"content-type": "text/csv"}
    reply = moved.post(INVOCATIONS, content=body, headers=headers)
    assert answered(reply) == {"predictions": [SHARES]}


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ([ROW], "BAD_REQUEST"),
        ({"inputs": [BY_NAME], "instances": [BY_NAME]}, "BAD_REQUEST"),
        ({"inputs": ROW}, "INVALID_PARAMETER_VALUE"),
        ({"inputs": [{"sepal_length": 1.0}]}, "INVALID_PARAMETER_VALUE"),
    ],
)
def test_mlflow_error_codes(moved, body, code):
    reply = post(moved, INVOCATIONS, body)
    assert (reply.status_code, reply.json()["error_code"]) == (400, code)


def test_mlflow_probes_and_content_types(moved):
    assert [moved.get(f"/model/named/{name}").text for name in ("ping", "health")] == ["\n", "\n"]
    reply = moved.post(INVOCATIONS, content="x", headers={"content-type": "text/plain"})
    assert "text/csv" in refusal(reply, 415)
