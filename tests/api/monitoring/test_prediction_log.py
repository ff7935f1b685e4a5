import json
import os
import resource
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

import duckdb
import httpx2
import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest

import gnb
from tests.api.protocols import calls
from tests.api.protocols.calls import BIRD_NAMES, answered, post
from tests.api.watching import batch, log_lines, needs_proc, peak_bytes, total
from tests.support import EXAMPLES, GNB, SETOSA, birds, environment, running, serving, wait_until

JSON = {"content-type": "application/json"}
ODD_BIRDS = [[38.0, 180.5, None, "Atlantis", True], [45.5, 214.0, 44.0, " WEST", None]]

# `gnb serve`, whose disk hangs for as long as the file named in the command exists.
SLOW_DISK = """
import os, sys, time
from gnb.cli import main

def fsync(descriptor):
    print("writing", flush=True)
    while os.path.exists(sys.argv[1]):
        time.sleep(0.01)

os.fsync = fsync
main(["serve"])
"""


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


def rows_in(folder):
    return pyarrow.parquet.read_table(folder).to_pylist()


def assert_replays(registry, folder):
    """Scoring each row again, with the version that it names, gives the logged answers."""
    for file in folder.iterdir():
        logged = pyarrow.parquet.read_table(file).to_pandas()
        (number,) = logged["gnb_version"].unique()
        model = gnb.load(f"{folder.name}@{number}", registry=registry.path)
        again = model.with_predictions(file).to_pandas()
        answers = list(logged.columns[4 + len(model.features) :])
        pd.testing.assert_frame_equal(again[answers], logged[answers], rtol=1e-9, atol=1e-300)


def test_it_is_off_by_default(tmp_path):
    with running([GNB, "serve", "--port", "0"], cwd=tmp_path) as server:
        server.ask("iris", SETOSA)

    assert not list(tmp_path.iterdir())


def test_a_row_holds_what_was_asked_and_answered_and_only_its_owner_reads_it(logs):
    command = [GNB, "serve", "--port", "0", "--prediction-log", logs]
    body, before = {"id": 17, "observation": SETOSA | {"petal_width": None}}, datetime.now(UTC)
    with running(command, registry=EXAMPLES, prediction_log_seconds=0.1) as server:
        server.post("/model/iris/predict", json=body, headers={"X-Gnb-Trial": "true"})
        server.post("/model/iris/predict", json={"observation": [1]})
        server.post("/model/iris/predict", json={"observations": []})
        reply = server.post("/model/iris/predict_proba", json=body)
        wait_until(lambda: total(server, "gnb_prediction_log_rows_total") == 1)
        (row,) = rows_in(logs / "iris")

    assert before <= row.pop("gnb_time") <= datetime.now(UTC)
    assert list(row.items()) == [
        ("gnb_request_id", reply.headers["x-request-id"]),
        ("gnb_id", "17"),
        ("gnb_version", 1),
        *body["observation"].items(),
        ("prediction", "setosa"),
        *((f"probability_{key}", share) for key, share in reply.json()["probabilities"].items()),
        ("outlier", False),
    ]
    assert all(path.stat().st_mode & 0o077 == 0 for path in [logs, *logs.rglob("*")])


def test_every_route_and_protocol_logs_the_same_rows(zoo, logs):
    records, path = calls.records(BIRD_NAMES, ODD_BIRDS), "/model/birds"
    table = f"{','.join(BIRD_NAMES)},gnb_id\n38,180.5,,Atlantis,yes,007\n45.5,214,44, WEST,,\n"
    split = {"columns": BIRD_NAMES, "data": ODD_BIRDS}
    with serving(zoo.path, prediction_log=logs) as server:
        replies = [
            post(
                server, "/predict", {"model": "birds", "observations": ODD_BIRDS, "ids": [1, "b"]}
            ),
            post(server, f"{path}/predict_proba", {"observations": records * 20}),
            post(server, f"{path}/predict", {"observations": ODD_BIRDS * 10_000}),
            post(server, f"{path}/predict", {"observations": records, "strict": False}),
            post(server, f"{path}/explain", {"observation": records[0], "id": "c"}),
            calls.infer(server, "birds", calls.flat(ODD_BIRDS[1:], datatype="BYTES"), id="d"),
            calls.infer(server, "birds", *calls.columns(BIRD_NAMES, ODD_BIRDS), id="both"),
            post(server, "/v1/models/birds:predict", {"instances": ODD_BIRDS}),
            post(server, f"{path}/invocations", {"dataframe_split": split}),
            *(
                server.post(f"{path}/{route}", content=table, headers={"content-type": "text/csv"})
                for route in ("predict", "invocations")
            ),
        ]

    rows = rows_in(logs / "birds")
    assert [reply.status_code for reply in replies] == [200] * len(replies)
    assert {row["gnb_request_id"] for row in rows} == {r.headers["x-request-id"] for r in replies}
    assert [row["gnb_id"] for row in rows if row["gnb_id"]] == ["1", "b", "c", "d", "007", "007"]
    assert replies[-2].json()["ids"] == ["007", None]
    assert [[row[name] for name in BIRD_NAMES] for row in rows] == [
        [38.0, 180.5, None, "Atlantis", "yes"],
        [45.5, 214.0, 44.0, "west", None],
    ] * 10_028
    assert replies[4].json()["features"][3]["outlier"]
    assert_replays(zoo, logs / "birds")


def test_every_kind_of_version_can_be_replayed(zoo, registry, logs):
    random = np.random.default_rng(0)
    header = ["prediction", "town", "tick", "y"]
    towns = [f"town {at % 2 if at % 10 else at}" for at in range(600)]
    rows = [
        [random.normal(at % 2), town, "x" * (at % 4 == 1), at % 2] for at, town in enumerate(towns)
    ]
    registry.train("odd", header, rows, "--unsure-below", 0.99, "--categorical", "town")
    registry.train("flags", ["x", "y"], [[at % 7 + at % 2, at % 2 == 1] for at in range(60)])
    inputs = registry.version("odd").artifact.model.inputs
    assert inputs[1].has_pool and inputs[2].has_blank
    sent = [[0.5, "Timbuktu", None], [1.5, "town 1", "x"], [None, False, "y"]]

    with serving(registry.path) as server:
        usual = [server.ask("odd", row, "explain") for row in sent]
    with serving(registry.path, prediction_log=logs) as server:
        assert [server.ask("odd", row, "explain") for row in sent] == usual
        server.ask("flags", [3])

    logged = rows_in(logs / "odd")
    assert [[row["input_prediction"], row["town"], row["tick"]] for row in logged] == [
        *sent[:2],
        [None, "false", "y"],
    ]
    assert [row["unsure"] for row in logged] == [answer["unsure"] for answer in usual]
    assert_replays(registry, logs / "odd")
    assert_replays(registry, logs / "flags")


def test_two_workers_a_promotion_and_sigterm_log_each_answered_row_once(registry, logs):
    header, rows = birds()
    registry.train("birds", header, rows, "--ignore", "wing")
    registry.train("birds", header, [row for row in rows if row[-1] != "tern"])
    sent = calls.records(header, [[None if cell == "" else cell for cell in row] for row in rows])
    answers, numbers, stopped = {}, count(), threading.Event()

    def send(size):
        with httpx2.Client(trust_env=False, timeout=60) as client, suppress(httpx2.TransportError):
            while not stopped.is_set():
                ids = [str(next(numbers)) for _ in range(size)]
                body = {"ids": ids, "observations": [sent[int(each) % 240] for each in ids]}
                reply = answered(client.post(f"{server.url}/model/birds/predict", json=body))
                labels = zip(ids, reply["predictions"], strict=True)
                answers.update((key, (reply["version"], label)) for key, label in labels)

    def answered_by(version):
        return sum(each == version for each, _ in list(answers.values())) > 2_000

    settings = {"prediction_log": logs, "prediction_log_seconds": 1, "request_log": True}
    with serving(registry.path, workers=2, **settings) as server, ThreadPoolExecutor(16) as pool:
        fresh = {"connection": "close"}
        wait_until(
            lambda: (
                list(pool.map(lambda _: server.get("/health", headers=fresh), range(16)))
                and len({line["process"] for line in log_lines(server)}) == 2
            ),
            60,
        )
        clients = [pool.submit(send, size) for size in (1, 1, 3, 50) * 4]
        try:
            wait_until(lambda: answered_by(1))
            registry.run("promote", "birds@2", "--force")
            wait_until(lambda: answered_by(2))
            server.process.terminate()
            assert server.process.wait(60) == 0
        finally:
            stopped.set()
        for client in clients:
            client.result()

    columns = "gnb_id, gnb_version, prediction"
    found = duckdb.sql(f"SELECT {columns} FROM '{logs}/birds/*.parquet'").fetchall()
    assert sorted(found) == sorted((key, *answer) for key, answer in answers.items())
    assert sorted(pd.read_parquet(logs / "birds")["gnb_id"]) == sorted(answers)
    assert len(gnb.load("birds@1", registry=registry.path).predict(logs / "birds")) == len(answers)
    assert_replays(registry, logs / "birds")


@pytest.mark.parametrize("workers", [1, 2])
def test_a_folder_that_cannot_be_used_stops_the_start(examples, tmp_path, workers):
    (tmp_path / "file").touch()
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/iris").touch()
    for folder, why in [
        (tmp_path / "file/logs", "cannot be written"),
        (tmp_path / "logs", "cannot be written"),
        (examples.path / "logs", "inside the registry"),
    ]:
        variables = environment(registry=examples.path, prediction_log=folder, workers=workers)
        command = [GNB, "serve", "--port", "0"]
        result = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)
        assert result.returncode == 1 and why in result.stderr and "Listening" not in result.stderr


@needs_proc
def test_a_full_disk_drops_and_counts_rows_until_there_is_room(logs):
    def limit_files_to(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with serving(EXAMPLES, prediction_log=logs, prediction_log_seconds=0.1) as server:
        limit_files_to(50_000)
        answered(server.post("/model/iris/predict", content=batch(5_000), headers=JSON))
        (line,) = wait_until(lambda: log_lines(server))
        assert (line["level"], line["rows"]) == ("error", 5_000) and "too large" in line["cause"]
        assert total(server, "gnb_prediction_log_dropped_rows_total") == 5_000
        assert not list(logs.glob("iris/*"))
        limit_files_to(resource.RLIM_INFINITY)
        answered(server.post("/model/iris/predict", content=batch(4_000), headers=JSON))

    assert len(rows_in(logs / "iris")) == 4_000


@needs_proc
def test_a_hung_disk_fails_no_prediction_and_takes_bounded_memory(logs, tmp_path):
    (hold := tmp_path / "hold").touch()
    settings = {"registry": EXAMPLES, "port": 0, "prediction_log_seconds": 0.1}
    matrix = calls.packed(np.tile(list(SETOSA.values()), (100_000, 1)))
    body, length = calls.binary_body(matrix)
    head = json.loads(body[: int(length)]) | {"parameters": {"binary_data_output": True}}
    headers = {"inference-header-content-length": str(len(json.dumps(head)))}
    body = json.dumps(head).encode() + matrix["data"]
    with running(
        [sys.executable, "-c", SLOW_DISK, hold], prediction_log=logs, **settings
    ) as server:
        try:
            for _ in range(80):
                reply = server.post("/v2/models/iris/infer", content=body, headers=headers)
                assert reply.status_code == 200
            assert peak_bytes(server) < 600 << 20
            assert wait_until(lambda: log_lines(server))[0]["cause"] == "the disk is too slow"
            dropped = total(server, "gnb_prediction_log_dropped_rows_total")
        finally:
            hold.unlink()

    files = map(pyarrow.parquet.read_metadata, logs.glob("iris/*"))
    assert dropped > 0 and sum(file.num_rows for file in files) + dropped == 8_000_000


def test_a_worker_killed_while_writing_leaves_a_folder_that_reads(logs, tmp_path):
    hold, settings = tmp_path / "hold", {"registry": EXAMPLES, "prediction_log_seconds": 0.1}
    command = [sys.executable, "-c", SLOW_DISK, hold]
    with running(command, port=0, prediction_log=logs, **settings) as server:
        server.ask("iris", SETOSA)
        wait_until(lambda: list(logs.glob("iris/*.parquet")))
        hold.touch()
        server.ask("iris", SETOSA)
        wait_until(lambda: server.log.count("writing") == 2)
        server.process.kill()

    for unfinished in logs.glob("iris/.*"):
        os.truncate(unfinished, 100)  # as if the kill had come sooner
    assert len(pd.read_parquet(logs / "iris")) == 1
    assert duckdb.sql(f"SELECT count(*) FROM '{logs}/iris/*.parquet'").fetchall() == [(1,)]
    assert len(gnb.load("iris", registry=EXAMPLES).predict(logs / "iris")) == 1
