"""Two replicas behind a real nginx that runs deploy/nginx.conf, with only its ports changed."""

import os
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx2
import pytest

from tests.api.watching import batch, total
from tests.support import EXAMPLES, ROOT, serving, wait_until

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
KEY = {"x-api-key": "k"}
PATIENT = [2, 120, 70, 25, 100, 31.5, 0.4, 33]

pytestmark = pytest.mark.skipif(not NGINX, reason="nginx is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def proxy(folder, first_port, second_port):
    port, site = free_port(), (ROOT / "deploy/nginx.conf").read_text()
    for shipped, ours in {8001: first_port, 8002: second_port, 8080: port}.items():
        site = site.replace(f":{shipped} ", f":{ours} ").replace(f":{shipped};", f":{ours};")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"user {'root' if os.getuid() == 0 else 'nobody'};"
        f"http {{ access_log off; {scratch}\n{site} }}"
    )
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: is_listening(port))
            url = f"http://127.0.0.1:{port}/gnb"
            with httpx2.Client(base_url=url, headers=KEY, timeout=60, trust_env=False) as client:
                yield client
        finally:
            process.terminate()


@contextmanager
def continuous_load(client):
    """Yield a growing list of each reply's status and version."""
    outcomes, done = [], threading.Event()

    def ask_until_done():
        while not done.is_set():
            reply = client.post("/model/diabetes/predict", json={"observation": PATIENT})
            outcomes.append((reply.status_code, reply.is_success and reply.json()["version"]))

    with ThreadPoolExecutor(4) as pool:
        askers = [pool.submit(ask_until_done) for _ in range(4)]
        try:
            yield outcomes
        finally:
            done.set()
        for asker in askers:
            asker.result()


@pytest.mark.parametrize("drain_seconds", [0, 1])
def test_no_request_fails_through_a_rolling_restart_and_a_promotion(
    examples, tmp_path, drain_seconds
):
    with ExitStack() as stack:

        def start(port):
            settings = {"port": port, "api_keys": "k", "drain_seconds": drain_seconds}
            replica = stack.enter_context(serving(examples.path, **settings))
            replica.headers.update(KEY)
            return replica

        def wait_for_traffic(replica, version):
            wait_until(lambda: total(replica, "gnb_predictions_total", version=version) >= 50, 60)

        replicas = [start(0), start(0)]
        client = stack.enter_context(proxy(tmp_path, *(each.port for each in replicas)))
        with continuous_load(client) as outcomes:
            for at, old in enumerate(list(replicas)):
                wait_for_traffic(old, "1")
                old.process.terminate()
                assert old.process.wait(60) == 0
                replicas[at] = start(old.port)
                wait_for_traffic(replicas[at], "1")
            examples.run("promote", "diabetes@2")
            for replica in replicas:
                wait_for_traffic(replica, "2")
        assert set(outcomes) == {(200, 1), (200, 2)}


def test_pages_keys_and_large_bodies_work_under_the_prefix(tmp_path):
    with (
        serving(EXAMPLES, api_keys="k") as replica,
        proxy(tmp_path, replica.port, replica.port) as client,
    ):
        for path in ("/", "/docs", "/openapi.json", "/metrics", "/ready"):
            assert client.get(path).status_code == 200
        assert client.get(str(client.base_url).rstrip("/")).headers["location"] == "/gnb/"
        assert client.get("/models", headers={"x-api-key": "wrong"}).status_code == 401
        as_json = {"content-type": "application/json"}
        reply = client.post("/model/iris/predict", content=batch(100_000), headers=as_json)
        assert len(reply.json()["predictions"]) == 100_000


def test_a_prefix_that_is_not_stripped_is_a_setting():
    with serving(EXAMPLES, root_path="/gnb") as replica:
        reply = replica.post("/gnb/model/diabetes/predict", json={"observation": PATIENT})
        assert reply.status_code == 200
        assert replica.get("/gnb/models").json() == replica.get("/models").json()
