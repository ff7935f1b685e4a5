import pytest

from tests.support import write_csv

ROWS = range(60)
LABELS = ["a"] * 30 + ["b"] * 30


def train(registry, name, cells, *flags, labels=LABELS):
    rows = [
        [at % 7 + at // 30 + 0.5, cell, label]
        for at, cell, label in zip(ROWS, cells, labels, strict=True)
    ]
    return registry.train("m", ["x", name, "y"], rows, "--method", "plain", *flags)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("Id", [at * 37 for at in ROWS], "an id"),
        ("customerID", [f"c{at // 4}" for at in ROWS], "an id"),
        ("customerid", [at * 37 for at in ROWS], "an id"),
        ("Patient Number", [at * 37 for at in ROWS], "an id"),
        ("n", [at + 100 for at in ROWS], "consecutive integers"),
        ("n", [at * 7 % 60 for at in ROWS], "consecutive integers"),
        ("", [at * 3 for at in ROWS], "unnamed index"),
        ("Unnamed: 0", [at * 3 for at in ROWS], "unnamed index"),
        ("c", [4] * 60, "constant"),
        ("c", ["same"] * 60, "constant"),
        ("c", ["NA"] * 60, "empty"),
        ("day", [f"2024-01-0{at % 5 + 1}" for at in ROWS], "dates"),
        ("day", [f"{at % 5 + 1}/2/2024 10:30" for at in ROWS], "dates"),
        ("name", [f"Person {at} Smith" for at in ROWS], "free text"),
    ],
)
def test_columns_that_say_nothing_are_left_out_with_their_reason(registry, name, cells, reason):
    trained = train(registry, name, cells)

    assert [feature["name"] for feature in trained["features"]] == ["x"]
    assert reason in trained["ignored"][name]


@pytest.mark.parametrize(
    ("name", "cells", "flags", "kind"),
    [
        ("paid", [at * 37 for at in ROWS], [], "gaussian"),
        ("has_id", ["yes", "no"] * 30, [], "categorical"),
        ("ID", [at % 9 + 0.25 for at in ROWS], [], "gaussian"),
        ("Id", list(ROWS), ["--features", "x,id"], "gaussian"),
        ("c", ["?", "None", 1, 2.5] * 15, [], "gaussian"),
        ("c", ["-", 1, 2.5] * 20, ["--missing", "-"], "gaussian"),
        ("c", ["Yes", "no"] * 30, [], "categorical"),
        ("c", [True, False] * 30, [], "categorical"),
        ("c", [0, 1, 2, "3+"] * 15, [], "categorical"),
        ("c", [1, 2, 3] * 20, ["--categorical", "c"], "categorical"),
    ],
)
def test_a_column_gets_its_type(registry, name, cells, flags, kind):
    assert train(registry, name, cells, *flags)["features"][1]["type"] == kind


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        (["None", "Mild", "Severe"], ["Mild", "None", "Severe"]),
        (["10", "2", "2.0"], [2, 10]),
        (["1.000000000000000000e+00", "0.000000", "1"], [0, 1]),
        (["007", "008", "9"], ["007", "008", "9"]),
        (["TRUE", "false", "True"], [False, True]),
        (["élevé", "bas", "e\u0301leve\u0301"], ["bas", "élevé"]),
    ],
)
def test_labels_keep_their_type(registry, written, classes):
    found = train(registry, "c", [1] * 60, labels=written * 20)["classes"]

    assert (found, list(map(type, found))) == (classes, list(map(type, classes)))


def test_rows_with_no_label_are_left_out_and_counted(registry):
    trained = train(registry, "c", [1] * 60, labels=["a", "b", "a", "", "NA"] * 12)

    assert trained["provenance"]["rows"] == 36
    assert "Left out 24 row(s) with no label, counting 'NA' as none." in trained["notes"]


def test_markers_mean_not_measured_in_training_and_in_serving(registry):
    train(registry, "c", [0, -999, 4, 6, 8] * 12, "--zero-is-missing", "c", "--missing", "-999")

    answers = registry.predict("m", [3, 0], [3, -999], [3, ""])

    assert registry.version("m").artifact.model.terms[1].theta == (6, 6)
    assert len({(answer["probability_a"], answer["outlier"]) for answer in answers}) == 1


def test_a_marker_among_counts_is_no_count(registry):
    rows = [[at % 4, 999 if at == 3 else at % 2 * 5, "ab"[at % 2]] for at in range(20)]
    registry.train("m", ["a", "b", "y"], rows, "--counts", "a,b", "--missing", "999")

    marked, empty = registry.predict("m", [1, 999]) + registry.predict("m", [1, ""])

    assert marked["probability_a"] == empty["probability_a"]
    assert registry.version("m").artifact.model.terms[0].totals[1] == (0, 45)


def test_an_ignored_column_has_no_say_in_the_decimal_mark(registry):
    rows = [[f"{1 + at % 2}.523", "1,2", "ab"[at % 2]] for at in range(8)]
    registry.train("m", ["x", "options", "y"], rows, "--ignore", "options")

    assert registry.version("m").artifact.model.terms[0].theta == (1.523, 2.523)


def test_every_spelling_of_yes_and_no_is_one_category(registry, tmp_path):
    trained = train(registry, "c", ["yes", "N", "no", "Y", "TRUE"] * 12)
    assert trained["features"][1]["categories"] == ["no", "yes"]

    more = write_csv(tmp_path / "more.csv", ["x", "c", "y"], [[1, "false", "a"], [2, 1, "b"]])

    assert registry.json("update", "m", more)["features"][1]["categories"] == ["no", "yes"]
    assert train(registry, "c", list("nfty") * 15)["features"][1]["categories"] == list("fnty")


def test_too_many_columns_or_categories_are_refused(registry, tmp_path):
    wide = write_csv(tmp_path / "wide.csv", [f"c{at}" for at in range(10_001)], [range(10_001)] * 2)
    varied = write_csv(
        tmp_path / "varied.csv", ["c", "y"], [[f"v{at}", at % 2] for at in range(10_050)]
    )

    assert "limit is 10,000" in registry.refused("train", wide, "--target", "c0")
    assert "over 10,000 categories" in registry.refused(
        "train", varied, "--target", "y", "--categorical", "c"
    )


def test_a_text_past_the_length_limit_is_never_a_category_or_a_label(registry, tmp_path):
    long = "a" + "\u0315\u0300" * 60_000
    rows = [[at % 7, long if at == 9 else "ab"[at % 2], at % 2] for at in range(30)]
    file = write_csv(tmp_path / "t.csv", ["x", "note", "y"], rows)

    assert "free text" in registry.json("train", file, "--target", "y")["ignored"]["note"]
    for flags in (["--target", "y", "--categorical", "note"], ["--target", "note"]):
        message = registry.refused("train", file, *flags)
        assert "line 11, column 'note'" in message and "1,000 characters" in message
