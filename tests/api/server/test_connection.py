"""HTTP as clients speak it: pipelined, split, chunked, upgraded and half-closed."""

import http.client
import json
import socket
import sys
import threading
from contextlib import suppress
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnb.api.server.runner import TESTED_UVICORNS
from tests.api.watching import ONE, connect, head, log_lines, needs_proc, peak_bytes, until_closed
from tests.support import EXAMPLES, GNB, ROOT, SETOSA, running, serving

ROW = list(SETOSA.values())
H2C = ["Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABk"]
MALFORMED = b"POST /predict HTTP/1.1\r\nContent-Length: many\r\n\r\n"

# `gnb serve`, which logs each request that skips ASGI; or with "never", lets none skip it.
WATCHED = """
import sys
from gnb.api.transport.gateway import Gateway
from gnb.cli import main

def offer(*arguments, really=Gateway.offer):
    taken = sys.argv[1] != "never" and really(*arguments)
    if taken:
        print("skipped ASGI", flush=True)
    return taken

Gateway.offer = offer
main(["serve"])
"""
ANOTHER_UVICORN = """
import sys, uvicorn
uvicorn.__version__ = "0.99.0"
sys.modules["uvicorn.protocols.http.httptools_impl"] = None
from gnb.cli import main
main(["serve"])
"""


class Kind(NamedTuple):
    line: str
    content: object
    status: int
    can_skip_asgi: bool = False


KINDS = [
    Kind("POST /model/iris/predict_proba", {"observation": SETOSA}, 200, True),
    Kind("POST /predict", {"model": "asthma", "observations": [[18, 4.9, 140]] * 30}, 200, True),
    Kind("POST /v1/models/iris:predict", {"instances": [ROW]}, 200, True),
    Kind("POST /model/iris/predict", {"observations": [ROW] * 16_000}, 200),
    Kind("POST /model/iris/explain", {"observation": ROW}, 200, True),
    Kind("POST /model/iris/predict", {"observation": ROW[1:]}, 422),
    Kind("POST /nowhere", {"observation": ROW}, 404),
    Kind("GET /health", None, 200),
]


def request(kind, *fields, chunk_bytes=None):
    # The blank lines in the body must not pass for its end.
    body = b"" if kind.content is None else b"\r\n\r\n%b\r\n" % json.dumps(kind.content).encode()
    length = f"Content-Length: {len(body)}"
    if chunk_bytes:
        size = max(chunk_bytes, len(body) // 50)
        chunks = [body[at : at + size] for at in range(0, len(body), size)]
        body = b"".join(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])
        length = "Transfer-Encoding: chunked"
    lines = [f"{kind.line} HTTP/1.1", "Host: localhost", "Content-Type: application/json", length]
    return "\r\n".join([*lines, *fields, "", ""]).encode() + body


def next_reply(stream):
    """Return a reply's status, headers and body, or None once the server has closed."""
    if not (status_line := stream.readline()):
        return None
    headers = {name.lower(): text for name, text in http.client.parse_headers(stream).items()}
    headers.pop("date", None)
    return int(status_line.split()[1]), headers, stream.read(int(headers["content-length"]))


def converse(server, parts, *, half_close):
    """Send the parts, each in its own packet, and return the replies until the server closes."""

    def send():
        for part in parts:
            client.sendall(part)
            server.get("/health")  # by now the server has had its turn to read the part
        if half_close:
            with suppress(OSError):  # the server may have closed first
                client.shutdown(socket.SHUT_WR)

    with socket.create_connection(("127.0.0.1", server.port), 30) as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        (sender := threading.Thread(target=send)).start()
        with client.makefile("rb") as stream:
            replies = list(iter(lambda: next_reply(stream), None))
        sender.join()
    return replies


def watched(skips):
    return running([sys.executable, "-c", WATCHED, skips], registry=EXAMPLES, port=0)


@pytest.fixture(scope="module")
def fast():
    with watched("always") as server:
        for name, row in {"iris": ROW, "asthma": [18, 4.9, 140]}.items():
            server.ask(name, row)  # a version's first request goes by ASGI
        yield server


@pytest.fixture(scope="module")
def slow():
    with watched("never") as server:
        yield server


@pytest.fixture(scope="module")
def stock():
    with serving(EXAMPLES, fast_path="false") as server:
        yield server


@settings(max_examples=120)
@given(
    sent=st.lists(
        st.tuples(st.sampled_from(KINDS), st.booleans(), st.sampled_from([None, None, 1, 7, 999])),
        min_size=1,
        max_size=8,
    ),
    ending=st.sampled_from(["half-close", "close", "malformed"]),
    data=st.data(),
)
def test_any_mix_of_requests_gets_the_same_replies_in_order(fast, slow, stock, sent, ending, data):
    requests = [
        request(kind, f"X-Request-ID: {at}", *H2C * upgrades, chunk_bytes=chunk_bytes)
        for at, (kind, upgrades, chunk_bytes) in enumerate(sent)
    ]
    statuses = [kind.status for kind, *_ in sent]
    if ending == "close":
        requests.append(request(KINDS[0], "X-Request-ID: last", "Connection: close"))
    elif ending == "malformed":
        requests.append(MALFORMED)
    whole = b"".join(requests)
    borders = [at for at in range(1, len(whole) - 8) if at < 9000 and whole[at] in b"\r\n"]
    places = st.sampled_from(borders) | st.integers(1, len(whole) - 9)
    cuts = sorted(data.draw(st.sets(places, max_size=5)))
    parts = [whole[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
    skipped_before = fast.log.count("skipped ASGI")

    replies = converse(fast, parts, half_close=ending == "half-close")

    assert replies == converse(slow, parts, half_close=ending == "half-close")
    last = {"half-close": [], "close": [200], "malformed": [400]}[ending]
    assert [status for status, *_ in replies] == statuses + last
    ids = [headers["x-request-id"] for _, headers, _ in replies[: len(sent)]]
    assert ids == list(map(str, range(len(sent))))
    skippable = sum(kind.can_skip_asgi and not chunk_bytes for kind, _, chunk_bytes in sent)
    skipped = fast.log.count("skipped ASGI") - skipped_before
    # A large reply that is still on its way sends the next request by ASGI.
    assert skipped == skippable or (skipped < skippable and KINDS[3] in [each[0] for each in sent])
    assert "skipped ASGI" not in slow.log and log_lines(fast) == log_lines(slow) == []
    # uvicorn's own closes after a body that was offered with an upgrade and not read.
    if ending == "close" and not any(kind.status == 404 or not kind.content for kind, *_ in sent):
        assert replies == converse(stock, parts, half_close=False)


@pytest.mark.parametrize("protocol", ["fast", "slow", "stock"])
@pytest.mark.parametrize(
    ("version", "fields", "status"),
    [
        (b"1.1", b"", 400),
        (b"1.1", b"Host: localhost\r\n" * 2, 400),
        (b"1.1", b"Host: localhost\r\nVia: 1.1 a\r\nVia: 1.1 b\r\n", 200),
        (b"1.0", b"", 200),
    ],
)
def test_a_request_names_one_host(request, protocol, version, fields, status):
    start = head(len(ONE)).replace(b"1.1\r\nHost: localhost\r\n", b"%b\r\n%b" % (version, fields))
    with connect(request.getfixturevalue(protocol)) as client:
        client.sendall(start + ONE)

        assert client.recv(12) == b"HTTP/1.1 %d" % status


def test_a_body_that_follows_an_upgrade_offer_is_never_a_request(server):
    inner = b"GET /models HTTP/1.1\r\n\r\n"

    replies = converse(server, [head(len(inner), *H2C), inner], half_close=True)

    assert [status for status, *_ in replies] == [422]


def test_uvicorns_default_parser_gets_advice_and_takes_no_body_for_a_request():
    inner = b"GET /models HTTP/1.1\r\n\r\n"
    command = [sys.executable, "-m", "uvicorn", "app.main:app", "--port", "0"]
    with running(command, cwd=ROOT, registry=EXAMPLES) as server, connect(server) as client:
        client.sendall(head(len(inner), *H2C))
        answer = until_closed(client)

    assert answer.startswith(b"HTTP/1.1 400") and b"--http h11" in answer


@pytest.mark.parametrize("protocol", ["fast", "stock"])
def test_a_refusal_before_the_expected_body_closes_the_connection(request, protocol):
    server = request.getfixturevalue(protocol)
    with connect(server) as client, client.makefile("rb") as stream:
        client.sendall(head(len(ONE), "Expect: 100-continue"))
        assert stream.readline() + stream.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.sendall(ONE)
        assert next_reply(stream)[0] == 200

        client.sendall(head(10**9, "Expect: 100-continue"))

        status, headers, _ = next_reply(stream)
        assert (status, headers["connection"], next_reply(stream)) == (413, "close", None)


@needs_proc
@pytest.mark.parametrize("kind", [KINDS[0], KINDS[5]])
def test_endless_pipelining_is_answered_in_little_memory(kind):
    def flood():
        with suppress(OSError):
            for _ in range(1_000):
                client.sendall(request(kind) * 1_000)

    with serving(EXAMPLES) as server, connect(server) as client:
        before = peak_bytes(server)
        (sender := threading.Thread(target=flood)).start()
        with client.makefile("rb") as stream:
            statuses = {next_reply(stream)[0] for _ in range(5_000)}
        client.shutdown(socket.SHUT_RDWR)
        sender.join()

        assert statuses == {kind.status} and peak_bytes(server) - before < 20 << 20


def test_endless_trailers_are_cut_off(server):
    start = request(KINDS[0], chunk_bytes=999).removesuffix(b"\r\n")
    with connect(server) as client, pytest.raises(ConnectionError):
        client.sendall(start + b"a: b\r\n" * 10_000_000)


def test_the_pinned_uvicorn_is_a_tested_one(fast):
    pins = (ROOT / "requirements.txt").read_text().split()

    assert {f"uvicorn=={version}" for version in TESTED_UVICORNS} & set(pins)
    assert "h11" not in fast.log


@pytest.mark.parametrize(
    ("command", "fast_path", "reason"),
    [
        ([sys.executable, "-c", ANOTHER_UVICORN], True, "this is 0.99.0"),
        ([GNB, "serve", "--workers", "2"], False, "GNB_FAST_PATH"),
    ],
)
def test_another_uvicorn_or_the_setting_gets_the_stock_protocol(command, fast_path, reason):
    with running(command, registry=EXAMPLES, port=0, fast_path=fast_path) as server:
        [(status, _, body)] = converse(
            server, [request(KINDS[0], *H2C, "Connection: close")], half_close=False
        )

        assert (status, json.loads(body)["prediction"]) == (200, "setosa")
        [line] = log_lines(server)
        assert "stock h11" in line["message"] and reason in line["message"]
