import numpy as np
import pytest

from tests.api.watching import total
from tests.support import SETOSA, birds, serving, wait_until

HEADER, TRAINING = birds(600)


def usual(rows, seed):
    return [[None if cell == "" else cell for cell in row[:-1]] for row in birds(rows, seed)[1]]


def with_longer_wings(rows):
    return [[beak, wing + 9, *rest] for beak, wing, *rest in rows]


def send(server, rows, at_once=100):
    for start in range(0, len(rows), at_once):
        body = {"observations": rows[start : start + at_once]}
        assert server.post("/model/birds/predict", json=body).status_code == 200


def report(server, reference="birds"):
    return server.get(f"/model/{reference}/drift").json()


@pytest.fixture
def aviary(registry, tmp_path):
    registry.train("birds", HEADER, TRAINING, "--method", "plain")
    with serving(registry.path, state_dir=tmp_path / "state") as server:
        yield server


def test_under_200_rows_it_says_so_and_lists_nothing(aviary):
    assert (report(aviary)["rows"], report(aviary)["drifted"]) == (0, [])
    rows = [[beak + 100, *rest] for beak, *rest in usual(200, 1)]
    send(aviary, rows[:199])
    assert (report(aviary)["rows"], report(aviary)["drifted"]) == (199, [])
    assert "200" in report(aviary)["note"]
    send(aviary, rows[199:])
    assert (report(aviary)["note"], report(aviary)["drifted"]) == (None, ["beak"])


def test_drift_is_named_exported_and_clears_again(aviary):
    send(aviary, usual(1_000, 1))
    assert report(aviary)["drifted"] == []
    send(aviary, with_longer_wings(usual(1_000, 2)))
    assert report(aviary)["drifted"] == ["wing"]
    assert total(aviary, "gnb_feature_drifted", model="birds", feature="wing") == 1
    assert total(aviary, "gnb_feature_drifted") == 1
    assert total(aviary, "gnb_feature_drift_distance", feature="wing") > 0.1
    send(aviary, usual(2_000, 3))
    assert report(aviary)["drifted"] == []
    assert total(aviary, "gnb_feature_drifted") == 0
    assert 1_000 <= total(aviary, "gnb_drift_window_rows") < 3_000


def test_missing_rates_unknown_categories_and_the_class_mix_are_reported(aviary):
    rows = [[None, wing, mass, "south", ringed] for _, wing, mass, _, ringed in usual(400, 1)]
    answers = aviary.post("/model/birds/predict", json={"observations": rows}).json()["predictions"]
    found = report(aviary)
    beak, _, mass, coast, _ = found["features"]
    assert found["drifted"] == ["beak", "coast"]
    assert (beak["missing_rate"], beak["training_missing_rate"]) == (1, 0)
    assert mass["missing_rate"] == np.mean([row[2] is None for row in rows])
    assert dict(zip(coast["bins"], coast["live"], strict=True))["(unknown)"] == 1
    assert all(len(each["bins"]) == len(each["live"]) for each in found["features"])
    for each in found["classes"]:
        assert each["predicted"] == answers.count(each["name"]) / 400
        assert each["training"] == [row[-1] for row in TRAINING].count(each["name"]) / 600


def test_a_large_sorted_batch_is_sampled_from_end_to_end(aviary):
    send(aviary, sorted(usual(20_000, 1), key=lambda row: row[0]), at_once=20_000)
    assert (report(aviary)["rows"], report(aviary)["drifted"]) == (1_000, [])


def test_each_version_has_its_own_window(aviary, registry):
    send(aviary, usual(300, 1))
    registry.train("birds", HEADER, TRAINING, "--method", "plain")
    wait_until(lambda: "rows" in report(aviary, "birds@2"))
    assert (report(aviary, "birds@1")["rows"], report(aviary, "birds@2")["rows"]) == (300, 0)


def test_counts_are_kept_and_never_observations(aviary, tmp_path):
    send(aviary, [[41.987654, 190, 30, "atlantis", "yes"]])
    assert report(aviary)["rows"] == 1
    kept = "".join(file.read_text() for file in (tmp_path / "state").glob("*.json"))
    assert "birds" in kept
    assert "41.98" not in kept
    assert "atlantis" not in kept


def test_a_quiet_worker_does_not_keep_old_rows_in_the_window(aviary, registry, tmp_path):
    with serving(registry.path, state_dir=tmp_path / "state") as quiet:
        send(quiet, [[beak + 100, *rest] for beak, *rest in usual(190, 1)])
        assert report(quiet)["rows"] == 190
        send(aviary, usual(1_000, 2))
        assert report(aviary)["drifted"] == []
        send(quiet, usual(1, 3))
        assert report(quiet)["drifted"] == []


def test_trials_are_answered_but_not_counted(examples):
    body = {"observations": [SETOSA] * 300}
    with serving(examples.path) as server:
        tried = server.post("/model/iris/predict", json=body, headers={"X-Gnb-Trial": "true"})
        assert server.get("/model/iris/drift").json()["rows"] == 0
        assert total(server, "gnb_predictions_total") == 0

        real = server.post("/model/iris/predict", json=body, headers={"X-Gnb-Trial": "false"})
        assert server.get("/model/iris/drift").json()["rows"] == 300
        assert tried.json() == real.json()
