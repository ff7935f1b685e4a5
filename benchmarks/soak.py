"""python -m benchmarks.soak [REQUESTS]: good and bad requests, with the memory along the way."""

import sys
from pathlib import Path

from benchmarks import bodies, data, machine
from benchmarks.machine import GNB, Request

SPELL_SECONDS = 30
MOST_SPELLS = 120

total = int(sys.argv[1]) if sys.argv[1:] else 5_000_000
rows, path = data.flowers(300), "/model/iris/predict_proba"
good = [bodies.named(path, row) for row in rows]
good += [bodies.tensor("/v2/models/iris/infer", rows[:1])] * 30
good += [bodies.lists(path, rows), bodies.table(path, rows), Request("/health")]
good += [bodies.named("/model/iris/explain", rows[0]), Request("/model/iris/drift")]
bad = [bodies.named(f"/model/missing-{at}/predict", rows[0]) for at in range(10)]
bad += [bodies.named(path, rows[0] | {f"key_{at}": "x"}) for at in range(10)]
bad += [Request(path, b'{"observation": [NaN'), Request(path, b"a=1", {}), Request("/nothing")] * 10

command = [GNB, "serve", "--port", "PORT"]
with machine.serving(command, good[0], Path(machine.HERE.parent)) as server:
    sent = refused = 0
    for _ in range(MOST_SPELLS):
        counts = machine.wrk(server.port, good + bad, 32, SPELL_SECONDS)
        sent, refused = sent + counts["requests"], refused + counts["refused"]
        memory = machine.resident_megabytes(server.pid)
        print(f"{sent:,} requests, {refused:,} refused, {counts['broken']} broken, {memory:.1f} MB")
        if counts["broken"]:
            sys.exit("Some connections broke.")
        if sent >= total:
            break
    if b'status="5' in machine.call(server.port, Request("/metrics"))[1]:
        sys.exit("Some requests got a 5xx.")
