"""Real clients against a live server. `.ci/clients` installs them, then gives this file to pytest.

Its name keeps it out of `make test`, which has none of their environments.
"""

import json
import os
import re
import shutil
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from tests.clients.awkward import add_awkward_models
from tests.support import EXAMPLES, ROOT, Registry, birds, environment, serving

CLIENTS = ROOT / "tests/clients"
MANUAL = (ROOT / "docs/python.md").read_text()


def run_in(client, program, *arguments, **variables):
    """Run a program of a client's own environment."""
    programs = ROOT / f".venv-{client}/bin"
    variables["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"  # the generator calls ruff
    command = [programs / program, *arguments]
    subprocess.run(command, env=os.environ | variables, check=True, timeout=600)


@pytest.mark.parametrize("client", ["kserve", "mlserver"])
def test_another_servers_client_works_unchanged(client):
    with serving(EXAMPLES) as server:
        run_in(client, "python", CLIENTS / f"check_{client}.py", server.url)


def test_a_generated_client_can_call_every_route(zoo, tmp_path):
    registry = Registry(shutil.copytree(zoo.path, tmp_path / "models"))
    add_awkward_models(registry)
    with serving(registry.path) as server:
        options = ["--url", f"{server.url}/openapi.json", "--fail-on-warning"]
        options += ["--meta", "none", "--output-path", tmp_path / "gnb_client"]
        run_in("generated", "openapi-python-client", "generate", *options)
        script = CLIENTS / "check_generated.py"
        run_in("generated", "python", script, server.url, PYTHONPATH=str(tmp_path))


@pytest.mark.parametrize("settings", [{}, {"fast_path": "false"}], ids=["default", "no_fast_path"])
def test_javas_client_works_with_its_defaults(settings):
    with serving(EXAMPLES, **settings) as server:
        subprocess.run(["java", CLIENTS / "CheckJava.java", server.url], check=True, timeout=300)


def test_the_manuals_lines_for_spark_give_the_answers_of_gnb_predict(registry, tmp_path):
    header, rows = birds(3000)
    names = {"auk": "great auk", "gull": "gull v1.0", "tern": "tern"}
    rows = [[*row[:-1], names[row[-1]]] for row in rows]
    registry.train("churn", header, rows, "--unsure-below", "0.7")
    for at, row in enumerate(rows):
        row[at % 5] = "" if at % 7 == 0 else row[at % 5]
    lines = re.search(r"## On Spark.*?```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    (tmp_path / "score.py").write_text(lines)
    (tmp_path / "rows.json").write_text(json.dumps([header, rows]))
    (packages,) = ROOT.glob(".venv-spark/lib/*/site-packages")
    variables = {
        "PYTHONPATH": str(packages),  # beside our own environment, which the workers need too
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    command = [sys.executable, CLIENTS / "check_spark.py"]
    subprocess.run(command, cwd=tmp_path, env=environment() | variables, check=True, timeout=600)

    registry.run("predict", "churn", tmp_path / "customers", "-o", tmp_path / "ours.parquet")
    ours, theirs = (
        pq.read_table(tmp_path / name).sort_by("id") for name in ("ours.parquet", "scored")
    )
    assert theirs.column_names == ours.column_names and "probability_gull v1.0" in ours.column_names
    for name in ours.column_names:
        expected = ours[name].to_pylist()
        expected = pytest.approx(expected, abs=1e-12) if "probability" in name else expected
        assert theirs[name].to_pylist() == expected, name
    folders = ("customers", "scored", "by_coast")
    scores = [registry.json("evaluate", "churn", tmp_path / name) for name in folders]
    assert scores[0]["rows"] == 3000
    assert scores[0]["confusion"] == scores[1]["confusion"] == scores[2]["confusion"]
