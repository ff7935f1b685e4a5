"""How long a prediction for iris waits while the same worker deals with a model at the limits."""

import json
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from benchmarks import bodies, data, machine, results
from benchmarks.machine import GNB, Request, Server

MOST_WAIT_SECONDS = 0.25
MOST_MEGABYTES = 1_000
IRIS = bodies.named("/model/iris/predict", data.flowers(1)[0])

# Each has its kind of feature, then how many features, classes and training rows.
CORNERS = {
    "square": ("numbers", 1_000, 500, 10_000),
    "classes": ("numbers", 500, 1_000, 20_000),
    "wide": ("numbers", 9_999, 50, 1_000),
    "words": ("counts", 9_999, 50, 1_000),
    "answers": ("categories", 9_999, 10, 1_000),
    "joint": ("correlated numbers", 64, 24, 5_000),
}


def stalls(folder: Path) -> None:
    for name, (kind, width, classes, _) in CORNERS.items():
        results.heading(
            f"A prediction's longest wait beside {width:,} {kind} by {classes:,} classes"
        )
        measure(folder, name, train(folder, name))


def train(folder: Path, name: str) -> Path:
    """Return the folder of a new version."""
    kind, width, classes, rows = CORNERS[name]
    random, labels = np.random.default_rng(0), np.arange(rows) % classes
    values = random.normal(random.normal(0, 0.3, (width, classes))[:, labels])
    names, flags = [f"feature_{at}" for at in range(width)], ["--method", "plain"]
    if kind == "counts":
        values, flags = random.poisson(np.exp(values)), [*flags, "--counts", "feature_*"]
    elif kind == "categories":
        values = np.array(list("abcde"))[np.digitize(values, [-0.9, -0.3, 0.3, 0.9])]
    elif kind == "correlated numbers":
        values += np.cos(np.arange(width)[:, None] * (labels + 1)) * random.normal(0, 2, rows)
        flags = []
    file = folder / f"{name}.parquet"
    columns = [*values, np.char.add("class_", labels.astype(str))]
    pyarrow.parquet.write_table(pa.table(columns, [*names, "label"]), file)
    words = ["train", file, "--target", "label", "--name", name, "--registry", "trained", *flags]
    subprocess.run(
        [GNB, *words], cwd=folder, env=machine.ENVIRONMENT, check=True, capture_output=True
    )
    return folder / "trained" / name / "1"


def measure(folder: Path, name: str, version: Path) -> None:
    registry = folder / f"serving-{name}"
    shutil.copytree(machine.HERE.parent / "models" / "iris", registry / "iris")
    command = [GNB, "serve", "--port", "PORT", "--registry", registry]
    with machine.serving(command, IRIS, folder) as server:
        for title, event in _events(server.port, registry / "large", version):
            results.alone(title, _longest_wait(server, event), " s", MOST_WAIT_SECONDS)
        peak = machine.peak_megabytes(server.pid)
        results.alone("Peak memory, with three versions loaded", peak, " MB", MOST_MEGABYTES)
    shutil.rmtree(registry)


def _events(port: int, model: Path, version: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    def ask(path: str, content: object = None) -> bytes:
        body = None if content is None else json.dumps(content, separators=(",", ":")).encode()
        status, reply = machine.call(port, Request(path, body))
        if status != 200:
            raise SystemExit(f"{path} answered {status}: {reply[:500]}")
        return reply

    def publish(number: int, **aliases: int) -> None:
        shutil.copytree(version, model / "aside")
        (model / "aside").rename(model / str(number))
        (model / "aside").write_text(json.dumps({"aliases": aliases}))
        (model / "aside").rename(model / "aliases.json")
        while machine.call(port, Request(f"/v2/models/large/versions/{number}/ready"))[0] != 200:
            time.sleep(0.1)

    def predict(reference: str, rows: list, **more: object) -> None:
        ask(f"/model/{reference}/predict", {"observations": rows, **more})
        ask("/metrics")  # which waits until the rows are in the drift window

    inputs = json.loads((version / "model.json").read_bytes())["model"]["inputs"]
    example = {each["name"]: each["example"] for each in inputs}
    row, small = list(example.values()), 250_000 // len(inputs)  # a larger body would be queued
    far = ["?" if each["categories"] else 10**13 if each["minimum"] == 0 else 99 for each in inputs]
    yield "Loading it", partial(publish, 1, production=1)
    yield "Its first prediction", partial(predict, "large", [row])
    yield "Its first lenient one", partial(predict, "large", [example], strict=False)
    yield "A small body of outliers", partial(predict, "large", [far] * (small // 4))
    yield (
        "A small body of gaps",
        partial(predict, "large", [row[:1] + [None] * len(row[1:])] * (small // 5)),
    )
    yield "250 outliers", partial(predict, "large", [far] * 250)
    yield "Promoting another version", partial(publish, 2, production=2, previous=1)
    yield "Its first prediction", partial(predict, "large", [row] * 200)
    shutil.copytree(version, model / "aside")
    (model / "aside").rename(model / "3")
    time.sleep(3)
    yield "First use of a version with no alias", partial(predict, "large@3", [row] * 200)
    for path in ("", "/params", "/curves", "/drift", "/report"):
        each = [f"/model/large@{number}{path}" for number in (1, 2, 3)]
        yield f"`/model/{{reference}}{path}`", lambda each=each: list(map(ask, each))
    for path in ("/v2/models/large", "/models", "/metrics", "/openapi.json"):
        yield f"`{path}`", partial(ask, path)
    yield "`/explain`", partial(ask, "/model/large/explain", {"observation": far})


def _longest_wait(server: Server, event: Callable[[], object]) -> float:
    longest = 0.0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(event)
        while not running.done():
            started = time.perf_counter()
            if machine.call(server.port, IRIS)[0] != 200:
                raise SystemExit("A prediction for iris failed.")
            longest = max(longest, time.perf_counter() - started)
            time.sleep(0.005)
        running.result()
    return longest
