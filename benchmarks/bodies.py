"""The same rows as a request of each form."""

import json

import numpy as np

from benchmarks.machine import Request


def _json(content: object) -> bytes:
    return json.dumps(content, separators=(",", ":")).encode()


def _values(rows: list[dict]) -> list[list]:
    return [list(row.values()) for row in rows]


def named(path: str, row: dict, **envelope: str) -> Request:
    return Request(path, _json(envelope | {"observation": row}))


def lists(path: str, rows: list[dict], key: str = "observations", **envelope: object) -> Request:
    return Request(path, _json(envelope | {key: _values(rows)}))


def objects(path: str, rows: list[dict], key: str | None = "observations") -> Request:
    return Request(path, _json({key: rows} if key else rows))


def table(path: str, rows: list[dict]) -> Request:
    lines = (
        ",".join("" if cell is None else str(cell) for cell in row)
        for row in [rows[0], *_values(rows)]
    )
    return Request(path, "\n".join(lines).encode(), {"Content-Type": "text/csv"})


def frame(path: str, rows: list[dict]) -> Request:
    return Request(
        path, _json({"dataframe_split": {"columns": list(rows[0]), "data": _values(rows)}})
    )


def _tensor(rows: list[dict]) -> dict:
    return {"name": "x", "datatype": "FP64", "shape": [len(rows), len(rows[0])]}


def tensor(path: str, rows: list[dict]) -> Request:
    return Request(
        path, _json({"inputs": [_tensor(rows) | {"data": np.ravel(_values(rows)).tolist()}]})
    )


def binary(path: str, rows: list[dict]) -> Request:
    data = np.array(_values(rows), dtype="<f8").tobytes()
    described = _tensor(rows) | {"parameters": {"binary_data_size": len(data)}}
    head = _json({"inputs": [described], "parameters": {"binary_data_output": True}})
    return Request(path, head + data, {"Inference-Header-Content-Length": str(len(head))})
