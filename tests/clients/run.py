"""Runs each named client's checks, in that client's environment, against a live server."""

import subprocess
import sys

from tests.support import EXAMPLES, ROOT, serving

with serving(EXAMPLES) as server:
    for name in sys.argv[1:]:
        script = ROOT / f"tests/clients/check_{name}.py"
        subprocess.run([ROOT / f".venv-{name}/bin/python", script, server.url], check=True)
        print(f"{name}: passed")
