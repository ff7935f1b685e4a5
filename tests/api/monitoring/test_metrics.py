import shutil
import subprocess

import pytest

from tests.api.watching import samples, total
from tests.support import ROOT, SETOSA, serving, wait_until

IN_MILLIMETRES = [63, 29, 56, 18]


@pytest.fixture
def fresh(examples):
    with serving(examples.path) as server:
        yield server


def test_rows_are_counted_by_version_and_class_in_every_form(fresh):
    assert total(fresh, "gnb_predictions_total") == 0
    row = list(SETOSA.values())
    fresh.ask("iris", SETOSA)
    fresh.ask("iris@1", SETOSA, "explain")
    fresh.post("/predict", json={"model": "iris@latest", "observations": [row, IN_MILLIMETRES]})
    fresh.post("/model/iris/predict", json={"observations": [row] * 30_000})
    fresh.post("/model/iris/predict", json={"observations": []})
    fresh.post("/model/iris/predict", json={"observations": [row, [1]]})
    for accept in ("application/json", "text/csv"):
        headers = {"content-type": "text/csv", "accept": accept}
        fresh.post("/model/iris/predict", content="5.0,3.2,1.5,0.3\n", headers=headers)
    iris = {"model": "iris", "version": "1"}
    assert total(fresh, "gnb_predictions_total", **iris, **{"class": "setosa"}) == 30_005
    assert total(fresh, "gnb_predictions_total", **iris, **{"class": "virginica"}) == 1
    assert total(fresh, "gnb_predictions_total") == 30_006
    assert total(fresh, "gnb_outliers_total", **iris) == 1

    route = {"route": "/model/{reference}/predict"}
    assert total(fresh, "gnb_requests_total", **route, status="200") == 4
    assert total(fresh, "gnb_requests_total", **route, status="422") == 1
    assert total(fresh, "gnb_request_duration_seconds_bucket", **route, le="+Inf") == 5
    assert total(fresh, "gnb_request_duration_seconds_sum", **route) > 0


def test_nothing_that_a_client_types_becomes_a_label(server):
    for path in ("/zzz", "/model/zzz", "/model/iris@zzz/params", "/static/zzz", "/models?zzz"):
        server.get(path, headers={"x-request-id": "zzz", "user-agent": "zzz"})
    server.request("PATCH", "/model/zzz/drift")
    server.post("/model/zzz/predict", json={"observation": SETOSA})
    server.post("/predict", json={"model": "zzz", "observation": SETOSA})
    server.post("/model/iris/predict", json={"observation": {"zzz": 1}})
    server.ask("birds", [40, 190, 30, "zzz", "yes"])
    assert total(server, "gnb_requests_total", route="other", status="404") >= 1
    assert not [each for each in samples(server) if "zzz" in str(each.labels)]


def test_loaded_versions_and_load_failures_follow_the_registry(examples, fresh):
    assert total(fresh, "gnb_version_loaded", model="iris", version="1") == 1
    assert total(fresh, "gnb_load_failures_total") == total(fresh, "gnb_model_problems") == 0
    examples.run("promote", "diabetes@2")
    production = {"model": "diabetes", "alias": "production"}
    wait_until(lambda: total(fresh, "gnb_alias_version", **production) == 2)
    assert total(fresh, "gnb_version_loaded", model="diabetes", version="2") == 1

    (examples.path / "iris/1/model.json").write_text("{")
    wait_until(lambda: total(fresh, "gnb_load_failures_total") >= 1)


def test_a_damaged_summary_does_not_stop_the_counting(examples, fresh):
    (examples.path / "iris/1/summary.json").write_text("{")
    fresh.ask("iris", SETOSA)
    assert total(fresh, "gnb_predictions_total") == 1
    assert fresh.get("/model/iris/drift").status_code == 503


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_promtool_accepts_the_output(server):
    for name in ("odd", "flags", "birds"):
        row = [each["example"] for each in server.get(f"/model/{name}").json()["features"]]
        server.post(f"/model/{name}/predict", json={"observations": [row] * 200})
    text = server.get("/metrics").text
    assert "élevé" in text
    assert r'feature="a \"b\""' in text
    result = subprocess.run(
        ["promtool", "check", "metrics"], input=text.encode(), capture_output=True
    )
    assert result.returncode == 0, result.stderr


def test_every_metric_is_documented(server):
    page, lines = (ROOT / "docs/monitoring.md").read_text(), server.get("/metrics").text.split("\n")
    names = [line.split()[2] for line in lines if line.startswith("# TYPE")]
    assert names
    assert [name for name in names if f"`{name}`" not in page] == []
