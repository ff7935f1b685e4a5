import gzip
import socket
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np
import pytest

from tests.api.watching import (
    ONE,
    batch,
    connect,
    head,
    log_lines,
    needs_proc,
    peak_bytes,
    total,
    until_closed,
)
from tests.support import EXAMPLES, SETOSA, running, serving, wait_until

MIB = 1 << 20
JSON = {"content-type": "application/json"}
GZIP = JSON | {"content-encoding": "gzip"}
LARGE = batch(100_000)  # 1.8 MB, and its reply is 7 MB
TIGHT = {"max_body_bytes": 2 * MIB, "max_held_bytes": 2 * MIB}

# `gnb serve`, in which a large batch lasts for as long as the file named in the command exists.
HELD_UP = """
import os, sys, time
from gnb.bayes.scoring import Scorer
from gnb.cli import main

def predict(scorer, values, really=Scorer.predict):
    if values.shape[1] == 100_000:
        print("scoring", flush=True)
        while os.path.exists(sys.argv[1]):
            time.sleep(0.01)
    return really(scorer, values)

Scorer.predict = predict
main(["serve"])
"""


def post(server, body, headers=JSON, reference="iris"):
    return server.post(f"/model/{reference}/predict_proba", content=body, headers=headers)


def has_room(server, size=None):
    """Ask with the headers alone, so that asking takes up none of the room."""
    with connect(server) as client:
        client.sendall(head(size or len(LARGE), "Expect: 100-continue"))
        return {b"HTTP/1.1 100": True, b"HTTP/1.1 503": False}[client.recv(12)]


def vanish(client):
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


@pytest.fixture(scope="module")
def tight():
    """A server with room for one large request."""
    with serving(EXAMPLES, **TIGHT) as server:
        yield server


@pytest.fixture(scope="module")
def impatient():
    with serving(EXAMPLES, client_timeout_seconds=2, **TIGHT) as server:
        yield server


@pytest.mark.parametrize("stalls_in", ["the body", "the reply"])
def test_a_full_worker_refuses_large_bodies_until_the_client_vanishes(tight, stalls_in):
    wait_until(lambda: has_room(tight))
    with connect(tight) as client:
        client.sendall(head(len(LARGE)) + LARGE[:-1])
        if stalls_in == "the reply":
            client.sendall(LARGE[-1:])
            assert client.recv(12) == b"HTTP/1.1 200"
        # Until the server holds all of that body, a second one could crowd it out instead.
        wait_until(lambda: not has_room(tight, TIGHT["max_held_bytes"] - len(LARGE) + 2))
        for body in (LARGE, iter([LARGE])):  # the second goes in chunks, with no length
            refusal = post(tight, body)
            assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
        assert post(tight, batch(10_000)).status_code == 200
        assert tight.ask("iris", SETOSA)["prediction"] == "setosa"
        vanish(client)
    wait_until(lambda: has_room(tight))
    assert post(tight, LARGE).status_code == 200
    assert log_lines(tight) == []


def test_many_stalled_small_bodies_are_bounded_too(tight):
    small = batch(14_000)
    with ExitStack() as clients:
        for _ in range(150):
            clients.enter_context(connect(tight)).sendall(head(len(small)) + small[:-1])
        wait_until(lambda: post(tight, small).status_code == 503)
        assert tight.ask("iris", SETOSA)["prediction"] == "setosa"
    wait_until(lambda: has_room(tight))
    assert total(tight, "gnb_requests_total", status="499") >= 100


def test_a_queue_that_fills_the_budget_by_itself_still_moves():
    """A file always joins the queue, and small ones are let in beyond the budget."""
    table = ",".join(SETOSA).encode() + b"\n5.0,3.2,1.5,0.3" * 5_000
    headers = {"content-type": "application/octet-stream"}
    with (
        serving(EXAMPLES, max_body_bytes=100_000, max_held_bytes=100_000) as server,
        ThreadPoolExecutor(8) as pool,
    ):
        statuses = pool.map(lambda _: post(server, table, headers).status_code, range(8))
        assert list(statuses) == [200] * 8


def test_silent_and_stalled_clients_are_dropped(impatient):
    whole = head(len(ONE)) + ONE
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(impatient)) for _ in range(4)]
        for client, sent in zip(clients, [b"", whole[:30], whole[:-1], whole], strict=True):
            client.sendall(sent)
        assert clients[3].recv(12) == b"HTTP/1.1 200"
        clients[3].sendall(whole[:30])
        assert [until_closed(client) for client in clients[:3]] == [b""] * 3
        assert b"HTTP" not in until_closed(clients[3])


def test_a_client_that_trickles_is_dropped(impatient):
    def dropped():
        with suppress(ConnectionError):
            return not client.send(b" ")
        return True

    with connect(impatient) as client:
        client.sendall(head(MIB))
        assert wait_until(dropped)


def test_a_client_that_never_reads_is_dropped_and_its_reply_freed(impatient):
    wait_until(lambda: has_room(impatient))
    with connect(impatient) as client:
        client.sendall(head(len(LARGE)) + LARGE)
        assert client.recv(12) == b"HTTP/1.1 200"
        wait_until(lambda: has_room(impatient))
        assert not until_closed(client).endswith(b"]]}")


def test_endless_headers_are_cut_off(tight):
    with connect(tight) as client, pytest.raises(ConnectionError):
        client.sendall(b"GET /health HTTP/1.1\r\nX-Long: " + b"a" * 64 * MIB)


def test_a_running_batch_holds_up_neither_small_requests_nor_the_queue_for_ever(tmp_path):
    (hold := tmp_path / "hold").touch()
    command = [sys.executable, "-c", HELD_UP, hold]
    with (
        running(command, registry=EXAMPLES, port=0, client_timeout_seconds=8) as server,
        connect(server) as first,
    ):
        first.sendall(head(len(LARGE)) + LARGE)
        try:
            wait_until(lambda: "scoring" in server.log)
            assert server.get("/health").status_code == 200
            assert server.ask("iris", SETOSA)["prediction"] == "setosa"
            assert post(server, gzip.compress(ONE), GZIP).json()["prediction"] == "setosa"
            assert post(server, gzip.compress(LARGE), GZIP).status_code == 503
        finally:
            hold.unlink()
        assert post(server, gzip.compress(LARGE), GZIP).status_code == 200


@needs_proc
def test_many_of_the_largest_bodies_keep_a_worker_under_a_gigabyte(registry):
    names = [f"f{at}" for at in range(160)]
    table = np.random.default_rng(0).normal(size=(40, 160)).round(2).tolist()
    rows = [[*row, at % 2] for at, row in enumerate(table)]
    registry.train("wide", [*names, "y"], rows, "--method", "plain")
    zeros = b",".join([b"0"] * 160)  # two bytes in the body, and eight in memory
    dense = batch(100_000, b"[%b]" % zeros)
    text = b"\n".join([",".join(names).encode(), *[zeros] * 100_000])
    kinds = [
        (dense, JSON, 200),
        (dense.replace(b"0,0", b'"x"'), JSON, 422),
        (gzip.compress(dense, 1), GZIP, 200),
        (text, {"content-type": "text/csv"}, 200),
    ]
    with serving(registry.path) as server, ThreadPoolExecutor(16) as pool:
        sent = [
            (pool.submit(post, server, body, headers, "wide"), status)
            for body, headers, status in kinds * 4
        ]
        assert all(reply.result().status_code in (status, 503) for reply, status in sent)
        assert post(server, dense, JSON, "wide").status_code == 200
        assert peak_bytes(server) < 10**9
