"""Real processes, folders and tables for the tests."""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2
import numpy as np
from click.testing import CliRunner

from gnb.bayes.inputs import Input
from gnb.bayes.model import Model, fit, learn
from gnb.bayes.scoring import Scorer
from gnb.bayes.terms.term import Smoothing
from gnb.cli import main
from gnb.registry import store
from gnb.training.data.planning import own_terms

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "models"
GNB = str(Path(sys.executable).with_name("gnb"))
SETOSA = {"sepal_length": 5.0, "sepal_width": 3.2, "petal_length": 1.5, "petal_width": 0.3}


def wait_until(condition, seconds=20):
    """Return the condition's first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)
    return result


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows] if header else rows)
    return path


def birds(rows=240, seed=0):
    """Return the header and rows of a table with numbers, a skewed one, categories and gaps."""
    random = np.random.default_rng(seed)
    table = []
    for kind in random.integers(3, size=rows):
        beak = round(random.normal(38 + 4 * kind, 2.5), 1)
        table.append(
            [
                beak,
                round(beak * 4 + random.normal(30, 6), 1),
                "" if random.random() < 0.05 else round(random.lognormal(3 + 0.4 * kind, 0.5), 2),
                ["north", "east", "west"][kind if random.random() < 0.6 else random.integers(3)],
                "yes" if random.random() < 0.3 + 0.2 * kind else "no",
                ["auk", "gull", "tern"][kind],
            ]
        )
    return ["beak", "wing", "Body Mass (g)", "coast", "ringed", "species"], table


class Registry:
    """A registry folder, and the commands run on it."""

    def __init__(self, path):
        self.path = path

    def attempt(self, command, *arguments):
        words = [command, "--registry", self.path, *arguments]
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)

    def run(self, *arguments):
        result = self.attempt(*arguments)
        assert result.exit_code == 0, result.output
        return result

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def refused(self, *arguments):
        """Return the message of a command that must fail."""
        result = self.attempt(*arguments)
        assert result.exit_code != 0, result.output
        return result.stderr

    def version(self, reference):
        return store.open_version(self.path, reference)

    def predict(self, reference, *rows):
        """Return what `gnb predict` writes for rows in the model's order, as dictionaries."""
        with tempfile.TemporaryDirectory() as folder:
            names = self.version(reference).artifact.model.names
            file, out = write_csv(Path(folder, "rows.csv"), names, rows), Path(folder, "out.jsonl")
            self.run("predict", reference, file, "-o", out)
            return list(map(json.loads, out.read_text().splitlines()))

    def train(self, name, header, rows, *flags):
        """Train on a table whose last column is the label."""
        with tempfile.TemporaryDirectory() as folder:
            file = write_csv(Path(folder, "table.csv"), header, rows)
            return self.json("train", file, "--target", "last", "--name", name, *flags)


class Server(httpx2.Client):
    """A client of a real server process."""

    def __init__(self, process, log_path, url):
        super().__init__(base_url=url, timeout=60, trust_env=False)
        self.process, self.url, self.port = process, url, int(url.rpartition(":")[2])
        self._log_path = log_path

    @property
    def log(self):
        return self._log_path.read_text()

    def ask(self, reference, observation, action="predict_proba"):
        reply = self.post(f"/model/{reference}/{action}", json={"observation": observation})
        assert reply.status_code == 200, reply.text
        return reply.json()


def rounded(text):
    """Parse JSON, with each float cut to 8 digits."""
    return json.loads(text, parse_float=lambda number: f"{float(number):.8g}")


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GNB_")}
    return inherited | {f"GNB_{name.upper()}": str(value) for name, value in settings.items()}


@contextmanager
def running(command, cwd=None, **settings):
    """Start a server that prints its URL, and yield a client of it once it answers."""
    with tempfile.TemporaryDirectory() as folder:
        log_path = Path(folder, "log")
        with log_path.open("w") as log:
            process = subprocess.Popen(
                command, cwd=cwd, env=environment(**settings), stdout=log, stderr=log
            )

        def url():
            assert process.poll() is None, log_path.read_text()
            return re.search(r"http://[\d.]+:(\d+)", log_path.read_text())

        try:
            with Server(process, log_path, f"http://127.0.0.1:{wait_until(url, 60)[1]}") as server:
                wait_until(lambda: _answers(server), 60)
                yield server
        finally:
            process.terminate()
            process.wait(60)


def _answers(server):
    try:
        return server.get("/health").status_code == 200
    except httpx2.TransportError:
        return False


def serving(registry, **settings):
    """`gnb serve` on a free port. Settings are given without GNB_, as in `api_keys="k"`."""
    return running([GNB, "serve"], **{"registry": registry, "port": 0} | settings)


def textbook(values, labels, priors=None, **smoothing):
    """Fit Gaussian features on (rows, features) values, and return the model's scorer."""
    values = np.array(values, dtype=float).reshape(len(labels), -1)
    classes, codes = np.unique(labels, return_inverse=True)
    inputs = tuple(Input(name=f"x{at}") for at in range(values.shape[1]))
    blank = Model(
        classes=tuple(classes.tolist()),
        inputs=inputs,
        terms=own_terms(inputs),
        smoothing=Smoothing(**smoothing),
    )
    return Scorer(fit(learn(blank, values.T, codes), priors))


def probabilities(scorer, rows):
    """Return (rows, classes), as scikit-learn does."""
    return scorer.predict(np.array(rows, dtype=float).T).probabilities.T


def twisted(rows=400, seed=0, width=4, gaps=0.0):
    """Return values and labels whose class lies mostly in how the first two numbers combine."""
    random = np.random.default_rng(seed)
    labels = random.integers(3, size=rows)
    values = random.normal(size=(rows, width))
    values[:, 1] = values[:, 0] * (labels - 1) + random.normal(labels / 3, 0.3)
    values[:, 2:] += labels[:, None] / 4
    return np.where(random.random(values.shape) < gaps, np.nan, values * 10 + 50), labels


def table_of(values, labels):
    """Return the header and rows of an array with gaps, and its labels."""
    cells = np.where(np.isnan(values), None, values).tolist()
    header = [*(f"x{at}" for at in range(values.shape[1])), "y"]
    return header, [[*row, label] for row, label in zip(cells, labels.tolist(), strict=True)]
