"""The usual app: named pydantic fields, and scikit-learn in the handler."""

import joblib
import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel

model = joblib.load("iris.joblib")
app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})


class Flower(BaseModel):
    sepal_length: float
    sepal_width: float
    petal_length: float
    petal_width: float


class Answer(BaseModel):
    probabilities: list[list[float]]


@app.post("/predict_proba")
async def predict_proba(rows: list[Flower]) -> Answer:
    values = [[r.sepal_length, r.sepal_width, r.petal_length, r.petal_width] for r in rows]
    return Answer(probabilities=model.predict_proba(np.array(values)).tolist())
