"""What is loaded: a view of the registry that follows it, and outlives its bad moments."""

import logging
import os
import threading
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from app.errors import Damaged
from app.registry import files, location, store
from app.registry.reference import PRODUCTION, Reference, no_such_model, resolve
from app.registry.store import Version

FORGET_AFTER_SECONDS = 30  # how long a model outlives its folder, in case that is being replaced

log = logging.getLogger("gnb")

Stamp = tuple[int, ...]


@dataclass(frozen=True)
class Entry:
    """One model, as requests see it."""

    versions: list[int] = field(default_factory=list)
    aliases: dict[str, int] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)  # by alias or file name
    gone_since: float | None = None


@dataclass(frozen=True)
class _Attempt:
    """The last try at loading a version."""

    stamp: Stamp
    version: Version | None
    problem: str | None


class Catalog:
    """Requests read it with no lock: `refresh` builds a new `entries`, then swaps it in."""

    def __init__(self, named: Path | None) -> None:
        self.root = location.for_reading(named)
        self.entries: dict[str, Entry] = {}
        self.generation = 0  # rises whenever a reference may have changed its meaning
        self.failures = 0
        self._awaits_default = self.root != location.for_publishing(named)
        self._attempts: dict[tuple[str, int], _Attempt] = {}
        self._stamps: dict[str, list[Stamp]] = {}
        self._resolved: dict[str, Version] = {}
        self._refreshing = threading.Lock()
        self.refresh()

    def get(self, text: str) -> Version:
        """Return the version that a reference means. Raises `NotFound` or `Damaged`."""
        resolved = self._resolved
        if text not in resolved:
            resolved[text] = self._resolve(Reference.parse(text))
        return resolved[text]

    def loaded(self) -> list[Version]:
        return [each.version for each in self._attempts.copy().values() if each.version]

    def ready(self) -> bool:
        """Say whether any version of any model can be served."""
        return bool(self.loaded()) or any(
            self._load(name, number).version
            for name, entry in self.entries.items()
            for number in entry.versions
        )

    def describe(self, name: str) -> dict[str, Any]:
        """Return a model's versions and aliases, and what is wrong with any of them."""
        return self._describe(name, self._entry(name))

    def describe_all(self) -> list[dict[str, Any]]:
        return [self._describe(name, entry) for name, entry in self.entries.items()]

    def _describe(self, name: str, entry: Entry) -> dict[str, Any]:
        problems = {str(number): self._check(name, number) for number in entry.versions}
        return {
            "name": name,
            "versions": entry.versions,
            "aliases": entry.aliases,
            "problems": {part: why for part, why in (problems | entry.problems).items() if why},
        }

    def refresh(self) -> None:
        """Take up what has changed on disk. It polls, since volumes send no file events."""
        with self._refreshing:
            if self._awaits_default and location.DEFAULT.is_dir():
                self.root, self._awaits_default = location.DEFAULT, False
            try:
                names = store.model_names(self.root)
            except OSError:
                return
            if not names:
                return  # an unmounted volume looks like an empty folder
            before = self._attempts.copy()
            scanned = {name: self._scan(name) for name in sorted({*names, *self.entries})}
            entries = {name: entry for name, entry in scanned.items() if entry}
            for name, number in before:
                if name not in entries or number not in entries[name].versions:
                    self._attempts.pop((name, number), None)
                elif before[name, number].version or before[name, number].problem:
                    self._load(name, number)
            if entries != self.entries or before != self._attempts:
                self.entries, self._resolved = entries, {}
                self.generation += 1

    def _entry(self, name: str) -> Entry:
        entries = self.entries
        if name not in entries:
            raise no_such_model(name, entries)
        return entries[name]

    def _resolve(self, reference: Reference) -> Version:
        entry = self._entry(reference.name)
        unknown = not entry.versions or not (reference.is_direct or reference.tag in entry.aliases)
        if unknown and (why := entry.problems.get(files.JOBLIB, entry.problems.get(store.ALIASES))):
            raise Damaged(why)
        attempt = self._load(reference.name, resolve(reference, entry.versions, entry.aliases))
        if attempt.version is None:
            raise Damaged(attempt.problem)
        return attempt.version

    def _scan(self, name: str) -> Entry | None:
        old = self.entries.get(name, Entry())
        folder = f"{self.root}/{name}"
        stamps = [_stamp(folder), _stamp(f"{folder}/{store.ALIASES}")]
        # A folder's time may be too coarse to show a change made just after the last look.
        settled = all(stamp and time.time_ns() - stamp[0] > 3e9 for stamp in stamps)
        if settled and old.versions and not old.problems and stamps == self._stamps.get(name):
            return old
        self._stamps[name] = stamps if settled else []
        try:
            found = store.list_model(self.root, name)
        except Damaged as problem:
            return replace(old, problems={store.ALIASES: str(problem)})
        if found.versions:
            return self._with_versions(name, old, found)
        if found.stray_pickle and not old.versions:
            return Entry(problems={files.JOBLIB: files.import_advice(f"{name}/{files.JOBLIB}")})
        since = old.gone_since or time.monotonic()
        if old.versions and time.monotonic() - since < FORGET_AFTER_SECONDS:
            return replace(old, gone_since=since, problems={name: f"The folder {name} is gone."})
        return None

    def _with_versions(self, name: str, old: Entry, found: store.Listing) -> Entry:
        held = [n for n in old.versions if n not in found.deleted and self._holds(name, n)]
        versions = sorted({*found.versions, *held})
        try:
            wanted = store.read_aliases(self.root, name).aliases
        except Damaged as problem:
            why = str(problem)
            if not old.aliases and not any(self._load(name, n).version for n in versions[::-1]):
                why = str(self._load(name, versions[-1]).problem)
            return Entry(versions, old.aliases, {store.ALIASES: why})
        aliases, problems = dict(wanted), {}
        for alias, number in wanted.items():
            attempt = self._load(name, number)
            if attempt.version is None:
                problems[alias] = str(attempt.problem)
                if self._holds(name, serving := old.aliases.get(alias, 0)) and serving in versions:
                    aliases[alias] = serving
                    problems[alias] += f" {alias} stays on version {serving} until then."
        if PRODUCTION not in aliases:
            problems[PRODUCTION] = f"No version is production. Run: gnb promote {name}@VERSION"
        return Entry(versions, aliases, problems)

    def _holds(self, name: str, number: int) -> bool:
        attempt = self._attempts.get((name, number))
        return attempt is not None and attempt.version is not None

    def _check(self, name: str, number: int) -> str | None:
        """Return what is wrong with a version, without keeping it in memory."""
        return self._load(name, number, keep=self._holds(name, number)).problem

    def _load(self, name: str, number: int, *, keep: bool = True) -> _Attempt:
        """Load a version unless its file is as it was. What was loaded outlives a damaged file."""
        stamp = _stamp(f"{self.root}/{name}/{number}/{files.MODEL}")
        last = self._attempts.get((name, number))
        if last and last.stamp == stamp and not last.problem and (last.version or not keep):
            return last
        try:
            version = store.load(self.root, name, number)
            attempt = _Attempt(stamp, version if keep else None, None)
        except Damaged as problem:
            attempt = _Attempt(stamp, last.version if last else None, str(problem))
            if last is None or last.problem != attempt.problem:
                self.failures += 1
                log.warning("%s@%d cannot be loaded: %s", name, number, problem)
        self._attempts[name, number] = attempt
        return attempt


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116 (polled, and Path objects are slow)
    except OSError:
        return ()
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
