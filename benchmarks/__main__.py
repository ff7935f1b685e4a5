"""python -m benchmarks [SUITE ...]: print the speed tables of docs/benchmarks.md."""

import os
import platform
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import commands, floods, python, servers, stalls

LOCAL_SUITES = {
    "commands": commands.commands,
    "python": python.python,
    "floods": floods.floods,
    "stalls": stalls.stalls,
}
SUITES = [*servers.SUITES, *LOCAL_SUITES]

asked = sys.argv[1:] or SUITES
if not set(asked) <= set(SUITES):
    sys.exit(f"The suites are: {' '.join(SUITES)}")
if not shutil.which("wrk") or not shutil.which("taskset") or (os.cpu_count() or 1) < 2:
    sys.exit("The benchmark needs Linux, two cores and wrk (Debian: apt-get install wrk).")
print(f"Python {platform.python_version()}, {os.cpu_count()} cores.")
if over_http := [suite for name, suite in servers.SUITES.items() if name in asked]:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        field = servers.Field(Path(folder), stack)
        for suite in over_http:
            suite(field)
for name, local_suite in LOCAL_SUITES.items():
    if name in asked:
        with TemporaryDirectory() as folder:
            local_suite(Path(folder))
