import errno
import json
import os
import subprocess
import sys

import pytest
from msgspec.structs import replace

from gnb.errors import UserError
from gnb.registry import files, publishing, store
from tests.support import birds, serving, write_csv

# Publishes a copy of iris@1, and dies at the given call that touches the disk.
PUBLISHER = """
import os, sys
from pathlib import Path
from gnb.registry import publishing, store
source, root, fatal = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
version = store.load(source, "iris", 1)
draft = publishing.Draft(version.artifact, version.summary, b"%d" % os.getpid())
steps = 0
def watch(event, arguments):
    global steps
    if event in ("open", "os.mkdir", "os.rename", "os.remove") and str(root) in str(arguments[0]):
        if (steps := steps + 1) == fatal:
            os.kill(os.getpid(), 9)
sys.stdin.read()
sys.addaudithook(watch)
print(publishing.publish(root, "m", draft))
"""


def publisher(examples, root, fatal=0):
    command = [sys.executable, "-c", PUBLISHER, examples.path, root, str(fatal)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def draft_of(examples):
    version = examples.version("iris")
    return publishing.Draft(version.artifact, version.summary, b"pickle")


def whole_versions(root):
    versions = store.list_model(root, "m").versions
    for number in versions:
        files.verify(root / "m" / str(number))
    return versions


def aliases(registry, name="diabetes"):
    return store.read_aliases(registry.path, name).aliases


def test_a_publisher_killed_at_any_step_leaves_a_whole_version_or_none(examples, tmp_path):
    outcomes = set()
    for fatal in range(1, 100):
        root = tmp_path / str(fatal)
        process = publisher(examples, root, fatal)
        process.communicate()
        left = whole_versions(root)
        outcomes.add((process.returncode, len(left)))

        assert publishing.publish(root, "m", draft_of(examples)) == len(left) + 1
        assert store.open_version(root, "m").number == 1
        if process.returncode == 0:
            break
    assert outcomes == {(-9, 0), (-9, 1), (0, 1)}


def test_eight_publishers_at_once_get_eight_numbers(examples, registry):
    processes = [publisher(examples, registry.path) for _ in range(8)]
    for process in processes:
        process.stdin.close()
    numbers = {}
    for process in processes:
        with process:
            numbers[int(process.stdout.read())] = process.pid

    assert whole_versions(registry.path) == sorted(numbers) == list(range(1, 9))
    for number, pid in numbers.items():
        assert (registry.path / f"m/{number}/model.joblib").read_text() == str(pid)
    assert aliases(registry, "m") == {"production": 1}


@pytest.mark.parametrize("writes", range(3))
def test_a_full_disk_changes_nothing(examples, registry, monkeypatch, writes):
    publishing.publish(registry.path, "m", draft_of(examples))
    before, room = sorted(registry.path.rglob("[!.]*")), iter(range(writes))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(UserError, match="No space left"):
        publishing.publish(registry.path, "m", draft_of(examples))

    assert sorted(registry.path.rglob("[!.]*")) == before


def test_published_files_respect_the_umask(examples, registry):
    before = os.umask(0o027)
    try:
        publishing.publish(registry.path, "m", draft_of(examples))
    finally:
        os.umask(before)

    modes = {path.stat().st_mode & 0o777 for path in registry.path.rglob("[!.]*")}
    assert modes == {0o750, 0o640}


def test_rollback_walks_back_through_the_production_versions(examples):
    for _ in range(2):
        publishing.publish(examples.path, "iris", draft_of(examples))
    examples.run("promote", "iris@3")
    examples.run("promote", "iris@1", "--alias", "staging")
    examples.run("promote", "iris@2")

    assert "version 3" in examples.run("rollback", "iris").stdout
    examples.run("rollback", "iris")

    assert aliases(examples, "iris") == {"production": 1, "staging": 1}
    assert "no earlier production version" in examples.refused("rollback", "iris")


@pytest.mark.parametrize("file", ["model.json", "summary.json", "model.joblib"])
def test_promoting_verifies_every_file(examples, file):
    path = examples.path / "diabetes/2" / file
    path.write_bytes(path.read_bytes().replace(b"1", b"2"))

    assert f"diabetes/2/{file}" in examples.refused("promote", "diabetes@2", "--force")
    assert aliases(examples) == {"production": 1}


@pytest.mark.parametrize(
    ("flags", "difference"),
    [
        (["--features", "beak"], "no longer has wing"),
        (["--features", "beak,wing,coast"], "needs coast"),
        (["--features", "wing,beak"], "another order"),
        (["--features", "beak,wing", "--categorical", "wing"], "wing takes a category"),
        (["--features", "beak,wing", "--target", "size"], "labels are integers, not text"),
    ],
)
def test_a_version_that_would_break_clients_needs_force(registry, flags, difference):
    header, rows = birds()
    table = ["size", *header], [[at % 2, *row] for at, row in enumerate(rows)]
    registry.train("m", *table, "--method", "plain", "--features", "beak,wing")
    registry.train("m", *table, "--method", "plain", *flags)

    assert difference in registry.refused("promote", "m@2")
    assert aliases(registry, "m") == {"production": 1}
    registry.run("promote", "m@2", "--force")
    assert aliases(registry, "m") == {"production": 2}


def test_a_deleted_number_is_never_used_again(examples):
    examples.run("promote", "diabetes@2", "--alias", "staging")
    assert "is staging" in examples.refused("delete", "diabetes@2")
    assert "is production" in examples.refused("delete", "diabetes@1")
    assert "by its number" in examples.refused("delete", "diabetes@latest")
    assert "no alias 'production' to remove" in examples.refused("unalias", "diabetes")

    examples.run("unalias", "diabetes@staging")
    examples.run("delete", "diabetes@2")

    assert examples.version("diabetes@latest").number == 1
    assert publishing.publish(examples.path, "diabetes", draft_of(examples)) == 3


@pytest.mark.parametrize("alias", ["latest", "7", "Bad Name"])
def test_an_alias_cannot_hide_a_version(examples, alias):
    assert repr(alias) in examples.refused("promote", "diabetes@2", "--alias", alias)


def test_damaged_aliases_are_not_overwritten_until_the_user_removes_them(examples):
    path = examples.path / "diabetes/aliases.json"
    path.write_text('{"aliases": {"staging": 2, ')

    assert "remove it and run" in examples.refused("promote", "diabetes@2")
    path.unlink()
    examples.run("promote", "diabetes@2")

    assert json.loads(path.read_text())["aliases"] == {"production": 2}


def loans(labels, **more):
    """Return the header and rows of a table in which the labels take turns."""
    rows = [
        [*(at * step for step in more.values()), at % 5 + at % len(labels) * 3, label]
        for at, label in enumerate(labels * 20)
    ]
    return [*more, "score", "status"], rows


@pytest.mark.parametrize(
    ("labels", "difference"),
    [
        (["default", "paid"], "new class 'default', 'paid'; it no longer has the class 'bad'"),
        (["bad", "good", "Bad loan"], "new class 'Bad loan'"),
    ],
)
def test_other_classes_need_force(registry, tmp_path, labels, difference):
    registry.train("m", *loans(["bad", "good"]))
    again = "train", write_csv(tmp_path / "m.csv", *loans(labels)), "--target", "last", "--promote"

    assert difference in registry.refused(*again)
    assert aliases(registry, "m") == {"production": 1}
    registry.run(*again, "--force")
    assert aliases(registry, "m") == {"production": 3}


def test_classes_in_another_order_need_force(examples):
    draft = draft_of(examples)
    model = replace(draft.artifact.model, classes=draft.artifact.model.classes[::-1])
    publishing.publish(
        examples.path, "iris", publishing.Draft(replace(draft.artifact, model=model))
    )

    assert "classes are in another order" in examples.refused("promote", "iris@2")


def test_a_retrained_version_keeps_its_classes_order_with_new_ones_last(examples):
    examples.train("diabetes", *loans(["diabetes", "borderline", "no_diabetes"]))

    classes = examples.version("diabetes@3").artifact.model.classes
    assert classes == ("no_diabetes", "diabetes", "borderline")
    assert examples.predict("diabetes@3", [0])[0]["prediction"] == "diabetes"


def test_what_a_version_ignored_stays_ignored_or_promotion_says_so(registry):
    registry.train("m", *loans(["bad", "good"]))
    registry.train("m", *loans(["bad", "good"], id=1), "--promote")
    registry.train("m", ["score", "outcome"], loans(["bad", "good"])[1], "--promote")

    with serving(registry.path) as server:
        assert server.ask("m", {"id": 7, "score": 1, "status": "?"})["version"] == 3
    assert "no longer ignores id" in registry.refused("promote", "m@1")


def test_a_lost_missing_marker_needs_force(registry):
    registry.train("m", *loans(["bad", "good"]), "--missing", "-999")
    registry.train("m", *loans(["bad", "good"]))

    assert "in score, -999 no longer means not measured" in registry.refused("promote", "m@2")


@pytest.mark.parametrize("fails", ["fsync", "replace", "utime"])
def test_deleting_on_a_full_disk_is_all_or_nothing(examples, monkeypatch, fails):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, fails, full)
    deleted = examples.attempt("delete", "diabetes@2").exit_code == 0

    found = store.list_model(examples.path, "diabetes")
    assert deleted == (fails != "replace")
    assert (found.versions, found.deleted) == (([1], [2]) if deleted else ([1, 2], []))


def test_a_version_beside_its_own_marker_can_be_deleted(examples):
    (examples.path / "diabetes/2.deleted").write_text("")

    examples.run("delete", "diabetes@2")

    assert store.list_model(examples.path, "diabetes").versions == [1]
    assert not list(examples.path.glob("diabetes/2.deleted/*.json"))


def test_training_reads_production_and_the_new_summary_once(registry, monkeypatch):
    registry.train("m", *birds(), "--method", "plain")
    read, read_json = [], files.read_json

    def counted(path, shown, *advice):
        read.append(shown)
        return read_json(path, shown, *advice)

    monkeypatch.setattr(files, "read_json", counted)
    registry.train("m", *birds(), "--method", "plain")

    assert read.count("m/1/model.json") == sum("summary" in shown for shown in read) == 1
