"""The manual keeps up with the product."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from gnb.api.application import PROTOCOLS
from gnb.api.pages import routes as pages
from gnb.cli import main
from gnb.settings import Settings
from tests.support import GNB, ROOT, environment, write_csv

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


def test_the_readme_opens_with_a_request():
    assert "$ curl" in "".join(PAGES[ROOT / "README.md"].splitlines()[:25])


@pytest.mark.parametrize(("command", "shown"), REQUESTS, ids=range(len(REQUESTS)))
def test_each_request_shown_gets_the_reply_shown(server, command, shown):
    command = command.replace("localhost:8000", server.url).replace("curl", "curl --noproxy '*'")

    reply = subprocess.check_output(["bash", "-c", command])

    def rounded(text):
        return json.loads(text, parse_float=lambda number: f"{float(number):.8g}")

    assert rounded(reply) == rounded(shown)


def test_the_way_from_a_rare_disease_to_a_gated_retraining(tmp_path):
    variables = environment() | {"PATH": f"{Path(GNB).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(script):
        command = ["bash", "-ec", f"exec 2>&1\n{script}"]
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    def production():
        return json.loads(run("gnb show screen --json").stdout)

    page = PAGES[ROOT / "docs/decisions.md"]
    for kind, block in re.findall(r"^```(sh|console)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        script, shown = block[2:].split("\n", 1) if kind == "console" else (block, "")
        result = run(script)
        assert result.returncode == 0 and shown in result.stdout, result.stdout
    assert production()["version"] == 3 and production()["decision"]["min_recall"] == 0.9

    # The same job fails on a year in which the marker says nothing.
    header, *rows = (line.split(",") for line in (tmp_path / "2026.csv").read_text().split())
    spoilt = [[age, rows[at - 1][1], status] for at, (age, _, status) in enumerate(rows)]
    write_csv(tmp_path / "2026.csv", header, spoilt)
    result = run(script)
    assert result.returncode == 1 and "auc" in result.stdout and production()["version"] == 3
