"""What the report says and draws, read from its HTML."""

import html
import json
import re
import shutil
import subprocess
import sys

import joblib
import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer

from gnb.registry import store
from gnb.web.report.page import render
from tests.support import ROOT, Registry, birds, environment, table_of, twisted, write_csv
from tests.web.tables import rare_illness


class Report:
    def __init__(self, registry, reference):
        self.version = store.open_version(registry.path, reference)
        self.html = render(self.version).decode().partition("<script>")[0]
        self.text = html.unescape(re.sub(r"<[^>]*>", "", self.html.partition("</head>")[2]))
        found = re.findall(r'aria-label="([^"]*)" data-figure="([^"]*)"', self.html)
        self.charts = {html.unescape(k): json.loads(html.unescape(v))["data"] for k, v in found}

    def named(self, chart):
        return {trace["name"]: trace for trace in self.charts[chart] if "name" in trace}


def test_every_picture_is_there(zoo):
    report = Report(zoo, "diabetes@2")
    kinds = ["Bell curves", "Box plots", "Normal Q-Q plot", "pair plot", "decision regions"]
    assert [sum(kind in name for name in report.charts) for kind in kinds] == [8, 8, 8, 6, 6]
    for kind in ("Calibration", "Feature importance", "The search for var_smoothing"):
        assert any(name.startswith(kind) for name in report.charts)
    assert "Confusion matrix" in report.text
    assert "var_smoothing chose" not in Report(zoo, "diabetes@1").text


def test_sentences_give_the_accuracy_against_the_baselines(zoo):
    text = Report(zoo, "iris").text
    assert "right on 97.8% of 45 rows that it had not seen, so expect 88% to 100%" in text
    assert "the commonest class gets 28.9%" in text
    assert "exactly as scikit-learn's GaussianNB()" in text
    assert "The assumptions look sound" in Report(zoo, "asthma").text


def test_sentences_name_the_assumptions_that_fail(registry):
    random, rows = np.random.default_rng(0), []
    for label in [0] * 100 + [1] * 100 + [2] * 8:
        first = random.normal()
        others = first + random.normal(0, 0.1), random.lognormal(), label + random.normal(0, 0.01)
        rows.append([first, *others, "abc"[label]])
    registry.train("bad", ["one", "twin", "income", "leak", "y"], rows, "--method", "plain")
    text = Report(registry, "bad").text
    for words in ("one with twin", "income (skewed to the right)", "from leak alone", "for c (8)"):
        assert words in text


def test_transformed_bell_curves_are_densities_in_the_users_units(zoo):
    for curve in Report(zoo, "diabetes@2").named("Bell curves: Glucose").values():
        assert np.trapezoid(curve["y"], curve["x"]) == pytest.approx(1, abs=0.06)


def test_quantile_plot_judges_the_scored_value(zoo):
    for dots in Report(zoo, "tuned").named("Normal Q-Q plot: Body Mass (g)").values():
        assert dots["y"] == pytest.approx(dots["x"], abs=0.5)


@pytest.mark.parametrize(
    "flags",
    [[], ["--impute", "mean"], ["--impute", "mean", "--method", "plain"], ["--cost", "gull=4"]],
)
def test_decision_regions_are_the_served_predictions(registry, flags):
    registry.train("birds", *birds(), *flags)
    report = Report(registry, "birds")
    regions = report.named("wing against beak: decision regions")
    assert len(regions) == 3
    for at, region in enumerate(regions.values()):
        lead = np.ravel(region["z"])
        values = np.full((5, lead.size), np.nan)
        values[:2] = np.reshape(np.meshgrid(region["x"], region["y"]), (2, -1))
        wins = report.version.scorer.predict(values).best == at
        assert (wins == (lead > 0))[lead != 0].all()


def test_areas_under_the_curves_are_the_scores_in_the_table(registry):
    registry.train("rare", *rare_illness())
    registry.train("birds", *birds())
    for name, curves in (("rare", 1), ("birds", 3)):
        report = Report(registry, name)
        scores = report.version.artifact.metrics.held_out
        roc, precise = (
            [each for each in report.named(chart).values() if each["mode"] == "lines"]
            for chart in ("ROC curve", "Precision-recall curve")
        )
        assert len(roc) == len(precise) == curves
        auc = np.mean([-np.trapezoid(each["y"], each["x"]) for each in roc])
        precision = np.mean([-np.diff(each["x"]) @ each["y"][:-1] for each in precise])
        assert (auc, precision) == pytest.approx((scores.auc, scores.average_precision), abs=0.01)
        assert f"{scores.auc:.3f}{scores.average_precision:.3f}" in "".join(report.text.split())
        assert ("This version's is 0.5." in report.text) == (name == "rare")
        assert "It predicts the likeliest class." in report.text


def test_update_that_adds_a_third_class_keeps_the_curves_of_the_two(registry, tmp_path):
    header, rows = rare_illness()
    registry.train("rare", header, rows)
    registry.run("update", "rare", write_csv(tmp_path / "more.csv", header, [[9, "new"]] * 3))
    report = Report(registry, "rare@2")
    assert len(report.named("ROC curve, in version 1")) == 2
    assert "Threshold for" not in report.text


@pytest.mark.parametrize("name", ["mail", "imported"])
def test_version_without_held_out_probabilities_has_its_rule_and_no_curves(tmp_path, name):
    old = Registry(shutil.copytree(ROOT / "tests/fixtures/format-1/models", tmp_path / "models"))
    first = Report(old, name).version.class_keys[0]
    old.run("decide", name, "--cost", f"{first}=3")
    report = Report(old, f"{name}@2")
    assert f"Missing “{first}” costs 3" in report.text
    assert ("This model, without its rule" in report.text) == (name == "mail")
    assert "ROC" not in report.text


def test_pair_plot_has_each_classs_ellipses_and_follows_an_update(registry, tmp_path):
    header, rows = birds()
    registry.train("birds", header, rows, "--method", "plain")
    more = [[*row[:-1], "albatross"] for row in rows[:3]]
    registry.run("update", "birds", write_csv(tmp_path / "more.csv", header, more))
    report = Report(registry, "birds@2")
    rings = [t for t in report.charts["wing against beak: pair plot"] if t.get("fill")]
    auks = np.array([row[:2] for row in rows if row[-1] == "auk"])
    ring = np.array([rings[0]["x"], rings[0]["y"]])[:, :-1]
    assert len(rings) == 6
    assert ring.mean(axis=1) == pytest.approx(auks.mean(axis=0), abs=0.1)
    assert np.corrcoef(ring)[0, 1] == pytest.approx(np.corrcoef(auks.T)[0, 1], abs=0.01)
    assert rings[0]["line"]["color"] == report.named("Bell curves: beak")["auk"]["line"]["color"]
    assert "measured on version 1" in report.text


def test_feature_without_weight_is_still_judged_alone(registry):
    random = np.random.default_rng(0)
    signal = random.normal(np.arange(300) % 2 * 3)
    rows = [
        [x, x + random.normal(0, 1), x + random.normal(0, 1), at % 2] for at, x in enumerate(signal)
    ]
    registry.train("echo", ["x", "echo", "again", "y"], rows)
    version = store.open_version(registry.path, "echo")
    assert 0 in [feature.weight for feature in version.artifact.model.terms]
    assert min(feature.solo_accuracy for feature in version.summary.features) > 0.8


def test_accuracy_alone_is_set_against_the_commonest_class_whatever_the_priors(registry):
    values, labels = twisted(900)
    registry.train("m", *table_of(values, labels > 0), "--priors", "uniform")
    report = Report(registry, "m")
    [bars] = report.charts["Accuracy of each feature alone"]
    best = max(each.solo_accuracy for each in report.version.summary.features)
    assert max(bars["x"]) == pytest.approx(100 * (best - np.mean(labels > 0)))


def test_imported_model_gets_what_needs_no_data(registry, tmp_path):
    fitted = make_pipeline(PowerTransformer(), GaussianNB()).fit(*load_wine(return_X_y=True))
    joblib.dump(fitted, tmp_path / "wine.joblib")
    registry.run("import", tmp_path / "wine.joblib", "--name", "wine", "--trust")
    report = Report(registry, "wine")
    assert "It came without data" in report.text
    assert sum("decision regions" in name for name in report.charts) == 6
    assert not any("Box plots" in name or "pair plot" in name for name in report.charts)
    for curve in report.named("Bell curves: x12").values():
        assert np.trapezoid(curve["y"], curve["x"]) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("each", [1, 2, 3])
def test_tiny_table_says_what_it_cannot_show(registry, each):
    rows = [[170 + 5 * at, 70 + at * at, "Male"] for at in range(each)]
    rows += [[155 + 5 * at, 50 + at, "Female"] for at in range(3)]
    registry.train("tiny", ["height", "weight", "sex"], rows)
    report = Report(registry, "tiny")
    assert "Classes with few rows" in report.text
    assert ("Accuracy unknown" in report.text) == (each < 3)
    assert "Bell curves: height" in report.charts
    assert "Box plots: height" not in report.charts


def test_many_features_and_classes_are_cut_to_what_can_be_read(registry):
    random = np.random.default_rng(0)
    rows = [[*random.normal(size=69), random.normal(at % 35), at % 35] for at in range(700)]
    registry.train("wide", [*(f"f{at}" for at in range(70)), "y"], rows, "--method", "plain")
    report = Report(registry, "wide")
    curves = [name for name in report.charts if name.startswith("Bell curves")]
    assert (len(curves), curves[0]) == (12, "Bell curves: f69")
    assert len({curve["line"]["color"] for curve in report.named(curves[0]).values()}) == 10
    assert "25 more that the charts leave out" in report.text
    assert "The 30 largest of 35 classes" in report.text
    first = re.search(r'<th scope="row">0</th>(.*?)</tr>', report.html, re.DOTALL)[1]
    assert sum(map(int, re.findall(r">(\d+)<", first))) == 20  # with those taken for the others


def test_categories_and_counts_show_their_frequencies(zoo):
    coast = Report(zoo, "birds").named("Categories by class: coast")
    assert [sum(bars["x"]) for bars in coast.values()] == pytest.approx([1, 1, 1])
    counts = Report(zoo, "mail").named("Counts by class")
    assert [sum(bars["x"]) for bars in counts.values()] == pytest.approx([1, 1])


def test_users_text_is_neither_markup_nor_a_template(registry):
    text = '"><u>{{ 6 * 7 }}&amp;'
    rows = [[at % 7 + at % 2, f"{text}{at % 3}", f"{text}{at % 2}"] for at in range(60)]
    registry.train("text", [f"{text}x", f"{text}k", text], rows, "--description", text)
    report = Report(registry, "text")
    assert "<u>" not in report.html
    assert f"Bell curves: {text}x" in report.charts
    assert f"Target{text}" in report.text


def test_command_writes_what_the_server_serves(zoo, server, tmp_path):
    zoo.run("report", "birds", "-o", tmp_path / "birds.html")
    assert (tmp_path / "birds.html").read_bytes() == server.get("/model/birds/report").content


def test_rendering_imports_no_heavy_library(zoo):
    code = (
        "import sys, pathlib, gnb.registry.store as store, gnb.web.report.page as report;"
        "report.render(store.open_version(pathlib.Path(sys.argv[1]), 'diabetes@2'));"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, zoo.path], text=True).split()
    assert not {"plotly", "sklearn", "scipy", "pandas", "joblib"} & set(loaded)


def test_server_starts_without_the_template_engine(zoo):
    code = "import sys, gnb.asgi; print(*sys.modules)"
    command, variables = [sys.executable, "-c", code], environment(registry=zoo.path)
    assert "jinja2" not in subprocess.check_output(command, env=variables, text=True).split()
