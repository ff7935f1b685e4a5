import re

import pytest
from starlette.testclient import TestClient

from gnb.api.application import PROTOCOLS, create_app
from gnb.settings import Settings
from tests.support import EXAMPLES, SETOSA, serving

MODEL_DATA = re.compile("iris|setosa|sepal|diabetes|asthma", re.IGNORECASE)
PAGES = {"/", "/docs", "/redoc", "/openapi.json", "/health", "/ready"}
PREDICT = "/model/iris/predict"
PROBE = re.compile(r"/(live|ready|ping|health)$|^/v1/models/[^/]+$")


@pytest.fixture(scope="module")
def locked():
    with serving(EXAMPLES, api_keys="first, second") as server:
        yield server


def test_no_route_gives_model_data_without_a_key(locked):
    document = locked.get("/openapi.json", headers={"x-api-key": "first"}).json()
    declared = [
        route.path
        for protocol in PROTOCOLS
        for route in (*protocol.router.routes, *protocol.endpoints)
    ]
    patterns = {
        *document["paths"],
        *declared,
        *PAGES,
        "/nothing",
        "/static/../models",
        "/health/../models",
    }
    assert len(patterns) > 40

    for pattern in patterns:
        for name in ("iris", "irs"):
            path = re.sub(r"{[^}]+}", name, pattern.replace("{version}", "1"))
            for method in ("GET", "POST"):
                reply = locked.request(method, path, json={"model": "iris", "observation": SETOSA})

                assert reply.status_code == 401 or path in PAGES or PROBE.search(path), path
                assert not MODEL_DATA.search(
                    reply.text.replace(name, "") if name in path else reply.text
                ), path


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"authorization": "Bearer first"}, 200),
        ({"authorization": "bearer second"}, 200),
        ({"x-api-key": "second"}, 200),
        ({"x-api-key": "firs"}, 401),
        ({"x-api-key": "first, second"}, 401),
        ({"x-api-key": ""}, 401),
        ({"authorization": "Basic first"}, 401),
        ({"x-api-key": "é".encode()}, 401),
    ],
)
def test_a_key_is_taken_in_either_header(locked, headers, status):
    assert locked.get("/models", headers=headers).status_code == status
    assert (
        locked.post(
            "/model/iris/predict", json={"observation": SETOSA}, headers=headers
        ).status_code
        == status
    )


def test_the_document_names_the_models_only_to_a_key(locked):
    with_key = locked.get("/openapi.json", headers={"x-api-key": "first"}).json()
    without = locked.get("/openapi.json").json()

    assert "/model/iris/predict" in with_key["paths"].keys() - without["paths"].keys()
    assert (
        "/model/{reference}/predict" in without["paths"]
        and without["components"]["securitySchemes"]
    )


@pytest.mark.parametrize(
    ("address", "settings", "status"),
    [
        ("192.0.2.1", {}, 403),
        ("192.0.2.1", {"public": True}, 200),
        ("192.0.2.1", {"api_keys": "k"}, 200),
        ("127.0.0.1", {}, 200),
    ],
)
def test_under_another_runner_an_open_address_gets_403(address, settings, status):
    # The test client calls the application directly: the address is only what its scope says.
    client = TestClient(create_app(Settings(registry=EXAMPLES, **settings)), f"http://{address}")

    assert client.get("/health").status_code == status
    assert (
        client.post(
            "/model/iris/predict", json={"observation": SETOSA}, headers={"x-api-key": "k"}
        ).status_code
        == status
    )


def test_a_prefix_that_the_proxy_keeps_is_a_setting():
    with serving(EXAMPLES, root_path="/ml/") as server:
        assert (
            server.post("/ml/model/iris/predict", json={"observation": SETOSA}).status_code == 200
        )
        assert (
            server.get("/ml/models").status_code
            == server.get("/ml/static/docs.js").status_code
            == 200
        )


@pytest.mark.parametrize(
    ("settings", "answered", "refused"),
    [
        ({}, ["localhost:1", "LOCALHOST.", "app.localhost", "127.0.0.1", "[::1]:80"], ["gnb"]),
        ({"public": True}, ["localhost"], ["gnb"]),
        ({"allowed_hosts": "GNB, ml.example:443"}, ["gnb:8000", "ml.example", "localhost"], []),
    ],
)
def test_with_no_keys_only_the_servers_own_names_are_answered(settings, answered, refused):
    def statuses(host):
        asked = {"json": {"observation": SETOSA}, "headers": {"host": host}}
        replies = server.get("/model/iris", headers={"host": host}), server.post(PREDICT, **asked)
        assert all(each.is_success or "GNB_ALLOWED_HOSTS" in each.text for each in replies)
        return {each.status_code for each in replies}

    with serving(EXAMPLES, **settings) as server:
        for host in answered:
            assert statuses(host) == {200}, host
        for host in (*refused, "other.example", "localhost.other.example", "127.0.0.1.example"):
            assert statuses(host) == {403}, host


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({"public": True}, 200),
        ({"public": True, "allowed_hosts": "gnb,"}, 403),  # as the compose file has it
        ({"public": True, "allowed_hosts": "gnb,*"}, 200),
        ({"api_keys": "k", "allowed_hosts": "gnb"}, 200),
    ],
)
def test_a_server_that_is_meant_to_be_reached_answers_to_any_name(settings, status):
    # The test client calls the application directly: the address is only what its scope says.
    client = TestClient(create_app(Settings(registry=EXAMPLES, **settings)), "http://192.0.2.1")

    reply = client.get("/models", headers={"host": "other.example", "x-api-key": "k"})

    assert reply.status_code == status


def test_settings_may_be_written_as_other_programs_take_them():
    with serving(EXAMPLES, api_keys='["a", "b,c"]', log_level="INFO") as server:
        keys = ("a", "b,c", '["a"', "b")
        replies = [server.get("/models", headers={"x-api-key": key}) for key in keys]

    assert [reply.status_code for reply in replies] == [200, 200, 401, 401]
