import sys

from tests.api.watching import connect, log_lines, until_closed
from tests.support import EXAMPLES, SETOSA, running, serving, wait_until

KEY, VALUE = "sesame-key", 5.987654
SECRET_ROW = SETOSA | {"sepal_length": VALUE}

# `gnb serve` with two faults whose messages quote what the client sent.
FAULTY = """
from gnb.api.protocols.native import routes
from gnb.api.decoding.decoder import Decoder
from gnb.cli import main

def fail(*given):
    try:
        raise KeyError(str(given))
    except KeyError as cause:
        raise RuntimeError(str(given)) from cause

Decoder.one = routes.parameters = fail
main(["serve"])
"""


def line_for(server, reply):
    wanted = reply.headers["x-request-id"]
    return wait_until(lambda: [e for e in log_lines(server) if e.get("request_id") == wanted])[0]


def test_requests_are_not_logged_by_default(server):
    first = server.post("/model/iris/predict", json={"observation": SETOSA})
    second = server.get("/health")
    assert first.headers["x-request-id"] != second.headers["x-request-id"]
    assert first.headers["x-request-id"] not in server.log


def test_a_clients_request_id_is_kept_if_it_is_plain(server):
    def id_for(given):
        return server.get("/health", headers={"x-request-id": given}).headers["x-request-id"]

    assert id_for("trace-1.a") == "trace-1.a"
    assert id_for('a "b"') != 'a "b"'
    assert len(id_for("a" * 65)) < 65


def test_the_request_log_has_its_fields_and_no_values_or_keys():
    with serving(EXAMPLES, request_log=True, api_keys=KEY, log_level="debug") as server:
        server.get(f"/models?key={KEY}", headers={"authorization": f"Bearer wrong-{KEY}"})
        server.headers["x-api-key"] = KEY
        server.get(f"/model/{VALUE}")
        server.post("/model/iris/predict", json={"observation": [VALUE]})
        with connect(server) as client:
            client.sendall(f"{KEY} {VALUE}\r\n\r\n".encode())
            assert until_closed(client).startswith(b"HTTP/1.1 400")
        line = line_for(
            server, server.post("/model/iris/predict", json={"observation": SECRET_ROW})
        )
        fields = {"method": "POST", "route": "/model/{reference}/predict", "status": 200}
        assert fields.items() <= line.items()
        assert {"time", "level", "seconds", "process"} <= line.keys()
        assert {each.get("status") for each in log_lines(server)} >= {200, 401, 404, 422}
        assert all(each.startswith("{") for each in server.log.splitlines()[2:])
        assert KEY not in server.log
        assert str(VALUE) not in server.log


def test_an_unexpected_error_logs_its_traceback_and_returns_only_the_id():
    command = [sys.executable, "-c", FAULTY]
    with running(command, registry=EXAMPLES, port=0, api_keys=KEY) as server:
        server.headers["x-api-key"] = KEY
        for reply in (
            server.post("/model/iris/predict", json={"observation": SECRET_ROW}),
            server.get("/model/iris/params"),
        ):
            line = line_for(server, reply)
            detail = f"Internal error. The log has it under the request id {line['request_id']}."
            assert (reply.status_code, reply.json()) == (500, {"detail": detail})
            assert (line["level"], line["error"]) == ("error", "RuntimeError")
            assert "in fail" in line["traceback"]
            assert "KeyError" in line["traceback"]
        assert server.get("/models").status_code == 200
        assert KEY not in server.log
        assert str(VALUE) not in server.log
