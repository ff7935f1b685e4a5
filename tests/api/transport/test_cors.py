import pytest

from tests.support import EXAMPLES, SETOSA, serving

ORIGIN = "https://app.example"
ALLOWED = "access-control-allow-origin"


def preflight(server, origin):
    asked = {
        "origin": origin,
        "access-control-request-method": "POST",
        "access-control-request-headers": "content-type, authorization",
    }
    return server.options("/model/iris/predict", headers=asked)


def predict(server, **headers):
    return server.post("/model/iris/predict", json={"observation": SETOSA}, headers=headers)


@pytest.fixture(scope="module")
def shared():
    with serving(EXAMPLES, cors_origins=f"https://other.example, {ORIGIN}", api_keys="k") as server:
        yield server


def test_cors_is_off_until_origins_are_named(server):
    assert ALLOWED not in preflight(server, ORIGIN).headers
    assert ALLOWED not in predict(server, origin=ORIGIN).headers


def test_a_preflight_needs_no_key(shared):
    reply = preflight(shared, ORIGIN)
    assert (reply.status_code, reply.headers[ALLOWED]) == (200, ORIGIN)
    assert "authorization" in reply.headers["access-control-allow-headers"]


def test_a_named_origin_can_read_answers_and_refusals(shared):
    answer = predict(shared, origin=ORIGIN, authorization="Bearer k")
    refusal = predict(shared, origin=ORIGIN)
    assert (answer.status_code, answer.headers[ALLOWED]) == (200, ORIGIN)
    assert (refusal.status_code, refusal.headers[ALLOWED]) == (401, ORIGIN)
    for header in ("x-request-id", "inference-header-content-length", "gnb-notes"):
        assert header in answer.headers["access-control-expose-headers"]


def test_another_origin_is_not_allowed(shared):
    assert ALLOWED not in preflight(shared, "https://stranger.example").headers
    reply = predict(shared, origin="https://stranger.example", authorization="Bearer k")
    assert ALLOWED not in reply.headers


@pytest.mark.parametrize("kind", ["text/plain", "application/x-www-form-urlencoded", None])
def test_a_post_that_needs_no_preflight_is_refused_from_another_origin(kind):
    def status(**headers):
        headers |= {"content-type": kind} if kind else {}
        body = b'{"instances": [[5, 3, 1.4, 0.2]]}'
        return server.post("/v1/models/iris:predict", content=body, headers=headers).status_code

    with serving(EXAMPLES, cors_origins=ORIGIN) as server:
        assert status(origin="https://stranger.example") == status(origin="null") == 403
        assert status() == status(origin=ORIGIN) == status(origin=server.url) == 200
        assert status(origin="https://proxy.example", **{"sec-fetch-site": "same-origin"}) == 200
