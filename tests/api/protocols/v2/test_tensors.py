"""The input tensors of the Open Inference Protocol."""

import struct
from math import inf, nan

import numpy as np
import pytest

from tests.api.protocols.calls import (
    BIRD_NAMES,
    BIRDS,
    NAMES,
    ROWS,
    answered,
    assert_as_native,
    columns,
    flat,
    infer,
    infer_binary,
    packed,
    refusal,
    shares,
    tensor,
)

FORMS = {
    "flat": lambda names, rows: [flat(rows)],
    "any rows": lambda names, rows: [flat(rows, shape=[-1, len(names)])],
    "nested": lambda names, rows: [tensor(rows)],
    "columns": lambda names, rows: columns(names, rows)[::-1],
    "nested columns": lambda names, rows: columns(names, [[[cell] for cell in r] for r in rows]),
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def texts(*words):
    return b"".join(struct.pack("<I", len(word)) + word for word in words)


@every_form
@pytest.mark.parametrize(
    ("model", "names", "rows"),
    [
        ("iris", NAMES, [*ROWS, [None, 3, 1e200, -0.0], [None] * 4]),
        ("birds", BIRD_NAMES, [*BIRDS, [40, 190, 3, "moon", None]]),
        ("mail", ["hello", "money", "the"], [[0, 4, None], [2, 0, 1]]),
        ("numbered", ["x"], [[1], [9.5]]),
    ],
)
def test_every_form_gives_our_own_answer(server, form, model, names, rows):
    assert_as_native(server, model, rows, shares(infer(server, model, *form(names, rows))))


@every_form
@pytest.mark.parametrize("copies", [1, 45_000])
def test_bare_nan_is_missing_at_any_size(server, form, copies):
    row = [5.123456789012345, 3.123456789012345, 4.123456789012345]
    rows = [[nan, *row], [*row, nan]] * copies
    found = shares(infer(server, "iris", *form(NAMES, rows)))
    assert len(found) == len(rows)
    assert_as_native(server, "iris", [[None, *row], [*row, None]], found[-2:])


@every_form
def test_signs_inside_text_are_text(moved, form):
    words = ['a,"b', "NaN] \\", "élevé"]
    reply = infer(moved, "words", *form(["word", "NaN"], [[word, nan] for word in words]))
    assert answered(reply)["outputs"][0]["data"] == ["a", "b", "c"]


@every_form
@pytest.mark.parametrize("cell", [True, "2", inf, -inf, 10**400, {"a": 1}])
def test_what_is_no_finite_number_is_refused(server, form, cell):
    message = refusal(infer(server, "iris", *form(NAMES, [ROWS[0], [5, 3, cell, 1]])))
    assert "petal_length" in message


@every_form
def test_a_negative_count_is_refused(server, form):
    reply = infer(server, "mail", *form(["hello", "money", "the"], [[1, 1, 1], [1, -2, 1]]))
    assert "row.1.money: Input should be greater than or equal to 0" in refusal(reply)


@every_form
def test_at_most_twenty_problems(server, form):
    assert refusal(infer(server, "iris", *form(NAMES, [["a"] * 4] * 500))).count("row.") == 20


@every_form
def test_too_many_rows(server, form):
    reply = infer(server, "iris", *form(NAMES, [[1, 2, 3, 4]] * 100_001))
    assert "100,000 observations" in refusal(reply, 413)


@every_form
def test_a_number_is_a_category_and_never_its_position(moved, form):
    reply = infer(moved, "grades", *form(["grade", "room"], [[2.0, 7], [1, 7], [0.1, 30]]))
    assert answered(reply)["outputs"][0]["data"] == ["a", "b", "c"]


def test_binary_numbers_and_text_are_categories_too(moved):
    rows = [[2, 7], [1, 7], [0.1, 30], [0, None]]
    numbers = packed(np.array(rows, "<f4"), datatype="FP32")
    words = texts(b"2", b"7", b"1", b"7", b"0.1", b"30", b"0", b"")
    for sent in (numbers, tensor(words, "x", "BYTES", [4, 2])):
        assert_as_native(moved, "grades", rows, shares(infer_binary(moved, "grades", sent)))
    endless = packed(np.array([[inf, 7]]))
    assert "row.0.grade" in refusal(infer_binary(moved, "grades", endless))


def test_binary_values_meet_the_same_rules(server):
    endless = infer_binary(server, "iris", packed(np.array([[1, 2, -inf, 4]] * 50)))
    assert refusal(endless).count("petal_length: Input should be a finite number") == 20
    negative = packed(np.array([[1, -1, 1]], "i1"), datatype="INT8")
    assert "row.0.money" in refusal(infer_binary(server, "mail", negative))
    flags = packed(np.ones((1, 4), bool), datatype="BOOL")
    for sent in (flags, tensor(texts(*[b"2"] * 4), "x", "BYTES", [1, 4])):
        assert "valid number" in refusal(infer_binary(server, "iris", sent))


def test_a_signalling_nan_is_missing(server):
    sent = struct.pack("<Q3d", 0x7FF0000000000001, 3.5, 1.4, 0.2)
    reply = infer_binary(server, "iris", tensor(sent, shape=[1, 4]))
    assert_as_native(server, "iris", [[None, 3.5, 1.4, 0.2]], shares(reply))


def test_a_body_with_no_json_is_one_matrix(server):
    header = "inference-header-content-length"
    body = np.array(ROWS).tobytes()
    reply = server.post("/v2/models/iris/infer", content=body, headers={header: "0"})
    assert_as_native(server, "iris", ROWS, np.frombuffer(reply.content[-72:]).reshape(3, 3))


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ([], "length >= 1"),
        ([flat(ROWS, shape=[2, 4])], "the data holds 12 values"),
        ([flat(ROWS, shape=[4, 3])], "must be [rows, 4]"),
        ([flat(ROWS, shape=[3, 4, 1])], "at most length 2"),
        ([flat(ROWS, shape=[-2, 4])], ">= -1"),
        ([flat(ROWS, datatype="FP128")], "datatype"),
        ([flat(ROWS, data=5)], 'a list as "data"'),
        ([flat(ROWS, parameters={"content_type": "base64"})], "content_type"),
        ([tensor(ROWS[0])], "must be [rows, 4]"),
        ([tensor(ROWS, shape=[2, 4])], "the data holds 12 values"),
        ([tensor([[1, 2, 3], [1, 2, 3, 4, 5]], shape=[2, 4])], "Row 0 has 3 values"),
        ([tensor([1, 2, 3, [4, 5], 6, 7, 8], shape=[2, 4])], "row.0"),
        ([tensor(ROWS[0], "sepal_length")], "sepal_width: Field required"),
        (columns(["sepal_lenght", *NAMES[1:]], ROWS), "Did you mean 'sepal_length'"),
        (columns(NAMES, ROWS) + columns(NAMES, ROWS)[:1], "given twice"),
        (columns(NAMES, ROWS)[:3] + columns(NAMES, ROWS[:1])[3:], "petal_width has 1 values"),
        ([*columns(NAMES, ROWS)[:3], tensor(ROWS, "petal_width")], "[rows] or [rows, 1]"),
    ],
)
def test_tensors_that_do_not_fit(server, inputs, words):
    assert words in refusal(infer(server, "iris", *inputs))


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (tensor(bytes(31), shape=[1, 4]), "whole number of FP64"),
        (tensor(bytes(64), shape=[1, 4]), "holds 8 values"),
        (tensor(b"\xff\xff\xff\xffab", "x", "BYTES", [1, 4]), "cut short"),
        (tensor(texts(*[b"\xff"] * 4), "x", "BYTES", [1, 4]), "not UTF-8"),
    ],
)
def test_bytes_that_do_not_fit(server, sent, words):
    assert words in refusal(infer_binary(server, "iris", sent))


def test_a_huge_shape_is_refused(server):
    assert "observations" in refusal(infer(server, "iris", flat(ROWS, shape=[10**15, 4])), 413)


def test_a_column_that_training_left_out_is_ignored(server):
    reply = infer(server, "birds", *columns(BIRD_NAMES, BIRDS), tensor(["auk", "auk"], "species"))
    assert_as_native(server, "birds", BIRDS, shares(reply))


def test_no_rows_get_empty_tensors(server):
    outputs = answered(infer(server, "iris", tensor([], shape=[0, 4])))["outputs"]
    assert [(each["shape"], each["data"]) for each in outputs] == [([0, 1], []), ([0, 3], [])]
