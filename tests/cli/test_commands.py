import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from gnb.api.server.runner import _listen
from gnb.settings import Settings
from tests.support import GNB, SETOSA, birds, environment, running, serving, wait_until, write_csv


def gnb(*arguments, cwd, **settings):
    command = [GNB, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=environment(**settings), capture_output=True, text=True, timeout=120
    )


def test_without_a_registry_reading_commands_use_the_packaged_examples(tmp_path):
    listed = json.loads(gnb("list", "--json", cwd=tmp_path).stdout)

    assert {"asthma", "diabetes", "iris"} <= {model["name"] for model in listed["models"]}
    assert "no registry at models" in gnb("promote", "diabetes@2", cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_a_server_started_before_the_first_training_takes_it_up(tmp_path):
    with running([GNB, "serve", "--port", "0"], cwd=tmp_path) as server:
        assert server.ask("iris", SETOSA)["prediction"] == "setosa"
        trained = gnb(
            "train",
            write_csv(tmp_path / "My Birds (2).csv", *birds()),
            "--target",
            "species",
            cwd=tmp_path,
        )

        assert "Published my-birds-2@1" in trained.stdout
        wait_until(lambda: server.get("/model/my-birds-2").status_code == 200)
        assert "Loaded " in server.log and "iris@1" in server.log
        listed = server.get("/models").json()["models"]
        assert [(model["name"], model["problems"]) for model in listed] == [("my-birds-2", {})]
        assert server.get("/model/iris").status_code == 404
        assert "cannot be loaded" not in server.log


def test_a_server_with_no_models_says_how_to_make_one(tmp_path):
    with serving(tmp_path) as server:
        assert f"There are no models in {tmp_path} yet." in server.log
        assert "gnb train" in server.log and "Loaded" not in server.log


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["list", "--registry", "nowhere"], {}, "no registry at nowhere"),
        (["serve"], {"registry": "nowhere"}, "no registry at nowhere"),
        (["show", "irs"], {}, "Did you mean 'iris'?"),
        (["show", "iris@7"], {}, "Versions: 1"),
        (["show", "../iris"], {}, "no model named"),
        (["predict", "iris", "nothing.csv"], {}, "does not exist"),
        (["serve", "--host", "0.0.0.0", "--port", "0"], {}, "GNB_API_KEYS"),
        (["serve", "--host", "0.0.0.0", "--port", "0"], {"api_keys": " , "}, "GNB_API_KEYS"),
        (["serve"], {"port": "tcp://x"}, "GNB_PORT is wrong"),
        (["serve", "--workers", "0"], {}, "--workers is wrong"),
    ],
)
def test_a_mistake_gets_one_message_and_no_traceback(tmp_path, arguments, settings, message):
    result = gnb(*arguments, cwd=tmp_path, **settings)

    assert (result.returncode != 0, result.stdout) == (True, "")
    assert message in result.stderr and "Traceback" not in result.stderr


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = gnb("serve", "--port", taken.getsockname()[1], cwd=tmp_path)

    assert "Cannot listen on 127.0.0.1" in result.stderr


def test_a_later_version_is_shown_beside_production_and_waits_for_promotion(registry, tmp_path):
    file = write_csv(tmp_path / "birds.csv", *birds())
    registry.run("train", file, "--target", "species", "--method", "plain")

    second = registry.run("train", file, "--target", "species")

    for heading in (
        "Production (birds@1)",
        "Stock GaussianNB",
        "Commonest class",
        "Calibration error",
        "Precision",
    ):
        assert heading in second.stdout
    assert f"gnb promote birds@2 --registry {registry.path}" in second.stderr
    assert registry.version("birds").number == 1
    registry.run("train", file, "--target", "species", "--method", "plain", "--promote")
    assert registry.version("birds").number == 3


def test_a_file_named_like_another_model_asks_for_a_name(examples, tmp_path):
    file = write_csv(tmp_path / "Iris.csv", *birds())

    assert "--name" in examples.refused("train", file, "--target", "species")
    assert examples.json("train", file, "--target", "species", "--name", "iris")["version"] == 2


def test_show_says_why_there_is_no_joblib_file(zoo):
    assert (
        "only Gaussian features, and these are not: coast, ringed"
        in zoo.run("show", "birds").stdout
    )


def test_a_files_text_cannot_drive_the_terminal(registry, tmp_path):
    file = write_csv(
        tmp_path / "t.csv", ["\x1b]0;x\x07", "y"], [[1, "a"], [2, "a"], [5, "b"], [6, "b"]]
    )

    assert "\x1b" not in registry.run("train", file, "--target", "y").output


def test_help_loads_no_heavy_library():
    check = "import sys, gnb.cli; print({'numpy', 'pydantic', 'pyarrow'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


@pytest.mark.parametrize("command", [["examples"], ["list"], ["serve"], ["promote", "iris@1"]])
def test_a_url_is_no_registry(tmp_path, command):
    by_flag = gnb(*command, "--registry", "s3://bucket/models", cwd=tmp_path)
    by_variable = gnb(*command, cwd=tmp_path, registry="gs://bucket")

    assert "s3:// starts a URL" in by_flag.stderr and "gs:// starts a URL" in by_variable.stderr
    assert by_flag.returncode == by_variable.returncode == 1 and not list(tmp_path.iterdir())


def test_a_tilde_in_the_registry_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    file = write_csv(tmp_path / "birds.csv", *birds(30))

    gnb("train", file, "--target", "species", "--registry=~/models", cwd=tmp_path)

    assert (tmp_path / "home/models/birds/1").is_dir()


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="there is no IPv6")
def test_listening_on_all_ipv6_addresses_includes_ipv4():
    with _listen(Settings(host="::", port=0, api_keys="k")) as listener:
        socket.create_connection(("127.0.0.1", listener.getsockname()[1])).close()


@pytest.mark.parametrize("as_pid_1", [False, True])
def test_sigterm_ends_a_command_and_leaves_no_half_written_file(tmp_path, as_pid_1):
    prefix = ["unshare", "--pid", "--fork", "--kill-child"] * as_pid_1
    if as_pid_1 and subprocess.run(f"{' '.join(prefix)} true", shell=True).returncode:
        pytest.skip("a PID namespace cannot be made here")
    command = [*prefix, GNB, "predict", "iris", "/dev/stdin", "-o", "out.csv"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(), stdin=subprocess.PIPE) as run:
        wait_until(lambda: list(tmp_path.iterdir()))
        children = Path(f"/proc/{run.pid}/task/{run.pid}/children")

        os.kill(int(children.read_text()) if as_pid_1 else run.pid, signal.SIGTERM)

        assert run.wait(20) == 143 and not list(tmp_path.iterdir())
