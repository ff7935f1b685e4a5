"""The route that gives the playground its bell curves."""

import numpy as np
import pytest

from tests.support import serving


def curves(server, reference, **query):
    return server.get(f"/model/{reference}/curves", params=query)


def test_curves_are_the_densities_of_the_parameters(server):
    reply = curves(server, "iris", feature="petal_width").json()
    params = server.get("/model/iris/params").json()
    assert list(reply["curves"]) == params["classes"]
    for curve, theta, var in zip(
        reply["curves"].values(), params["theta"], params["var"], strict=True
    ):
        squares = np.square(np.array(curve["values"]) - theta[3])
        normal = np.exp(-squares / (2 * var[3])) / np.sqrt(2 * np.pi * var[3])
        assert curve["densities"] == pytest.approx(normal)


def test_range_is_round_and_covers_the_classes_not_asked_for(server):
    reply = curves(server, "diabetes@2", feature="Glucose").json()
    assert reply["range"] == {"min": 28, "max": 289, "step": 1}
    for name, curve in reply["curves"].items():
        alone = curves(server, "diabetes@2", feature="Glucose", classes=name).json()
        assert (alone["range"], alone["curves"]) == (reply["range"], {name: curve})


def test_classes_are_named_as_in_probabilities(server):
    assert list(curves(server, "flags", classes="true").json()["curves"]) == ["true"]


@pytest.mark.parametrize(("model", "feature"), [("birds", "coast"), ("mail", "money")])
def test_categories_and_counts_have_none(server, model, feature):
    reply = curves(server, model, feature=feature).json()
    assert (reply["range"], reply["curves"]) == (None, {})


@pytest.mark.parametrize(("key", "known"), [("feature", "petal_width"), ("classes", "setosa")])
def test_unknown_name_is_answered_with_the_known_ones(server, key, known):
    reply = curves(server, "iris", **{key: "rose"})
    assert reply.status_code == 404
    assert "'rose'" in reply.text and known in reply.text


def test_reply_holds_at_most_ten_classes(registry):
    rows = [[at % 14 + at / 100, f"c{at % 14}"] for at in range(140)]
    registry.train("many", ["x", "label"], rows, "--method", "plain")
    with serving(registry.path) as server:
        assert len(curves(server, "many").json()["curves"]) == 10
        refused = curves(server, "many", classes=[f"c{at}" for at in range(11)])
    assert refused.status_code == 422
    assert "at most 10" in refused.json()["detail"][0]["msg"]
