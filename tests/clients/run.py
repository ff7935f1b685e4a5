"""Real clients against a live server. `.ci/clients` installs them, then gives this file to pytest.

Its name keeps it out of `make test`, which has none of their environments.
"""

import os
import shutil
import subprocess

import pytest

from tests.clients.awkward import add_awkward_models
from tests.support import EXAMPLES, ROOT, Registry, serving

CLIENTS = ROOT / "tests/clients"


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
