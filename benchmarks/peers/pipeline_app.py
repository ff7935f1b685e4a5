"""Each kind of model as a scikit-learn pipeline, behind FastAPI with orjson and no validation."""

import gc
import io

import joblib
import numpy as np
import orjson
import pandas as pd
from fastapi import FastAPI, Request, Response
from scipy.special import softmax

pipelines = joblib.load("pipelines.joblib")
app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})


def probabilities(name: str, rows: list) -> np.ndarray:
    if name != "mixed":
        return pipelines[name].predict_proba(np.array(rows, dtype=float))
    table, (numbers, categories) = np.array(rows, dtype=object), pipelines[name]
    scores = numbers.predict_joint_log_proba(table[:, :2].astype(float))
    scores += categories.predict_log_proba(table[:, 2:]) - np.log(numbers.class_prior_)
    return softmax(scores, axis=1)


@app.post("/{name}")
async def predict_proba(name: str, request: Request) -> Response:
    body = await request.body()
    if request.headers["content-type"] == "text/csv":
        rows = pd.read_csv(io.BytesIO(body)).to_numpy()
    elif isinstance((rows := orjson.loads(body)["observations"])[0], dict):
        rows = [list(row.values()) for row in rows]
    answer = {"probabilities": np.ascontiguousarray(probabilities(name, rows))}
    return Response(
        orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json"
    )


@app.get("/params")
async def params() -> dict:
    model = pipelines["plain"]
    return {name: getattr(model, f"{name}_").tolist() for name in ("class_prior", "theta", "var")}


gc.collect()
gc.freeze()
