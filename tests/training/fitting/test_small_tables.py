"""The worked examples and the awkward numbers, through the commands."""

import math

import pytest

from gnb.registry.descriptions import parameters
from tests.support import write_csv

PLAIN = ("--method", "plain")
HEIGHTS = [[170, 70, "Male"], [180, 80, "Male"], [175, 75, "Male"]]
HEIGHTS += [[155, 50, "Female"], [160, 55, "Female"], [165, 60, "Female"]]
PETALS = [[1.4, "setosa"], [1.3, "setosa"], [1.5, "setosa"]]
PETALS += [[4.5, "versicolor"], [4.7, "versicolor"], [4.6, "versicolor"]]


def test_height(registry):
    registry.train("m", ["height", "weight", "sex"], HEIGHTS, *PLAIN, "--features", "height")
    version = registry.version("m")

    assert registry.predict("m", [172])[0]["probability_Male"] == pytest.approx(
        0.98287597, abs=1e-8
    )
    assert version.artifact.model.terms[0].theta == (160, 175)
    assert version.artifact.model.terms[0].var == pytest.approx([50 / 3] * 2)


def test_height_and_weight(registry):
    registry.train("m", ["height", "weight", "sex"], HEIGHTS, *PLAIN)

    assert registry.predict("m", [172, 72])[0]["probability_Male"] == pytest.approx(
        0.99999608, abs=1e-8
    )


def test_petal_length(registry):
    registry.train("m", ["petal", "species"], PETALS, *PLAIN)

    answer = registry.predict("m", [1.6])[0]

    assert math.log(answer["probability_versicolor"]) == pytest.approx(-671.99974, abs=1e-5)


def test_the_default_method_gives_the_same_labels_and_says_it_did_not_search(registry):
    trained = registry.train("people", ["height", "weight", "sex"], HEIGHTS)
    registry.train("petals", ["petal", "species"], PETALS)

    assert registry.predict("people", [172, 72])[0]["prediction"] == "Male"
    assert registry.predict("petals", [1.6])[0]["prediction"] == "setosa"
    assert trained["metrics"]["method"] == "3-fold cross-validation"
    assert "too small to search" in trained["notes"][0]
    assert "Female (3), Male (3)" in trained["notes"][1]


@pytest.mark.parametrize("method", ["plain", "auto"])
def test_flights(registry, method):
    flights = [["dusty", "on time"]] * 4 + [["clear", "on time"]] * 5
    flights += [["dusty", "late"]] * 2 + [["clear", "late"]] * 5
    registry.train("m", ["weather", "flight"], flights, "--method", method, "--alpha", "1e-9")

    assert registry.predict("m", ["dusty"])[0]["probability_on time"] == pytest.approx(2 / 3)


def test_word_counts(registry):
    mails = [[0, 490, 4, "spam"], [0, 500, 6, "spam"], [3, 1, 0, "ham"], [5, 0, 2, "ham"]]
    registry.train(
        "m", ["money", "password", "account", "kind"], mails, *PLAIN, "--counts", "1,2,3"
    )

    spam = [feature["frequencies"][1] for feature in parameters(registry.version("m"))["features"]]

    assert spam == pytest.approx([1 / 1003, 991 / 1003, 11 / 1003])
    odds = (991 / 1003) ** 2 / (2 / 14) ** 2
    assert registry.predict("m", [0, 2, 0])[0]["probability_spam"] == pytest.approx(
        odds / (1 + odds)
    )


def test_no_metric_is_stored_where_none_is_honest(registry):
    trained = registry.train("m", ["x", "y"], [[1, "a"], [2, "a"], [5, "b"], [6, "b"]])

    assert trained["metrics"] is None
    assert any("no metrics" in note for note in trained["notes"])


@pytest.mark.parametrize("method", ["plain", "auto"])
@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ([[7, "a"], [7, "b"], [7, "b"], [7, "b"]], [], "No feature varies"),
        ([[7, "a"], [7, "b"], [7, "b"], [7, "b"]], ["--features", "x"], "No feature varies"),
        ([[1, "a"], [2, "a"]], [], "one class only"),
        ([[at % 9, at * 0.37] for at in range(99)], [], "continuous number"),
        ([[at % 9, at * at] for at in range(99)], [], "continuous number"),
        ([[at % 9, f"c{at // 3}"] for at in range(3100)], [], "over 1,000 classes"),
        ([[1e200, "a"], [2, "b"]], [], "line 2, column 'x'"),
        (PETALS, ["--priors", "setosa=0,versicolor=1"], "could never be predicted"),
        (PETALS, ["--priors", "setosa=1"], "one prior for each class"),
        (PETALS, ["--alpha", "0"], "--alpha"),
        (PETALS, ["--name", "../x"], "not a valid model name"),
        (PETALS, ["--ignore", "xx"], "Did you mean 'x'"),
        (
            [[1, "a"], [1, "a"], [2, "b"], [2, "b"]],
            ["--var-smoothing", "0"],
            "Raise --var-smoothing",
        ),
    ],
)
def test_training_is_refused_with_the_reason(registry, tmp_path, method, rows, flags, message):
    file = write_csv(tmp_path / "t.csv", ["x", "y"], rows)

    assert message in registry.refused("train", file, "--target", "y", "--method", method, *flags)
    assert not registry.path.exists()


def test_by_default_each_feature_is_smoothed_on_its_own_scale(registry):
    narrow = {"a": [0.010, 0.011, 0.012], "b": [0.020, 0.021, 0.022]}
    rows = [[x, wide, c] for c in "ab" for x, wide in zip(narrow[c], [1e6, 5e6, 9e6], strict=True)]
    registry.train("m", ["x", "wide", "y"], rows)

    assert registry.predict("m", [0.021, 5e6])[0]["probability_b"] > 0.999


@pytest.mark.parametrize("rows_of_b", [1, 4])
def test_by_default_a_class_with_no_spread_is_not_ruled_out_beside_itself(registry, rows_of_b):
    registry.train("m", ["x", "y"], [[1, "a"], [2, "a"], [3, "a"]] + [[10, "b"]] * rows_of_b)

    assert registry.predict("m", [10.01])[0]["prediction"] == "b"


def test_priors_are_by_name_and_rescaled(registry):
    rows = [*PETALS, [6, "virginica"], [6.5, "virginica"]]
    registry.train("even", ["x", "y"], rows, "--priors", "Setosa=.33,versicolor=.33,virginica=.33")
    registry.train("uniform", ["x", "y"], rows, "--priors", "uniform")
    registry.train("named", ["x", "y"], rows, "--priors", "virginica=2,setosa=1,versicolor=1")

    assert registry.version("even").artifact.model.class_prior == pytest.approx([1 / 3] * 3)
    assert registry.version("uniform").artifact.model.class_prior == pytest.approx([1 / 3] * 3)
    assert registry.version("named").artifact.model.class_prior == (0.25, 0.25, 0.5)
