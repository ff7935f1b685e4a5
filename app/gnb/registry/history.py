"""Who changed a model, when and why.

The rename that makes a change is also what commits its record. The longer history is written aside
first, and counts from the moment that the versions and aliases agree with it. So a kill leaves both
or neither, and a reader needs no lock and repairs nothing.
"""

import getpass
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from gnb.errors import Damaged
from gnb.registry import files, store
from gnb.registry.records import now

HISTORY = "history.jsonl"
_PENDING = ".history"


class Event(msgspec.Struct, frozen=True, kw_only=True):
    """One with no time was not recorded when it happened, but inferred from what it left."""

    time: str | None = None
    user: str | None = None
    action: str  # publish, promote, rollback, unalias or delete
    version: int
    alias: str | None = None
    reason: str | None = None


class History(NamedTuple):
    events: list[Event]  # oldest first; they always lead to the present versions and aliases
    damaged_lines: list[int]


class _Snapshot(NamedTuple):
    content: bytes  # what has been committed
    is_pending: bool  # it has yet to take the history's name
    inferred: list[Event]


def read_history(folder: Path) -> History:
    snapshot = _snapshot(folder)
    events, damaged_lines = _parse(snapshot.content)
    return History(events + snapshot.inferred, damaged_lines)


@contextmanager
def recording(folder: Path, events: Sequence[Event], reason: str | None) -> Iterator[None]:
    """Record the events if the block makes them true. The caller holds the model's lock."""
    before = _settle(folder)
    time, user, reason = now(), _encodable(_user()), _encodable(reason) if reason else None
    signed = [replace(event, time=time, user=user, reason=reason) for event in events]
    content = before.content + msgspec.json.Encoder().encode_lines(before.inferred + signed)
    is_written = False
    try:
        _write_pending(folder, content)
        is_written = True
    except OSError:
        if events[0].action != "delete":  # which is how a full disk gets room again
            raise
    try:
        yield
    finally:
        # Whatever fails now, readers see the truth, and the next change settles it.
        with suppress(OSError, Damaged):
            if not is_written:
                _write_pending(folder, content)
            _settle(folder)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have only a number
        return f"uid {os.getuid()}"


def _encodable(text: str) -> str:
    """Arguments and variables may hold bytes that are not UTF-8."""
    return text.encode(errors="replace").decode()


def _write_pending(folder: Path, content: bytes) -> None:
    try:
        files.write(folder / _PENDING, content)
    except OSError:
        (folder / _PENDING).unlink(missing_ok=True)
        raise


def _settle(folder: Path) -> _Snapshot:
    """Keep a pending history whose change was made, and drop any other."""
    snapshot = _snapshot(folder)
    if snapshot.is_pending:
        files.rename(folder / _PENDING, folder / HISTORY)
    else:
        (folder / _PENDING).unlink(missing_ok=True)
    return snapshot


def _snapshot(folder: Path) -> _Snapshot:
    while True:
        recorded, pending = contents = _contents(folder)
        found, aliases = store.list_model(folder.parent, folder.name), _aliases(folder)
        if contents == _contents(folder):  # or a change came between the readings
            break
    if recorded and not recorded.endswith(b"\n"):  # as an editor may leave it
        recorded += b"\n"
    events = _parse(recorded).events
    if aliases is None:
        aliases = _replay(events)[1]
    is_whole = pending.startswith(recorded) and pending.endswith(b"\n")
    if is_whole and not _unrecorded(_parse(pending).events, found, aliases):
        return _Snapshot(pending, True, [])
    return _Snapshot(recorded, False, _unrecorded(events, found, aliases))


def _contents(folder: Path) -> tuple[bytes, bytes]:
    return _bytes(folder / HISTORY), _bytes(folder / _PENDING)


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as cause:
        raise Damaged(
            f"{path.parent.name}/{path.name} cannot be read ({cause.strerror}). "
            "Mend that and run the command again."
        ) from cause


def _aliases(folder: Path) -> dict[str, int] | None:
    """Return None if they are damaged, which says nothing of where they point."""
    try:
        return store.aliases_if_any(folder.parent, folder.name).aliases
    except Damaged:
        return None


def _parse(content: bytes) -> History:
    """Pass over damaged lines, which must never stand in the way of a rollback."""
    history = History([], [])
    for number, line in enumerate(content.splitlines(), 1):
        try:
            history.events.append(msgspec.json.decode(line, type=Event))
        except (msgspec.DecodeError, UnicodeError):
            history.damaged_lines.append(number)
    return history


def _replay(events: list[Event]) -> tuple[set[int], dict[str, int]]:
    """Return the versions and aliases that the events lead to."""
    versions, aliases = set[int](), dict[str, int]()
    for event in events:
        if event.action == "publish":
            versions.add(event.version)
        elif event.action == "delete":
            versions.discard(event.version)
        elif event.alias and event.action == "unalias":
            aliases.pop(event.alias, None)
        elif event.alias:
            aliases[event.alias] = event.version
    return versions, aliases


def _unrecorded(events: list[Event], found: store.Listing, aliases: dict[str, int]) -> list[Event]:
    """Return what must have happened since the events, by hand or by an earlier release."""
    old_versions, old_aliases = _replay(events)
    versions, mentioned = set(found.versions), {event.version for event in events}
    published = (versions - old_versions) | (set(found.deleted) - mentioned)
    deleted = (old_versions | published) - versions
    # A first version is named just before it arrives, and its publisher may be killed in between.
    named = {alias: n for alias, n in aliases.items() if n in mentioned or n in published}
    moved = {alias: n for alias, n in named.items() if old_aliases.get(alias) != n}
    removed = {alias: n for alias, n in old_aliases.items() if alias not in named}
    return [
        *(Event(action="publish", version=n) for n in sorted(published)),
        *(Event(action="promote", version=n, alias=alias) for alias, n in moved.items()),
        *(Event(action="unalias", version=n, alias=alias) for alias, n in removed.items()),
        *(Event(action="delete", version=n) for n in sorted(deleted)),
    ]
