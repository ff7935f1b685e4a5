"""Codes, gaps, case and rare values among categories and labels."""

import pytest
import xlsxwriter

from gnb.registry.descriptions import parameters
from tests.support import serving, write_csv


def table(cells, name="c", labels="ab"):
    rows = [[cell, at // 2 % 7 + 0.5, labels[at % len(labels)]] for at, cell in enumerate(cells)]
    return [name, "x", "y"], rows


def train(registry, cells, *flags, **shape):
    return registry.train("m", *table(cells, **shape), "--method", "plain", *flags)


def predicted(registry, *cells):
    return [each["prediction"] for each in registry.predict("m", *([cell, 3] for cell in cells))]


def stored(registry, version):
    folder = registry.path / "m" / str(version)
    return b"".join(file.read_bytes() for file in folder.iterdir())


@pytest.mark.parametrize(
    ("name", "pair", "categories", "later"),
    [
        ("region", ["NA", "EMEA"], ["EMEA", "NA"], ["NA", "emea"]),
        ("member", ["x", ""], ["(blank)", "x"], ["X", "n/a"]),
        ("member", ["yes", ""], ["(blank)", "yes"], ["true", "no"]),
        ("member", ["1", ""], ["(blank)", "1"], ["1.0", "0"]),
        ("gene", ["Bb", "bb"], ["Bb", "bb"], [" Bb", "bb"]),
        ("element", ["Co", "CO"], ["CO", "Co"], ["Co", "CO"]),
        ("office", ["00501", "60614"], ["00501", "60614"], ["501", "60614"]),
        ("Post Code", ["2000", "3000"], ["2000", "3000"], ["2000", "3000.0"]),
        ("branch_id", ["4", "17"], ["17", "4"], ["4", "17"]),
    ],
)
def test_a_deciding_column_decides_later_rows_too(
    registry, tmp_path, name, pair, categories, later
):
    trained = train(registry, pair * 12, name=name)
    more = write_csv(tmp_path / "more.csv", *table(later * 3, name))

    assert trained["features"][0]["categories"] == categories
    assert predicted(registry, *later) == ["a", "b"]
    assert registry.json("evaluate", "m", more)["accuracy"] == 1
    assert registry.json("update", "m", more)["features"][0]["categories"] == categories


def test_json_reads_categories_as_files_do(registry):
    for name, pair in {
        "flag": ["x", ""],
        "region": ["EU", "NA"],
        "zip": ["10001", "02134"],
    }.items():
        registry.train(name, *table(pair * 12), "--method", "plain")

    with serving(registry.path) as server:
        for name, value in {"flag": None, "region": "NA", "zip": 2134}.items():
            assert server.ask(name, [value, 3])["prediction"] == "b"
            many = server.post(f"/model/{name}/predict", json={"observations": [[value, 3]] * 2})
            assert many.json()["predictions"] == ["b", "b"]


@pytest.mark.parametrize(
    ("cells", "flags", "categories"),
    [
        (["male", "female", "NA"], [], ["female", "male"]),
        (["YES", "NO", "NA"], [], ["NO", "YES"]),
        (["EU", "APAC", "NA"], ["--missing", "NA"], ["APAC", "EU"]),
        (["K", "Na", "Ca"], ["--not-missing", "Na"], ["Ca", "K", "Na"]),
        (["Yes", "yes", "no", "yes"], [], ["no", "yes"]),
        (["NY", "NY", "ny", "ny", "NY", "CA"], [], ["CA", "NY"]),
        ([0, 1, 2] * 9 + ["3+"], [], ["0", "1", "2", "3+"]),
    ],
)
def test_a_columns_categories(registry, cells, flags, categories):
    assert train(registry, (cells * 12)[:36], *flags)["features"][0]["categories"] == categories


def test_digits_are_numbers_when_asked(registry):
    train(registry, ["0010", "0030"] * 12, "--numeric", "c")

    assert registry.version("m").artifact.model.terms[0].theta == (10, 30)


def test_rare_categories_are_pooled_and_never_named(registry, tmp_path):
    rare = ["Zebedee", "north", "Quentin", "north", "quentin", "north"]
    trained = train(registry, ["south", "north"] * 300 + rare, "--categorical", "c")
    more = write_csv(tmp_path / "more.csv", *table(["Xanthippe", "west"] + ["south", "west"] * 5))

    answers = registry.predict("m", ["Zebedee", 3], ["never seen", 3])
    updated = registry.json("update", "m", more)

    assert trained["features"][0]["categories"] == ["(other)", "north", "south"]
    assert parameters(registry.version("m"))["features"][0]["has_pool"]
    assert {(each["probability_a"], each["outlier"]) for each in answers} == {
        (answers[0]["probability_a"], False)
    }
    assert answers[0]["probability_a"] == pytest.approx(0.8, abs=0.02)
    assert updated["features"][0]["categories"] == ["(other)", "north", "south", "west"]
    assert registry.version("m@2").artifact.model.terms[0].counts[0] == (4, 0, 305, 0)
    for name in (b"Zebedee", b"uentin", b"Xanthippe"):
        assert name not in stored(registry, 1) + stored(registry, 2)


def test_pooled_categories_do_not_count_toward_the_size_limit(registry, tmp_path, monkeypatch):
    monkeypatch.setattr("gnb.training.data.limits.MAX_PARAMETERS", 20)
    cells = ["south", "north"] * 300 + [f"rare {at}" for at in range(30)]
    train(registry, cells, "--categorical", "c")
    more = write_csv(tmp_path / "more.csv", *table(cells[2:]))

    assert registry.json("evaluate", "m", more)["rows"] == 628
    updated = registry.json("update", "m", more)
    assert updated["features"][0]["categories"] == ["(other)", "north", "south"]


def test_a_table_that_updates_make_large_is_pooled_too(registry, tmp_path):
    train(registry, ["south", "north"] * 20 + ["Zebedee", "Quentin"])
    registry.run("update", "m", write_csv(tmp_path / "more.csv", *table(["south", "north"] * 250)))

    version = registry.version("m@2")
    assert b"Zebedee" in stored(registry, 1) and b"Zebedee" not in stored(registry, 2)
    assert version.artifact.model.terms[0].counts == ((1, 0, 270), (1, 270, 0))
    assert version.summary.features[0].counts == [[1, 0, 270, 0, 0], [1, 270, 0, 0, 0]]


@pytest.mark.parametrize(
    ("labels", "flags", "classes", "rows"),
    [
        (["None", "NA", "Mild"], ["--not-missing", "NA"], ["Mild", "NA", "None"], 24),
        (["RR", "Rr", "rr"], ["--priors", "RR=1,Rr=2,rr=1"], ["RR", "Rr", "rr"], 24),
        (["Yes", "yes", "no", "yes"], [], ["no", "yes"], 24),
        (["03", "3", "4"], [], [3, 4], 24),
        (["won", "lost", "."], [], ["lost", "won"], 16),
        (["+", "-"], [], ["+", "-"], 24),
        (["sup", "inf"], [], ["inf", "sup"], 24),
        (["0", "1", "inf"], ["--missing", "inf"], [0, 1], 16),
    ],
)
def test_labels_are_read_alike_later(registry, tmp_path, labels, flags, classes, rows):
    trained = train(registry, [1] * 24, *flags, labels=labels)
    more = write_csv(tmp_path / "more.csv", *table([1] * 24, labels=labels[::-1]))

    updated = registry.json("update", "m", more)

    assert (trained["classes"], trained["provenance"]["rows"]) == (classes, rows)
    assert (updated["classes"], updated["provenance"]["rows"]) == (classes, 2 * rows)


@pytest.mark.parametrize("label", ["inf", "#VALUE!", "-", "10"])
def test_a_label_that_is_no_class_gets_its_line(registry, tmp_path, label):
    header, rows = table([2.5, 4] * 10, labels="01")
    file = write_csv(tmp_path / "m.csv", header, [*rows, [65, 70, label]])

    assert f"line 22, column 'y': {label!r}" in registry.refused("train", file, "--target", "y")


@pytest.mark.parametrize("cells", [["north", "Total care"], [2.5, 4]])
def test_rows_of_totals_are_left_out(registry, tmp_path, cells):
    header, rows = table(cells * 10, labels=[0, 1])
    rows = [*rows[:8], ["Subtotal", 16, 4], *rows[8:], ["Total", 70, 10], ["Average", 3.5, 0.5]]
    with xlsxwriter.Workbook(tmp_path / "m.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([header, *rows]):
            sheet.write_row(at, 0, row)

    for file in (tmp_path / "m.xlsx", write_csv(tmp_path / "m.csv", header, rows)):
        trained = registry.json("train", file, "--target", "y")
        assert (trained["classes"], trained["provenance"]["rows"]) == ([0, 1], 20)
        assert "Left out 3 summary row(s), such as 'Total'." in trained["notes"]


def test_a_category_may_be_named_total(registry):
    assert train(registry, ["Shell", "Total"] * 10)["provenance"]["rows"] == 20
