"""One worker's memory, and the wait of a small request, while many clients send large bodies."""

import gzip
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

import gnb
from benchmarks import bodies, data, machine, results
from benchmarks.machine import GNB, JSON, Request
from benchmarks.stalls import IRIS, MOST_MEGABYTES, longest_wait

CLIENTS, ROUNDS = 16, 3
FEATURES, CLASSES, ROWS = 160, 50, 100_000
CSV = {"Content-Type": "text/csv"}


def floods(folder: Path) -> None:
    names = [f"f{at}" for at in range(FEATURES)]
    columns = [*np.random.default_rng(0).normal(size=(FEATURES, 1_000)), np.arange(1_000) % CLASSES]
    table = pa.table(columns, [*names, "label"])
    gnb.train(table, target="label", name="wide", method="plain", registry=folder / "models")
    shutil.copytree(machine.HERE.parent / "models" / "iris", folder / "models" / "iris")
    print(f"\n### One worker, while {CLIENTS} clients send large bodies\n")
    results.row("Each sends", "Slowest small request", "Peak memory", "Target")
    results.row("---", "--:", "--:", "---")
    for title, requests in _floods(names).items():
        with machine.serving([GNB, "serve", "--port", "PORT"], IRIS, folder) as server:
            wait = longest_wait(server, partial(_flood, server.port, requests))
            peak = machine.peak_megabytes(server.pid)
        results.row(title, f"{wait:.2f} s", *results.within(peak, " MB", MOST_MEGABYTES))


def _floods(names: list[str]) -> dict[str, list[Request]]:
    iris, wide = (f"/model/{name}/predict_proba" for name in ("iris", "wide"))
    flowers, zeros = data.flowers(ROWS), b",".join([b"0"] * FEATURES)
    dense = b'{"observations":[%b]}' % b",".join([b"[%b]" % zeros] * ROWS)
    text = b"\n".join([",".join(names).encode(), *[zeros] * ROWS])
    return {
        f"{ROWS:,} iris rows, as lists, objects or CSV": [
            form(iris, flowers) for form in (bodies.lists, bodies.objects, bodies.table)
        ],
        f"30 MiB of JSON, plain or gzip, for {FEATURES} features and {CLASSES} classes": [
            Request(wide, dense),
            Request(wide, gzip.compress(dense), JSON | {"Content-Encoding": "gzip"}),
        ],
        "The same as CSV, answered as JSON or CSV": [
            Request(wide, text, CSV),
            Request(wide, text, CSV | {"Accept": "text/csv"}),
        ],
        "32 MiB of empty rows, which gets 413": [
            Request(iris, b'{"observations":[%b[]]}' % (b"[]," * 11_000_000))
        ],
    }


def _flood(port: int, requests: Sequence[Request]) -> None:
    def send(number: int) -> int | None:
        with suppress(ConnectionError):  # a refusal may come before the body has gone
            return machine.call(port, requests[number % len(requests)])[0]
        return None

    with ThreadPoolExecutor(CLIENTS) as clients:
        statuses = set(clients.map(send, range(CLIENTS * ROUNDS))) - {None, 503}
    if statuses not in ({200}, {413}):
        raise SystemExit(f"{requests[0].path} answered {statuses}.")
