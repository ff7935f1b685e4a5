"""`/explain` and `/params` account for every served probability."""

import json
import math
import signal
import socket
from contextlib import ExitStack
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

from tests.api.watching import connect, head, until_closed
from tests.support import SETOSA, rounded, serving

MODELS = ["iris", "diabetes@2", "tuned", "birds", "mail", "numbered"]


def observations(server, reference):
    def cells(feature):
        if feature["type"] == "categorical":
            return st.sampled_from([None, "unheard of", *feature["categories"]])
        return st.none() | st.just(0) | st.floats(0, 4).map(lambda by: by * feature["example"])

    return st.tuples(*map(cells, server.get(f"/model/{reference}").json()["features"])).map(list)


def by_hand(params, row):
    """What a client would write from the manual."""
    scores, gaussian = np.log(params["class_prior"]) + params["bias"], -1
    for feature, value in zip(params["features"], row, strict=True):
        gaussian += feature["type"] == "gaussian"
        if value is None or value in feature.get("missing_values", ()):
            continue
        if feature["type"] == "gaussian":
            if bend := feature["transform"]:
                value = stats.yeojohnson((value - bend["center"]) / bend["scale"], bend["power"])
                value = (value - bend["post_center"]) / bend["post_scale"]
            theta, var = (np.array(params[name])[:, gaussian] for name in ("theta", "var"))
            scores += feature["weight"] * stats.norm.logpdf(value, theta, np.sqrt(var))
        elif feature["type"] == "count":
            scores += feature["weight"] * value * np.log(feature["frequencies"])
        elif value in feature["categories"]:
            scores += (
                feature["weight"]
                * np.log(feature["frequencies"])[:, feature["categories"].index(value)]
            )
    return special.softmax(scores)


@pytest.mark.parametrize("reference", MODELS)
@settings(max_examples=40)
@given(data=st.data())
def test_the_terms_and_the_parameters_give_the_served_probabilities(server, reference, data):
    row = data.draw(observations(server, reference))

    served, explained = server.ask(reference, row), server.ask(reference, row, "explain")

    assert served.items() <= explained.items()
    shares = list(served["probabilities"].values())
    scores = [
        start + sum(f["contributions"][label] for f in explained["features"])
        for label, start in explained["baseline"].items()
    ]
    assert_allclose(scores, list(explained["scores"].values()))
    assert_allclose(special.softmax(scores), shares, atol=1e-9)
    assert_allclose(
        by_hand(server.get(f"/model/{reference}/params").json(), row), shares, atol=1e-9
    )
    all_missing = all(feature["missing"] for feature in explained["features"])
    assert served["outlier"] == (
        all_missing or any(feature["outlier"] for feature in explained["features"])
    )


def test_the_steps_by_hand_of_the_worked_examples(registry):
    heights = [
        [170, "Male"],
        [180, "Male"],
        [175, "Male"],
        [155, "Female"],
        [160, "Female"],
        [165, "Female"],
    ]
    petals = [[x, "setosa" if x < 2 else "versicolor"] for x in (1.4, 1.3, 1.5, 4.5, 4.7, 4.6)]
    registry.train("people", ["height", "sex"], heights, "--method", "plain")
    registry.train("petals", ["petal", "species"], petals, "--method", "plain")

    with serving(registry.path) as server:
        person, flower = (
            server.ask("people", [172], "explain"),
            server.ask("petals", [1.6], "explain"),
        )

    steps = person["features"][0]
    assert (person["prior"], steps["mean"]) == (
        {"Female": 0.5, "Male": 0.5},
        {"Female": 160, "Male": 175},
    )
    assert steps["deviation"]["Male"] == pytest.approx(math.sqrt(50 / 3))
    assert steps["density"] == pytest.approx({"Male": 0.0745978, "Female": 0.0012997}, abs=1e-7)
    assert flower["features"][0]["density"]["setosa"] == pytest.approx(0.24326, abs=1e-5)


def test_it_names_what_was_missing_what_was_far_and_what_decided(server):
    answer = server.ask("iris", SETOSA | {"sepal_width": 32, "sepal_length": None}, "explain")

    assert [f["name"] for f in answer["features"] if f["missing"]] == ["sepal_length"]
    assert [f["name"] for f in answer["features"] if f["outlier"]] == ["sepal_width"]
    assert (answer["prediction"], answer["supporting"][0]) == ("setosa", "sepal_width")
    assert answer["runner_up"] != "setosa"


def test_rows_that_arrive_together_are_explained_as_they_are_alone(server):
    rows = [[5.0, 3.2, 1.5, 0.3], [6.3, None, 5.0, 1.6], [6.0, 3.0, 99, 1.0], [None] * 4]
    asked = list(product(rows, ["explain", "predict_proba"]))
    alone = [server.ask("iris", row, action) for row, action in asked]

    with ExitStack() as stack:
        clients = [stack.enter_context(connect(server)) for _ in alone]
        server.process.send_signal(signal.SIGSTOP)  # so that it reads them all in one turn
        try:
            for client, (row, action) in zip(clients, asked, strict=True):
                body = json.dumps({"observation": row}).encode()
                client.sendall(head(len(body)).replace(b"predict_proba", action.encode()) + body)
                client.shutdown(socket.SHUT_WR)
        finally:
            server.process.send_signal(signal.SIGCONT)
        together = [until_closed(client).partition(b"\r\n\r\n")[2] for client in clients]

    assert list(map(rounded, together)) == [rounded(json.dumps(each)) for each in alone]


def test_a_category_shows_its_frequency(server):
    coast = server.ask("birds", [42, 200, 30, "East", "no"], "explain")["features"][3]

    assert coast["value"] == "East" and coast["frequency"]["gull"] > 0.6
    assert coast["contributions"]["gull"] == pytest.approx(
        coast["weight"] * math.log(coast["frequency"]["gull"])
    )
