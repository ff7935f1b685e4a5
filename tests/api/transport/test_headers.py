"""Accept, Content-Encoding and a charset mean what the RFCs say."""

import csv
import gzip
import zlib

import pytest

from tests.api.watching import ONE, total
from tests.support import SETOSA, serving

TABLE = ",".join(SETOSA) + "\n5,3,1.4,0.2\n,,,\n6.7,3,5.2,2.3\n"


def post(server, body, path="/model/iris/predict", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return server.post(path, content=body, headers={"content-type": "application/json"} | named)


@pytest.mark.parametrize(
    ("accept", "answered_as"),
    [
        ("text/csv", "text/csv"),
        ("TEXT/CSV; charset=utf-8, application/json", "text/csv"),
        ("application/json;q=0.5, text/csv", "text/csv"),
        ("*/*;q=0.1, text/*", "text/csv"),
        ("text/csv;q=0, application/json", "application/json"),
        ("text/csv;q=0", "application/json"),
        ("text/csv; q=0.5, */*", "application/json"),
        ("application/json, text/csv", "application/json"),
        ("text/csvx", "application/json"),
        ("*/*", "application/json"),
    ],
)
def test_accept_is_read_with_its_weights(server, accept, answered_as):
    reply = post(server, TABLE, content_type="text/csv", accept=accept)

    assert (reply.status_code, reply.headers["content-type"].split(";")[0]) == (200, answered_as)


def test_a_csv_reply_has_one_answer_for_each_row(server):
    before = total(server, "gnb_predictions_total", model="iris")

    reply = post(server, TABLE, content_type="text/csv", accept="text/csv")

    rows = list(csv.DictReader(reply.text.splitlines()))
    assert [(row["sepal_length"], row["outlier"]) for row in rows] == [
        ("5", "false"),
        ("", "true"),
        ("6.7", "false"),
    ]
    assert [rows[0]["prediction"], rows[2]["prediction"]] == ["setosa", "virginica"]
    assert total(server, "gnb_predictions_total", model="iris") == before + 3


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("Identity", ONE),
        ("", ONE),
        ("x-gzip", gzip.compress(ONE)),
        ("GZIP, identity", gzip.compress(ONE)),
        ("deflate", zlib.compress(ONE)),
        ("gzip", gzip.compress(ONE[:9]) + gzip.compress(ONE[9:])),
        ("gzip", gzip.compress(b" ") * 50_000 + gzip.compress(ONE)),
    ],
    ids=range(7),
)
def test_every_form_of_a_content_encoding_is_taken(server, encoding, body):
    assert post(server, body, content_encoding=encoding).json()["prediction"] == "setosa"


@pytest.mark.parametrize(
    ("encoding", "body", "status"),
    [
        ("br", ONE, 415),
        ("gzip, gzip", gzip.compress(gzip.compress(ONE)), 415),
        ("gzip", gzip.compress(ONE) + gzip.compress(b" ")[:-1], 400),
        ("gzip", gzip.compress(ONE) + b"rest", 400),
        ("gzip", gzip.compress(b" " * 2**20) * 33, 413),
    ],
    ids=range(5),
)
def test_any_other_compressed_body_is_refused(server, encoding, body, status):
    assert post(server, body, content_encoding=encoding).status_code == status


def test_a_declared_charset_is_used(registry):
    rows = [["Łódź", "yes"], ["Kraków", "no"], ["Kraków", "no"]] * 10
    registry.train("m", ["miejscowość", "y"], rows, "--method", "plain")

    with serving(registry.path) as server:

        def ask(encoding, charset, route="predict"):
            body = "miejscowość\nŁódź\n".encode(encoding)
            kind = f"text/csv; charset={charset}"
            return post(server, body, f"/model/m/{route}", content_type=kind)

        for charset in ("iso-8859-2", '"Windows-1250"', "UTF-8", "utf-16"):
            for route in ("predict", "invocations"):
                assert ask(charset.strip('"'), charset, route).json()["predictions"] == ["yes"]
        assert "declared charset" in ask("iso-8859-2", "utf-8").text
        for charset in ("klingon", "punycode", "zlib"):
            assert ask("utf-8", charset).status_code == 415
