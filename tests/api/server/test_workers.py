import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.api.watching import (
    NEW_CONNECTION,
    ONE,
    batch,
    connect,
    head,
    log_lines,
    total,
    until_closed,
    worker_of,
)
from tests.support import EXAMPLES, GNB, SETOSA, environment, running, serving, wait_until

COMMANDS = {
    "gnb": [GNB, "serve", "--port", "0"],
    "uvicorn": [str(Path(sys.executable).with_name("uvicorn")), "app.main:app", "--port", "0"],
}


@pytest.fixture(params=COMMANDS)
def three(request, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [*COMMANDS[request.param], "--workers", "3"]
    with running(command, registry=EXAMPLES, request_log=True) as server:
        server.headers.update(NEW_CONNECTION)
        yield server


def workers_seen(server):
    """Knock with several connections at once, and return every worker that has ever answered."""
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(server.get, ["/health"] * 16))
    return {line["process"] for line in log_lines(server) if line["message"] == "request"}


@contextmanager
def only(worker, workers):
    """Pause the other workers, so that this one takes every connection."""
    for other in workers - {worker}:
        os.kill(other, signal.SIGSTOP)
    try:
        yield
    finally:
        for other in workers - {worker}:
            os.kill(other, signal.SIGCONT)


def test_totals_and_drift_cover_all_workers_and_outlive_a_killed_one(three):
    wait_until(lambda: len(workers_seen(three)) == 3, 60)
    workers = workers_seen(three)
    for worker in workers:
        with only(worker, workers):
            for _ in range(20):
                reply = three.post("/model/iris/predict", json={"observations": [SETOSA] * 4})
            assert wait_until(lambda reply=reply: worker_of(three, reply)) == worker
    wait_until(lambda: all(total(three, "gnb_predictions_total") == 240 for _ in range(9)))
    for worker in workers:
        with only(worker, workers):
            assert total(three, "gnb_predictions_total") == 240
            assert total(three, "gnb_requests_total", route="/model/{reference}/predict") == 60
            # No one worker has seen the 200 rows that this takes.
            report = three.get("/model/iris/drift").json()
            assert (report["rows"], report["drifted"]) == (240, list(SETOSA))

    os.kill(min(workers), signal.SIGKILL)

    def replacement():
        assert total(three, "gnb_predictions_total") == 240
        return workers_seen(three) - workers

    (new,) = wait_until(replacement, 60)
    with only(new, workers - {min(workers)}):
        three.ask("iris", SETOSA)
        assert total(three, "gnb_predictions_total") == 241


def test_what_only_a_dead_worker_had_loaded_is_no_longer_loaded(tmp_path):
    def shown(server, model):
        names = ("gnb_predictions_total", "gnb_version_loaded", "gnb_drift_window_rows")
        return [total(server, name, **model) for name in names]

    unaliased, production = {"model": "diabetes", "version": "2"}, {"model": "iris"}
    with (
        serving(EXAMPLES, state_dir=tmp_path) as dying,
        serving(EXAMPLES, state_dir=tmp_path) as idle,
    ):
        dying.ask("diabetes@2", [1, 100, 70, 20, 80, 30, 0.5, 30])
        dying.ask("iris", SETOSA)
        assert shown(dying, unaliased) == [1, 1, 1]
        dying.process.kill()
        dying.process.wait()
        for file in tmp_path.iterdir():
            os.utime(file, (0, 0))  # time passes

        assert shown(idle, unaliased) == [1, 0, 0]
        assert shown(idle, production) == [1, 1, 1]


def test_a_worker_with_nothing_new_to_share_still_shows_that_it_lives(tmp_path):
    with serving(EXAMPLES, state_dir=tmp_path) as server:
        total(server, "gnb_predictions_total")
        (file,) = tmp_path.glob("*.json")
        for _ in range(3):  # the first may only share the count of that request
            os.utime(file, (0, 0))
            assert wait_until(lambda: file.stat().st_mtime)


def refuses_connections(server):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", server.port)) != 0


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_the_requests_in_flight(workers, tmp_path):
    large = batch(100_000)
    with (
        serving(EXAMPLES, workers=workers, state_dir=tmp_path) as server,
        connect(server) as uploading,
        connect(server) as downloading,
        connect(server) as idle,
    ):
        uploading.sendall(head(len(ONE), "Expect: 100-continue"))
        assert uploading.recv(100).startswith(b"HTTP/1.1 100")
        downloading.sendall(head(len(large)) + large)
        assert downloading.recv(12) == b"HTTP/1.1 200"
        server.process.terminate()
        wait_until(lambda: refuses_connections(server))
        assert until_closed(idle) == b""
        uploading.sendall(ONE)
        assert b'"prediction":"setosa"' in until_closed(uploading)
        assert until_closed(downloading).endswith(b"]]}")
        assert server.process.wait(60) == 0
        assert log_lines(server) == []


def test_while_draining_it_answers_and_asks_clients_to_reconnect():
    with serving(EXAMPLES, drain_seconds=60) as server:
        server.process.terminate()
        wait_until(lambda: server.get("/health").headers.get("connection") == "close")
        assert server.ask("iris", SETOSA)["prediction"] == "setosa"
        server.process.send_signal(signal.SIGINT)  # uvicorn's way to cut the wait short
        assert server.process.wait(30) == 0


def test_counts_that_cannot_be_shared_are_logged_and_predictions_go_on(tmp_path):
    (tmp_path / "file").touch()
    with serving(EXAMPLES, state_dir=tmp_path / "file/state") as server:
        server.ask("iris", SETOSA)
        assert total(server, "gnb_predictions_total") == 1
        assert server.log.count("Counts cannot be shared") == 1


def test_workers_do_not_start_without_a_folder_for_their_counts(tmp_path):
    (tmp_path / "file").touch()
    settings = environment(registry=EXAMPLES, workers=2, state_dir=tmp_path / "file/state")
    result = subprocess.run(COMMANDS["gnb"], env=settings, capture_output=True, timeout=60)
    assert result.returncode != 0
    assert b"GNB_STATE_DIR" in result.stderr
    assert b"Traceback" not in result.stderr
