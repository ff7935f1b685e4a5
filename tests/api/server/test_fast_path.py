"""The fast path past ASGI changes nothing that a client can see."""

import http.client
import json
import select
import socket

import pytest

from tests.support import EXAMPLES, SETOSA, serving, wait_until

ROW = list(SETOSA.values())


def request(path, content, *fields):
    body = json.dumps(content)
    head = [
        f"POST {path} HTTP/1.1",
        "host: localhost",
        "content-type: application/json",
        f"content-length: {len(body)}",
    ]
    return "\r\n".join([*head, *fields, "", body]).encode()


def replies(connection, total):
    """Return each reply's status line, headers and body."""
    found = []
    with connection.makefile("rb") as stream:
        for _ in range(total):
            status, headers = stream.readline(), dict(http.client.parse_headers(stream))
            del headers["date"]
            found.append((status, headers, stream.read(int(headers["content-length"]))))
    return found


@pytest.fixture
def connection(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield connection


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("/predict_proba?x=1", {"model": "iris", "observation": SETOSA}),
        ("/model/iris%401/predict", {"observations": [ROW] * 500}),
        ("/model/iris/invocations", {"instances": [ROW]}),
        ("/model/iris/predict", {"observation": ROW[1:]}),
        ("/model/irs/predict", {"observation": ROW}),
    ],
)
def test_the_reply_is_the_one_that_asgi_gives(connection, path, content):
    answers = []
    for fields in ([], ["origin: a request with one always goes by ASGI"]):
        connection.sendall(request(path, content, "x-request-id: same", *fields))
        answers += replies(connection, 1)

    assert answers[0] == answers[1]


def test_pipelined_requests_are_answered_in_order(connection):
    kinds = [
        ("iris/predict", ROW),
        ("iris/explain", ROW),
        ("iris/predict", []),
        ("flags/predict", [1]),
    ]
    sent = [kinds[at * at % 7 % 4] for at in range(40)]

    connection.sendall(
        b"".join(
            request(f"/model/{route}", {"observation": row}, f"x-request-id: {at}")
            for at, (route, row) in enumerate(sent)
        )
    )

    answers = replies(connection, len(sent))
    assert [headers["x-request-id"] for _, headers, _ in answers] == list(map(str, range(40)))
    assert [b" 200 " in status for status, *_ in answers] == [bool(row) for _, row in sent]


@pytest.mark.parametrize("rows", [1, 3_000])
def test_a_request_may_arrive_in_any_parts(server, connection, rows):
    whole = request("/model/iris/predict", {"observations": [ROW] * rows})

    for cut in (5, whole.index(b"\r\n\r\n") + 4, len(whole) - 1):
        connection.sendall(whole[:cut])
        server.get("/health")  # by now the server has read the first part
        connection.sendall(whole[cut:])

        assert json.loads(replies(connection, 1)[0][2])["predictions"] == ["setosa"] * rows


def test_an_idle_connection_is_kept_while_a_stalled_one_is_dropped():
    whole = request("/model/iris/predict", {"observation": ROW})
    with serving(EXAMPLES, client_timeout_seconds=0.5) as server:
        address = ("127.0.0.1", server.port)
        with socket.create_connection(address) as idle:
            idle.sendall(whole)
            replies(idle, 1)
            for _ in range(2):
                with socket.create_connection(address) as stalled:
                    stalled.sendall(whole[:-1])
                    wait_until(lambda: select.select([stalled], [], [], 0)[0])
            idle.sendall(whole)

            assert b" 200 " in replies(idle, 1)[0][0]


def test_sigterm_waits_for_a_request_that_is_held_back():
    whole = request("/model/iris/predict", {"observation": ROW})
    with serving(EXAMPLES) as server, socket.create_connection(("127.0.0.1", server.port)) as held:
        held.sendall(whole[:-1])
        server.get("/health")
        server.process.terminate()

        def refuses():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", server.port))

        wait_until(refuses)
        held.sendall(whole[-1:])

        assert b"setosa" in replies(held, 1)[0][2]
