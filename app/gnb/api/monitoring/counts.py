"""What a worker has counted, and the folder in which workers leave that for each other."""

import logging
import multiprocessing
import os
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from gnb.bayes.arrays import Integers
from gnb.bayes.categories import POOL
from gnb.registry.store import Version
from gnb.settings import Settings

LATENCY_BOUNDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10)
MAX_SERIES = 100  # of one metric for one version, by class or by feature
DEAD_AFTER_SECONDS = 10  # without a touch of its file, which a live worker gives twice a second

log = logging.getLogger("gnb")


class Block(msgspec.Struct):
    """Bin counts of a run of recent rows."""

    time: float  # of its first rows
    predicted: list[int]  # by class
    packed_bins: bytes  # as a list, a wide model's would take longer to share than to count

    @classmethod
    def of(cls, time: float, predicted: Integers, bins: Integers) -> "Block":
        packed = bins.astype(np.min_scalar_type(predicted.sum())).tobytes()
        return cls(time, predicted.tolist(), packed)

    @property
    def rows(self) -> int:
        return sum(self.predicted)

    @property
    def bins(self) -> Integers:
        """The rows in each of `bayes.drift.Bins`."""
        return np.frombuffer(self.packed_bins, np.min_scalar_type(self.rows)).astype(np.intp)


class VersionCounts(msgspec.Struct):
    model: str
    version: int
    predictions: dict[str, int] = {}  # by `class_labels`
    outliers: int = 0
    loaded: bool = True
    summary: str = ""  # the checksum of the summary whose bins the blocks use
    blocks: list[Block] = []


class RequestCounts(msgspec.Struct):
    route: str
    status: int
    buckets: list[int]  # by LATENCY_BOUNDS, and one for slower
    seconds: float = 0.0


class Counts(msgspec.Struct):
    requests: list[RequestCounts]
    versions: list[VersionCounts]
    load_failures: int
    logged_rows: int = 0
    dropped_rows: int = 0  # that the prediction log could not take


def class_labels(version: Version) -> list[str]:
    """Return what each class is counted as. Of very many, the rarest are counted together."""
    keys = version.class_keys
    if len(keys) <= MAX_SERIES:
        return keys
    order = np.argsort(np.negative(version.artifact.model.class_count), kind="stable")
    commonest = set(order[: MAX_SERIES - 1].tolist())
    return [key if at in commonest else POOL for at, key in enumerate(keys)]


def newest(blocks: list[Block], window_rows: int) -> list[Block]:
    """Return the fewest recent blocks that fill the window, oldest first."""
    blocks = sorted(blocks, key=lambda block: block.time)
    start, rows = len(blocks), 0
    while start and rows < window_rows:
        start -= 1
        rows += blocks[start].rows
    return blocks[start:]


class SharedCounts:
    """One file for each worker. A dead worker's stays, so that totals never fall."""

    def __init__(self, settings: Settings) -> None:
        self._folder = settings.state_dir or _folder_of_siblings()
        self._name = f"{uuid.uuid4().hex}.json"
        self._own = self._written = b""
        self._failing = False

    def write(self, counts: bytes) -> None:
        self._own = counts
        if self._folder is None:
            return
        if counts == self._written:
            with suppress(OSError):
                os.utime(self._folder / self._name)
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            aside = self._folder / f"{self._name}.part"
            aside.write_bytes(counts)
            aside.replace(self._folder / self._name)
            self._written, self._failing = counts, False
        except OSError as failure:
            if not self._failing:
                log.error("Counts cannot be shared in %s: %s.", self._folder, failure.strerror)
            self._failing = True

    def read(self) -> list[Counts]:
        every = [msgspec.json.decode(self._own, type=Counts)]
        # A set, since a listing may show a file twice if it is replaced meanwhile.
        for file in set(self._folder.glob("*.json")) if self._folder else ():
            if file.name != self._name:
                with suppress(OSError, msgspec.DecodeError):
                    every.append(_counts_in(file))
        return every


def _counts_in(file: Path) -> Counts:
    counts = msgspec.json.decode(file.read_bytes(), type=Counts)
    if time.time() - file.stat().st_mtime > DEAD_AFTER_SECONDS:
        for version in counts.versions:
            version.loaded = False
    return counts


def _folder_of_siblings() -> Path | None:
    """Return a folder that the workers of `uvicorn --workers` arrive at without being told."""
    if multiprocessing.parent_process() is None:
        return None
    # They inherit one secret, so the name is theirs alone, and new with each start.
    secret = bytes(multiprocessing.current_process().authkey)
    return Path(
        tempfile.gettempdir(),
        f"gnb-{os.getppid()}-{uuid.uuid5(uuid.NAMESPACE_OID, secret.hex()).hex}",
    )
