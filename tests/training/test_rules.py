"""Thresholds, costs and `unsure`: chosen honestly, obeyed everywhere, and never lost."""

import csv
import shlex
import shutil

import numpy as np
import pytest
from sklearn import metrics

import gnb
from gnb.training.assessment import scores
from tests.support import ROOT, Registry, birds, serving, write_csv

HEADER = ["debt", "age", "status"]


def drawn(rows, seed, bad=0.1):
    """Return values, whether each loan is bad, and the true probability of that."""
    random = np.random.default_rng(seed)
    is_bad = random.random(rows) < bad
    values = random.normal(size=(rows, 2)) + np.outer(is_bad, [1, 0.5])
    odds = bad / (1 - bad) * np.exp(values @ [1, 0.5] - 1.25 / 2)
    return values, is_bad, odds / (1 + odds)


def loans(rows=1_500, seed=0):
    values, is_bad, _ = drawn(rows, seed)
    pairs = zip(values.round(4).tolist(), is_bad, strict=True)
    return HEADER, [[*row, "bad" if bad else "good"] for row, bad in pairs]


@pytest.fixture
def bank(registry):
    registry.train("m", *loans(), "--method", "plain")
    return registry


def test_every_route_protocol_and_command_obeys_the_rule(bank, tmp_path):
    bank.run("decide", "m", "--threshold", "0.2", "--unsure-below", "0.8", "--promote")
    rows = [[1.5, 1], [-1, 0]]
    tensor = {"name": "x", "shape": [2, 2], "datatype": "FP64", "data": rows}

    with serving(bank.path) as server:
        before, after = (server.ask(reference, rows[0]) for reference in ("m@1", "m"))
        explained = server.ask("m", rows[0], "explain")
        many = server.post("/model/m/predict", json={"observations": rows}).json()
        v2 = server.post("/v2/models/m/infer", json={"inputs": [tensor]}).json()
        others = [
            server.post(path, json={"instances": rows}).json()["predictions"]
            for path in ("/v1/models/m:predict", "/model/m/invocations")
        ]
        as_csv = dict.fromkeys(("content-type", "accept"), "text/csv")
        table = server.post("/model/m/predict", content="debt,age\n1.5,1\n-1,0\n", headers=as_csv)
        decision = server.get("/model/m/params").json()["decision"]

    assert 0.2 < before["probabilities"]["bad"] < 0.5 and "unsure" not in before
    assert after == before | {"version": 2, "prediction": "bad", "unsure": True}
    assert (explained["prediction"], explained["runner_up"]) == ("bad", "good")
    assert explained["supporting"] == ["debt", "age"] and many["unsure"] == [0]
    filed = [bank.predict("m", *rows), list(csv.DictReader(table.text.splitlines()))]
    others += [[row["prediction"] for row in each] for each in filed]
    others += [many["predictions"], v2["outputs"][0]["data"]]
    others += [gnb.load("m", registry=bank.path).predict(rows).tolist()]
    assert others == [["bad", "good"]] * 7
    assert [[str(row["unsure"]).lower() for row in each] for each in filed] == [
        ["true", "false"]
    ] * 2
    assert (decision["positive"], decision["threshold"]) == ("bad", 0.2)


@pytest.mark.parametrize("flags", [["--threshold", "0.15"], ["--cost", "bad=4"]])
def test_the_metrics_are_of_the_rule_whether_trained_or_decided(registry, tmp_path, flags):
    header, rows = loans()
    split = "--test-size", "0.4", "--method", "plain"
    trained = registry.train("m", header, rows, *split, *flags)["metrics"]["held_out"]
    registry.train("m", header, rows, *split, "--no-rule")
    held = [rows[at] for at in np.random.RandomState(0).permutation(1_500)[:600]]

    decided = registry.json("decide", "m@2", *flags)["metrics"]["held_out"]

    evaluated = registry.json("evaluate", "m@1", write_csv(tmp_path / "held.csv", header, held))
    assert trained["confusion"] == decided["confusion"] == evaluated["confusion"]
    assert trained["recall"][0] > registry.json("show", "m@2")["metrics"]["held_out"]["recall"][0]
    assert trained["average_precision"] == pytest.approx(evaluated["average_precision"])
    assert decided["average_precision"] == trained["average_precision"]
    other = registry.json("decide", "m@2", "--positive", "good", "--threshold", "0.9")["metrics"]
    assert other["held_out"]["average_precision"] > 0.9 > trained["average_precision"]


def test_a_least_recall_is_what_fresh_rows_get_on_average(registry):
    fresh, is_bad, _ = drawn(50_000, 99)
    recalls = []
    for seed in range(30):
        values, labels, _ = drawn(1_000, seed)
        table = np.c_[values, labels]
        model = gnb.train(
            table, "last", name=f"m{seed}", method="plain", min_recall=0.9, registry=registry.path
        )
        recalls.append(model.predict(fresh[is_bad]).mean())

    assert 0.895 < np.mean(recalls) < 0.92
    assert "recall 9" in model.notes[-1] and "(expect 8" in model.notes[-1]


def test_costs_come_near_the_least_possible_cost(registry):
    registry.train("m", *loans(3_000), "--cost", "bad=10")
    fresh, is_bad, chances = drawn(200_000, 99)

    def cost(flagged):
        return 10 * (is_bad & ~flagged).sum() + (flagged & ~is_bad).sum()

    flagged = gnb.load("m", registry=registry.path).predict(fresh) == "bad"

    assert cost(flagged) < 1.05 * cost(chances * 10 > 1 - chances)


def test_the_advice_for_a_missed_class_works(registry, tmp_path):
    file = write_csv(tmp_path / "m.csv", *loans())

    printed = registry.run("train", file, "--target", "status").stdout

    assert "Threshold" in printed and "Share flagged" in printed
    command = shlex.split(printed.partition(": gnb ")[2].splitlines()[0])
    assert registry.json(*command)["metrics"]["held_out"]["recall"][0] >= 0.7
    points = registry.json("decide", "m")["thresholds"]
    assert [point["recall"] for point in points] == sorted(point["recall"] for point in points)
    assert registry.version("m@latest").number == 2


def test_a_rule_is_kept_until_it_is_changed_or_dropped(bank, tmp_path):
    def rule(*command):
        return {key: value for key, value in bank.json(*command)["decision"].items() if value}

    first = rule("decide", "m", "--min-recall", "0.8", "--unsure-below", "0.6", "--promote")
    more = write_csv(tmp_path / "m.csv", *loans(seed=1))
    retrained = rule("train", more, "--target", "status", "--method", "plain")

    assert rule("update", "m", more) == first
    assert retrained["threshold"] != first["threshold"]
    assert retrained | {"threshold": 0} == first | {"threshold": 0}
    joblib = bank.version("m").folder / "model.joblib"
    assert rule("import", joblib, "--name", "m", "--trust", "--features", "debt,age") == first
    assert rule("decide", "m", "--cost", "BAD=3") == {
        "cost": {"bad": 3},
        "positive": "bad",
        "unsure_below": 0.6,
    }
    dropped = bank.json("decide", "m", "--no-rule")
    assert dropped["decision"] is None
    assert (
        dropped["metrics"]["held_out"]["confusion"]
        == bank.json("show", "m@1")["metrics"]["held_out"]["confusion"]
    )
    assert "no longer have `unsure`" in bank.refused("promote", "m@latest")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--min-recall", "0.999"], "the most is 0.99"),
        (["--min-precision", "0.99"], "No threshold can promise a precision of 0.99"),
        (["--min-recall", "0.9", "--min-precision", "0.5"], "with a recall of 0.9"),
        (["--threshold", "0.2", "--cost", "bad=2"], "Give one of them"),
        (["--threshold", "20"], "--threshold is wrong"),
        (["--cost", "bda=2"], "'bda', which is not a class"),
        (["--cost", "bad=0"], "--cost is wrong"),
        (["--promote"], "no new rule"),
    ],
)
def test_a_rule_that_cannot_be_is_refused(bank, flags, message):
    assert message in bank.refused("decide", "m", *flags)
    assert bank.version("m@latest").number == 1


def test_past_two_classes_costs_work_and_thresholds_say_so(registry):
    before = registry.train("m", *birds(), "--method", "plain")["metrics"]["held_out"]

    after = registry.json("decide", "m", "--cost", "gull=20")["metrics"]["held_out"]

    assert after["recall"][1] > before["recall"][1] and after["recall"][0] < before["recall"][0]
    exact = registry.train("n", *birds(), "--method", "plain", "--cost", "gull=20")["metrics"]
    assert np.abs(np.subtract(after["confusion"], exact["held_out"]["confusion"])).max() <= 1
    for flags in ([], ["--threshold", "0.3"], ["--min-recall", "0.9"], ["--positive", "auk"]):
        assert "need two classes" in registry.refused("decide", "m", *flags)


def test_a_format_1_version_takes_a_rule_and_says_what_it_lacks(tmp_path):
    old = Registry(shutil.copytree(ROOT / "tests/fixtures/format-1/models", tmp_path / "models"))

    assert "no held-out probabilities" in old.refused("decide", "mail")
    assert "no held-out probabilities" in old.refused("decide", "mail", "--min-recall", "0.9")
    assert "without the rule" in old.run("decide", "mail", "--threshold", "0.3").stdout


@pytest.mark.parametrize("classes", [2, 4])
def test_auc_and_average_precision_equal_scikit_learns(classes, monkeypatch):
    random = np.random.default_rng(0)
    chances = random.dirichlet(np.arange(classes, 0, -1), 4_000).round(1) + 0.01  # with ties
    chances /= chances.sum(axis=1, keepdims=True)
    labels = (random.random((4_000, 1)) > chances.cumsum(axis=1)).sum(axis=1)

    def tallied():
        tally = scores.Tally(classes)
        for part in np.array_split(np.arange(4_000), 3):
            tally.add(chances[part].T, labels[part])
        return tally.scores()

    given = (labels, chances[:, 1]) if classes == 2 else (np.eye(classes)[labels], chances)
    assert tallied().auc == pytest.approx(metrics.roc_auc_score(*given), abs=1e-12)
    assert tallied().average_precision == pytest.approx(metrics.average_precision_score(*given))
    monkeypatch.setattr(scores, "MAX_RANKED_PROBABILITIES", 1_500 * classes)
    assert 0 < abs(tallied().auc - metrics.roc_auc_score(*given)) < 0.03


def test_a_threshold_chosen_after_an_update_says_whose_rows_it_was_chosen_on(bank, tmp_path):
    more = write_csv(tmp_path / "more.csv", *loans(seed=1))

    def said(*command):
        return bank.run(*command, "--min-recall", "0.8").output

    assert "of its held-out rows: " in said("decide", "m@1")
    assert "held-out rows of version 1: " in said("update", "m@1", more)
    assert "held-out rows of version 1: " in said("decide", "m@3")
