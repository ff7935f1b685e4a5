"""Each kind of file gives the cells that its owner sees in it."""

import bz2
import gzip
import io
import lzma
import zipfile
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from gnb.errors import BadTable
from gnb.tables import cells, limits
from gnb.tables.options import ReadOptions
from gnb.tables.reading import open_table

NAMES = ["depth", "soil", "crop"]
ROWS = [[f"{at}.5", ["clay", "wet sand"][at % 3 > 0], ["blé", "oats"][at % 2]] for at in range(30)]


def text(rows, separator=",", quote=""):
    return "".join(separator.join(f"{quote}{c}{quote}" for c in row) + "\n" for row in rows)


CLEAN, BODY = text([NAMES, *ROWS]), text(ROWS)
QUESTIONS = "How deep is it?,What is the soil?,What grows there?\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", wanted=("crop",), **options):
        """Return the names and the rows. `read.table` is the table that gave them."""
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(tmp_path / name, wanted, ReadOptions(**options)) as read.table:
            batches = [map(cells.as_text, batch.columns) for batch in read.table.batches()]
            rows = [
                row for each in batches for row in zip(*map(pa.Array.to_pylist, each), strict=True)
            ]
        return read.table.names, list(map(list, rows))

    return read


def zipped(**files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


ARFF = """% Fields, made up
%
% 1. Each row is a field, and it's small
@RELATION fields of ours
@attribute depth integer
@ATTRIBUTE\t'soil'\t{clay, 'wet sand'} % or so
@attribute crop string

@data
""" + BODY.replace("wet sand", "'wet sand'")

SAME = {
    "single quotes": ("t.csv", text([NAMES, *ROWS], quote="'")),
    "single quotes where needed": ("t.csv", CLEAN.replace("wet sand", "'wet sand'")),
    "single quotes and spaces": ("t.txt", text([NAMES, *ROWS], " ", "'")),
    "utf-16-le": ("t.csv", CLEAN.encode("utf-16-le")),
    "utf-16-be": ("t.csv", CLEAN.encode("utf-16-be")),
    "xz": ("t.csv.xz", lzma.compress(CLEAN.encode())),
    "bz2": ("t.csv.bz2", bz2.compress(CLEAN.encode())),
    "capitals": ("T.CSV.GZ", gzip.compress(CLEAN.encode())),
    "gzip in name only": ("t.csv.gz", CLEAN),
    "zip": ("t.csv.zip", zipped(**{"a/t.csv": CLEAN, "__MACOSX/a/._t.csv": "\0"})),
    "arff": ("t.arff", ARFF),
    "arff by its content": ("t.txt.gz", gzip.compress(ARFF.encode())),
    "codes above the names": ("t.csv", "X1,X2,CROP\n" + CLEAN),
}


@pytest.mark.parametrize(("name", "content"), SAME.values(), ids=SAME)
def test_it_reads_as_the_clean_file(read, name, content):
    assert read(content, name) == (NAMES, ROWS)


NOTED = {
    "questions": (text([NAMES]) + QUESTIONS + BODY, "line 2, as more of the header"),
    "units": (text([NAMES, ["cm", "kind", ""], *ROWS]), "line 2, as more of the header"),
    "two more rows": (text([NAMES]) + QUESTIONS + "q_a,q_b,q_c\n" + BODY, "line 2, 3, as more"),
    "header again": (text([NAMES, *ROWS[:9], NAMES, *ROWS[9:]]), "1 row(s) that repeat"),
    "joined with marks": (
        "".join("\ufeff" + text([NAMES, *part], quote='"') for part in (ROWS[:9], ROWS[9:])),
        "1 row(s) that repeat",
    ),
    "a note at the side": (
        CLEAN.replace("\n", ",,\n").replace("oats,,", "oats,ask Jo,", 1),
        "under no heading, as on line 3",
    ),
}


@pytest.mark.parametrize("wanted", [[], ["crop"], NAMES])
@pytest.mark.parametrize(("content", "note"), NOTED.values(), ids=NOTED)
def test_what_is_not_data_is_skipped_with_a_note(read, content, note, wanted):
    assert read(content, wanted=wanted) == (NAMES, ROWS)
    assert len(read.table.notes) == 1 and note in read.table.notes[0]


def test_a_table_of_words_loses_its_questions_and_its_repeated_header(read):
    rows = [row[1:] for row in ROWS]
    content = text([NAMES[1:], QUESTIONS.strip().split(",")[1:], *rows, NAMES[1:], *rows])

    assert read(content) == (NAMES[1:], rows * 2)


@pytest.mark.parametrize(
    "first", [["unknown", "clay", "rye"], ["#REF!", "peat", "rye"], ["NA", "dry peat", "red rye"]]
)
def test_an_unusual_first_row_is_still_data(read, first):
    assert read(text([NAMES, first, *ROWS]))[1] == [first, *ROWS]


def test_data_may_equal_a_header_of_numbers(read):
    assert read("0,1,2\n0,1,2\n5,1,0\n", wanted=[])[1] == [list("012"), list("510")]


def test_the_advice_on_header_rows_works_both_ways(read, registry, tmp_path):
    assert len(read(NOTED["questions"][0], header_rows=1)[1]) == 31
    read(text([NAMES, ["cm", "", ""], *ROWS]).replace("cm,,", "cm,,oats"))

    assert "--header-rows 2" in registry.refused("train", tmp_path / "t.csv", "--target", "crop")
    registry.run("train", tmp_path / "t.csv", "--target", "crop", "--header-rows", "2")
    assert registry.version("t").artifact.model.inputs[0].is_number


@pytest.mark.parametrize("wanted", [[], ["crop"], NAMES])
@pytest.mark.parametrize("name", ["plot {}".format, lambda at: str(90 - 3 * at)])
def test_the_row_names_of_r_are_an_index(read, wanted, name):
    rows = [[name(at), *row] for at, row in enumerate(ROWS)]

    assert read(text([NAMES, *rows], "\t"), wanted=wanted) == (["", *NAMES], rows)
    assert read.table.index_columns == [0]


def test_unquoted_decimal_commas_are_not_row_names(read):
    with pytest.raises(BadTable, match="line 2 has 4 cells"):
        read(CLEAN.replace(".", ",")[:80].rpartition("\n")[0])


def test_an_accent_after_a_long_plain_start_is_utf_8(read, monkeypatch):
    monkeypatch.setattr("gnb.tables.text.HEAD_BYTES", 256)

    assert read("visits,crop\n" + "12,keep\n" * 99 + "1,blé\n")[1][-1] == ["1", "blé"]
    assert not read.table.notes


def test_an_apostrophe_is_not_a_quote(read):
    rows = [["'90s", "rock 'n' roll", "a"], ["'A'", "the Smiths'", "b"]]

    assert read(text([NAMES, *rows]))[1] == rows


@pytest.mark.parametrize("strays", [[4], [4, 9], [29]])
def test_the_advice_on_a_stray_quote_works(read, strays):
    rows = [[a, '"' + b if at in strays else b, c] for at, (a, b, c) in enumerate(ROWS)]
    content = text([NAMES, *rows], "\t")

    with pytest.raises(BadTable, match=f"line {strays[0] + 2} opens a quote.*--quote 'none'"):
        read(content)
    assert read(content, quote="none") == (NAMES, rows)


def test_names_that_differ_in_case_stay_apart(registry, tmp_path):
    rows = [[at % 2 * 9 + at % 3, at % 5 + 0.5, "ab"[at % 2]] for at in range(30)]
    registry.train("m", ["r", "R", "y"], rows)
    file = tmp_path / "t.csv"

    file.write_text("R,r\n0.5,10\n10,0\n")
    lines = registry.run("predict", "m", file).stdout.split()
    assert [line.split(",")[2] for line in lines] == ["prediction", "b", "a"]
    file.write_text("r,other\n10,1\n")
    assert "no column 'R'" in registry.refused("predict", "m", file)


def test_arff_has_sparse_rows_dates_and_gaps(read):
    head = '@relation r\n@attribute x real\n@attribute d date "yyyy-MM"\n@attribute crop {a,b}\n'

    assert read(head + "@data\n{1 2020-01}\n% so\n?,2020-02,b\n", "t.arff")[1] == [
        ["0", "2020-01", "a"],
        ["", "2020-02", "b"],
    ]
    assert read.table.place(1) == "line 8"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.arff", ARFF + "1,clay\n", "line 40 is not valid ARFF"),
        ("t.zip", zipped(a=CLEAN, b=CLEAN), "zip archive of 2 files: a, b"),
        ("t.zip", zipped(a=CLEAN)[:60], "cannot be unpacked"),
        ("t.csv.xz", lzma.compress(CLEAN.encode())[:60], "cannot be unpacked"),
        ("t.db", b"SQLite format 3\0" + bytes(99), "its kind is .*sqlite"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_is_named_for_what_it_is(read, name, content, message):
    with pytest.raises(BadTable, match=message):
        read(content, name)


def test_an_archive_that_inflates_hugely_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 0)

    with pytest.raises(BadTable, match="unpacks to more than"):
        read(lzma.compress(bytes(4 << 20)), "t.csv.xz")


def test_feather_is_read_from_pandas_and_polars(read, tmp_path):
    frame = pd.DataFrame(ROWS, columns=NAMES).astype({"depth": float, "soil": "category"})
    frame.to_feather(tmp_path / "a.feather")
    pl.from_pandas(frame).write_ipc(tmp_path / "b.arrow")

    assert read(None, "a.feather") == read(None, "b.arrow") == (NAMES, ROWS)


def test_parquet_names_its_pandas_index(read, tmp_path):
    pd.DataFrame(ROWS, columns=NAMES).set_index("depth").to_parquet(tmp_path / "t.parquet")

    assert read(None, "t.parquet")[0] == ["soil", "crop", "depth"]
    assert read.table.index_columns == [2]


def test_decimals_in_parquet_are_the_numbers_they_stand_for(read, registry, tmp_path):
    kind, file = pa.decimal128(38, 10), tmp_path / "t.parquet"
    x = pa.array(map(Decimal, ["100", "-0.25", "90.5", "1"] * 5), kind)
    pyarrow.parquet.write_table(pa.table({"x": x, "y": pa.array([0, 1] * 10, kind)}), file)

    assert read(None, file.name)[1][:2] == [["100", "0"], ["-0.25", "1"]]
    registry.run("train", file, "--target", "y")
    assert registry.version("t").artifact.model.classes == (0, 1)


def test_every_merged_cell_has_its_value_but_a_title_is_no_row(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:E2", "Fields")
        rows = [["farm", "a", "b", "crop"], ["", 1, 2, "rye"], ["", "", "", "oats"], ["", 4, 5, ""]]
        sheet.merge_range("B4:B6", "Hill")
        sheet.merge_range("C5:D5", 3)
        sheet.merge_range("E5:E6", "oats")
        for at, row in enumerate(rows, 2):
            for column, cell in enumerate(row, 1):
                if cell:
                    sheet.write(at, column, cell)

    assert read(None, "t.xlsx", wanted=[]) == (
        ["farm", "a", "b", "crop"],
        [["Hill", "1", "2", "rye"], ["Hill", "3", "3", "oats"], ["Hill", "4", "5", "oats"]],
    )


def test_a_workbooks_errors_keep_their_text(read, tmp_path):
    errors = ["#REF!", "#DIV/0!", "#N/A"]
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "crop"])
        for at, error in enumerate(errors, 1):
            sheet.write_formula(at, 0, "=1/0", None, error)
            sheet.write(at, 1, at)

    assert [row[0] for row in read(None, "t.xlsx")[1]] == errors


def test_decimal_commas_in_a_workbooks_text_need_no_flag(registry, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        rows = [[1.125, "2,5", "a"], [4.125, "1.003,5", "b"]] * 5
        for at, row in enumerate([["x", "z", "y"], *rows]):
            sheet.write_row(at, 0, row)

    registry.run("train", tmp_path / "t.xlsx", "--target", "y")
    answers = registry.run("predict", "t", tmp_path / "t.xlsx").stdout.splitlines()
    assert answers[1].startswith("1.125,2.5,a,a") and answers[2].startswith("4.125,1003.5,b,b")


@pytest.mark.parametrize("name", ["Fields.CSV.GZ", "fields.csv.xz", "fields.csv.zip", "fields.zip"])
def test_a_packed_file_names_its_model_without_suffixes(registry, tmp_path, name):
    (tmp_path / name).write_bytes(zipped(a=CLEAN))

    assert registry.json("train", tmp_path / name, "--target", "crop")["model"] == "fields"
