import errno
import json
import os
import pwd
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import joblib
import pytest
from sklearn.naive_bayes import GaussianNB

import gnb
from gnb.registry import files, store
from tests.support import EXAMPLES, ROOT, Registry, birds, write_csv

# Runs a line of Python, and dies before the given call that changes the disk.
CHANGER = """
import os, sys, gnb
from pathlib import Path
from gnb.registry import publishing, store
root, fatal = Path(os.environ["GNB_REGISTRY"]), int(sys.argv[2])
draft = publishing.Draft(store.load(root, "iris", 1).artifact)
steps = 0
def watch(event, arguments):
    global steps
    if event in ("os.mkdir", "os.rename", "os.remove") or event == "open" and arguments[1] == "w":
        if str(root) in str(arguments[0]) and (steps := steps + 1) == fatal:
            os.kill(os.getpid(), 9)
sys.stdin.read()
sys.addaudithook(watch)
exec(sys.argv[1])
"""
CHANGES = {
    "first": "publishing.publish(root, 'new', draft, 'mine')",
    "publish": "publishing.publish(root, 'diabetes', draft, 'mine')",
    "promote": "gnb.promote('diabetes@3', force=True, reason='mine')",
    "rollback": "gnb.rollback('diabetes', reason='mine')",
    "unalias": "gnb.unalias('diabetes@staging', reason='mine')",
    "delete": "gnb.delete('diabetes@3', reason='mine')",
}


def changer(registry, line, fatal=0):
    settings = os.environ | {"GNB_REGISTRY": str(registry.path)}
    command = [sys.executable, "-c", CHANGER, line, str(fatal)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=settings)


@pytest.fixture
def lived_in(examples):
    """diabetes has three versions, a staging alias, and one to roll back to."""
    examples.run("decide", "diabetes", "--unsure-below", "0.6")
    examples.run("promote", "diabetes@2")
    examples.run("promote", "diabetes@1", "--alias", "staging")
    return examples


def on_disk(registry, name="diabetes"):
    versions = store.list_model(registry.path, name).versions
    return versions, store.read_aliases(registry.path, name).aliases if versions else {}


def replayed(events):
    versions, aliases = [], {}
    for event in events:
        match event["action"]:
            case "publish":
                versions.append(event["version"])
            case "delete":
                versions.remove(event["version"])
            case "unalias":
                assert aliases.pop(event["alias"]) == event["version"]
            case _:
                aliases[event["alias"]] = event["version"]
    return versions, aliases


def history(registry, name="diabetes"):
    result = registry.attempt("history", name, "--json")
    return [] if "no model named" in result.stderr else json.loads(result.stdout)


def told(events, *keys):
    return [tuple(event[key] for key in ("action", "version", *keys)) for event in events]


def test_every_change_is_recorded_with_its_user_time_and_reason(registry, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGNAME", "ada")
    start = datetime.now(UTC).replace(microsecond=0)
    joblib.dump(GaussianNB().fit([[0], [1], [5], [6]], list("aabb")), tmp_path / "m.joblib")
    more = write_csv(tmp_path / "more.csv", *birds(seed=1))

    registry.train("m", *birds(), "--method", "plain", "--reason", "a")
    registry.run("update", "m", more, "--promote", "--reason", "b")
    registry.run("decide", "m", "--unsure-below", "0.6", "--reason", "c")
    registry.run("import", tmp_path / "m.joblib", "--name", "m", "--trust", "--reason", "d")
    registry.refused("promote", "m@4", "--reason", "refused")
    registry.run("promote", "m@2", "--reason", "it is already")
    registry.run("promote", "m@3", "--alias", "staging", "--reason", "e")
    registry.run("rollback", "m", "--reason", "f")
    registry.run("unalias", "m@staging", "--reason", "g")
    registry.run("delete", "m@3", "--reason", "h")
    registry.run("delete", "m@4")

    events = history(registry, "m")
    assert told(events, "alias", "reason") == [
        ("publish", 1, None, "a"),
        ("promote", 1, "production", "a"),
        ("publish", 2, None, "b"),
        ("promote", 2, "production", "b"),
        ("publish", 3, None, "c"),
        ("publish", 4, None, "d"),
        ("promote", 3, "staging", "e"),
        ("rollback", 1, "production", "f"),
        ("unalias", 3, "staging", "g"),
        ("delete", 3, None, "h"),
        ("delete", 4, None, None),
    ]
    assert list(events[0]) == ["time", "user", "action", "version", "alias", "reason"]
    assert {event["user"] for event in events} == {"ada"}
    assert all(start <= datetime.fromisoformat(e["time"]) <= datetime.now(UTC) for e in events)
    assert gnb.history(gnb.load("m", registry=registry.path)) == events


@pytest.mark.parametrize("change", CHANGES)
def test_a_kill_at_any_step_leaves_both_the_change_and_its_record_or_neither(
    lived_in, tmp_path, change
):
    name = "new" if change == "first" else "diabetes"
    state, earlier, outcomes = on_disk(lived_in, name), history(lived_in, name), set()
    for fatal in range(1, 100):
        copy = Registry(shutil.copytree(lived_in.path, tmp_path / str(fatal)))
        process = changer(copy, CHANGES[change], fatal)
        process.communicate()
        events, is_made = history(copy, name), on_disk(copy, name) != state
        outcomes.add((process.returncode, is_made))

        assert replayed(events) == on_disk(copy, name)
        assert events[: len(earlier)] == earlier
        assert {event["reason"] for event in events[len(earlier) :]} == (
            {"mine"} if is_made else set()
        )

        copy.train(name, ["x", "y"], [[1, "a"], [2, "a"], [5, "b"], [6, "b"]], "--reason", "next")
        later = history(copy, name)
        assert later[: len(events)] == events and replayed(later) == on_disk(copy, name)
        assert {event["reason"] for event in later[len(events) :]} == {"next"}
        if process.returncode == 0:
            break
    assert outcomes == {(-9, False), (-9, True), (0, True)}


def test_a_history_that_was_half_written_aside_counts_for_nothing(lived_in):
    lived_in.run("unalias", "diabetes@staging")
    lived_in.run("promote", "diabetes@1", "--alias", "staging")
    folder, events = lived_in.path / "diabetes", history(lived_in)
    whole = (folder / "history.jsonl").read_bytes()
    # The second ends where the aliases were what they are now.
    for part in (b"", b"".join(whole.splitlines(keepends=True)[:-2]), whole + b'{"time":'):
        (folder / ".history").write_bytes(part)

        assert history(lived_in) == events
        assert "damaged" not in lived_in.run("history", "diabetes").stderr


def test_commands_at_once_lose_nothing_and_a_reader_sees_no_gap(lived_in):
    earlier = seen = history(lived_in)
    line = "for n in range(10): gnb.promote('diabetes@1', alias=f'a{os.getpid()}-{n}')"
    processes = [changer(lived_in, line) for _ in range(4)]
    for process in processes:
        process.stdin.close()
    while any(process.poll() is None for process in processes):
        events = gnb.history("diabetes", registry=lived_in.path)
        assert events[: len(seen)] == seen
        seen = events

    events = history(lived_in)
    assert [process.wait() for process in processes] == [0] * 4
    assert sum(bool(event["time"]) for event in events[len(earlier) :]) == 40
    assert replayed(events) == on_disk(lived_in)


def no_space(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("call", ["fsync", "replace"])
@pytest.mark.parametrize("room", range(3))
def test_on_a_full_disk_a_change_is_recorded_or_refused(lived_in, monkeypatch, call, room):
    earlier, calls = history(lived_in), iter([getattr(os, call)] * room)
    with monkeypatch.context() as patch:
        patch.setattr(os, call, lambda *arguments: next(calls, no_space)(*arguments))
        result = lived_in.attempt("rollback", "diabetes", "--reason", "mine")

    events, is_made = history(lived_in), result.exit_code == 0
    assert is_made or "No space left" in result.stderr
    assert told(events[len(earlier) :], "reason") == [("rollback", 1, "mine")] * is_made
    assert replayed(events) == on_disk(lived_in)


@pytest.mark.parametrize("frees_enough", [True, False])
def test_a_deletion_on_a_full_disk_is_recorded_in_the_room_it_makes(
    lived_in, monkeypatch, frees_enough
):
    def write(path, data, write=files.write):
        has_room = frees_enough and not (lived_in.path / "diabetes/3").exists()
        return write(path, data) if has_room else no_space()

    monkeypatch.setattr(files, "write", write)
    lived_in.run("delete", "diabetes@3", "--reason", "mine")

    assert told(history(lived_in), "reason")[-1] == ("delete", 3, "mine" if frees_enough else None)


@pytest.mark.parametrize(("format", "name"), [("format-1", "birds"), ("format-2", "loans")])
def test_an_older_registry_starts_a_history_that_claims_no_time_or_user(tmp_path, format, name):
    old = Registry(shutil.copytree(ROOT / "tests/fixtures" / format / "models", tmp_path / "old"))
    before = {path: files.stamp(path) for path in old.path.rglob("*")}

    found = history(old, name)

    assert "not recorded" in old.run("history", name).stderr
    assert {path: files.stamp(path) for path in old.path.rglob("*")} == before
    assert replayed(found) == on_disk(old, name) and ("publish", 3) in told(found)
    assert {(event["time"], event["user"]) for event in found} == {(None, None)}
    old.run("promote", f"{name}@1", "--alias", "mine")
    *kept, last = history(old, name)
    assert kept == found and last["time"]


def test_changes_by_hand_are_inferred_and_outlive_the_last_version(lived_in):
    earlier = history(lived_in)
    shutil.rmtree(lived_in.path / "diabetes/3")
    (lived_in.path / "diabetes/aliases.json").unlink()

    lived_in.run("delete", "diabetes@1", "--reason", "a")
    lived_in.run("delete", "diabetes@2", "--reason", "b")

    assert told(history(lived_in)[len(earlier) :], "alias", "reason") == [
        ("unalias", 2, "production", None),
        ("unalias", 1, "staging", None),
        ("delete", 3, None, None),
        ("delete", 1, None, "a"),
        ("delete", 2, None, "b"),
    ]


def test_damaged_aliases_are_not_taken_for_removed_ones(lived_in):
    earlier = history(lived_in)
    (lived_in.path / "diabetes/aliases.json").write_text("{")

    assert history(lived_in) == earlier


def test_a_damaged_line_is_named_and_kept_and_stops_no_rollback(lived_in):
    path = lived_in.path / "diabetes/history.jsonl"
    path.write_bytes(damaged := path.read_bytes()[:-9])

    lived_in.run("rollback", "diabetes", "--reason", "mine")

    assert "left out: 6." in lived_in.run("history", "diabetes").stderr
    assert path.read_bytes().startswith(damaged)
    assert told(history(lived_in), "reason")[-2:] == [("promote", 1, None), ("rollback", 1, "mine")]


def test_a_reason_stays_text_on_one_line(examples):
    reason = "é\n2020 root delete\r\x1b[2J\u202e"
    examples.run("promote", "diabetes@2", "--reason", reason + "\udcff")

    assert history(examples)[-1]["reason"] == reason + "?"
    printed = examples.run("history", "diabetes").stdout
    assert printed.endswith(r"é\n2020 root delete\r\x1b[2J\u202e?" + "\n")


def test_a_long_reason_is_refused_before_any_work(examples):
    refusal = examples.refused("train", "nothing.csv", "--target", "y", "--reason", "x" * 1001)

    assert "--reason is wrong: give text of up to 1,000 characters" in refusal


def test_a_user_with_no_name_is_recorded_by_number(examples, monkeypatch):
    for variable in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)

    examples.run("promote", "diabetes@2")

    assert history(examples)[-1]["user"] == f"uid {os.getuid()}"


@pytest.mark.parametrize("name", ["irs", "iris@1", "../examples/iris"])
def test_an_unknown_model_has_no_history(examples, name):
    assert "no model named" in examples.refused("history", name)


def test_the_committed_examples_name_nobody():
    assert {event["user"] for event in gnb.history("diabetes", registry=EXAMPLES)} == {None}
