"""The Python API beside scikit-learn's GaussianNB, on rows in memory."""

import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.naive_bayes import GaussianNB

import gnb
from benchmarks import data, results

ROWS = 1_000_000
IMPORT = "import time; t = time.perf_counter(); import gnb; print(time.perf_counter() - t)"


def python(folder: Path) -> None:
    results.heading("Python, a plain model of 4 features by 3 classes")
    training = data.table("plain", 10_000).to_pandas()
    model = gnb.train(training, target="label", name="plain", method="plain", registry=folder)
    features, labels = training[model.features], training["label"]
    by_name, by_position = (
        GaussianNB().fit(features, labels),
        GaussianNB().fit(features.to_numpy(), labels),
    )
    frame = data.table("plain", ROWS, seed=1).to_pandas()[model.features]
    array = np.ascontiguousarray(frame)
    for work, rows, peer, target in [
        (f"{ROWS:,} rows as an array", array, by_position, 3),
        (f"{ROWS:,} rows as a DataFrame", frame, by_name, 3),
        ("one row as an array", array[:1], by_position, 2),
        ("one row as a DataFrame", frame[:1], by_name, None),
    ]:
        np.testing.assert_allclose(model.predict_proba(rows), peer.predict_proba(rows), atol=1e-9)
        figures = results.in_turns(
            partial(_milliseconds, model, rows), partial(_milliseconds, peer, rows)
        )
        results.compared(f"`predict_proba`, {work}", figures, "`GaussianNB`", " ms", target)
    seconds = min(float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(3))
    results.alone("`import gnb`", 1e3 * seconds, " ms", 100)


def _milliseconds(model: gnb.Model | GaussianNB, rows: np.ndarray) -> float:
    calls = 1 if len(rows) > 1 else 200
    return 1e3 * min(timeit.repeat(lambda: model.predict_proba(rows), number=calls)) / calls
