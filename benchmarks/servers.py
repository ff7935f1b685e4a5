"""Our server beside other servers, over HTTP."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path

from benchmarks import bodies, data, machine, results
from benchmarks.machine import GNB, Request, Server

SECONDS = 2
KINDS = ["plain", "tuned", "mixed", "gappy", "wide"]
MODELS = {  # each one's kind of table, and its options
    "plain": ("plain", "--method plain"),
    "tuned": ("tuned", "--method naive --transform yeo-johnson"),
    "mixed": ("mixed", "--method naive"),
    "gappy": ("gappy", "--method plain"),
    "wide": ("wide", "--method plain"),
    "rule": ("plain", "--method plain --cost class_1=5 --unsure-below 0.6"),
    "joint": ("joint", ""),
    "nine": ("nine", "--method naive"),
    "nine-joint": ("nine joint", ""),
    "not-joint": ("joint", "--method plain"),
}
TITLES = {"gappy": "missing values", "wide": "500 features by 20 classes"}
TARGETS = {(1, "CSV"): 2, (1_000, "lists"): 2, (1_000, "CSV"): 2, (100_000, "CSV"): 1.2}
WIDE_TARGETS = TARGETS | {(1, "objects"): 2, (1_000, "objects"): 1.5}
INFER = "/v2/models/iris/infer"
FLOWER, FLOWERS = data.flowers(1), data.flowers(1_000)
ONE_NAMED = bodies.named("/predict_proba", FLOWER[0], model="iris")

Side = tuple[str, Request]  # a server's name, and what to send it


class Field:
    """Starts each server when it is first needed."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder, self._stack = folder, stack
        self._running: dict[str, Server] = {}
        apps, mlserver = machine.peer_programs("apps"), machine.peer_programs("mlserver")
        uvicorn = [
            apps / "uvicorn",
            "--port",
            "PORT",
            "--no-access-log",
            "--no-proxy-headers",
            "--no-server-header",
        ]
        mosec = [apps / "python", "-m", "mosec_app", "--address", "127.0.0.1", "--port", "PORT"]
        self._commands = {
            "gnb": [GNB, "serve", "--port", "PORT", "--registry", "models"],
            "gnb, logging": [GNB, "serve", "--port", "PORT", "--prediction-log", "logs"],
            "gnb, 3 models": [GNB, "serve", "--port", "PORT", "--registry", "examples"],
            "gnb, 200 models": [GNB, "serve", "--port", "PORT", "--registry", "many"],
            "ONNX app": [*uvicorn, "onnx_app:app"],
            "usual FastAPI app": [*uvicorn, "usual_app:app"],
            "pipeline app": [*uvicorn, "pipeline_app:app"],
            "uvicorn alone": [*uvicorn, "empty_app:app"],
            "mosec, batched": [*mosec, "--log-level", "warning"],
            "MLServer": [mlserver / "mlserver", "start", "mlserver"],
        }
        _prepare(folder, apps)

    def start(self, name: str, first: Request) -> AbstractContextManager[Server]:
        ports = {"MLSERVER_HTTP_PORT": "PORT", "MLSERVER_GRPC_PORT": str(machine.free_port())}
        return machine.serving(self._commands[name], first, self.folder, **ports)

    def rate(self, side: Side, connections: int) -> Callable[[], float]:
        name, request = side
        if name not in self._running:
            self._running[name] = self._stack.enter_context(self.start(name, request))
        machine.call(self._running[name].port, request)
        seconds = SECONDS * (2 if len(request.body or b"") > 1e6 else 1)  # to count enough replies
        return partial(machine.rate, self._running[name].port, request, connections, seconds)

    def port(self, name: str) -> int:
        return self._running[name].port

    def race(
        self,
        work: str,
        ours: Request,
        peer: Side,
        connections: int,
        target: float | None = None,
        server: str = "gnb",
    ) -> None:
        rates = self.rate((server, ours), connections), self.rate(peer, connections)
        results.compared(
            work, results.in_turns(*rates, rounds=3 if target else 1), peer[0], "/s", target
        )


def _prepare(folder: Path, apps: Path) -> None:
    examples = machine.HERE.parent / "models"
    for registry in ("models", "examples", "many"):
        for name in ("iris", "diabetes", "asthma"):
            shutil.copytree(examples / name, folder / registry / name)
    for model in range(197):
        for version in range(1, 11):
            shutil.copytree(examples / "diabetes/2", folder / f"many/model-{model}/{version}")
        shutil.copy(examples / "iris/aliases.json", folder / f"many/model-{model}")
    for name, (kind, flags) in MODELS.items():
        file = data.write_table(folder / f"{kind}.csv", kind, 3_000)
        common = ["--target", "label", "--name", name, "--registry", "models"]
        machine.run([GNB, "train", file, *common, *flags.split()], folder)
    machine.run([apps / "python", "-m", "fitting"], folder)


def headline(field: Field) -> None:
    results.heading("Iris, beside other servers")
    onnx_one, onnx_many = (
        ("ONNX app", bodies.lists("/raw", rows, "instances")) for rows in (FLOWER, FLOWERS)
    )
    mosec = ("mosec, batched", bodies.lists("/inference", FLOWER, "instances"))
    path = "/model/iris/predict_proba"
    field.race("1 named row, 32 connections", ONE_NAMED, onnx_one, 32, 2.5)
    field.race("1 named row, 32 connections", ONE_NAMED, mosec, 32, 1.25)
    field.race("1 named row, 32 connections", ONE_NAMED, ("uvicorn alone", ONE_NAMED), 32)
    field.race("1 named row, 1 connection", ONE_NAMED, onnx_one, 1, 1.2)
    field.race("1,000 rows as lists", bodies.lists(path, FLOWERS), onnx_many, 4, 2)
    usual = ("usual FastAPI app", bodies.objects("/predict_proba", FLOWERS, None))
    field.race("1,000 rows as objects", bodies.objects(path, FLOWERS), usual, 4, 5)
    one, many = bodies.tensor(INFER, FLOWER), bodies.tensor(INFER, FLOWERS)
    field.race("v2 infer, 1 row, 32 connections", one, ("MLServer", one), 32, 5)
    field.race("v2 infer, 1,000 rows", many, ("MLServer", many), 4, 2)
    field.race(
        "v2 infer, 1,000 rows in binary", bodies.binary(INFER, FLOWERS), ("MLServer", many), 4, 5
    )


def footprint(field: Field) -> None:
    def started(name: str, first: Request, memory: bool) -> float:
        with field.start(name, first) as server:
            return machine.resident_megabytes(server.pid) if memory else server.start_seconds

    results.heading("Start and memory")
    for work, unit, most in (
        ("Time to the first answer", " s", 2),
        ("Resident memory", " MB", 150),
    ):
        ours, many, theirs = (
            partial(started, *side, memory=unit == " MB")
            for side in (
                ("gnb, 3 models", ONE_NAMED),
                ("gnb, 200 models", ONE_NAMED),
                ("MLServer", bodies.tensor(INFER, FLOWER)),
            )
        )
        results.compared(work, results.in_turns(ours, theirs), "MLServer", unit, 2)
        results.alone(f"{work}, 200 models of 10 versions", many(), unit, most)
    field.race(
        "1 row, with those 200 models",
        ONE_NAMED,
        ("gnb, 3 models", ONE_NAMED),
        32,
        0.95,
        "gnb, 200 models",
    )


def kinds(field: Field) -> None:
    results.heading("Kinds of model")
    plain = ("gnb", bodies.named("/model/plain/predict_proba", data.observations("plain", 1)[0]))
    for kind in ("tuned", "mixed", "gappy"):
        one = bodies.named(f"/model/{kind}/predict_proba", data.observations(kind, 1)[0])
        field.race(f"1 row, {TITLES.get(kind, kind)}, beside plain", one, plain, 32, 0.7)
    for kind in KINDS:
        for size in (1, 1_000) if kind == "wide" else (1_000, 100_000):
            rows = data.observations(kind, size)
            forms = {"lists": bodies.lists, "objects": bodies.objects, "CSV": bodies.table}
            for form, body in forms.items():
                ours, theirs = body(f"/model/{kind}/predict_proba", rows), body(f"/{kind}", rows)
                target = (WIDE_TARGETS if kind == "wide" else TARGETS).get((size, form))
                work = f"{size:,} row{'s' * (size > 1)} as {form}, {TITLES.get(kind, kind)}"
                field.race(work, ours, ("pipeline app", theirs), 2 if size > 1 else 32, target)


def extras(field: Field) -> None:
    def race(
        work: str, models: tuple[str, str], rows: list[dict], target: float | None = None
    ) -> None:
        ours, plain = (
            bodies.lists(path, rows) if rows[1:] else bodies.named(path, rows[0])
            for path in (f"/model/{name}/predict_proba" for name in models)
        )
        field.race(work, ours, ("gnb", plain), 2 if rows[1:] else 32, target)

    results.heading("The joint bell and the rule, beside a plain model of the same table")
    if '"joint"' not in (field.folder / "models/joint/1/model.json").read_text():
        raise RuntimeError("Training left out the joint bell, so there is none to time.")
    joint, rule = ("joint", "not-joint"), ("rule", "plain")
    race("1 row, joint bell", joint, data.observations("joint", 1), 0.7)
    race("1 row with gaps, joint bell", joint, data.observations("gappy joint", 1), 0.7)
    race("1,000 rows, joint bell", joint, data.observations("joint", 1_000))
    race(
        "1,000 rows, 10% missing, joint bell", joint, data.observations("gappy joint", 1_000), 0.33
    )
    race("1 row, costs and `unsure`", rule, data.observations("plain", 1), 0.95)
    race("1,000 rows, costs and `unsure`", rule, data.observations("plain", 1_000), 0.95)


def log(field: Field) -> None:
    results.heading("With the prediction log, beside the same server without it")
    plain, mixed = (f"/model/{name}/predict_proba" for name in ("plain", "mixed"))
    row, rows = data.observations("plain", 1)[0], data.observations("plain", 1_000)
    ids = [f"customer-{at}" for at in range(1_000)]
    for work, request, connections, target in (
        ("1 row with an id, 32 connections", bodies.named(plain, row, id=ids[0]), 32, 0.8),
        ("1 row with an id, 1 connection", bodies.named(plain, row, id=ids[0]), 1, 0.8),
        ("1,000 rows", bodies.lists(plain, rows), 4, 0.8),
        ("1,000 rows with ids", bodies.lists(plain, rows, ids=ids), 4, 0.8),
        ("1,000 rows, mixed", bodies.lists(mixed, data.observations("mixed", 1_000)), 4, 0.8),
    ):
        field.race(work, request, ("gnb", request), connections, target, "gnb, logging")
    _, metrics = machine.call(field.port("gnb, logging"), Request("/metrics"))
    if b"gnb_prediction_log_dropped_rows_total 0.0" not in metrics:
        raise SystemExit("The log dropped rows, so its rates do not count.")


def routes(field: Field) -> None:
    results.heading("Other routes and protocols, on the plain model")
    forms = {
        "/predict": partial(bodies.lists, "/model/plain/predict"),
        "v2 infer": partial(bodies.tensor, "/v2/models/plain/infer"),
        "v2 infer in binary": partial(bodies.binary, "/v2/models/plain/infer"),
        "v1 :predict": partial(bodies.lists, "/v1/models/plain:predict", key="instances"),
        "/invocations": partial(bodies.frame, "/model/plain/invocations"),
    }
    for size in (1, 1_000, 100_000):
        rows = data.observations("plain", size)
        peer = ("pipeline app", bodies.lists("/plain", rows))
        for form, body in forms.items():
            field.race(
                f"{form}, {size:,} row{'s' * (size > 1)}", body(rows), peer, 2 if size > 1 else 32
            )
    row = data.observations("plain", 1)
    field.race(
        "CSV, 1 row",
        bodies.table("/model/plain/predict_proba", row),
        ("pipeline app", bodies.table("/plain", row)),
        32,
        2,
    )
    for title, model, table in (
        ("9 features", "nine", "nine"),
        ("9 features, joint bell", "nine-joint", "nine joint"),
        ("9 features, joint bell, a gap", "nine-joint", "gappy nine joint"),
    ):
        one = data.observations(table, 1)[0]
        explained, predicted = (
            bodies.named(f"/model/{model}/{action}", one) for action in ("explain", "predict_proba")
        )
        field.race(f"/explain beside a prediction, {title}", explained, ("gnb", predicted), 32, 0.2)
    for path in ("/model/plain/params", "/models", "/model/plain"):
        field.race(path, Request(path), ("pipeline app", Request("/params")), 32, 2)
    for path in (
        "/health",
        "/model/plain/drift",
        "/model/plain/report",
        "/metrics",
        "/openapi.json",
    ):
        results.alone(path, field.rate(("gnb", Request(path)), 4)(), "/s")


SUITES = {
    "headline": headline,
    "footprint": footprint,
    "kinds": kinds,
    "extras": extras,
    "log": log,
    "routes": routes,
}
