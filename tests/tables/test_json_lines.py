"""Arrow's JSON reader takes only what the line-by-line reader takes, and gives the same cells."""

import json

import pyarrow.parquet
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import gnb
from gnb.errors import BadTable
from gnb.tables import json_lines, text
from gnb.tables.packing import Piped
from gnb.tables.reading import open_table
from tests.support import SETOSA

FIRST = '{"x": 1.5, "id": 7, "word": "2024-01-02", "flag": true, "gap": null}\n'
USUAL = {
    "x": st.floats(-1e15, 1e15).map(repr) | st.sampled_from(["3", "null", "NaN", "1E2"]),
    "id": st.integers(-(2**63), 2**63 - 1).map(str),
    "word": st.sampled_from(['"007"', '"2024-01-02"', '"é\\n\\u00e9"', '""', '"}{"', "null"]),
    "flag": st.sampled_from(["true", "false", "null"]),
    "gap": st.just("null"),
}
ODD_VALUES = [
    *["-NaN", "nan", "NaN1", "Inf", "-Inf", "Infinity", "-Infinity", "1e999", "1e-999", "1.0"],
    *["01", "1.", ".5", "+1", "-", "1e", "0x1", "1_0", "1.5.2", "1 2", "", "tru", "truex", "nullx"],
    *[str(2**53 + 1), str(2**63), "9" * 400, "true", '"1"', "[1]", '{"a": 1}', "[", "1,", "1}"],
    *['"\\ud800"', '"\\udc00"', '"\\x"', '"\t"', '"\0"', '"\\u0000"', '"\n"', "1\0", "\f1"],
]
ODD_LINES = [
    *["", " ", "{}", "{}{}", "{} {}", "{},{}", "{}x}", "{}}", "{{}", "{}\0}", "null", "[]", "{,}"],
    *['{"x": 1, "x": 2}', '{"late": 1}', '{"\\u0078": 1}', '{"x" 1}', "{x: 1}", '{"x": 1}]}'],
    *['{}{"x":\n1}', "{}{\n}", '{"word": "}\n{"}', "\ufeff{}", " {}", "{}\r", "{}\r{}", "{/**/}"],
]


@st.composite
def lines(draw):
    row = {key: draw(USUAL[key]) for key in draw(st.lists(st.sampled_from([*USUAL]), unique=True))}
    oddity = draw(st.integers(0, 9))
    if oddity == 8:
        return draw(st.sampled_from(ODD_LINES))
    if oddity == 9:
        row[draw(st.sampled_from([*USUAL]))] = draw(st.sampled_from(ODD_VALUES))
    return "{" + ", ".join(f'"{key}": {value}' for key, value in row.items()) + "}"


def outcome(content):
    try:
        with open_table(Piped("t.jsonl", content.encode())) as table:
            batches = [[column.to_pylist() for column in each] for each in table.read()]
    except BadTable as problem:
        return str(problem)
    # A batch of whole numbers may keep the floats of the batch before it.
    return [[[shown(cell) for cell in column] for column in each] for each in batches]


def shown(cell):
    return repr(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def check_both_agree(content):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_lines, "BATCH_ROWS", 3)
        quick = outcome(content)
        patch.setattr(json_lines, "typed_columns", lambda *_: None)
        assert quick == outcome(content)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(lines(), max_size=6), st.sampled_from(["", "\n"]))
@example(['{"x": 2.5}', '{"x": 9007199254740993}'], "")
def test_both_readers_agree(rows, end):
    check_both_agree(FIRST * 3 + "\n".join(rows) + end)


def test_both_readers_agree_on_each_oddity():
    values = [f'{{"{key}": {value}}}' for key in USUAL for value in ODD_VALUES]
    for line in [*values, *ODD_LINES]:
        check_both_agree(f"{FIRST * 3}{line}\n")


def test_plain_lines_are_not_read_one_by_one(monkeypatch):
    read, careful = [], json_lines._object
    monkeypatch.setattr(json_lines, "_object", lambda *line: read.append(line) or careful(*line))

    assert outcome(FIRST * 100)[0][2] == ["'2024-01-02'"] * 100
    assert len(read) < 5


def test_a_fault_keeps_its_line_across_blocks(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 200)
    monkeypatch.setattr(json_lines, "BATCH_ROWS", 2)

    assert "line 23 is not a JSON object" in outcome(FIRST * 10 + "\n\n" + FIRST * 10 + "{]\n")


def test_a_key_may_first_come_after_many_like_lines():
    assert outcome(FIRST * 50 + '{"late": 1}\n')[0][-1] == ["None"] * 50 + ["1"]


def test_a_column_that_changes_type_between_batches_becomes_text(zoo, tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "BATCH_ROWS", 2)
    file, out = tmp_path / "rows.jsonl", tmp_path / "out.parquet"
    file.write_text("\n".join(json.dumps(SETOSA | {"id": each}) for each in ["a", None, [1], [2]]))

    answers = gnb.load("iris", registry=zoo.path).with_predictions(file)
    zoo.run("predict", "iris", file, "-o", out)

    assert answers["id"].to_pylist() == ["a", None, "[1]", "[2]"]
    assert pyarrow.parquet.read_table(out) == answers


def test_a_key_may_hold_any_character():
    line = '{"a\\"b": 1, "c\\\\": 2, "\\u0001": 3, "": 4, "é\\u007f": 5}\n'

    assert outcome(line * 3) == [[[str(value)] * 3 for value in range(1, 6)]]
