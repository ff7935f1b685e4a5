"""Seeing what a real server does: its metrics, its log, its workers and its sockets."""

import json
import socket
from contextlib import suppress
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import SETOSA

ONE = json.dumps({"observation": SETOSA}).encode()
# Workers share out connections, not requests.
NEW_CONNECTION = {"connection": "close"}

needs_proc = pytest.mark.skipif(not Path("/proc/self").exists(), reason="this reads Linux's /proc")


def samples(server):
    reply = server.get("/metrics", headers=NEW_CONNECTION)
    assert reply.status_code == 200, reply.text
    return [
        each for family in text_string_to_metric_families(reply.text) for each in family.samples
    ]


def total(server, name, **labels):
    """Return the sum of the series that have these labels."""
    return sum(
        each.value
        for each in samples(server)
        if each.name == name and labels.items() <= each.labels.items()
    )


def log_lines(server):
    whole_lines = server.log.split("\n")[:-1]
    return [json.loads(line) for line in whole_lines if line.startswith("{")]


def worker_of(server, reply):
    """Return the id of the process that answered, once the request log has it."""
    wanted = reply.headers["x-request-id"]
    return next((e["process"] for e in log_lines(server) if e.get("request_id") == wanted), None)


def peak_bytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) << 10


def batch(rows, row=b"[5.0,3.2,1.5,0.3]"):
    return b'{"observations":[%b]}' % b",".join([row] * rows)


def head(length, *headers):
    lines = [
        "POST /model/iris/predict_proba HTTP/1.1",
        "Host: localhost",
        "Content-Type: application/json",
        f"Content-Length: {length}",
        *headers,
    ]
    return "\r\n".join([*lines, "", ""]).encode()


def connect(server):
    """Open a socket whose small buffer leaves a reply that is not read with the server."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
    client.settimeout(60)
    client.connect(("127.0.0.1", server.port))
    return client


def until_closed(client):
    parts = []
    with suppress(ConnectionError):
        while part := client.recv(1 << 20):
            parts.append(part)
    return b"".join(parts)
