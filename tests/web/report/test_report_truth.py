"""Each figure of the report is this version's, or says whose it is."""

import re
import shutil

import joblib
import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.naive_bayes import GaussianNB

from tests.support import ROOT, Registry, table_of, write_csv
from tests.web.report.browsing import chart, open_report, ticks, traces

LABELS = np.arange(200) % 2
NOISE = np.random.default_rng(0).normal(size=(200, 3))
VALUES = NOISE[:, :2] + LABELS[:, None]


def captions(page):
    return page.locator("figcaption").all_text_contents()


def test_four_questions_come_first_and_the_target_is_named(page, registry):
    registry.train("m", ["x", "z", "Survived"], table_of(VALUES, LABELS)[1])
    open_report(page, registry, "m")
    assert page.locator("h2").all_text_contents()[:7] == [
        "Can I trust it?",
        "Where do I set the threshold?",
        "What does it rely on?",
        "Where does it err?",
        "Feature by feature",
        "Pair plot",
        "Decision regions",
    ]
    expect(page.locator("#target")).to_have_text("Predicts Survived")
    expect(page.locator("#thresholds")).to_contain_text("flagged as Survived = “1”")
    (_, wrong), _ = registry.version("m").artifact.metrics.held_out.confusion
    expect(page.locator("#mistakes")).to_contain_text(f"{wrong} rows of Survived = “0” taken for")


def test_an_update_shows_no_old_figure_as_its_own(page, registry, tmp_path):
    registry.train("m", *table_of(VALUES, LABELS))
    more = table_of(NOISE[:50, :2] + np.array([12, 0]), np.full(50, 2))
    registry.run("update", "m", write_csv(tmp_path / "more.csv", *more))
    open_report(page, registry, "m@2")

    assert "%" not in page.inner_text(".introduction")
    expect(page.locator(".findings li").first).to_contain_text("not in that version: 2")
    assert {each for each in captions(page) if "version 1" not in each} == {
        "Bell curves",
        "x1 against x0",  # the pair plot's heading has it, and the regions are this version's
    }
    assert not any("Q-Q" in each for each in captions(page))
    expect(page.get_by_role("heading", name="Pair plot, in version 1")).to_be_visible()
    expect(page.locator(".scores")).to_contain_text("training rows version 1 was right")
    expect(page.get_by_text(re.compile("right alone, in version 1"))).to_have_count(2)
    assert "2" in traces(chart(page, "x1 against x0: decision regions"))


def test_a_histogram_says_which_rows_it_leaves_out(page, registry, tmp_path):
    registry.train("m", *table_of(VALUES, LABELS))
    longer = table_of(VALUES + np.array([12, 0]), LABELS)
    registry.run("update", "m", write_csv(tmp_path / "longer.csv", *longer))
    open_report(page, registry, "m@2")
    expect(page.get_by_text("The bars leave out")).to_have_text(
        [re.compile(r"5\d% of “0”, 5\d% of “1”")]
    )
    assert chart(page, "Bell curves: x0").evaluate("chart => chart.layout.xaxis.range[1]") > 14


def test_an_import_is_remembered_after_an_update(page, registry, tmp_path):
    joblib.dump(GaussianNB().fit(VALUES, LABELS), tmp_path / "m.joblib")
    registry.run("import", tmp_path / "m.joblib", "--name", "m", "--trust")
    more = write_csv(tmp_path / "more.csv", *table_of(VALUES[:50], LABELS[:50]))
    registry.run("update", "m", more, "--target", "y")
    open_report(page, registry, "m@2")
    expect(page.locator("#lineage")).to_have_text(
        "Version 1 was imported from m.joblib, a model of 200 rows. "
        "Version 2 added 50 rows of more.csv to version 1."
    )
    for shown in (page.inner_text("body"), registry.run("show", "m@2").stdout):
        assert "was imported" in shown and "without data" not in shown


def test_an_update_that_recorded_no_lineage_is_still_told_apart(page, tmp_path):
    old = Registry(shutil.copytree(ROOT / "tests/fixtures/format-2/models", tmp_path / "models"))
    open_report(page, old, "loans@3")
    expect(page.locator("#lineage")).to_contain_text("added the rows of more.csv to version 2")
    assert "%" not in page.inner_text(".introduction")
    assert "Confusion matrix, in version 2" in captions(page)


def test_a_category_that_a_class_never_had_has_no_bar(page, registry):
    rows = [["Dream", "Chinstrap"]] * 20 + [["Dream", "Adelie"], ["Biscoe", "Adelie"]] * 15
    registry.train("m", ["island", "species"], rows)
    open_report(page, registry, "m")
    bars = chart(page, "Categories by class: island")
    assert ticks(bars, "y") == ["Biscoe", "Dream"]
    assert {name: own["x"] for name, own in traces(bars).items()} == {
        "Adelie": [0.5, 0.5],
        "Chinstrap": [0, 1],
    }


def test_opposite_correlations_do_not_cancel(page, registry):
    values = np.c_[NOISE[:, 0], NOISE[:, 0] * (2 * LABELS - 1) + 0.3 * NOISE[:, 1]]
    registry.train("m", *table_of(values, LABELS), "--method", "plain")
    open_report(page, registry, "m")
    findings = page.inner_text(".findings")
    assert re.search(r"x0 with x1 \(-?0.9\d in class [01]\)", findings)
    assert "look sound" not in findings


def test_a_feature_without_weight_is_not_said_to_count_twice(page, registry):
    signal = NOISE[:, 0] + 3 * LABELS
    values = np.c_[signal, signal + 0.5 * NOISE[:, 1]]
    registry.train("m", *table_of(values, LABELS), "--method", "naive")
    assert registry.version("m").summary.correlations[0][2] > 0.8
    open_report(page, registry, "m")
    expect(page.get_by_text("no weight to the values of x1")).to_be_visible()
    assert "Correlated" not in page.inner_text(".findings")


def test_years_are_ticked_as_years(page, registry):
    values = np.c_[2007 + np.arange(200) % 3, VALUES[:, 0]]
    registry.train("m", *table_of(values, LABELS), "--method", "plain", "--numeric", "x0")
    open_report(page, registry, "m")
    pairs = [f"x1 against x0: {kind}" for kind in ("pair plot", "decision regions")]
    for label in ("Bell curves: x0", "Box plots: x0", *pairs):
        shown = ticks(chart(page, label), "x")
        assert "2008" in shown and all(re.fullmatch(r"20\d\d", each) for each in shown)


def test_unsure_table_gives_what_the_held_out_rows_did(page, registry):
    labels = np.arange(200) % 3
    registry.train("m", *table_of(NOISE[:, :1] + labels[:, None], labels))
    open_report(page, registry, "m")
    bins = registry.version("m").artifact.metrics.held_out.calibration
    sure = [each for each in bins if each.confidence >= 0.6]
    rows = sum(each.rows for each in sure)
    cells = page.get_by_role("row", name=re.compile("^0.6 ")).locator("td").all_text_contents()
    assert [float(each[:-1]) / 100 for each in cells] == pytest.approx(
        [1 - rows / 200, sum(each.rows * each.accuracy for each in sure) / rows], abs=0.03
    )
