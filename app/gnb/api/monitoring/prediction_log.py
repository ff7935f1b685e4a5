"""The prediction log: a request only appends its rows, and a thread writes them out."""

import asyncio
import logging
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gnb.api.monitoring.logged_rows import LoggedBatch, LoggedRequest
from gnb.bayes.arrays import Floats
from gnb.bayes.scoring import Prediction
from gnb.errors import UserError
from gnb.registry.catalog import Catalog
from gnb.registry.store import Version

FLUSH_BYTES = 16 << 20  # this much is written without waiting for the interval
MAX_HELD_BYTES = 256 << 20  # past this, rows are dropped until the disk has caught up

log = logging.getLogger("gnb")

Batches = dict[Version, list[LoggedBatch]]


def prepare_folder(folder: Path, catalog: Catalog) -> None:
    """Make the log's folder, and raise unless each model's rows can be written under it."""
    if folder.resolve().is_relative_to(catalog.root.resolve()):
        raise UserError(f"The prediction log {folder} is inside the registry. Name another folder.")
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for each in filter(Path.exists, [folder, *(folder / name for name in catalog.entries)]):
            tempfile.TemporaryFile(dir=each, prefix=".").close()
    except OSError as cause:
        raise UserError(
            f"The prediction log cannot be written in {folder} ({cause.strerror}). Let this user "
            "write there and in its models' folders, or name another folder."
        ) from cause


class PredictionLog:
    """Its methods are for the event loop only."""

    def __init__(self, folder: Path, catalog: Catalog) -> None:
        from gnb.api.monitoring import log_files  # Arrow is large, and most servers never need it

        prepare_folder(folder, catalog)
        self.written_rows = self.dropped_rows = 0
        self._folder, self._write_file = folder, log_files.write
        self._waiting: Batches = defaultdict(list)
        self._waiting_bytes = self._writing_bytes = self._reported_rows = 0
        self._thread = ThreadPoolExecutor(1, "prediction-log")
        self._writes: set[asyncio.Task[None]] = set()
        self._cause = ""  # of the last rows that were dropped

    def add(
        self,
        version: Version,
        values: Floats,
        prediction: Prediction,
        requests: list[LoggedRequest],
    ) -> None:
        if self._writing_bytes > MAX_HELD_BYTES:
            return self._drop(values.shape[1], "the disk is too slow")
        batch = LoggedBatch(time.time_ns() // 1_000, values, prediction, requests)
        self._waiting[version].append(batch)
        self._waiting_bytes += batch.held_bytes()
        if self._waiting_bytes > FLUSH_BYTES:
            self._start_writing()
        return None

    async def flush(self) -> None:
        """Start to write what is waiting, and tell of the rows dropped since the last call."""
        if self._waiting:
            self._start_writing()
        if rows := self.dropped_rows - self._reported_rows:
            fields = {"rows": rows, "cause": self._cause}
            log.error("the prediction log dropped rows", extra={"fields": fields})
            self._reported_rows += rows

    async def close(self) -> None:
        self._start_writing()
        await asyncio.wait(self._writes)
        await self.flush()

    def _start_writing(self) -> None:
        task = asyncio.create_task(self._write(self._waiting, self._waiting_bytes))
        self._writing_bytes += self._waiting_bytes
        self._waiting, self._waiting_bytes = defaultdict(list), 0
        self._writes.add(task)
        task.add_done_callback(self._writes.remove)

    async def _write(self, waiting: Batches, held_bytes: int) -> None:
        run = asyncio.get_running_loop().run_in_executor
        for version, batches in waiting.items():
            rows = sum(batch.values.shape[1] for batch in batches)
            try:
                await run(self._thread, self._write_file, self._folder, version, batches)
                self.written_rows += rows
            except OSError as failure:
                self._drop(rows, str(failure))
            except Exception:
                log.exception("unexpected error in the prediction log")
                self._drop(rows, "an unexpected error")
        self._writing_bytes -= held_bytes

    def _drop(self, rows: int, cause: str) -> None:
        self.dropped_rows += rows
        self._cause = cause
