"""How long a prediction for iris waits while the same worker deals with a model at the limits."""

import json
import shutil
import time
from collections.abc import Callable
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
LEAST_SCRAPES = 100  # a second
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
    _scrapes(folder)
    waits, peaks = zip(
        *(measure(folder, name, train(folder, name)) for name in CORNERS), strict=True
    )
    print("\n### The longest wait of a prediction for iris, beside a model at the limits\n")
    shapes = (
        f"{width:,} {kind}, {classes:,} classes" for kind, width, classes, _ in CORNERS.values()
    )
    results.row("Meanwhile", *shapes, "Target")
    results.row("---", *["--:"] * len(CORNERS), "---")
    for title in waits[0]:
        results.across(title, [round(each[title], 3) for each in waits], " s", MOST_WAIT_SECONDS)
    results.across("Peak memory, with three versions", peaks, " MB", MOST_MEGABYTES)


def _scrapes(folder: Path) -> None:
    results.heading("`/metrics`, with a model of 500 features in use")
    _train(folder, data.write_table(folder / "used.csv", "wide", 5_000), "--method", "plain")
    rows, path = data.observations("wide", 1_000), "/model/used/predict"
    command, scrape = [GNB, "serve", "--port", "PORT", "--registry", "trained"], Request("/metrics")
    with machine.serving(command, bodies.lists(path, rows), folder) as server:
        machine.call(server.port, scrape)
        results.alone(
            "No new rows", machine.rate(server.port, scrape, 1, 3), "/s", least=LEAST_SCRAPES
        )
        counts = machine.wrk(server.port, [bodies.named(path, rows[0]), scrape], 1, 3)
        pairs = counts["requests"] / counts["seconds"] / 2
        results.alone("A new row before each", pairs, "/s", least=LEAST_SCRAPES)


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
    return _train(folder, file, *flags)


def _train(folder: Path, file: Path, *flags: str) -> Path:
    machine.run([GNB, "train", file, "--target", "label", "--registry", "trained", *flags], folder)
    return folder / "trained" / file.stem / "1"


def measure(folder: Path, name: str, version: Path) -> tuple[dict[str, float], float]:
    """Return the longest wait during each event, and the server's peak megabytes."""
    registry = folder / f"serving-{name}"
    shutil.copytree(machine.HERE.parent / "models" / "iris", registry / "iris")
    command = [GNB, "serve", "--port", "PORT", "--registry", registry]
    with machine.serving(command, IRIS, folder) as server:
        events = _events(server.port, registry / "large", version)
        waits = {title: longest_wait(server, event) for title, event in events.items()}
        return waits, machine.peak_megabytes(server.pid)


def _events(port: int, model: Path, version: Path) -> dict[str, Callable[[], object]]:
    def ask(path: str, content: object = None, expected: int = 200) -> None:
        body = None if content is None else json.dumps(content, separators=(",", ":")).encode()
        for _ in range(600):
            status, reply = machine.call(port, Request(path, body))
            if status != 404:  # which it is until the server has seen a new version
                break
            time.sleep(0.1)
        if status != expected:
            raise SystemExit(f"{path} answered {status}: {reply[:500]}")

    def publish(number: int, **aliases: int) -> None:
        shutil.copytree(version, model / "aside").rename(model / str(number))
        (model / "aside").write_text(json.dumps({"aliases": aliases}))
        (model / "aside").rename(model / "aliases.json")
        ask(f"/v2/models/large/versions/{number}/ready")

    def predict(rows: list, reference: str = "large", **more: object) -> None:
        ask(f"/model/{reference}/predict", {"observations": rows, **more})
        ask("/metrics")  # which waits until the rows are in the drift window

    def of_each(route: str) -> None:
        for number in (1, 2, 3):
            ask(f"/model/large@{number}{route}")

    inputs = json.loads((version / "model.json").read_bytes())["model"]["inputs"]
    example = {each["name"]: each["example"] for each in inputs}
    row = list(example.values())
    far = ["?" if each["categories"] else 1e16 if each["minimum"] == 0 else 99 for each in inputs]
    gappy, misspelt = row[:1] + [None] * len(row[1:]), {name.upper(): 0 for name in example}
    few = 40_000 // len(inputs)  # more rows would be queued, and so leave the event loop
    return {
        "It is loaded": partial(publish, 1, production=1),
        "Its first prediction": partial(predict, [row]),
        "Its first lenient one": partial(predict, [example], strict=False),
        "A small body of outliers": partial(predict, [far] * min(few, 64)),
        "A small body of gaps": partial(predict, [gappy] * few),
        "250 outliers": partial(predict, [far] * 250),
        "Misspelt keys": partial(ask, "/model/large/predict", {"observation": misspelt}, 422),
        "Another version is promoted": partial(publish, 2, production=2, previous=1),
        "That one's first 200 rows": partial(predict, [row] * 200),
        "A version with no alias is first used": partial(publish, 3, production=2, previous=1),
        "That one's 200 rows": partial(predict, [row] * 200, "large@3"),
        **{
            f"`/model/{{reference}}{route}`": partial(of_each, route)
            for route in ("", "/params", "/curves", "/drift", "/report")
        },
        **{f"`{path}`": partial(ask, path) for path in ("/models", "/metrics", "/openapi.json")},
        "`/explain`": partial(ask, "/model/large/explain", {"observation": far}),
    }


def longest_wait(server: Server, event: Callable[[], object]) -> float:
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
