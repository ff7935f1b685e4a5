"""A running server, while its registry changes and breaks."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest

from gnb.errors import Damaged
from gnb.registry import catalog, files, loaded
from tests.api.watching import total
from tests.support import SETOSA, birds, probabilities, serving, wait_until

PATIENT = [2, 140, 70, 30, 120, 33, 0.5, 40]


@pytest.fixture
def live(examples):
    with serving(examples.path, poll_seconds=0.05) as server:
        yield server


def served(server, reference="diabetes"):
    reply = server.post(f"/model/{reference}/predict", json={"observation": PATIENT})
    return reply.json().get("version", reply.status_code)


def problems(server, name="diabetes"):
    return next(m["problems"] for m in server.get("/models").json()["models"] if m["name"] == name)


def test_promotions_under_load_fail_no_request_and_mix_no_versions(examples):
    expected = {
        n: probabilities(examples.version(f"diabetes@{n}").scorer, [PATIENT])[0, 1] for n in (1, 2)
    }
    seen, done = [], threading.Event()

    def load(url):
        with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
            while not done.is_set():
                answer = (
                    client.post("/model/diabetes/predict_proba", json={"observation": PATIENT})
                    .raise_for_status()
                    .json()
                )
                assert answer["probabilities"]["diabetes"] == pytest.approx(
                    expected[answer["version"]], abs=1e-12
                )
                seen.append(answer["version"])

    with (
        serving(examples.path, workers=2, poll_seconds=0.02) as server,
        ThreadPoolExecutor(4) as pool,
    ):
        clients = [pool.submit(load, server.url) for _ in range(4)]
        try:
            for _ in range(25):
                examples.run("promote", "diabetes@2")
                wait_until(lambda: seen[-8:] == [2] * 8)
                examples.run("rollback", "diabetes")
                wait_until(lambda: seen[-8:] == [1] * 8)
        finally:
            done.set()
            for client in clients:
                client.result()
    assert abs(expected[1] - expected[2]) > 1e-3


def test_new_models_versions_and_aliases_are_taken_up_with_their_docs(examples, live):
    assert "/model/birds/predict" not in live.get("/openapi.json").json()["paths"]

    examples.train("birds", *birds(), "--method", "plain")
    examples.run("promote", "diabetes@2", "--alias", "staging")

    wanted = {"/model/birds/predict", "/model/diabetes@staging/predict"}
    wait_until(lambda: wanted <= live.get("/openapi.json").json()["paths"].keys())
    assert (served(live), served(live, "diabetes@staging"), served(live, "diabetes@latest")) == (
        1,
        2,
        2,
    )
    examples.run("unalias", "diabetes@staging")
    examples.run("delete", "diabetes@2")
    wait_until(lambda: served(live, "diabetes@2") == 404)


def truncate(path):
    path.write_bytes(path.read_bytes()[:500])


def edit(path):
    path.write_text(path.read_text().replace('"weight": 1.0', '"weight": 2.0', 1))


def from_the_future(path):
    path.write_text(json.dumps({"format": 99}))


def leave_only_the_pickle(path):
    path.unlink()


def empty_the_folder(path):
    for file in path.parent.iterdir():
        file.unlink()


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (truncate, "not whole JSON"),
        (edit, "checksum"),
        (from_the_future, "Upgrade"),
        (leave_only_the_pickle, "gnb import diabetes/2/model.joblib --name diabetes --trust"),
        (empty_the_folder, "cannot be read"),
    ],
)
def test_a_damaged_version_answers_503_and_is_never_replaced(examples, damage, reason):
    examples.run("promote", "diabetes@2")
    damage(examples.path / "diabetes/2/model.json")

    with serving(examples.path) as server:
        for reference in ("diabetes", "diabetes@2", "diabetes@latest"):
            reply = server.post(f"/model/{reference}/predict", json={"observation": PATIENT})
            assert reply.status_code == 503 and reason in reply.json()["detail"]
        assert reason in problems(server)["2"] and reason in examples.run("list").stdout
        assert str(examples.path) not in server.get("/models").text
        assert (served(server, "diabetes@1"), server.get("/ready").status_code) == (1, 200)


def test_a_corrupt_new_version_leaves_the_old_one_serving_until_it_is_whole(examples, live):
    source, copy = examples.path / "diabetes/2", examples.path / "diabetes/3"
    copy.mkdir()
    (copy / files.MODEL).write_bytes((source / files.MODEL).read_bytes()[:500])
    (examples.path / "diabetes/aliases.json").write_text('{"aliases": {"production": 3}}')

    wait_until(lambda: "stays on version 1" in problems(live).get("production", ""))
    assert (served(live), served(live, "diabetes@3")) == (1, 503)
    shutil.copytree(source, copy, dirs_exist_ok=True)
    wait_until(lambda: served(live) == 3 and not problems(live))


def test_what_is_loaded_outlives_damage_to_its_files(examples, live):
    truncate(examples.path / "diabetes/1/model.json")
    (examples.path / "diabetes/aliases.json").write_text("{")

    wait_until(lambda: {"1", "aliases.json"} <= problems(live).keys())

    assert served(live) == 1
    with serving(examples.path) as restarted:
        assert (served(restarted), served(restarted, "diabetes@2")) == (503, 2)


@pytest.mark.parametrize("leaves_a_folder", [False, True])
def test_a_registry_that_vanishes_for_a_while_stops_nothing(examples, live, leaves_a_folder):
    away = examples.path.rename(examples.path.with_name("away"))
    if leaves_a_folder:
        examples.path.mkdir()

    assert {served(live) for _ in range(200)} == {1}
    assert (served(live, "diabetes@2"), live.get("/ready").status_code) == (503, 200)
    away.replace(examples.path)
    examples.run("promote", "diabetes@2")
    wait_until(lambda: served(live) == 2)


def test_a_bare_pickle_is_reported_with_a_command_that_works(examples, registry, monkeypatch):
    (registry.path / "old").mkdir(parents=True)
    shutil.copy(examples.path / "iris/1/model.joblib", registry.path / "old")

    with serving(registry.path, poll_seconds=0.05) as server:
        assert (server.get("/ready").status_code, server.get("/health").status_code) == (503, 200)
        advice = server.get("/model/old").json()["detail"]
        monkeypatch.chdir(registry.path)
        registry.run(*advice.partition(": gnb ")[2].split())

        wait_until(lambda: server.get("/ready").status_code == 200)
        assert server.ask("old", list(SETOSA.values()))["prediction"] == "setosa"


def test_old_versions_load_on_first_use_and_a_removed_model_is_forgotten(examples, monkeypatch):
    view = catalog.Catalog(examples.path)
    view.describe_all()
    assert "diabetes@2" not in map(str, view.loaded())
    assert view.get("diabetes@2") in view.loaded()

    shutil.rmtree(examples.path / "diabetes")
    view.refresh()
    assert view.get("diabetes").number == 1
    monkeypatch.setattr(catalog, "FORGET_AFTER_SECONDS", 0)
    view.refresh()
    assert sorted(map(str, view.loaded())) == ["asthma@1", "iris@1"]


def add_versions(examples, last):
    for number in range(2, last + 1):
        shutil.copytree(examples.path / "iris/1", examples.path / f"iris/{number}")


def loaded_numbers(view):
    return sorted(version.number for version in view.loaded() if version.name == "iris")


def test_a_model_that_is_removed_and_trained_anew_is_served_as_a_fresh_server_would(examples, live):
    examples.run("promote", "diabetes@2")
    wait_until(lambda: served(live) == served(live, "diabetes@latest") == 2)

    shutil.rmtree(examples.path / "diabetes")
    examples.train("diabetes", *birds(), "--method", "plain")

    wait_until(lambda: live.get("/model/diabetes@latest").json().get("target") == "species")
    assert (served(live, "diabetes@2"), live.get("/model/diabetes").json()["versions"]) == (
        404,
        [1],
    )


def test_an_aliased_version_outlives_its_folder_only_for_a_while(examples, monkeypatch):
    examples.run("promote", "diabetes@2")
    view = catalog.Catalog(examples.path)

    shutil.rmtree(examples.path / "diabetes/2")
    view.refresh()
    assert view.get("diabetes").number == 2 and "is gone" in view.entries["diabetes"].problems["2"]
    monkeypatch.setattr(catalog, "FORGET_AFTER_SECONDS", 1e-9)
    view.refresh()

    assert view.describe_all() == catalog.Catalog(examples.path).describe_all()
    assert view.get("diabetes@latest").number == 1


def test_promoted_versions_are_unloaded_and_their_totals_stay(examples, live):
    add_versions(examples, 10)

    for number in range(1, 11):
        examples.run("promote", f"iris@{number}")
        wait_until(lambda n=number: live.ask("iris", SETOSA)["version"] == n)
        assert total(live, "gnb_predictions_total", model="iris", version=str(number)) > 0

    wait_until(lambda: total(live, "gnb_version_loaded", model="iris") == 1 + loaded.IDLE_VERSIONS)
    assert total(live, "gnb_predictions_total", model="iris", version="1") > 0
    assert total(live, "gnb_drift_window_rows", model="iris", version="1") == 0
    assert live.ask("iris@1", SETOSA)["prediction"] == "setosa"


def test_versions_in_use_stay_loaded_within_a_bound(examples, monkeypatch):
    add_versions(examples, 50)
    view = catalog.Catalog(examples.path)

    for number in range(50, 1, -1):
        view.get(f"iris@{number}")
    view.refresh()
    assert loaded_numbers(view) == list(range(1, 34))
    monkeypatch.setattr(loaded, "IN_USE_SECONDS", 0)
    view.refresh()
    assert loaded_numbers(view) == [1, 2, 3, 4]


@pytest.mark.parametrize("name", ["model.json", "summary.json"])
def test_a_damaged_file_is_parsed_again_only_when_it_changes(examples, monkeypatch, name):
    view, parsed = catalog.Catalog(examples.path), []
    version, path = view.get("diabetes@2"), examples.path / "diabetes/2" / name
    sound, read_json = path.read_bytes(), files.read_json
    monkeypatch.setattr(files, "read_json", lambda *a: parsed.append(a[0]) or read_json(*a))

    def use():
        view.refresh()
        with suppress(Damaged):
            return version.summary and not view.describe("diabetes")["problems"]

    truncate(path)
    assert not any(use() for _ in range(5)) and parsed.count(path) == 1
    path.write_bytes(sound)
    assert use()


def test_repeated_descriptions_need_a_key_and_follow_a_promotion_at_once(examples):
    paths = ["/models", "/model/diabetes", "/model/diabetes/params"]
    with serving(examples.path, api_keys="k") as server:
        for path in paths:
            first, again = (server.get(path, headers={"x-api-key": "k"}) for _ in range(2))
            assert first.content == again.content and set(first.headers) == set(again.headers)
            assert server.get(path).status_code == 401
            assert server.post(path, headers={"x-api-key": "k"}).status_code == 405
        server.headers["x-api-key"] = "k"
        assert total(server, "gnb_requests_total", route="/models", status="200") == 2

        other = 3 - server.get(paths[1]).json()["version"]
        examples.run("promote", f"diabetes@{other}", "--force")
        wait_until(
            lambda: server.get(paths[0]).json()["models"][1]["aliases"]["production"] == other
        )

        assert [server.get(path).json()["version"] for path in paths[1:]] == [other, other]
