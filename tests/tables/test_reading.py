import gzip
import json
import re

import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from gnb.errors import BadTable
from gnb.tables import delimited
from gnb.tables.options import ReadOptions
from gnb.tables.reading import open_table
from gnb.training.data.loading import for_training
from gnb.training.recipe import Recipe

HEADER = ["length", "mass", "coast", "niveau"]
ROWS = [
    [
        round(5.1 + at * 0.3 % 2, 1),
        None if at == 4 else 1250 + at % 9 * 125,
        ["north", "far west"][at % 3 > 0],
        ["bas", "élevé"][at % 2],
    ]
    for at in range(24)
]
CLEAN = "".join(
    ",".join("" if c is None else str(c) for c in row) + "\n" for row in [HEADER, *ROWS]
)
LINES = CLEAN.splitlines(keepends=True)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read(tmp_path, content, name="t.csv", target="niveau", **options):
    """Return what training would learn from."""
    path = tmp_path / name
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with (
        open_table(
            path, [target] if target.isalpha() and target != "last" else [], ReadOptions(**options)
        ) as table,
        for_training(table, Recipe(target=target), lambda _: None) as data,
    ):
        categories = [feature.categories for feature in data.unfitted.inputs]
        return (
            data.unfitted.classes,
            categories,
            str(data.sample.values.tolist()),
            data.sample.labels.tolist(),
        )


def edited(line, text):
    return "".join([*LINES[: line - 1], text + "\n", *LINES[line:]])


SAME = {
    "semicolons and decimal commas": EUROPEAN,
    "thousands with points": re.sub(r";(\d)(\d{3});", r";\1.\2;", EUROPEAN),
    "thousands with commas": re.sub(r",(\d)(\d{3}),", r',"\1,\2",', CLEAN),
    "quoted decimal commas": re.sub(r"(\d)\.(\d)", r'"\1,\2"', CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "runs of spaces": CLEAN.replace("far west", '"far west"')
    .replace(",,", ",NA,")
    .replace(",", "   "),
    "spaces and quotes": CLEAN.replace("far west", '"far west"').replace(",", ", "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "windows": EUROPEAN.encode("cp1252"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 9),
    "title": "Birds, by the coast\n\nExported: today\n" + CLEAN,
    "title from a spreadsheet": "Birds;;;\r\n;;;\r\n" + EUROPEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "prose below": CLEAN + "\nThat is all we have\n",
    "empty rows": edited(3, LINES[2] + "\n  \n,,,") + ",,,\n\n",
    "trailing empty column": CLEAN.replace("\n", ",\n"),
    "header ends in a comma": CLEAN.replace("\n", ",\n", 1),
    "rows end in a comma": LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "R's row numbers": LINES[0] + "".join(f"{at},{line}" for at, line in enumerate(LINES[1:], 1)),
    "NA": CLEAN.replace(",,", ",NA,"),
    "question mark": CLEAN.replace(",,", ", ? ,"),
    "case and spaces": CLEAN.replace("niveau", " Niveau ")
    .replace("north", " NORTH", 1)
    .replace("bas", "Bas.", 1),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, content):
    assert read(tmp_path, content) == read(tmp_path, CLEAN)


def test_the_clean_file_reads_as_written(tmp_path):
    classes, categories, values, labels = read(tmp_path, CLEAN)

    assert (classes, categories, labels) == (
        ("bas", "élevé"),
        [None, None, ("far west", "north")],
        [0, 1] * 12,
    )
    assert (
        values.startswith("[[5.1, 5.4, 5.7,") and "[1250.0, 1375.0, 1500.0, 1625.0, nan," in values
    )


@pytest.mark.parametrize("target", ["last", "4"])
@pytest.mark.parametrize("text", [CLEAN, EUROPEAN, "Birds we saw\n" * 2 + CLEAN.partition("\n")[2]])
def test_a_file_with_no_header_loses_no_row(tmp_path, text, target):
    assert read(tmp_path, text.partition("\n")[2], target=target) == read(tmp_path, CLEAN)


def test_other_formats_read_like_csv(tmp_path):
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    table = pa.Table.from_pylist(records)
    table = table.set_column(0, "length", table["length"].cast(pa.float32()))
    pyarrow.parquet.write_table(
        table.set_column(2, "coast", table["coast"].dictionary_encode()), tmp_path / "t.parquet"
    )
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("About").write_row(0, 0, ["Please cite us"])
        sheet = book.add_worksheet("Data")
        for at, row in enumerate([["Birds"], [], HEADER, *ROWS]):
            sheet.write_row(at, 2, row)
    lines = "".join(json.dumps(record) + "\n" for record in records)

    expected = read(tmp_path, CLEAN)
    assert read(tmp_path, None, "t.parquet") == read(tmp_path, None, "t.xlsx") == expected
    assert (
        read(tmp_path, lines, "t.jsonl")
        == read(tmp_path, gzip.compress(CLEAN.encode()), "t.csv.gz")
        == expected
    )
    assert read(tmp_path, lines.replace("null", "NaN").encode("utf-16"), "t.jsonl") == expected


def test_batches_read_like_one(tmp_path, monkeypatch):
    expected = read(tmp_path, CLEAN)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 128)

    assert read(tmp_path, CLEAN) == expected
    with pytest.raises(BadTable, match="line 23, column 'length'"):
        read(tmp_path, edited(23, "x,1,north,bas"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (edited(7, "5.1cm,1250,north,bas"), r"line 7, column 'length': '5.1cm' is not a finite"),
        ("Title\n\n" + edited(7, "\n5.1,inf,north,bas"), r"line 10, column 'mass'"),
        (edited(7, '"5,1",1250,north,bas'), r"line 7, column 'length'.*decimal mark"),
        (edited(2, "5.1,1250,north,bas,9"), "line 2 has 5 cells"),
        (edited(20, "5.1,1250,north,bas,9"), "line 20 has 5 cells"),
        (edited(9, "5.1,1250,bas"), "line 9 has 3 cells"),
        (edited(9, "a remark in the middle"), "line 9 has 1 cells"),
        (CLEAN + "5.", "line 26 has 1 cells"),
        (CLEAN.replace("\n", ",\n").replace("bas,", "bas,9", 1), "line 2 has 5 cells"),
        (edited(9, '5.1,1250,north,"bas'), "line 9"),
        (edited(9, '5.1,1250,"north,bas'), "line 9 opens a quote"),
        (edited(1, "length, length,coast,niveau"), "line 1: columns 1 and 2 are both named"),
        (CLEAN + "99,9999,,Total\n", "summary row"),
        ("x;niveau\n1,250;a\n2,500;b\n3,125;a\n", "line 2.*--decimal"),
        ("x;niveau\n850;a\n1.250;b\n900;a\n", "line 3.*--decimal"),
        ('x,y,niveau\n1.523,"1,2",a\n4.590,"2,3",b\n', "line 2, column 'x'.*--decimal"),
        (
            CLEAN.replace(",north,", ',"north,', 1).replace("far west,bas", 'far west",bas', 1),
            "line 2 opens a quote that runs on to line 4",
        ),
        (CLEAN.replace(",", "\t").replace("north", '"'), "line 2 opens a quote"),
        (edited(7, "5²,1250,north,bas"), "line 7"),
        ("", "is empty"),
        (LINES[0], "no rows"),
        (b"PK\x03\x04 cut short", "not a workbook"),
        (b"PAR1 cut short", "cannot be read"),
        ('{"x": 1, "niveau": "a"}\n\n{"x": ', "line 3 is not a JSON object"),
    ],
    ids=lambda each: "" if len(each) > 60 else None,
)
def test_a_faulty_or_ambiguous_file_gets_its_cause_and_line(tmp_path, content, message):
    with pytest.raises(BadTable, match=message):
        read(tmp_path, content)


def test_the_separator_is_found_among_long_lines(tmp_path):
    wide = [
        [f"{(at * row) % 97},{row}5" for at in range(1, 400)] + ["ab"[row % 2]]
        for row in range(1, 9)
    ]
    prose = [f'{row % 3}.5,"{"so, it goes; on " * 90}",{"ab"[row % 2]}' for row in range(9)]

    assert read(tmp_path, "\n".join(map(";".join, wide)), target="last")[3] == [1, 0] * 4
    assert read(tmp_path, "\n".join(["x,text,y", *prose]), target="last")[3] == [0, 1] * 4 + [0]
    with pytest.raises(BadTable, match="no column"):
        read(tmp_path, "a" * 500_000)


def test_a_first_row_that_could_be_a_header_or_data_needs_a_flag(tmp_path):
    spectra = "400,410,kind\n" + "".join(f"{at}.5,{at % 3},{'ab'[at % 2]}\n" for at in range(12))

    with pytest.raises(BadTable, match="--header or --no-header"):
        read(tmp_path, spectra, target="last")
    assert read(tmp_path, spectra, target="kind") == read(
        tmp_path, spectra, target="last", header=True
    )


def test_a_workbooks_numbers_do_not_depend_on_the_decimal_mark(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["x", "y", "niveau"], [1.391, "2,5", "a"], [4.125, "3,5", "b"]]):
            sheet.write_row(at, 0, row)

    assert read(tmp_path, None, "t.xlsx", decimal=",")[2] == "[[1.391, 4.125], [2.5, 3.5]]"


def test_flags_settle_what_is_ambiguous(tmp_path):
    ambiguous = "x;niveau\n1,250;a\n2,500;b\n3,125;a\n"
    polish = "x,niveau\n1,żółw\n2,łoś\n".encode("cp1250")

    assert read(tmp_path, ambiguous, decimal=",")[2] == "[[1.25, 2.5, 3.125]]"
    assert read(tmp_path, ambiguous, decimal=".")[2] == "[[1250.0, 2500.0, 3125.0]]"
    assert read(tmp_path, polish, encoding="cp1250")[0] == ("łoś", "żółw")
    assert read(tmp_path, "a,b,c,niveau\n" + CLEAN, skip_rows=1) == read(tmp_path, CLEAN)
    assert read(tmp_path, "400,2\n1.5,0\n2.5,1\n", target="last", header=True)[3] == [0, 1]
