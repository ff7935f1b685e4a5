"""Numbers as businesses write them."""

import re
import shlex

import pytest

from tests.support import serving, write_csv

AMOUNTS = [(at * 37 % 41 - 9) * 101.25 for at in range(40)]


def table(cells, other=None):
    rows = [[cell, at % 7 + 0.5, "ab"[at % 2]] for at, cell in enumerate(cells)]
    for at, cell in (other or {}).items():
        rows[at][1] = cell
    return ["c", "x", "y"], rows


def train(registry, cells, *flags):
    return registry.train("m", *table(cells), "--method", "plain", *flags)


def means(registry):
    return registry.version("m@latest").artifact.model.terms[0].theta


def accounting(amount, form):
    return form.format(abs(amount)) if amount < 0 else f"{amount}"


@pytest.mark.parametrize(
    ("write", "unit", "scale"),
    [
        (lambda n: f"{n}%", "%", 0.01),
        (lambda n: f"{'-' * (n < 0)}${abs(n):,.2f}", "$", 1),
        (lambda n: f" $({-n:,.2f})" if n < 0 else f" ${n:,.2f} " if n else " $-   ", "$", 1),
        (lambda n: f"{n} EUR", "EUR", 1),
        (lambda n: f"{n} kg" if n else "n/a", "kg", None),
        (lambda n: f"{n} day{'s' * (n > 200)}", "day", 1),
        (lambda n: accounting(n, "({})"), "", 1),
        (lambda n: accounting(n, "{}-"), "", 1),
    ],
)
def test_a_sign_or_unit_throughout_is_the_features_unit(registry, write, unit, scale):
    feature = train(registry, map(write, AMOUNTS))["features"][0]

    own = [[n * (scale or 1) for n in AMOUNTS[at::2] if n or scale] for at in (0, 1)]
    assert (feature["type"], feature["unit"]) == ("gaussian", unit)
    assert means(registry) == pytest.approx([sum(each) / len(each) for each in own])


def test_euros_have_their_decimal_comma_and_dollars_their_thousands(registry, tmp_path):
    lines = [f"1.{at % 2}{at:02},5 €;{'ab'[at % 2]}" for at in range(20)]
    (tmp_path / "m.csv").write_text("\n".join(["c;y", *lines]))
    registry.run("train", tmp_path / "m.csv", "--target", "y", "--method", "plain")
    assert means(registry) == pytest.approx((1009.5, 1110.5))

    rows = [[f"$1,{at % 2}{at:02}", "ab"[at % 2]] for at in range(20)]
    registry.train("m", ["c", "y"], rows, "--method", "plain")
    assert means(registry) == pytest.approx((1009, 1110))


def test_later_rows_may_have_the_unit_or_not(registry, tmp_path):
    train(registry, [f"{at % 2 * 4 + at / 10}%" for at in range(40)])

    signed, bare = registry.predict("m", ["4.1%", 1], [0.041, 1])
    more = write_csv(tmp_path / "more.csv", *table(["2%", "6%"]))
    doubtful = write_csv(tmp_path / "doubtful.csv", *table(["2%", "6"]))

    assert signed == bare and signed["c"] == 0.041
    assert registry.json("evaluate", "m", more)["accuracy"] == 1
    assert "line 3, column 'c': '6' has no %" in registry.refused("predict", "m", doubtful)
    with serving(registry.path) as server:
        body = server.post(
            "/model/m/predict_proba", content="c,x\n4.1%,1\n", headers={"content-type": "text/csv"}
        )
        assert f"{signed['probability_a']:.6f}"[:-1] in body.text
        assert "11.8% is 0.118" in server.get("/openapi.json").text


def test_a_changed_unit_breaks_clients(registry):
    train(registry, [f"{n} kg" for n in AMOUNTS])
    train(registry, [f"{n} lb" for n in AMOUNTS])

    assert "c is in lb, not kg" in registry.refused("promote", "m@2")


@pytest.mark.parametrize("gap", [".", "-", "–", "#N/A", "-999", "99999"])
def test_marks_for_not_measured_among_numbers(registry, gap):
    trained = train(registry, [gap, 1, 2, gap, 4, 7] * 4)

    marked, empty = registry.predict("m", [gap, 1], ["", 1])
    assert means(registry) == (3, 4)
    assert marked["probability_a"] == empty["probability_a"]
    assert (gap in " ".join(trained["notes"])) == ("9" in gap)


def test_nines_are_a_number_near_other_values_or_when_asked(registry):
    train(registry, [999, 100, 1, 700] * 6)
    assert means(registry) == (500, 400)

    train(registry, [-999, 1, 1, 3] * 6, "--numeric", "c")
    assert means(registry) == (-499, 2)


@pytest.mark.parametrize(
    ("cells", "cell", "words"),
    [
        (AMOUNTS, "<5", "not a finite number"),
        (AMOUNTS, "5.1cm", "not a finite number"),
        ([f"{n} kg" for n in AMOUNTS], "12 lb", "not a finite number in kg"),
        ([f"{n} {'lb' if n > 2000 else 'kg'}" for n in AMOUNTS[::-1]], "1 lb", "in kg"),
        (AMOUNTS, "#REF!", "spreadsheet's error"),
        ([0, 1, 0, 1, "#DIV/0!"] * 8, "#DIV/0!", "spreadsheet's error"),
        (AMOUNTS, "48,5", "another decimal mark.*Correct the cell"),
        (list(range(5)) * 8, "2-3", "--categorical"),
    ],
)
def test_a_faulty_cell_gets_its_line_and_advice_that_works(registry, tmp_path, cells, cell, words):
    file = write_csv(tmp_path / "m.csv", *table([cell, *cells]))
    command = ["train", file, "--target", "y", "--method", "plain", "--name", "m"]

    message = registry.refused(*command)

    assert re.search(f"line 2, column 'c': '{re.escape(cell)}'.*{words}", message, re.S)
    assert "--decimal" not in message
    for advice in re.findall(r"--\w+ '.*?'", message):
        assert registry.attempt(*command, *shlex.split(advice)).exit_code == 0, advice


def test_every_faulty_column_is_named_at_once(registry, tmp_path, monkeypatch):
    monkeypatch.setattr("gnb.tables.delimited.BLOCK_BYTES", 512)
    file = write_csv(tmp_path / "m.csv", *table(["<5", *AMOUNTS * 9], other={350: "2-3"}))

    message = registry.refused("train", file, "--target", "y")

    assert "line 2, column 'c'" in message and "line 352, column 'x'" in message


@pytest.mark.parametrize(
    ("cell", "marker"),
    [
        ("-999.0", "-999"),
        ("−999", "−999"),
        ("-9.999", "-9.999"),
        ("-9.5", "-9,5"),
        ("1,000", "1000"),
        ("inf", "inf"),
        ("Нет", "Нет"),
        ("n.a.", "N.A"),
    ],
)
def test_a_marker_among_numbers_is_not_measured(registry, cell, marker):
    train(registry, [*[1, 2.5, 3, 4.5] * 9, cell, cell], "--missing", marker)

    marked, empty = registry.predict("m", [cell, 1.5], ["", 1.5])

    assert means(registry) == (2, 3.5)
    assert marked["probability_a"] == empty["probability_a"]


@pytest.mark.parametrize(
    ("number", "marker"), [("2.5", "1,000"), ("2,5", "1.000"), ("2.5", "1,000,000"), ("2", "1 000")]
)
def test_a_marker_with_a_thousands_separator_is_refused(registry, tmp_path, number, marker):
    file = write_csv(tmp_path / "m.csv", *table([1, number, marker] * 8, dict.fromkeys(range(24))))

    message = registry.refused("train", file, "--target", "y", "--missing", marker)

    assert f"Write --missing '{marker}' without a thousands separator" in message
