"""What training says of a model, and what promotion makes of it."""

import html
import re
import shlex

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

import gnb
from tests.support import birds, table_of, twisted, write_csv

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(2, size=400)
SIGNAL = RANDOM.normal(LABELS[:, None], size=(400, 2))
KINDS = RANDOM.integers(1, 4, size=400) * LABELS


def headings(trained):
    return [each["heading"] for each in trained["findings"]]


def text_of(trained, heading):
    return next(each["text"] for each in trained["findings"] if each["heading"] == heading)


def test_every_interface_gives_the_same_findings(registry, tmp_path):
    labels = np.where(np.arange(400) < 15, 2, LABELS)
    file = write_csv(tmp_path / "m.csv", *table_of(SIGNAL, labels))

    trained = registry.run("train", file, "--target", "y").stdout
    registry.run("report", "m", "-o", tmp_path / "m.html")

    found = registry.json("show", "m")["findings"]
    assert {"Classes that it misses", "Classes with few rows"} <= {f["heading"] for f in found}
    for shown in (trained, registry.run("show", "m").stdout, (tmp_path / "m.html").read_text()):
        assert all(each["text"] in html.unescape(shown) for each in found)
    in_python = gnb.load("m", registry=registry.path).findings
    assert [each["heading"] for each in in_python] == [each["heading"] for each in found]
    assert "--" not in str(in_python)


@pytest.mark.parametrize(
    "leaks",
    [
        LABELS[:, None],
        np.where(LABELS, RANDOM.choice([0.1, 9], 400), 5)[:, None] + RANDOM.random((400, 1)),
        np.where(LABELS, np.nan, RANDOM.normal(size=400))[:, None],
        (KINDS[:, None] == [1, 2, 3]) * 1.0,
        (KINDS[:, None] == [1, 2, 3]) * RANDOM.lognormal(size=(400, 3)),
    ],
    ids=["a copy", "a weight", "a gap", "three flags", "three amounts"],
)
def test_columns_that_give_the_class_away_are_named_with_a_cure_that_works(registry, leaks):
    table = table_of(np.c_[SIGNAL, leaks], LABELS)

    text = text_of(registry.train("m", *table), "Suspiciously perfect")

    assert re.findall(r"x\d", text.partition(" alone")[0]) == table[0][2:-1]
    cure = shlex.split(text[text.index("--ignore") : -1])
    assert "Suspiciously perfect" not in headings(registry.train("m", *table, *cure))


def test_a_model_that_earns_its_accuracy_is_not_suspected(registry):
    values, labels = twisted(600)
    values[:, 1] = values[:, 0] + labels * 4 + RANDOM.normal(0, 0.3, 600)

    trained = registry.train("m", *table_of(values, labels))

    assert trained["metrics"]["held_out"]["accuracy"] == 1
    assert "Suspiciously perfect" not in headings(trained)


@pytest.mark.parametrize(
    ("values", "heading", "named"),
    [
        (SIGNAL * [1e-3, 1e6], "Features lost in the smoothing", "of x1, and so hides what x0"),
        (np.c_[SIGNAL[:, 0], LABELS * (SIGNAL[:, 1] > 1)], "Constant within a class", "x1 (in 0)"),
    ],
)
def test_plain_names_the_column_that_its_smoothing_fails(registry, values, heading, named):
    table = table_of(values, LABELS)

    assert named in text_of(registry.train("m", *table, "--method", "plain"), heading)
    assert heading not in headings(registry.train("m", *table))


@pytest.mark.parametrize(
    ("values", "labels", "reason"),
    [
        (SIGNAL, RANDOM.permutation(LABELS), "not clearly better than the 0.68"),
        (np.c_[SIGNAL[:, 0], LABELS * 2.5], LABELS, "as if x1 gave the class away"),
    ],
)
def test_a_useless_or_leaky_version_is_published_but_needs_force(
    registry, tmp_path, values, labels, reason
):
    registry.train("m", *table_of(SIGNAL, LABELS))
    file = write_csv(tmp_path / "m.csv", *table_of(values, labels))

    assert reason in registry.refused("train", file, "--target", "y", "--promote")
    assert reason in registry.refused("promote", "m@2")
    assert registry.version("m").number == 1
    registry.run("promote", "m@2", "--force")
    more = write_csv(tmp_path / "more.csv", *table_of(values[:9], labels[:9]))
    registry.run("update", "m", more, "--promote")


def test_figures_from_other_rows_are_labelled_or_left_out(registry, tmp_path):
    first, second = (write_csv(tmp_path / f"{seed}.csv", *birds(90, seed)) for seed in (1, 2))

    def train(file):
        return registry.run("train", file, "--target", "species", "--name", "m").stdout

    train(first)

    assert "Production (m@1)" in train(first) and "Production (" not in train(second)
    updated = registry.run("update", "m", second).stdout
    assert "Production (" not in updated and "inherited from version 1" in updated
    assert "measured on version 1" in text_of(registry.json("show", "m@4"), "Better than guessing")


def test_the_baselines_get_the_same_columns_as_we_do(registry):
    header, rows = birds(400)
    rows = [[row[0], row[3], row[-1]] for row in rows]
    flags = "--test-size", "0.25", "--seed", "3"

    metrics = registry.train("m", ["beak", "coast", header[-1]], rows, *flags)["metrics"]

    values = [
        [beak, *(coast == each for each in ("east", "north", "west"))] for beak, coast, _ in rows
    ]
    seen, held, known, truth = train_test_split(
        np.array(values, float), [row[-1] for row in rows], test_size=0.25, random_state=3
    )
    scaled = StandardScaler().fit(seen).transform
    assert metrics["stock"]["accuracy"] == GaussianNB().fit(seen, known).score(held, truth)
    logistic = LogisticRegression().fit(scaled(seen), known)
    assert metrics["logistic"]["accuracy"] == logistic.score(scaled(held), truth)


def test_an_update_says_whose_figures_it_shows(registry, tmp_path):
    registry.train("m", *table_of(SIGNAL, LABELS))
    more = write_csv(tmp_path / "more.csv", *table_of(SIGNAL[:30] + 5, np.full(30, 2)))

    printed = registry.run("update", "m", more).stdout

    for shown in (printed, registry.run("show", "m@2").stdout):
        assert "This model" not in shown and re.search(r"Version 1 +Stock", shown)
        assert "Accuracy unknown" in shown and "not in that version: 2." in shown
    assert "as version 1" in repr(gnb.load("m@2", registry=registry.path))


def test_the_lineage_outlives_the_versions_that_it_names(registry, tmp_path):
    registry.train("m", *table_of(SIGNAL, LABELS))
    registry.run("decide", "m", "--threshold", "0.3")
    more = write_csv(tmp_path / "more.csv", *table_of(SIGNAL[:30], LABELS[:30]))
    registry.run("update", "m@2", more)
    registry.run("delete", "m@2")

    assert (
        "Version 1 was trained on 400 rows of table.csv.\n"
        "Version 2 gave version 1 another rule.\n"
        "Version 3 added 30 rows of more.csv to version 2.\n"
    ) in registry.run("show", "m@3").stdout
    assert "held-out rows of version 2" in registry.run("decide", "m@3").stdout


def test_opposite_skews_do_not_cancel(registry):
    skewed = np.random.default_rng(0).exponential(size=400) * (2 * LABELS - 1)

    trained = registry.train("m", *table_of(skewed[:, None], LABELS), "--method", "plain")

    assert "x0 (skewed" in text_of(trained, "Far from normal")


def test_small_classes_are_not_faulted_by_chance(registry):
    labels = np.arange(2400) % 30
    values = np.random.default_rng(0).normal(labels[:, None], size=(2400, 60))

    trained = registry.train("m", *table_of(values, labels), "--method", "plain")

    assert "The assumptions look sound" in headings(trained)
