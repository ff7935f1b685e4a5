"""What every kind of term must do, on one model that has them all."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from gnb.bayes.model import fit, learn
from gnb.bayes.scoring import Scorer
from gnb.bayes.terms import KINDS
from tests.support import Registry, probabilities, serving, table_of, twisted, write_csv

NAMES = ["x0", "x1", "x2", "x3", "coast", "hello", "money", "y"]
ASKED = [
    [55, 47.5, 52, 60, "east", 1, 4],
    [38, None, None, 45, None, 0, None],
    [None, 61, 49, None, "west", 3, 0],
]


def table(rows, seed):
    values, labels = twisted(rows, seed, gaps=0.05)
    random = np.random.default_rng(seed)
    values[random.random(rows) < 0.3 * labels, 2] = np.nan
    values[:, 3] += np.where(labels == 2, random.normal(0, 25, rows), 0)
    coasts = np.where(random.random(rows) < 0.2 + 0.3 * labels, "east", "west")
    others = zip(coasts, random.poisson(2, rows), random.poisson(1 + labels), strict=True)
    pairs = zip(table_of(values, labels)[1], others, strict=True)
    return [[*row[:-1], *more, row[-1]] for row, more in pairs]


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    registry = Registry(tmp_path_factory.mktemp("terms"))
    registry.train(
        "m", NAMES, table(600, 0), "--counts", "hello,money", "--transform", "yeo-johnson"
    )
    return registry


@pytest.fixture(scope="module")
def served(registry):
    with serving(registry.path) as server:
        yield server


def test_the_model_has_every_kind_with_a_weight(registry):
    terms = registry.version("m").artifact.model.terms

    assert {type(term) for term in terms if term.weight} == set(KINDS)


def by_the_manual(params, row):
    """Return the scores, from /params and docs/model.md alone."""
    scores = np.log(params["class_prior"]) + params["bias"]
    bells, scored = zip(np.transpose(params["theta"]), np.transpose(params["var"]), strict=True), {}
    for at, (feature, value) in enumerate(zip(params["features"], row, strict=True)):
        theta, var = next(bells) if feature["type"] == "gaussian" else (None, None)
        if gaps := feature.get("missingness"):
            rates = np.array(gaps["rates"])
            scores += gaps["weight"] * np.log(rates if value is None else 1 - rates)
        if value is None:
            continue
        if feature["type"] == "gaussian":
            how = feature["transform"]
            bent = stats.yeojohnson([(value - how["center"]) / how["scale"]], how["power"])[0]
            scored[at] = (bent - how["post_center"]) / how["post_scale"]
            log = -np.log(2 * math.pi * var) / 2 - (scored[at] - theta) ** 2 / (2 * var)
        elif feature["type"] == "count":
            log = value * np.log(feature["frequencies"])
        else:
            log = np.log(feature["frequencies"])[:, feature["categories"].index(value)]
        scores += feature["weight"] * log
    joint = params["joint"]
    present = [place for place, at in enumerate(joint["inputs"]) if at in scored]
    z = [(scored[joint["inputs"][i]] - joint["center"][i]) / joint["scale"][i] for i in present]
    for label, (mean, covariance) in enumerate(
        zip(joint["mean"], joint["covariance"], strict=True)
    ):
        bell = stats.multivariate_normal(
            np.take(mean, present), np.array(covariance)[np.ix_(present, present)]
        )
        scores[label] += joint["weight"] * bell.logpdf(z)
    return scores


@pytest.mark.parametrize("row", ASKED)
def test_the_parameters_give_the_scores_and_the_contributions_add_up_to_them(served, row):
    scores = by_the_manual(served.get("/model/m/params").json(), row)

    answer = served.ask("m", row, "explain")

    odds = np.exp(scores - scores.max())
    assert_allclose(list(answer["probabilities"].values()), odds / odds.sum(), atol=1e-12)
    parts = [answer["baseline"], *(feature["contributions"] for feature in answer["features"])]
    assert_allclose(np.sum([list(part.values()) for part in parts], axis=0), scores, atol=1e-10)
    assert_allclose(list(answer["scores"].values()), scores, atol=1e-10)
    assert ["joint" in each for each in answer["features"]] == [True] * 4 + [False] * 3
    assert [each["name"] for each in answer["features"] if "missingness" in each] == ["x2"]


def test_statistics_merge_in_any_parts(registry):
    model = registry.version("m").artifact.model
    values, labels = twisted(300, 1, width=7, gaps=0.1)
    values[:, 4:] = np.round(values[:, 4:]) % 2

    whole = fit(learn(model, values.T, labels))
    parts = fit(learn(learn(model, values[:9].T, labels[:9]), values[9:].T, labels[9:]))

    expected = probabilities(Scorer(whole), values)
    assert_allclose(probabilities(Scorer(parts), values), expected, atol=1e-10)
    assert np.abs(probabilities(Scorer(model), values) - expected).max() > 0.01


def test_an_update_learns_a_new_class_in_every_term(registry, tmp_path):
    more = [[*(np.array(row[:4], float) + 100).tolist(), "moon", 9, 0, 3] for row in table(40, 2)]
    registry.run("update", "m", write_csv(tmp_path / "more.csv", NAMES, more))

    answers = registry.predict("m@2", [150, 150, 150, 150, "moon", 9, 0], ASKED[0])

    assert [each["prediction"] for each in answers] == [
        3,
        registry.predict("m", ASKED[0])[0]["prediction"],
    ]


def test_drift_and_the_report_know_every_kind(served):
    served.post("/model/m/predict", json={"observations": [ASKED[1]] * 300})

    assert set(served.get("/model/m/drift").json()["drifted"]) == set(NAMES[:-1])
    report = served.get("/model/m/report").text
    for words in (
        "Bell curves",
        "Categories by",
        "Counts by",
        "gap is evidence",
        "each feature alone",
    ):
        assert words in report
