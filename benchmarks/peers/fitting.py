"""Writes each peer's model into the current folder, from the tables that lie there."""

import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from skl2onnx import to_onnx
from sklearn.datasets import load_iris
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, PowerTransformer, StandardScaler

values, labels = load_iris(return_X_y=True)
iris = GaussianNB().fit(values, labels)
joblib.dump(iris, "iris.joblib")
graph = to_onnx(iris, values[:1].astype(np.float32), options={"zipmap": False})
Path("iris.onnx").write_bytes(graph.SerializeToString())

pipelines = {
    "plain": GaussianNB(),
    "wide": GaussianNB(),
    "gappy": make_pipeline(SimpleImputer(), GaussianNB()),
    "tuned": make_pipeline(StandardScaler(), PowerTransformer(), GaussianNB()),
}
for name, pipeline in pipelines.items():
    table = pd.read_csv(f"{name}.csv")
    pipeline.fit(table.drop(columns="label").to_numpy(), table["label"])
table = pd.read_csv("mixed.csv").to_numpy()
categories = make_pipeline(OrdinalEncoder(), CategoricalNB()).fit(table[:, 2:4], table[:, 4])
pipelines["mixed"] = GaussianNB().fit(table[:, :2], table[:, 4]), categories
joblib.dump(pipelines, "pipelines.joblib")

Path("mlserver").mkdir(exist_ok=True)
model = {"uri": "../iris.joblib", "extra": {"predict_fn": "predict_proba"}}
runtime = {"name": "iris", "implementation": "mlserver_sklearn.SKLearnModel", "parameters": model}
server = {"debug": False, "parallel_workers": 0, "metrics_endpoint": None, "gzip_enabled": False}
Path("mlserver/model-settings.json").write_text(json.dumps(runtime))
Path("mlserver/settings.json").write_text(json.dumps(server | {"host": "127.0.0.1"}))
