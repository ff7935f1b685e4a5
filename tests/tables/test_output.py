"""Tables through pipes and over HTTP, and the form in which they come back."""

import gzip
import io
import subprocess

import numpy as np
import pyarrow as pa
import pytest

from gnb.tables import writing
from gnb.tables.reading import open_table
from tests.support import GNB, SETOSA

HEADER = ";".join(["id", *SETOSA])
EUROPEAN = f"{HEADER}\n-Aé;5,0;3,2;1,5;0,3\na,=b;5;3;1;NA\n"
CSV = {"content-type": "text/csv", "accept": "text/csv"}


def predicted(zoo, tmp_path, content, *flags):
    (tmp_path / "in.csv").write_bytes(content)
    return zoo.run("predict", "iris", tmp_path / "in.csv", *flags).stdout_bytes.decode()


@pytest.mark.parametrize(
    ("encoding", "mark"), [("utf-8", ""), ("utf-8-sig", "\ufeff"), ("utf-16", "\ufeff")]
)
def test_semicolons_and_decimal_commas_come_back(zoo, server, tmp_path, encoding, mark):
    text = predicted(zoo, tmp_path, content := EUROPEAN.encode(encoding))
    header, first, second = text.splitlines()

    assert header.startswith(f"{mark}{HEADER};prediction;probability_setosa;")
    assert first.startswith("'-Aé;5,0;3,2;1,5;0,3;setosa;") and "." not in text
    assert second.startswith('"a,=b";5;3;1;NA;setosa;')
    assert server.post("/model/iris/predict", content=content, headers=CSV).content == text.encode()


@pytest.mark.parametrize(("row", "mark"), [("a;6;3;5;2", ","), ("a;6.1;3;5;2", ".")])
def test_semicolons_mean_decimal_commas_unless_the_file_has_points(zoo, tmp_path, row, mark):
    cells = predicted(zoo, tmp_path, f"{HEADER}\n{row}\n".encode()).splitlines()[1].split(";")

    assert cells[-2].startswith(f"0{mark}")


def test_raw_output_is_for_a_program(zoo, tmp_path):
    text = predicted(zoo, tmp_path, EUROPEAN.encode("utf-8-sig"), "--raw")

    assert text.startswith("id,sepal_length,")
    assert text.splitlines()[1].startswith("-Aé,5,3.2,1.5,0.3,setosa,")


@pytest.mark.parametrize("line", [HEADER, "Which?;How long?;How wide?;And this?;And that?"])
def test_a_body_never_loses_a_row(server, line):
    body = f"{HEADER}\n{line}\n" + "a;5;3;1;0,3\n" * 9

    reply = server.post("/model/iris/predict", content=body, headers=CSV)

    assert reply.is_client_error and "line 2" in reply.text


def test_every_command_reads_standard_input(registry, tmp_path):
    table = b"x,y\n" + b"1.5,a\n2,a\n8.5,b\n9,b\n" * 5

    def piped(*words, content=table):
        command = [GNB, *words, "--registry", registry.path]
        done = subprocess.run(command, input=content, capture_output=True)
        return (done.stdout + done.stderr).decode()

    assert "--name" in piped("train", "-", "--target", "y")
    piped("train", "-", "--target", "y", "--name", "m", "--method", "plain")
    assert "\n8,b," in piped("predict", "m", "-", content=gzip.compress(b"x\n8\n"))
    assert "20 rows of standard input" in piped("evaluate", "m", "-")
    assert "already learned" in piped("update", "m", "-")


@pytest.mark.parametrize(("form", "separator"), [("csv", ","), ("csv", ";"), ("tsv", ",")])
def test_floats_are_spelled_alike_whatever_their_size(form, separator):
    random = np.random.default_rng(0)
    edges = [0.0, -0.0, 2.0, 1e-6, 1e-5, 1e-7, 1e10, 1e10 - 0.5, 5e-324, np.inf, np.nan, None]
    sizes = random.normal(size=3000) * 10.0 ** random.integers(-12, 25, 3000)
    floats = pa.array([*edges, *sizes.tolist(), *sizes.round(2).tolist()])
    with open_table(f"a{separator}b\n".encode(), ["a", "b"]) as table:
        out, style = io.BytesIO(), writing.Style(form, table)

    writing.write(out, style, [pa.record_batch([floats, floats[::-1]], ["a", "b"])])

    texts = [(text or "").replace(".", style.decimal) for text in floats.cast("string").to_pylist()]
    lines = list(map(style.separator.join, zip(texts, texts[::-1], strict=True)))
    assert out.getvalue().decode().splitlines()[1:] == lines
