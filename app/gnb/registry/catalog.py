"""What is served: a view of the registry that follows it, and outlives its bad moments."""

import logging
import threading
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gnb.errors import Damaged
from gnb.registry import files, location, store
from gnb.registry.loaded import Attempt, Key, LoadedVersions
from gnb.registry.reference import PRODUCTION, Reference, no_such_model, resolve
from gnb.registry.store import Version

FORGET_AFTER_SECONDS = 30  # how long what is served outlives its folder, which may be on its way

log = logging.getLogger("gnb")


@dataclass(frozen=True)
class Entry:
    """One model, as requests see it."""

    versions: list[int] = field(default_factory=list)
    aliases: dict[str, int] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)  # by alias or file name
    gone_since: float | None = None  # when a folder that is still served went missing

    def has_waited(self) -> bool:
        now = time.monotonic()
        return now - (self.gone_since or now) >= FORGET_AFTER_SECONDS


class Catalog:
    """Requests read it with no lock: `refresh` builds a new `entries`, then swaps it in."""

    def __init__(self, named: Path | None) -> None:
        self.root = location.for_reading(named)
        self.entries: dict[str, Entry] = {}
        self.generation = 0  # rises whenever a reference may have changed its meaning
        self._awaits_default = self.root != location.for_publishing(named)
        self._loaded = LoadedVersions()
        self._stamps: dict[str, list[files.Stamp | None]] = {}
        self._resolved: dict[str, Version] = {}
        self._refreshing = threading.Lock()
        self._take_up_changes()

    @property
    def failures(self) -> int:
        return self._loaded.failures

    def get(self, text: str) -> Version:
        """Return the version that a reference means. Raises `NotFound` or `Damaged`."""
        if version := self.get_if_loaded(text):
            return version
        reference = Reference.parse(text)
        return self._used(reference, self.peek(reference))

    def get_if_loaded(self, text: str) -> Version | None:
        """As `get`, but it reads no file, and returns None where it would have to."""
        resolved = self._resolved
        if text not in resolved:
            reference = Reference.parse(text)
            if (version := self._loaded.held(self._key(reference))) is None:
                return None
            resolved[text] = self._used(reference, version)
        return resolved[text]

    def peek(self, reference: Reference) -> Version:
        """As `get`, but it does not count as a use that keeps the version loaded."""
        attempt = self._load(*self._key(reference))
        if attempt.version is None:
            raise Damaged(attempt.problem)
        return attempt.version

    def loaded(self) -> list[Version]:
        return [each.version for each in self._loaded.attempts.copy().values() if each.version]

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
            before = self.entries
            self._take_up_changes()
            if self.entries != before:
                _log_moves(before, self.entries)

    def _take_up_changes(self) -> None:
        if self._awaits_default and location.DEFAULT.is_dir():
            self._leave_examples()
        try:
            names = store.model_names(self.root)
        except OSError:
            return
        if not names:
            return  # an unmounted volume looks like an empty folder
        before = self._loaded.attempts.copy()
        scanned = {name: self._scan(name) for name in sorted({*names, *self.entries})}
        entries = {name: entry for name, entry in scanned.items() if entry}
        self._stamps = {name: each for name, each in self._stamps.items() if name in entries}
        aliased = {(name, n) for name, each in entries.items() for n in each.aliases.values()}
        for (name, number), attempt in before.items():
            if name not in entries or number not in entries[name].versions:
                self._loaded.forget((name, number))
            elif attempt.version or attempt.problem:
                self._check(name, number)
        self._loaded.unload_unused(aliased)
        changed = entries != self.entries or before != self._loaded.attempts
        # Resolving each reference afresh is also how its use is noticed.
        self.entries, self._resolved = entries, {}
        self.generation += changed

    def _leave_examples(self) -> None:
        """Start afresh on the default registry, where the examples would pass for lost models."""
        self.entries, self._resolved, self._stamps = {}, {}, {}
        self.root, self._awaits_default = location.DEFAULT, False
        for key in self._loaded.attempts.copy():
            self._loaded.forget(key)
        self.generation += 1

    def _key(self, reference: Reference) -> Key:
        entry = self._entry(reference.name)
        unknown = not entry.versions or not (reference.is_direct or reference.tag in entry.aliases)
        if unknown and (why := entry.problems.get(files.JOBLIB, entry.problems.get(store.ALIASES))):
            raise Damaged(why)
        return reference.name, resolve(reference, entry.versions, entry.aliases)

    def _used(self, reference: Reference, version: Version) -> Version:
        if reference.is_direct:
            self._loaded.note_use((version.name, version.number))
        return version

    def _entry(self, name: str) -> Entry:
        entries = self.entries
        if name not in entries:
            raise no_such_model(name, entries)
        return entries[name]

    def _scan(self, name: str) -> Entry | None:
        old = self.entries.get(name, Entry())
        folder = f"{self.root}/{name}"
        stamps = [files.stamp(folder), files.stamp(f"{folder}/{store.ALIASES}")]
        # A folder's time may be too coarse to show a change made just after the last look.
        settled = all(stamp and time.time_ns() - stamp.changed_ns > 3e9 for stamp in stamps)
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
        if not old.versions or old.has_waited():
            return None
        since = old.gone_since or time.monotonic()
        return replace(old, gone_since=since, problems={name: f"The folder {name} is gone."})

    def _with_versions(self, name: str, old: Entry, found: store.Listing) -> Entry:
        aliases, problems = self._aliases(name, old, found)
        gone = {
            number
            for number in aliases.values()
            if number not in found.versions and self._loaded.held((name, number))
        }
        if not gone:
            return Entry(found.versions, aliases, problems)
        if old.has_waited():
            for number in gone:
                self._loaded.forget((name, number))
            return self._with_versions(name, old, found)
        problems |= {str(number): f"The folder {name}/{number} is gone." for number in gone}
        since = old.gone_since or time.monotonic()
        return Entry(sorted({*found.versions, *gone}), aliases, problems, since)

    def _aliases(
        self, name: str, old: Entry, found: store.Listing
    ) -> tuple[dict[str, int], dict[str, str]]:
        """Return the version that each alias is to serve, and what is wrong with any."""
        for number in set(found.deleted) - set(found.versions):
            self._loaded.forget((name, number))
        try:
            wanted = store.read_aliases(self.root, name).aliases
        except Damaged as problem:
            why, newest_first = str(problem), found.versions[::-1]
            if not old.aliases and all(self._check(name, number) for number in newest_first):
                why = str(self._check(name, newest_first[0]))
            return old.aliases, {store.ALIASES: why}
        aliases, problems = dict(wanted), {}
        for alias, number in wanted.items():
            attempt = self._load(name, number)
            if attempt.version is None:
                problems[alias] = str(attempt.problem)
                if self._loaded.held((name, serving := old.aliases.get(alias, 0))):
                    aliases[alias] = serving
                    problems[alias] += f" {alias} stays on version {serving} until then."
        if PRODUCTION not in aliases:
            problems[PRODUCTION] = f"No version is production. Run: gnb promote {name}@VERSION"
        return aliases, problems

    def _check(self, name: str, number: int) -> str | None:
        """Return what is wrong with a version, without bringing it into memory to stay."""
        key = name, number
        return self._loaded.load(self.root, key, keep=bool(self._loaded.held(key))).problem

    def _load(self, name: str, number: int) -> Attempt:
        return self._loaded.load(self.root, (name, number))


def _log_moves(before: dict[str, Entry], after: dict[str, Entry]) -> None:
    for name in sorted({*before, *after}):
        old, new = before.get(name, Entry()).aliases, after.get(name, Entry()).aliases
        for alias in sorted({*old, *new}):
            if old.get(alias) != new.get(alias):
                move = {"model": name, "alias": alias, "from": old.get(alias), "to": new.get(alias)}
                log.info("alias moved", extra={"fields": move})
