"""What keeps a large model from holding up the others. benchmarks/stalls.py has the times."""

import os
import shutil
import tracemalloc
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from fastapi.testclient import TestClient

import gnb
from gnb.api.application import create_app
from gnb.api.monitoring.drift import baseline_of
from gnb.bayes import drift
from gnb.registry import store
from gnb.settings import Settings
from gnb.web.report.context import ReportContext
from tests.api.watching import (
    batch,
    connect,
    head,
    needs_proc,
    peak_bytes,
    samples,
    total,
    until_closed,
)
from tests.support import EXAMPLES, SETOSA, serving

FEATURES, CLASSES = 250, 120
RANDOM = np.random.default_rng(0)
CENTRES = RANDOM.normal(size=(CLASSES, FEATURES))


def usual(rows):
    return RANDOM.normal(CENTRES[np.arange(rows) % CLASSES]).round(2)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    registry = tmp_path_factory.mktemp("large")
    shutil.copytree(EXAMPLES / "iris", registry / "iris")
    columns = {f"x{at}": column for at, column in enumerate(usual(5 * CLASSES).T)}
    labels = [f"class {at % CLASSES}" for at in range(5 * CLASSES)]
    table = pa.table(columns | {"y": labels})
    gnb.train(table, target="y", name="large", method="plain", registry=registry)
    return registry


def send(server, rows):
    reply = server.post("/model/large/predict", json={"observations": rows.tolist()})
    assert reply.status_code == 200, reply.text
    return reply.json()


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/model/iris@2/predict", {"observation": SETOSA}),
        ("/v1/models/iris/versions/2:predict", {"instances": [SETOSA]}),
        ("/v2/models/iris/versions/2/ready", None),
        ("/model/iris@2/params", None),
        ("/model/iris@2/drift", None),
    ],
)
def test_others_are_answered_while_a_version_loads(examples, path, body):
    """Its file is a pipe, so loading lasts until the test has written it."""
    folder = shutil.copytree(examples.path / "iris/1", examples.path / "iris/2")
    pipe, text = folder / "model.json", (folder / "model.json").read_bytes()
    pipe.unlink()
    os.mkfifo(pipe)

    with ThreadPoolExecutor(1) as thread, serving(examples.path, poll_seconds=600) as server:
        waiting = thread.submit(server.request, "POST" if body else "GET", path, json=body)
        with pipe.open("wb") as file:  # which returns once the server has opened it too
            assert server.ask("iris", SETOSA)["version"] == 1
            assert server.ask("diabetes@2", [None] * 8)["version"] == 2
            assert not waiting.done()
            file.write(text)
        assert waiting.result().status_code == 200


def busiest_thread(server, work):
    def ticks():
        tasks = Path(f"/proc/{server.process.pid}/task").iterdir()
        return Counter(
            {int(each.name): int((each / "schedstat").read_text().split()[0]) for each in tasks}
        )

    before = ticks()
    work()
    return (ticks() - before).most_common(1)[0][0]


@needs_proc
def test_outliers_are_scored_off_the_event_loop_and_in_little_memory(large):
    far = np.full((600, FEATURES), 99)
    with serving(large) as server:
        send(server, usual(1))
        samples(server)
        before = peak_bytes(server)

        assert busiest_thread(server, lambda: send(server, far[:300])) != server.process.pid
        assert len(send(server, far)["outliers"]) == len(far)
        assert peak_bytes(server) - before < far.size * CLASSES * 8


def test_an_explanation_is_encoded_by_feature_and_is_the_same_as_in_python(large):
    row = usual(1)[0].tolist()
    with serving(large) as server:
        served = server.post("/model/large/explain", json={"observation": row}).json()

    assert served == gnb.load("large", registry=large).explain(row)


def test_sigterm_waits_for_rows_that_a_thread_is_scoring(large):
    body = batch(60, b"[%b]" % b",".join([b"99"] * FEATURES))
    with serving(large) as server, ExitStack() as stack:
        send(server, usual(1))
        clients = [stack.enter_context(connect(server)) for _ in range(40)]
        for client in clients:
            client.sendall(head(len(body)).replace(b"iris", b"large") + body)
        server.ask("iris", SETOSA)  # by which time it has read them all
        server.process.terminate()

        assert all(until_closed(client).startswith(b"HTTP/1.1 200") for client in clients)


def test_series_are_bounded_and_a_drifted_feature_has_its_own(large):
    known = store.open_version(large, "large").summary.features
    least = min(range(FEATURES), key=lambda at: known[at].importance)
    rows = usual(4 * CLASSES)
    rows[:, least] += 3

    with serving(large) as server:
        send(server, rows)
        series = Counter(each.name for each in samples(server) if "large" in each.labels.values())

        assert max(series.values()) == series["gnb_predictions_total"] == 100
        assert series["gnb_feature_drifted"] == 25
        assert total(server, "gnb_feature_drifted", feature=f"x{least}") == 1
        assert total(server, "gnb_drifted_features", model="large") == 1
        assert total(server, "gnb_predictions_total", model="large") == len(rows)
        report = server.get("/model/large/drift").json()
        assert (len(report["features"]), len(report["classes"])) == (FEATURES, CLASSES)


def test_drift_is_tested_again_only_after_new_rows(examples, monkeypatch):
    tests, compare = [], drift.Bins.compare
    monkeypatch.setattr(drift.Bins, "compare", lambda *given: tests.append(1) or compare(*given))

    with TestClient(create_app(Settings(registry=examples.path)), "http://localhost") as client:
        for sent in (1, 2):
            client.post("/model/iris/predict", json={"observations": [SETOSA] * 200})
            scrapes = [client.get("/metrics").text for _ in range(3)]
            assert f'window_rows{{model="iris",version="1"}} {200.0 * sent}' in scrapes[-1]
            assert len(tests) == sent


def test_a_report_and_drift_do_not_hold_the_whole_summary(large):
    def peak(work):
        version = store.open_version(large, "large")
        tracemalloc.start()
        try:
            work(version)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert (
        peak(lambda version: (ReportContext(version), baseline_of(version)))
        < peak(lambda version: version.summary) / 2
    )
