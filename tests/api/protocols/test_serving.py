"""What every protocol shares with our own: keys, limits, metrics and the docs."""

import gzip
import json
import re
from pathlib import Path

import jsonschema_rs
import pytest

from gnb.api.application import PROTOCOLS
from tests.api.protocols.calls import ROWS, answered, flat, infer, post, refusal
from tests.support import ROOT, serving

KEY = {"x-api-key": "secret"}
BODIES = {
    "/v2/models/iris/infer": {"inputs": [flat(ROWS[:2])]},
    "/v1/models/iris:predict": {"instances": ROWS[:2]},
    "/model/iris/invocations": {"inputs": ROWS[:2]},
}
PROBES = [
    "/v2/models/{}/ready",
    "/v2/models/{}/versions/1/ready",
    "/v1/models/{}",
    "/model/{}/ping",
    "/model/{}/predict_proba/health",
]


@pytest.fixture(scope="module")
def locked(zoo):
    with serving(zoo.path, api_keys="secret", max_body_bytes=2000) as server:
        yield server


@pytest.mark.parametrize(("path", "body"), BODIES.items())
def test_keys_gzip_and_the_body_limit(locked, path, body):
    assert "key" in refusal(locked.post(path, json=body), 401)
    headers = KEY | {"content-type": "application/json", "content-encoding": "gzip"}
    small, large = (gzip.compress(json.dumps(body).encode().ljust(size)) for size in (2000, 2001))
    assert "setosa" in locked.post(path, content=small, headers=headers).text
    assert "2,000 bytes" in refusal(locked.post(path, content=large, headers=headers), 413)


def test_only_probes_need_no_key(locked):
    closed = [locked.get(path) for path in ("/v2", "/v2/models/iris", "/v1/models")]
    assert {each.status_code for each in [*closed, locked.post("/v2/repository/index")]} == {401}
    assert locked.get("/v2/health/live").json() == {"live": True}
    assert locked.get("/v2/health/ready").json() == {"live": True, "ready": True}


@pytest.mark.parametrize("probe", PROBES)
def test_a_probe_tells_only_a_key_about_the_models(locked, probe):
    ready = locked.get(probe.format("iris"))
    assert ready.status_code == 200 and "gnb-version" not in ready.headers
    assert locked.get(probe.format("iris"), headers=KEY).headers["gnb-version"] == "iris@1"
    assert "iris" not in refusal(locked.get(probe.format("irsi")), 404)
    assert "iris" in refusal(locked.get(probe.format("irsi"), headers=KEY), 404)


def test_a_damaged_version_is_not_ready(moved):
    assert refusal(moved.get("/v2/models/diabetes/versions/1/ready"), 503)
    for body, states in (({}, ["UNAVAILABLE", "READY"]), ({"ready": True}, ["READY"])):
        index = answered(moved.post("/v2/repository/index", json=body))
        assert [each["state"] for each in index if each["name"] == "diabetes"] == states


def test_a_server_with_no_model_is_live_but_not_ready(tmp_path):
    with serving(tmp_path) as server:
        assert server.get("/v2/health/live").status_code == 200
        assert "No model" in refusal(server.get("/v2/health/ready"), 503)


def test_the_index_reads_only_a_small_body(server):
    assert "over" in refusal(server.post("/v2/repository/index", content=" " * 5000), 413)


def test_metadata_describes_tensors_that_work(server):
    iris, birds = (answered(server.get(f"/v2/models/{name}")) for name in ("iris", "birds"))
    assert iris["inputs"] == [{"name": "input-0", "datatype": "FP64", "shape": [-1, 4]}]
    assert json.loads(iris["properties"]["classes"]) == ["setosa", "versicolor", "virginica"]
    inputs = [each | {"shape": [1, 1], "data": [None]} for each in birds["inputs"]]
    outputs = answered(infer(server, "birds", *inputs))["outputs"]
    for promised, sent in zip(birds["outputs"], outputs, strict=True):
        assert sent.items() >= (promised | {"shape": [1, promised["shape"][1]]}).items()


def test_kserves_output_name_gives_flat_labels(server):
    (output,) = answered(infer(server, "iris", flat(ROWS), outputs=[{"name": "output-0"}]))[
        "outputs"
    ]
    assert (output["name"], output["shape"], output["data"][0]) == ("output-0", [3], "setosa")


def test_requests_are_counted_under_their_route(server):
    for path, body in BODIES.items():
        answered(post(server, path, body))
    metrics = server.get("/metrics").text
    for route in ("/v2/models/{name}/infer", "{name}:predict", "{reference}/invocations"):
        assert route in metrics


def test_documented_examples_work_and_fit_their_schemas(server):
    paths = server.get("/openapi.json").json()["paths"]
    for endpoint in (each for protocol in PROTOCOLS[1:] for each in protocol.endpoints):
        operation = paths[endpoint.path]["post"]
        asked = operation["requestBody"]["content"]["application/json"]
        promised = operation["responses"]["200"]["content"]["application/json"]
        path = endpoint.path.format(name="iris", reference="iris", version=1, label="production")
        for example in asked["examples"].values():
            assert jsonschema_rs.is_valid(asked["schema"], example["value"])
            reply = answered(post(server, path, example["value"]))
            assert jsonschema_rs.is_valid(promised["schema"], reply)


def test_the_guide_lists_every_route():
    guide = (ROOT / "docs/moving.md").read_text(encoding="utf-8")
    paths = {each.path for one in PROTOCOLS[1:] for each in [*one.endpoints, *one.router.routes]}
    assert paths - set(re.findall(r"`(?:GET |POST )?(/[^`]*)`", guide)) == set()


MATRIX = b'{"inputs":[{"name":"x","datatype":"FP64","shape":[-1,4],"data":[%b1]}]}'
COLUMNS = b'{"inputs":{"sepal_width":1,"petal_length":1,"petal_width":1,"sepal_length":[%b1]}}'
HOSTILE = [
    ("/v2/models/iris/infer", MATRIX, b"1,"),
    ("/v2/models/iris/infer", MATRIX, b"NaN,"),
    ("/v2/models/iris/infer", MATRIX, b"[],"),
    ("/v2/models/iris/infer", MATRIX, b"["),
    ("/v2/models/iris/infer", b'{"inputs":[{"shape":[%b1]}]}', b"1,"),
    ("/v2/models/iris/infer", b'{"outputs":[%b1]}', b'{"name":""},'),
    ("/v1/models/iris:predict", COLUMNS, b'"ab",'),
    ("/v1/models/iris:predict", COLUMNS, b"[" * 200 + b"]" * 200 + b","),
    ("/v1/models/iris:predict", b'{"instances":[%b1]}', b"{},"),
    ("/v1/models/iris:predict", b'{"instances":[%b1]}', b"1,"),
    ("/model/iris/invocations", b'{"inputs":{%b"a":1}}', b'"a":1,'),
    ("/model/iris/invocations", b'{"dataframe_split":{"data":[],"columns":[%b1]}}', b'"ab",'),
]


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads /proc")
def test_no_body_within_the_limit_takes_much_memory(zoo):
    with serving(zoo.path) as server:
        for path, template, item in HOSTILE:
            body = template % (item * ((32 << 20) // len(item) - 100))
            reply = server.post(path, content=body, headers={"content-type": "application/json"})
            assert reply.status_code in (400, 413), item
            status = Path(f"/proc/{server.process.pid}/status").read_text()
            assert int(re.search(r"VmHWM:\s+(\d+)", status)[1]) < 600 << 10, item
