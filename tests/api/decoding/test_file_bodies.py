"""Workbooks and other files as bodies."""

import gzip
import io
import json
import zipfile
from urllib.parse import unquote

import pandas as pd
import pytest

from tests.support import SETOSA, serving

FILE = {"content-type": "application/octet-stream", "accept": "text/csv"}
LIMIT = 100_000


def written(write):
    write(out := io.BytesIO())
    return out.getvalue()


def workbook(frame):
    def write(out):
        with pd.ExcelWriter(out, engine="xlsxwriter") as book:
            pd.DataFrame({"About": ["Flowers"]}).to_excel(book, sheet_name="Cover")
            frame.to_excel(book, sheet_name="Été", index=False, startrow=2)

    return written(write)


def zipped(frame):
    def write(out):
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("flowers.csv", frame.to_csv(index=False))

    return written(write)


def arff(frame):
    """Sparse, so that a row is two characters."""
    columns = "".join(f"@attribute {name} numeric\n" for name in frame)
    return (f"@relation flowers\n{columns}@data\n" + "{}\n" * len(frame)).encode()


FORMATS = {
    "xlsx": workbook,
    "parquet": lambda frame: written(frame.to_parquet),
    "gz": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "zip": zipped,
    "arff": arff,
    "jsonl": lambda frame: (json.dumps(frame.iloc[0].to_dict()) + "\n{}" * len(frame)).encode(),
}


def post(server, content):
    return server.post("/model/iris/predict_proba", content=content, headers=FILE)


@pytest.fixture(scope="module")
def limited(zoo):
    with serving(zoo.path, max_body_bytes=LIMIT, max_observations=1000) as server:
        yield server


@pytest.mark.parametrize("suffix", FORMATS)
def test_file_is_answered_as_the_command_answers_it(limited, zoo, tmp_path, suffix):
    file = tmp_path / f"flowers.{suffix}"
    file.write_bytes(FORMATS[suffix](pd.DataFrame([SETOSA, SETOSA | {"petal_width": 2}])))
    zoo.run("predict", "iris", file, "-o", tmp_path / "out.csv")
    assert post(limited, file.read_bytes()).content == (tmp_path / "out.csv").read_bytes()


@pytest.mark.parametrize("suffix", FORMATS)
def test_small_file_that_unpacks_past_the_limit_is_refused(limited, suffix):
    row = SETOSA | {f"empty{at}": None for at in range(120)}
    content = FORMATS[suffix](pd.DataFrame([row] * 900))
    assert len(content) < LIMIT
    reply = post(limited, content)
    assert (reply.status_code, "unpacks to more than 100,000" in reply.text) == (413, True)


def test_limit_on_rows_holds(limited):
    reply = post(limited, workbook(pd.DataFrame([SETOSA] * 1001)))
    assert (reply.status_code, "1,000 observations" in reply.text) == (413, True)


def test_notes_name_the_sheet(limited):
    notes = unquote(post(limited, workbook(pd.DataFrame([SETOSA]))).headers["gnb-notes"])
    assert notes.endswith("Read the sheet 'Été'.")


@pytest.mark.parametrize(
    ("content", "end"),
    [
        (b"", "Check the export that made it."),
        (b"a,b\n1,2\n", "leave it empty if it was not measured."),
        (b"%PDF-1.7\n\xe2\xe3\xcf\xd3\0\1", "export it as CSV, Parquet or a workbook."),
        (b"PK\x03\x04 cut short", "Save it again."),
        (written(pd.DataFrame([SETOSA]).to_feather), "Save it as Parquet, or use `gnb predict`."),
    ],
    ids=["empty", "columns", "pdf", "damaged", "feather"],
)
def test_refusal_gives_advice_that_needs_no_flag(limited, content, end):
    reply = post(limited, content)
    assert reply.status_code == 422
    assert reply.json()["detail"][0]["msg"].endswith(end)


def test_a_cell_that_looks_like_a_flag_leaves_the_refusal_whole(limited):
    table = pd.DataFrame([SETOSA, SETOSA | {"petal_width": "wide --see note"}]).to_csv(index=False)
    message = post(limited, table).json()["detail"][0]["msg"]
    assert message.endswith("'wide --see note' is not a finite number. Correct or empty it.")
