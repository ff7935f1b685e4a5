"""`id`, `ids` and `"strict": false`."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gnb.api.decoding.json_text import cut_by_depth
from tests.api.protocols.calls import BIRD_NAMES, BIRDS, answered, post, records
from tests.support import SETOSA, serving

ROW = list(SETOSA.values())
OTHER_KEYS = {"orders": [{"at": [[1], [2]]}, {"note": '"},{"'}], "name": "Ada", "score": None}


def problem(server, body, model="iris"):
    reply = post(server, f"/model/{model}/predict", body)
    assert reply.status_code == 422, reply.text[:500]
    return reply.json()["detail"][0]


@pytest.mark.parametrize("action", ["predict", "predict_proba", "explain"])
@pytest.mark.parametrize("key", ["007", 0, 2**64 - 1, 'é[1]: "x"'])
def test_an_id_comes_back_as_it_was_sent(server, action, key):
    body = {"model": "iris", "observation": SETOSA}

    answer = answered(post(server, f"/{action}", body | {"id": key}))

    assert answer == answered(post(server, f"/{action}", body)) | {"id": key}


@pytest.mark.parametrize("rows", [0, 2, 500, 100_000])
def test_ids_come_back_in_order_wherever_they_stand(server, rows):
    ids = [at if at % 2 else f"]:{at:034}" for at in range(rows)]
    parts = [("ids", ids), ("observations", [ROW] * rows)]

    for body in (dict(parts), dict(parts[::-1])):
        answer = answered(post(server, "/model/iris/predict", body))
        assert answer["ids"] == ids and answer["predictions"] == ["setosa"] * rows


@pytest.mark.parametrize("key", [None, True, 1.5, "", "x" * 201, 2**64, [1]])
def test_a_wrong_id_is_refused_with_its_place(server, key):
    one = problem(server, {"id": key, "observation": SETOSA})
    many = problem(server, {"ids": [1] * 99 + [key], "observations": [ROW] * 100})

    assert (one["loc"], many["loc"]) == (["body", "id"], ["body", "ids", 99])
    assert "An id is" in one["msg"] and "An id is" in many["msg"]


def test_ids_must_match_the_rows(server):
    assert "one id for each" in problem(server, {"ids": [1], "observations": [ROW] * 2})["msg"]
    assert problem(server, {"id": 1, "observations": [ROW] * 99})["loc"] == ["body", "id"]
    assert problem(server, {"ids": [1], "observation": ROW})["loc"] == ["body", "ids"]
    huge = post(server, "/predict", {"ids": ["x" * 200] * 30_000, "observations": [ROW] * 30_000})
    assert huge.status_code == 413 and "ids are over 4 MiB" in huge.text


@pytest.mark.parametrize("before", [100, 60_000])
def test_bare_nan_beside_ids_means_the_same_in_a_body_of_any_size(server, before):
    def body(last):
        return {"ids": list(range(before + 1)), "observations": [SETOSA] * before + [last]}

    refused = problem(server, body(SETOSA | {"petal_width": float("nan")}))
    assert refused["loc"] == ["body", "observations", before, "petal_width"]
    assert "Send null" in refused["msg"]
    lenient = body(SETOSA | {"odd": float("nan")}) | {"strict": False}
    assert answered(post(server, "/model/iris/predict", lenient))["ids"] == lenient["ids"]


@pytest.mark.parametrize("action", ["predict_proba", "explain"])
def test_a_lenient_record_is_scored_as_its_features_alone(server, action):
    record = {"beak": 38.0, "coast": "north"}
    body = {"strict": False, "observation": record | OTHER_KEYS}

    answer = answered(post(server, f"/model/birds/{action}", body))

    assert answer == server.ask("birds", dict.fromkeys(BIRD_NAMES) | record, action)
    assert problem(server, body | {"strict": True}, "birds")["type"] == "extra_forbidden"


@pytest.mark.parametrize("copies", [1, 50, 5_000])
@pytest.mark.parametrize("other_keys", [OTHER_KEYS, {"odd": float("nan")}])
def test_lenient_batches_of_any_size(server, copies, other_keys):
    whole = records(BIRD_NAMES, BIRDS) * copies
    sparse = [other_keys | {k: v for k, v in row.items() if v is not None} for row in whole]

    lenient, strict = (
        answered(post(server, "/model/birds/predict_proba", body))
        for body in ({"observations": sparse, "strict": False}, {"observations": whole})
    )

    np.testing.assert_allclose(lenient.pop("probabilities"), strict.pop("probabilities"), 1e-12)
    assert lenient == strict


@pytest.mark.parametrize("before", [0, 100, 10_000])
def test_a_lenient_row_still_needs_a_feature_and_valid_values(server, before):
    def refused(row):
        return problem(server, {"strict": False, "observations": [SETOSA] * before + [row]})

    nothing = refused({"Sepal Length": 5.0})
    assert nothing["loc"] == ["body", "observations", before] and "petal_width" in nothing["msg"]
    assert refused({"petal_width": "2"})["loc"] == ["body", "observations", before, "petal_width"]
    assert refused([1.0])["type"] == "too_short"
    body = {"strict": False, "observations": [SETOSA] * before + [{"petal_width": None}]}
    assert answered(post(server, "/model/iris/predict", body))["outliers"] == [before]


def test_a_few_bytes_cannot_stand_for_unbounded_values(registry):
    names = [f"f{at}" for at in range(400)]
    table = np.random.default_rng(0).normal(size=(40, 400)).round(2).tolist()
    rows = [[*row, at % 2] for at, row in enumerate(table)]
    registry.train("wide", [*names, "y"], rows, "--method", "plain")

    with serving(registry.path, max_body_bytes=800_000) as server:
        most, more = (
            post(server, "/model/wide/predict", {"strict": False, "observations": [{"f0": 1}] * n})
            for n in (1_000, 1_001)
        )

    assert len(answered(most)["predictions"]) == 1_000
    assert more.status_code == 413 and "1,000 observations" in more.text


SIGNS = st.text('[]{},"\\a', max_size=4)
VALUES = st.recursive(
    SIGNS, lambda inner: st.lists(inner) | st.dictionaries(SIGNS, inner), max_leaves=5
)


@given(st.lists(st.dictionaries(SIGNS, VALUES, max_size=3)), st.integers(1, 60), st.integers(1, 4))
def test_nested_rows_are_cut_only_between_rows(rows, size, most_rows):
    pieces = list(map(json.loads, cut_by_depth(json.dumps(rows).encode(), size, most_rows)))

    assert [row for piece in pieces for row in piece] == rows
    assert max(map(len, pieces)) <= most_rows


def test_openapi_has_the_keys(server):
    operation = server.get("/openapi.json").json()["paths"]["/model/iris/predict"]["post"]
    one, many = operation["requestBody"]["content"]["application/json"]["schema"]["oneOf"]

    assert list(one["properties"]) == ["observation", "id", "strict"]
    assert list(many["properties"]) == ["observations", "ids", "strict"]
