"""The manual keeps up with the product."""

import getpass
import json
import os
import re
import subprocess
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest

from gnb.api.application import PROTOCOLS
from gnb.api.pages import routes as pages
from gnb.cli import main
from gnb.settings import Settings
from tests.support import GNB, ROOT, environment, rounded, running, write_csv

PAGES = {page: page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
MANUAL = "\n".join(PAGES.values())
REQUESTS = re.findall(r"^\$ (curl .*(?:\n    .*)*)\n(.+)", MANUAL, re.MULTILINE)


def absent(words, text):
    return [word for word in words if not re.search(re.escape(word) + r"(?![\w/-])", text)]


def test_every_setting_is_documented_with_its_default():
    page = PAGES[ROOT / "docs/settings.md"]
    documented = dict(re.findall(r"^\| `GNB_(\w+)` \| (.+?) \|", page, re.MULTILINE))

    assert documented.keys() == {name.upper() for name in Settings.model_fields}
    for name, field in Settings.model_fields.items():
        if field.default not in (None, (), ""):
            assert documented[name.upper()] == f"`{field.default}`".lower()


def test_every_command_and_option_is_documented():
    options = (p.opts + p.secondary_opts for each in main.commands.values() for p in each.params)
    flags = {flag for spellings in options for flag in spellings if flag.startswith("-")}

    assert not absent(
        [*(f"gnb {name}" for name in main.commands), *flags], PAGES[ROOT / "docs/commands.md"]
    )


def test_every_route_is_documented():
    routes = [
        *pages.router.routes,
        *(r for p in PROTOCOLS for r in (*p.router.routes, *p.endpoints)),
    ]

    assert not absent({route.path for route in routes}, MANUAL)


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / file).resolve() if file else page
            assert target.exists(), (page, file)
            headings = re.findall(r"^#+ (.+)", PAGES.get(target, ""), re.MULTILINE)
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ], (
                page,
                anchor,
            )


def test_the_architecture_page_names_only_modules_and_files_that_exist():
    page, source = PAGES[ROOT / "docs/architecture.md"], ROOT / "app/gnb"
    packages = "|".join(each.parent.name for each in source.glob("*/__init__.py"))
    modules = re.findall(rf"`((?:{packages})(?:\.[a-z_0-9]+)+)(?:`|\.[A-Z])", page)
    paths = re.findall(rf"`((?:{packages})/[\w/.]+)`", page)

    assert modules and paths
    assert [name for name in modules if not find_spec(f"gnb.{name}")] == []
    assert [path for path in paths if not (source / path).exists()] == []


def test_the_readme_opens_with_a_request():
    assert "$ curl" in "".join(PAGES[ROOT / "README.md"].splitlines()[:25])


@pytest.mark.parametrize(("command", "shown"), REQUESTS, ids=range(len(REQUESTS)))
def test_each_request_shown_gets_the_reply_shown(server, command, shown):
    command = command.replace("localhost:8000", server.url).replace("curl", "curl --noproxy '*'")

    reply = subprocess.check_output(["bash", "-c", command])

    assert rounded(reply) == rounded(shown)


def run_in(folder, script):
    variables = environment() | {"PATH": f"{Path(GNB).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-ec", f"exec 2>&1\n{script}"]
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


def steps_of(page):
    """Yield each block of a page as a script, with what the page shows of its output."""
    pattern = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
    for kind, block in pattern.findall(PAGES[ROOT / page]):
        if kind == "console":
            yield block[2:].split("\n", 1)
        else:
            yield f"python - <<'END'\n{block}END" if kind == "python" else block, ""


def test_the_four_questions_after_launch(tmp_path):
    (prepare, _), (serve, _), (send, _), *questions = steps_of("docs/after-launch.md")
    assert run_in(tmp_path, prepare).returncode == 0
    with running([GNB, *serve.split()[1:]], cwd=tmp_path, port=0) as server:
        send = send.replace("localhost:8000", f"--noproxy '*' {server.url}")
        assert run_in(tmp_path, send).returncode == 0

    results = [run_in(tmp_path, script) for script, _ in questions]

    for result, (_, shown) in zip(results, questions, strict=True):
        assert result.returncode == 0 and shown in result.stdout, result.stdout
    why, *_, history, _ = (result.stdout for result in results)
    assert "bad because of ['debt'" in why
    assert re.search(rf"{getpass.getuser()} +promote +2 +production +Better on this", history)
    assert list(tmp_path.glob("logs/loans/*.parquet"))  # too young to expire


def test_the_way_from_a_rare_disease_to_a_gated_retraining(tmp_path):
    run = partial(run_in, tmp_path)

    def production():
        return json.loads(run("gnb show screen --json").stdout)

    for script, shown in steps_of("docs/decisions.md"):
        result = run(script)
        assert result.returncode == 0 and shown in result.stdout, result.stdout
    assert production()["version"] == 3 and production()["decision"]["min_recall"] == 0.9

    # The same job fails on a year in which the marker says nothing.
    header, *rows = (line.split(",") for line in (tmp_path / "2026.csv").read_text().split())
    spoilt = [[age, rows[at - 1][1], status] for at, (age, _, status) in enumerate(rows)]
    write_csv(tmp_path / "2026.csv", header, spoilt)
    result = run(script)
    assert result.returncode == 1 and "auc" in result.stdout and production()["version"] == 3
