import ast
import re

import pytest

import gnb
from gnb.sdk.wording import in_python
from tests.support import EXAMPLES, ROOT, SETOSA, write_csv

PACKAGES = ["bayes", "interop", "registry", "sdk", "tables", "training"]
SHELL_WORDS = re.compile(r"(?<![\w-])--[a-z]|\bgnb [a-z]")


def messages(node):
    """Yield a module's texts other than docstrings, with a stand-in for each placeholder."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(map(filled, node.values))
    elif isinstance(node, ast.Constant):
        yield str(node.value)
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from messages(child)


def filled(part):
    if isinstance(part, ast.Constant):
        return part.value
    return "'x'" if part.conversion == ord("r") else "1"


def test_every_message_that_names_a_flag_or_a_command_translates():
    files = [file for name in PACKAGES for file in (ROOT / "app/gnb" / name).rglob("*.py")]
    texts = [
        text
        for file in files
        if file.name != "wording.py"
        for text in messages(ast.parse(file.read_text()))
        if SHELL_WORDS.search(text)
    ]

    assert len(texts) > 40
    for text in map(in_python, texts):
        assert not SHELL_WORDS.search(text) and text.count("`") % 2 == 0, text
        for code in re.findall(r"`(.*?)`", text):
            ast.parse(code)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Raise --var-smoothing above 0.", "Raise `var_smoothing` above 0."),
        ("Say --header or --no-header.", "Say `header=True` or `header=False`."),
        ("with --decimal , or --decimal .", "with `decimal=','` or `decimal='.'`"),
        ("as in --encoding cp1252.", "as in `encoding='cp1252'`."),
        ("The model's y: add --categorical 'a b'.", "The model's y: add `categorical='a b'`."),
        ("Give --features 3 names.", "Give `features` 3 names."),
        ("Run: gnb promote m@2 --force", "Run: `gnb.promote('m@2', force=True)`"),
        ("Use `gnb train --missing`.", "Use `gnb.train(missing=...)`."),
        (
            "Run: gnb import m/a.pkl --name m --trust --registry .",
            "Run: `gnb.import_model('m/a.pkl', name='m', trust=True, registry='.')`",
        ),
    ],
)
def test_flags_become_keywords_and_commands_calls(message, expected):
    assert in_python(message) == expected


@pytest.mark.parametrize(
    "message",
    ["No column '--force'.", """"it's gnb train" is no number.""", "--theirs, --seed.csv"],
)
def test_a_users_own_text_stays(message):
    assert in_python(message) == message


@pytest.mark.parametrize("start", ["run it", "it's run", "a\\b"])
def test_a_long_cell_is_cut_short_and_stays_the_users_own(server, tmp_path, start):
    cell = f"{start} with --force " + "and so on " * 9
    file = write_csv(tmp_path / "in.csv", list(SETOSA), [SETOSA.values(), [cell, 3, 1, 1]])

    with pytest.raises(gnb.UserError) as raised:
        gnb.load("iris", registry=EXAMPLES).predict(file)
    reply = server.post(
        "/model/iris/predict", content=file.read_bytes(), headers={"content-type": "text/csv"}
    )

    for message in (str(raised.value), reply.json()["detail"][0]["msg"]):
        assert f"{cell[:60] + '...'!r} is not a finite number" in message
