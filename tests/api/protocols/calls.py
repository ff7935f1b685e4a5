"""Requests in each protocol's form, and our own routes' answers to compare with."""

import json

import numpy as np

from tests.support import SETOSA

NAMES = list(SETOSA)
ROWS = [[5.1, 3.5, 1.4, 0.2], [6.1, 3.0, 4.9, 1.8], [5.7, 3.0, 4.2, 1.2]]
BIRD_NAMES = ["beak", "wing", "Body Mass (g)", "coast", "ringed"]
BIRDS = [[38.0, 180.0, None, "north", "no"], [45.5, 214.0, 44.0, "west", "yes"]]


def tensor(data, name="x", datatype="FP64", shape=None):
    shape = list(np.shape(data)) if shape is None else shape
    return {"name": name, "datatype": datatype, "shape": shape, "data": data}


def flat(rows, **changes):
    cells = [cell for row in rows for cell in row]
    return tensor(cells, shape=[len(rows), len(rows[0])]) | changes


def by_column(names, rows):
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def columns(names, rows):
    return [tensor(cells, name) for name, cells in by_column(names, rows).items()]


def records(names, rows):
    return [dict(zip(names, row, strict=True)) for row in rows]


def post(server, path, body):
    """Python's `json` writes bare NaN and Infinity, as older clients do."""
    return server.post(path, content=json.dumps(body), headers={"content-type": "application/json"})


def infer(server, model, *inputs, **rest):
    return post(server, f"/v2/models/{model}/infer", {"inputs": inputs, **rest})


def binary_body(*inputs):
    """Return the body and the JSON's length for tensors whose `data` is bytes."""
    described = [
        each | {"data": None, "parameters": {"binary_data_size": len(each["data"])}}
        for each in inputs
    ]
    head = json.dumps({"inputs": described}).encode()
    return head + b"".join(each["data"] for each in inputs), str(len(head))


def infer_binary(server, model, *inputs):
    body, length = binary_body(*inputs)
    headers = {"inference-header-content-length": length}
    return server.post(f"/v2/models/{model}/infer", content=body, headers=headers)


def packed(array, name="x", datatype="FP64"):
    return tensor(array.tobytes(), name, datatype, list(array.shape))


def answered(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()


def refusal(reply, status=400):
    assert reply.status_code == status, reply.text[:500]
    return reply.json().get("error") or reply.json()["message"]


def shares(reply):
    """Return the probabilities in the reply of a v2 or an MLflow route."""
    body = answered(reply)
    if "predictions" in body:
        return np.array(body["predictions"])
    return np.reshape(body["outputs"][-1]["data"], body["outputs"][-1]["shape"])


def native(server, model, rows):
    return answered(server.post(f"/model/{model}/predict_proba", json={"observations": rows}))


def assert_as_native(server, model, rows, probabilities):
    np.testing.assert_allclose(probabilities, native(server, model, rows)["probabilities"], 1e-9)
