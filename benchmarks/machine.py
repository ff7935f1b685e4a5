"""Starting, loading and measuring processes. Servers get core 0, and the load gets core 1."""

import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
GNB = Path(sys.executable).with_name("gnb")
JSON = {"Content-Type": "application/json"}

ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(("GNB_", "PYTHON"))} | {
    "PYTHONPATH": str(HERE / "peers"),
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "OTEL_SDK_DISABLED": "true",
}


class Request(NamedTuple):
    path: str
    body: bytes | None = None
    headers: dict[str, str] = JSON


class Server(NamedTuple):
    pid: int
    port: int
    start_seconds: float


def peer_programs(name: str) -> Path:
    """Build a peer's environment on the same Python as ours, and return its folder of programs."""
    folder, uv = HERE.parent / f".venv-bench-{name}", GNB.with_name("uv")
    subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, folder], check=True)
    pins = HERE / "peers" / f"{name}.txt"
    subprocess.run([uv, "pip", "sync", "-q", "--compile-bytecode", "-p", folder, pins], check=True)
    return folder / "bin"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def call(port: int, request: Request) -> tuple[int, bytes]:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET" if request.body is None else "POST", *request)
        reply = connection.getresponse()
        return reply.status, reply.read()


@contextmanager
def serving(command: list, first: Request, folder: Path, **variables: str) -> Iterator[Server]:
    """Yield once the first request is answered. PORT stands for a free port."""
    port = free_port()
    words = ["taskset", "-c", "0", *(port if word == "PORT" else word for word in command)]
    variables = ENVIRONMENT | {k: str(port) if v == "PORT" else v for k, v in variables.items()}
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            map(str, words), cwd=folder, env=variables, stdout=log, stderr=log
        )
        try:
            while not _answers(port, first):
                if process.poll() is not None or time.perf_counter() - started > 60:
                    log.seek(0)
                    raise SystemExit(f"{command} did not start:\n{log.read().decode()[-2000:]}")
                time.sleep(0.005)
            yield Server(process.pid, port, time.perf_counter() - started)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()
            process.wait()


def _answers(port: int, request: Request) -> bool:
    try:
        return call(port, request)[0] == 200
    except (OSError, http.client.HTTPException):
        return False


def resident_megabytes(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def wrk(port: int, requests: list[Request], connections: int, seconds: int) -> dict:
    """Send the requests in turn for a while, and return wrk's counts."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(at)) for at in range(len(requests))]
        for file, (path, body, headers) in zip(files, requests, strict=True):
            fields = headers | {"Host": "127.0.0.1", "Content-Length": str(len(body or b""))}
            head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
            method = "GET" if body is None else "POST"
            file.write_bytes(f"{method} {path} HTTP/1.1\r\n{head}\r\n".encode() + (body or b""))
        command = ["taskset", "-c", "1", "wrk", "-t1", f"-c{connections}", f"-d{seconds}s"]
        command += [
            "--timeout",
            "30s",
            "-s",
            HERE / "load.lua",
            f"http://127.0.0.1:{port}",
            "--",
            *files,
        ]
        return json.loads(subprocess.check_output(command, timeout=seconds + 60).splitlines()[-1])


def rate(port: int, request: Request, connections: int, seconds: int) -> float:
    """Return requests a second, all of which were answered with 200."""
    counts = wrk(port, [request], connections, seconds)
    if counts["refused"] or counts["broken"]:
        raise SystemExit(
            f"{request.path} failed under load: {counts} {call(port, request)[1][:500]}"
        )
    return counts["requests"] / counts["seconds"]


def run(command: list, folder: Path) -> tuple[float, float]:
    """Return a command's seconds and peak megabytes."""
    # From a small parent: on Linux a child's peak starts at the size of the process it came from.
    measure = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [sys.executable, "-c", measure, *map(str, command)]
    result = subprocess.run(words, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"{command} failed:\n{result.stderr}")
    seconds, kibibytes = map(float, result.stdout.split())
    return seconds, kibibytes * 1024 / 1e6
