"""evaluate --against and --require, promote --check, and train --like."""

import json

import numpy as np
import pandas as pd
import pytest

import gnb
from tests.support import birds, write_csv


def loans(rows, seed):
    """`a` and `b` tell equally much, and `weak` much less."""
    random = np.random.default_rng(seed)
    bad = random.random(rows) < 0.25
    a, b, weak = random.normal(size=(3, rows)) + np.outer([1.5, 1.5, 0.5], bad)
    return pd.DataFrame({"a": a, "b": b, "weak": weak, "y": np.where(bad, "bad", "good")})


@pytest.fixture
def train(registry):
    def train(table, **options):
        options = {"name": "m", "method": "plain", "test_size": 0.1} | options
        return gnb.train(table, "y", registry=registry.path, **options)

    return train


@pytest.fixture
def twins(train):
    """One reads `a` exactly as the other reads `b`, so they are equally good."""
    table = loans(2000, 0)
    return train(table[["a", "y"]]), train(table.assign(b=table.a)[["b", "y"]])


@pytest.fixture
def file(tmp_path):
    loans(1000, 1).to_csv(path := tmp_path / "new.csv", index=False)
    return path


def test_intervals_cover_the_truth_and_are_no_wider_than_they_must_be(twins):
    found = [gnb.evaluate(twins[1], loans(400, s), against=twins[0]) for s in range(1, 201)]

    assert len(found[0]["differences"]) == 10
    for name in found[0]["differences"]:
        middle, low, high = np.array([[*each["differences"][name].values()] for each in found]).T
        assert np.mean((low <= 0) & (high >= 0)) >= 0.9, name
        most = 2 if name == "calibration_error" else 1.2
        assert np.mean(high - middle) < most * 1.96 * middle.std(), name


def test_intervals_are_paired(train):
    old, new = train(loans(2000, 0)), train(loans(2000, 2))
    differences = gnb.evaluate(new, loans(1000, 1), against=old)["differences"]

    for name in ("auc", "average_precision", "log_loss", "accuracy"):
        assert 0 < differences[name]["high"] - differences[name]["low"] < 0.02, name


def test_versions_may_differ_in_features_categories_and_classes(registry, tmp_path):
    header, rows = birds()
    fewer = [row for row in rows if row[-1] != "auk" and row[3] != "north"]
    registry.train("old", header, fewer, "--method", "plain", "--features", "coast,wing")
    registry.train("new", header, rows, "--method", "plain", "--ignore", "wing", "--cost", "auk=9")
    file = write_csv(tmp_path / "b.csv", *birds(seed=1))

    for ours, theirs in [("new", "old"), ("old", "new")]:
        result = registry.json("evaluate", ours, file, "--against", theirs)
        alone = [registry.json("evaluate", name, file) for name in (ours, theirs)]
        after, before = (gnb.load(n, registry=registry.path).predict(file) for n in (ours, theirs))

        for name in ("accuracy", "balanced_accuracy", "log_loss", "auc"):
            assert [result[name], result["against"][name]] == pytest.approx(
                [a[name] for a in alone]
            )
            assert result["differences"][name]["difference"] == pytest.approx(
                alone[0][name] - alone[1][name]
            )
        assert result["changes"]["changed"] == (after != before).sum() > 0
        for move in result["changes"]["moves"]:
            assert move["rows"] == ((before == move["from"]) & (after == move["to"])).sum()


@pytest.mark.parametrize("labels", ["absent", "empty", "some"])
def test_changes_need_no_labels(registry, twins, tmp_path, labels):
    table = loans(300, 1)
    changed = (twins[0].predict(table) != twins[1].predict(table)).sum()
    table["y"] = table.y.where(table.index < (100 if labels == "some" else 0))
    table.drop(columns=["y"] * (labels == "absent")).to_csv(file := tmp_path / "n.csv", index=False)

    printed = registry.run("evaluate", "m@2", file, "--against", "m").stdout

    assert f"From m@1 to m@2, {changed} of 300 predictions change." in printed
    assert ("95% interval" in printed) == ("Metrics of 100 rows" in printed) == (labels == "some")
    if labels != "some":
        registry.refused("evaluate", "m@2", file, "--against", "m", "--require", "auc>0")


def test_a_failed_requirement_is_named_after_the_results(registry, twins, file):
    asked = ["auc>=0.8", "recall:BAD >= 99%", "log_loss<0.1", "precision:good>.5"]
    flags = [word for each in asked for word in ("--require", each)]

    result = registry.attempt("evaluate", "m", file, *flags, "--json")

    assert result.exit_code == 1
    printed = json.loads(result.stdout)
    assert [each["met"] for each in printed["requirements"]] == [True, False, False, True]
    assert printed["requirements"][1]["value"] == printed["recall"][0]
    assert [each in result.stderr for each in asked] == [False, True, True, False]
    assert "Accuracy" in registry.attempt("evaluate", "m", file, *flags).stdout
    registry.run("evaluate", "m", file, *flags[:2])


def test_a_figure_that_the_rows_do_not_define_meets_nothing(twins):
    with pytest.raises(gnb.UserError, match="do not define it") as caught:
        gnb.evaluate(twins[0], loans(50, 1).query("y == 'good'"), require="auc<=1")

    assert caught.value.result["auc"] is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("auc", "with the quotes"),
        ("auc=>0.8", "no metric"),
        ("acuracy>=0.8", "Did you mean 'accuracy'?"),
        ("auc>=80", "between 0 and 1"),
        ("recall>=0.8", "They are setosa"),
        ("recall:rose>=0.8", "They are setosa"),
    ],
)
def test_a_mistyped_requirement_is_refused_before_the_file_is_read(examples, text, expected):
    assert expected in examples.refused("evaluate", "iris", "absent.csv", "--require", text)


def test_check_seldom_refuses_an_equally_good_version(twins):
    refusals = 0
    for seed in range(1, 201):
        # It needs another column too, which is said second, so production never moves.
        with pytest.raises(gnb.UserError, match=r"clearly worse|would break") as caught:
            gnb.promote(twins[1], check=loans(50 * (1 + seed % 8), seed))
        refusals += "clearly worse" in str(caught.value)

    assert refusals <= 10


def test_check_refuses_a_clearly_worse_version(registry, train, file):
    table = loans(2000, 0)
    train(table)
    train(table.assign(a=table.weak, b=table.weak + table.b / 9))
    train(loans(2000, 2))

    message = registry.refused("promote", "m@2", "--check", file)

    assert "m@2 is clearly worse than m@1" in message and "log loss" in message
    assert registry.version("m").number == 1
    assert "not clearly worse" in registry.run("promote", "m@3", "--check", file).stderr
    assert "none to" in registry.run("promote", "m@3", "--check", file, "--alias", "b").stderr
    registry.run("promote", "m@2", "--check", file, "--force")


def test_check_lets_a_rule_trade_mistakes_but_not_add_them(registry, train, file):
    train(loans(2000, 0))
    registry.run("decide", "m", "--threshold", "0.1")
    differences = registry.json("evaluate", "m@2", file, "--against", "m")["differences"]

    assert differences["accuracy"]["high"] < 0 == differences["log_loss"]["difference"]
    registry.run("promote", "m@2", "--check", file)

    # These priors make the probabilities too low, so a yet higher threshold helps by no costs.
    train(loans(2000, 0), name="low", priors={"bad": 0.01, "good": 0.99})
    registry.run("decide", "low", "--threshold", "0.7")
    assert "cost of mistakes" in registry.refused("promote", "low@2", "--check", file)


def test_check_says_when_a_version_has_learned_the_file(registry, train, file):
    train(loans(2000, 0))
    train(file)

    assert "m@2 has learned these rows" in registry.run("promote", "m@2", "--check", file).stderr


def test_like_repeats_a_version_and_flags_given_now_win(registry, tmp_path, file):
    table = loans(300, 0).assign(shop=np.arange(300) // 10)
    table.to_csv(old := tmp_path / "old.txt", index=False, sep="|")
    table.iloc[:, ::-1].to_csv(new := tmp_path / "next.txt", index=False, sep="|")
    registry.run("train", file, "--target", "y", "--name", "m", "--method", "plain")
    flags = ["--target", "4", "--name", "m", "--description", "Loans", "--separator", "|"]
    flags += ["--method", "plain", "--search-smoothing", "--features", "a,b", "--group", "shop"]
    first = registry.json("train", old, *flags, "--cost", "bad=3")

    again = registry.json("train", new, "--like", "m@2")
    other = registry.json(
        "train", new, "--like", "m@2", "--name", "n", "--var-smoothing", "0.5", "--group", ""
    )

    assert (again["model"], again["version"], again["description"]) == ("m", 3, "Loans")
    assert again["metrics"] == first["metrics"]
    assert again["provenance"]["options"] == first["provenance"]["options"] | {"target": "y"}
    assert again["provenance"]["options"]["separator"] == "|"
    assert other["metrics"]["method"] == "5-fold cross-validation"
    assert other["provenance"]["options"]["var_smoothing"] == 0.5
    model = gnb.load("n", registry=registry.path)
    assert model.decision["cost"] == {"bad": 3}
    assert str(retrained := gnb.train(table, like=model, rule=False)) == "n@2"
    assert retrained.decision is None and retrained.features == ["a", "b"]


def test_training_needs_a_target_or_a_version_to_be_like(registry, file):
    assert "--target" in registry.refused("train", file)
