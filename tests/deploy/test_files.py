"""The deployment files against the product: what no validator of their own formats can see."""

import re
import shutil
import subprocess
import tomllib

import pytest

from gnb.settings import Settings
from tests.support import ROOT, birds, write_csv

PROMETHEUS = ROOT / "deploy/prometheus"


def test_every_variable_is_a_setting():
    files = [ROOT / "Dockerfile", ROOT / "docker-compose.yml", *ROOT.glob("deploy/**/*.*")]
    used = {name for file in files for name in re.findall(r"GNB_(\w+)", file.read_text())}
    assert "API_KEYS" in used
    assert used <= {name.upper() for name in Settings.model_fields}


def test_only_the_compose_file_opens_access():
    assert "GNB_PUBLIC" in (ROOT / "docker-compose.yml").read_text()
    assert "GNB_ALLOWED_HOSTS: gnb," in (ROOT / "docker-compose.yml").read_text()
    for file in (ROOT / "Dockerfile", *ROOT.glob("deploy/**/*.*")):
        assert "GNB_PUBLIC" not in file.read_text()


def test_the_build_sees_what_the_wheel_needs_and_nothing_else():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    needed = {"app", "pyproject.toml", "requirements.txt", "README.md"}
    rules = re.findall(r"(?m)^[^#\n].*", (ROOT / ".dockerignore").read_text())
    assert rules[0] == "*"
    allowed = {rule[1:] for rule in rules if rule.startswith("!")}
    assert allowed == needed | wheel["targets"]["wheel"]["force-include"].keys()


def test_the_jobs_command_publishes(registry, tmp_path):
    header, rows = birds(60)
    table = write_csv(tmp_path / "table.csv", [*header[:-1], "label"], rows)
    arguments = re.search(r"args: \[(.*)\]", (ROOT / "deploy/publish-job.yaml").read_text())[1]
    registry.run(*arguments.replace("/data/table.csv", str(table)).split(", "))
    assert (registry.path / "my-model/1/model.json").is_file()


def test_the_alerts_use_metrics_that_exist(server):
    used = set(re.findall(r"gnb_\w+", (PROMETHEUS / "alerts.yml").read_text()))
    exposed = set(re.findall(r"gnb_\w+", server.get("/metrics").text))
    assert used
    assert used <= exposed


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
@pytest.mark.parametrize("check", ["check config prometheus.yml", "test rules alerts.test.yml"])
def test_promtool_accepts_the_configuration_and_the_alerts_fire_when_they_should(check, tmp_path):
    shutil.copytree(PROMETHEUS, tmp_path, dirs_exist_ok=True)
    (tmp_path / "gnb-key").write_text("key")
    command = ["promtool", *check.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
