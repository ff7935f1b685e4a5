"""The versions that are in memory, and which of them to let go."""

import logging
import math
import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from gnb.errors import Damaged
from gnb.registry import files, store
from gnb.registry.store import Version

# Versions with no alias stay loaded while they are in use, and a few more do, within a size.
IN_USE_SECONDS = 60
IDLE_VERSIONS = 3
MAX_UNALIASED_BYTES = 32 << 20  # of their model.json files
LEAST_VERSION_BYTES = 1 << 20  # what a small one counts as: its schemas outweigh its file

log = logging.getLogger("gnb")

Key = tuple[str, int]  # a model's name and a version's number


@dataclass(frozen=True)
class Attempt:
    """The last try at loading a version."""

    stamp: files.Stamp | None  # None if the file could not be read, which may pass
    version: Version | None
    problem: str | None


class LoadedVersions:
    def __init__(self) -> None:
        self.attempts: dict[Key, Attempt] = {}
        self.failures = 0
        self._asked_at: dict[Key, float] = {}

    def held(self, key: Key) -> Version | None:
        attempt = self.attempts.get(key)
        return attempt.version if attempt else None

    def load(self, root: Path, key: Key, *, keep: bool = True) -> Attempt:
        """Load a version unless its file is as it was. What was loaded outlives a damaged file."""
        stamp = files.stamp(f"{root}/{key[0]}/{key[1]}/{files.MODEL}")
        if last := self._still_good(key, stamp, keep):
            return last
        with files.turn_to_read(stamp):  # another thread may load it meanwhile
            return self._still_good(key, stamp, keep) or self._read(root, key, stamp, keep)

    def _still_good(self, key: Key, stamp: files.Stamp | None, keep: bool) -> Attempt | None:
        last = self.attempts.get(key)
        if last and stamp and last.stamp == stamp and (last.version or last.problem or not keep):
            return last
        return None

    def _read(self, root: Path, key: Key, stamp: files.Stamp | None, keep: bool) -> Attempt:
        (name, number), last = key, self.attempts.get(key)
        try:
            version = store.load(root, name, number)
            attempt = Attempt(stamp, version if keep else None, None)
        except Damaged as problem:
            lasting = not isinstance(problem.__cause__, OSError)
            held = last.version if last else None
            attempt = Attempt(stamp if lasting else None, held, str(problem))
            if last is None or last.problem != attempt.problem:
                self.failures += 1
                log.warning("%s@%d cannot be loaded: %s", name, number, problem)
        self.attempts[key] = attempt
        return attempt

    def note_use(self, key: Key) -> None:
        self._asked_at[key] = time.monotonic()

    def forget(self, key: Key) -> None:
        self.attempts.pop(key, None)
        self._asked_at.pop(key, None)

    def unload_unused(self, aliased: Collection[Key]) -> None:
        """Of the other versions, keep those asked for last. The very last stays at any size."""
        held = {key: each for key, each in self.attempts.copy().items() if each.version}
        asked_at = {key: self._asked_at.get(key, -math.inf) for key in held if key not in aliased}
        newest_first = sorted(asked_at, key=lambda key: (asked_at[key], key[1]), reverse=True)
        total_bytes = 0
        for rank, key in enumerate(newest_first):
            attempt = held[key]
            total_bytes += max(attempt.stamp.size if attempt.stamp else 0, LEAST_VERSION_BYTES)
            fits = total_bytes <= MAX_UNALIASED_BYTES
            in_use = time.monotonic() - asked_at[key] < IN_USE_SECONDS
            keep = (fits or rank == 0) if in_use else (fits and rank < IDLE_VERSIONS)
            if not keep:
                self.attempts[key] = replace(attempt, version=None)
