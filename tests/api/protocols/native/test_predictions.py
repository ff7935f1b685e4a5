import gzip
import json
import math
import socket
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support import EXAMPLES, SETOSA, environment, probabilities, serving

ROW = list(SETOSA.values())
JSON = {"content-type": "application/json"}
CSV = {"content-type": "text/csv"}


def post(server, body, path="/model/iris/predict_proba", headers=JSON):
    return server.post(
        path, content=body if isinstance(body, bytes | str) else json.dumps(body), headers=headers
    )


def refusal(reply, status=422):
    assert reply.status_code == status, reply.text
    return reply.json()["detail"]


def test_one_observation(server):
    answer = post(
        server, {"model": "iris", "observation": SETOSA | {"petal_width": None}}, "/predict_proba"
    ).json()

    shares = answer.pop("probabilities")
    assert answer == {"model": "iris", "version": 1, "prediction": "setosa", "outlier": False}
    assert list(shares) == ["setosa", "versicolor", "virginica"] and shares["setosa"] > 0.99
    assert post(server, {"model": "iris@1", "observation": SETOSA}, "/predict").json() == answer


def test_many_observations(server):
    body = {"observations": [ROW, [63, 29, 56, 18], [None] * 4]}

    answer = post(server, body).json()

    assert answer.pop("classes") == ["setosa", "versicolor", "virginica"]
    assert_allclose(answer.pop("probabilities")[2], [31 / 105, 37 / 105, 37 / 105])
    assert answer == {
        "model": "iris",
        "version": 1,
        "predictions": ["setosa", "virginica", "versicolor"],
        "outliers": [1, 2],
    }
    assert post(server, body, "/model/iris/predict").json() == answer


def test_an_empty_list_gets_empty_lists(server):
    for name in ("iris", "birds", "mail"):
        answer = post(server, {"observations": []}, f"/model/{name}/predict_proba").json()

        assert answer["predictions"] == answer["outliers"] == answer["probabilities"] == []


@pytest.mark.parametrize("rows", [1, 300, 100_000])
def test_every_format_gives_the_same_answer(server, zoo, rows):
    values = np.random.default_rng(0).integers(1, 8, (rows, 4))
    lists = [[None, *row[1:]] if at % 9 == 5 else row for at, row in enumerate(values.tolist())]
    objects = [dict(reversed(list(zip(SETOSA, row, strict=True)))) for row in lists]
    text = "\n".join(";".join("" if c is None else str(c) for c in row) for row in [SETOSA, *lists])
    packed = gzip.compress(json.dumps({"observations": lists}, indent=1).encode("utf-8-sig"), 1)

    replies = [
        post(server, {"observations": lists}),
        post(server, {"observations": objects}),
        post(server, {"observations": lists[: rows // 2] + objects[rows // 2 :]}),
        post(server, text, headers=CSV),
        post(server, packed, headers=JSON | {"content-encoding": "gzip"}),
    ]

    expected = probabilities(zoo.version("iris").scorer, lists)
    for reply in replies:
        assert_allclose(reply.json()["probabilities"], expected, atol=1e-12)


def test_requests_that_are_scored_together_get_their_own_answers(server, zoo):
    bodies = [[[5 + at / 100, 3, 4.8, 1.6]] * (1 + at % 3) for at in range(40)]
    sockets = [socket.create_connection(("127.0.0.1", server.port)) for _ in bodies]
    for _ in range(3):
        for connection, rows in zip(sockets, bodies, strict=True):
            body = json.dumps({"observations": rows})
            head = "POST /model/iris/predict_proba HTTP/1.1\r\ncontent-type: application/json\r\n"
            head += "host: localhost\r\n"
            connection.sendall(f"{head}content-length: {len(body)}\r\n\r\n{body}".encode())
        for connection, rows in zip(sockets, bodies, strict=True):
            answer = json.loads(connection.recv(9999).partition(b"\r\n\r\n")[2])
            assert_allclose(
                answer["probabilities"], probabilities(zoo.version("iris").scorer, rows)
            )
    for connection in sockets:
        connection.close()


@pytest.mark.parametrize("padding", [0, 500, 60_000])
@pytest.mark.parametrize(
    "cell",
    [
        b"NaN",
        b"1e999",
        b"-Infinity",
        b'"\\ud800"',
        b'"\xff"',
        b"true",
        b'"2"',
        b"[1]",
        b"{}",
        b"9" * 400,
    ],
)
def test_what_is_not_a_finite_number_gets_422(server, cell, padding):
    body = b'{"observations": [%b[1, %b, 3, 4]]}' % (b"[1,2,3,4]," * padding, cell)

    first = refusal(post(server, body))[0]

    assert first["type"] == "json_invalid" or first["loc"] == [
        "body",
        "observations",
        padding,
        "sepal_width",
    ]


@pytest.mark.parametrize("value", [1e18, 1e200, 1e308, -1e308, 10**30])
@pytest.mark.parametrize("action", ["predict_proba", "explain"])
@pytest.mark.parametrize(("name", "rest"), [("iris", ROW[1:]), ("tuned", [200, 30])])
def test_a_huge_value_gets_finite_probabilities_and_the_flag(server, name, rest, action, value):
    answer = server.ask(name, [value, *rest], action)

    assert answer["outlier"] and math.isclose(sum(answer["probabilities"].values()), 1)


def test_a_misspelt_key_gets_the_right_name(server):
    typed = {name.replace("sepal_length", "sepal_lenght"): value for name, value in SETOSA.items()}

    unknown, absent = refusal(post(server, {"observation": typed}))

    assert unknown["loc"][-1] == "sepal_lenght" and "Did you mean 'sepal_length'?" in unknown["msg"]
    assert (absent["loc"], absent["type"]) == (["body", "observation", "sepal_length"], "missing")


@pytest.mark.parametrize("padding", [0, 500])
def test_rows_of_the_wrong_length_are_named(server, padding):
    found = refusal(post(server, {"observations": [ROW] * padding + [ROW[:3], [*ROW, 1]]}))

    assert [each["loc"][-1] for each in found] == [padding, padding + 1]
    assert f"Row {padding} has 3 values; iris@1 needs 4" in found[0]["msg"]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/predict", {"observation": SETOSA}),
        ("/predict", {"model": 1, "observation": SETOSA}),
        ("/predict", {"model": "iris"}),
        ("/predict", [SETOSA]),
        ("/predict", b""),
        ("/predict", b"[" * 100_000),
        ("/predict", b'{"model": "iris", "observations": %b}' % (b"[" * 9000 + b"]" * 9000)),
        ("/predict", {"model": "iris", "observation": SETOSA, "observations": [ROW] * 99}),
        ("/predict", {"model": "iris", "observations": SETOSA}),
        ("/predict", {"model": "iris", "observations": ROW}),
        ("/predict", {"model": "iris", "observation": None}),
        ("/predict", {"model": "mail", "observations": [[1, -1, 0]] * 99}),
        ("/predict", {"model": "birds", "observation": [40, 190, 30, ["east"], "no"]}),
        ("/model/iris/predict", {"model": "asthma", "observation": SETOSA}),
        ("/model/iris/explain", {"observations": [ROW]}),
    ],
    ids=lambda each: str(each)[:50],
)
def test_a_body_of_another_shape_gets_422(server, path, body):
    assert all(each.keys() == {"loc", "msg", "type"} for each in refusal(post(server, body, path)))


def test_a_large_body_in_which_every_row_is_wrong_gets_the_first_20_problems(server):
    found = refusal(post(server, {"observations": [dict.fromkeys(SETOSA, "x")] * 100_000}))

    assert [each["loc"][2] for each in found] == [at // 4 for at in range(20)]


def test_a_content_type_that_is_not_taken_gets_415_with_the_header_to_send(server):
    form = {"content-type": "application/x-www-form-urlencoded"}

    assert "Content-Type: text/csv" in refusal(post(server, "{}", headers=form), 415)
    assert "Content-Type: application/json" in refusal(post(server, "{}", headers={}), 415)
    assert "text/csv`" not in refusal(post(server, "a", "/predict", CSV), 415)
    assert post(
        server, {"observation": ROW}, headers={"content-type": "Application/JSON; charset=utf-8"}
    ).is_success


def test_a_declared_100_mb_body_gets_413_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(
            b"POST /predict HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
            b"content-length: 100000000\r\n\r\n"
        )

        assert connection.recv(999).startswith(b"HTTP/1.1 413")


def test_bodies_past_the_limits_get_413(server):
    chunks = (b" " * 2**20 for _ in range(40))
    bomb = gzip.compress(b" " * (33 << 20), 1)

    assert "bytes" in refusal(server.post("/predict", content=chunks, headers=JSON), 413)
    assert "bytes" in refusal(post(server, bomb, headers=JSON | {"content-encoding": "gzip"}), 413)
    assert "100,000" in refusal(post(server, {"observations": [ROW] * 100_001}), 413)
    assert "100,000" in refusal(
        post(server, b'{"observations":[%b[]]}' % (b"[]," * 9_000_000)), 413
    )
    assert "100,000" in refusal(post(server, "1,2,3,4\n" * 100_001, headers=CSV), 413)


def test_the_limits_are_settings():
    with serving(EXAMPLES, max_body_bytes=200, max_observations=2) as server:
        assert post(server, {"observations": [ROW] * 2}).status_code == 200
        assert post(server, {"observations": [ROW] * 3}).status_code == 413
        assert post(server, json.dumps({"observation": ROW}).ljust(201)).status_code == 413


@pytest.mark.parametrize(
    ("reference", "listed"),
    [
        ("irs", "asthma, birds"),
        ("iris@9", "Versions: 1"),
        ("iris@x", "production"),
        ("..", "iris"),
        ("iris@", "iris"),
        ("iris@²", "iris"),
    ],
)
def test_an_unknown_reference_gets_404_with_what_exists(server, reference, listed):
    assert listed in refusal(
        post(server, {"model": reference, "observation": ROW}, "/predict"), 404
    )


def test_labels_keep_their_json_type(server):
    assert server.post("/model/numbered/predict", json={"observations": [[0], [12]]}).text.count(
        '"predictions":[0,1]'
    )
    assert server.ask("flags", [12])["prediction"] is True
    assert list(server.ask("flags", [12])["probabilities"]) == ["false", "true"]


def test_any_name_works_as_a_feature_and_a_left_out_column_is_ignored(server):
    row = {"model_config": 5, "class": 1, "<b>x</b>": 3.5, 'a "b"': 2}

    answer = server.ask("odd", row)

    assert answer["prediction"] == "élevé"
    assert server.ask("odd", row | {"id": "A-7"}) == answer
    assert (
        post(server, {"observations": [row | {"id": 1}] * 50}, "/model/odd/predict").json()[
            "predictions"
        ]
        == ["élevé"] * 50
    )


def test_an_unknown_category_drops_its_term_and_sets_the_flag(server):
    unknown, absent = (server.ask("birds", [42, 200, 30, coast, True]) for coast in ("moon", None))

    assert unknown["probabilities"] == pytest.approx(absent["probabilities"], abs=1e-14)
    assert (unknown["outlier"], absent["outlier"]) == (True, False)


def test_a_csv_body_keeps_an_empty_row_in_its_place_and_names_a_bad_cell(server):
    header = ",".join(SETOSA)

    assert post(server, f"{header}\n5,3,1.4,0.2\n,,,\n\n5,3,1.4,0.2\n,,,\n", headers=CSV).json()[
        "outliers"
    ] == [1]
    assert (
        "line 3, column 'sepal_width'"
        in refusal(post(server, f"{header}\n1,2,3,4\n1,x,3,4", headers=CSV))[0]["msg"]
    )


def test_a_csv_header_that_has_come_before_changes_no_answer(server):
    header = f"gnb_id,{','.join(reversed(SETOSA))}"
    table = f"{header}\né,0.2,1.4,3,5\n,2,,3,7\n"
    latin = {"content-type": "text/csv; charset=latin-1"}

    first, again = (post(server, table.encode(), headers=CSV).json() for _ in range(2))

    assert first == again and (first["ids"], first["predictions"][0]) == (["é", None], "setosa")
    assert post(server, table.encode(), headers=latin).json()["ids"] == ["Ã©", None]
    assert post(server, table.encode(), headers=CSV | {"accept": "text/csv"}).text.startswith(
        header
    )
    assert "line 4" in refusal(post(server, f"{table}a,1,x,3,4".encode(), headers=CSV))[0]["msg"]


def test_no_line_of_a_csv_body_goes_unanswered(server):
    assert post(server, "x\n1\n\n12\n", "/model/numbered/predict", CSV).json()["outliers"] == [1]
    assert (
        "line 3 is not a row"
        in refusal(post(server, "1,2,3,4\n1,2,3,4\n1 2 3 4", headers=CSV))[0]["msg"]
    )


def test_serving_never_imports_a_training_library():
    script = """
import sys
from starlette.testclient import TestClient
from app.main import app
with TestClient(app) as client:
    for page in ("/openapi.json", "/metrics", "/model/iris/report", "/model/diabetes@2/params"):
        client.get(page).raise_for_status()
    headers = {"content-type": "text/csv"}
    client.post("/model/iris/predict", content="1,2,3,4", headers=headers).raise_for_status()
print({"sklearn", "scipy", "pandas", "joblib"} & set(sys.modules))
"""
    assert (
        subprocess.check_output(
            [sys.executable, "-c", script], env=environment(registry=EXAMPLES), text=True
        )
        == "set()\n"
    )


@pytest.mark.parametrize("rows", [1, 80, 250_000 // 4])
@pytest.mark.parametrize("row", [ROW, SETOSA])
def test_of_a_key_given_twice_the_last_counts_at_any_size(server, row, rows):
    far, near = json.dumps([[7, 3, 6, 2]] * 3), json.dumps([row] * rows)
    twice = f'{{"model": "x", "observations": {far}, "model": "iris", "observations": {near}}}'
    in_a_row = near.replace('{"sepal_length"', '{"petal_length": 6, "sepal_length"')

    for body in (twice, f'{{"model": "iris", "observations": {in_a_row}}}'):
        assert post(server, body, "/predict").json()["predictions"] == ["setosa"] * rows


def test_every_format_takes_a_counts_negative_marker_and_no_other_negative(registry):
    mails = [[at % 3 - 1, at % 2 * 4 + at % 5, at % 2] for at in range(60)]
    registry.train(
        "m", ["a", "b", "y"], mails, "--counts", "a,b", "--missing", "-2", "--missing", "-1"
    )

    def replies(count):
        column = {"name": "x", "shape": [1, 2], "datatype": "FP64", "data": [count, 3]}
        return [
            post(server, {"observation": [count, 3]}, "/model/m/predict"),
            post(server, {"observations": [[count, 3]] * 200}, "/model/m/predict"),
            post(server, {"observations": [{"a": count, "b": 3}] * 200}, "/model/m/predict"),
            post(server, f"a,b\n{count},3\n", "/model/m/predict", CSV),
            post(server, {"inputs": {"a": [count], "b": [3]}}, "/v1/models/m:predict"),
            post(server, {"inputs": [column]}, "/v2/models/m/infer"),
        ]

    with serving(registry.path) as server:
        assert server.ask("m", [-1, 3]) == server.ask("m", [None, 3])
        assert [reply.status_code for reply in replies(-1)] == [200] * 6
        for count in (-1.5, -3):
            assert [reply.status_code for reply in replies(count)] == [422] * 4 + [400] * 2


@pytest.mark.parametrize(
    "coast", ["a" + "\u0315\u0300" * 60_000, "east" + " " * 200_000], ids=["accents", "spaces"]
)
def test_a_category_past_the_length_limit_is_refused_in_every_format(server, coast):
    row = {"beak": 42, "wing": 200, "Body Mass (g)": 30, "coast": coast, "ringed": "no"}
    columns = {name: [value] for name, value in row.items()}

    for reply in (
        post(server, {"observation": row}, "/model/birds/predict"),
        post(server, {"observations": [[*row.values()]]}, "/model/birds/predict"),
        post(server, {"inputs": columns}, "/v1/models/birds:predict"),
        post(server, ",".join(row) + f"\n42,200,30,{coast},no\n", "/model/birds/predict", CSV),
    ):
        assert reply.status_code in (400, 422)
        assert "1,000 characters" in reply.text and "coast" in reply.text and len(reply.text) < 999
    assert not server.ask("birds", row | {"coast": "east".ljust(1_000)})["outlier"]
