"""Rows kept for a second pass, without keeping them in memory or parsing them again."""

import pickle
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from threading import Lock

from gnb.training.data.rows import Rows, Sampler

IN_MEMORY_BYTES = 16 << 20


class Spool:
    """Holds all rows, in a temporary file once they are many, and a sample of them in memory."""

    def __init__(self, width: int, seed: int) -> None:
        self.size = 0
        self.sampler = Sampler(width, seed)
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 (see `close`)
        self._batches = 0
        self._reading = Lock()

    def add(self, rows: Rows) -> None:
        pickle.dump(rows, self._file, protocol=5)  # which writes arrays without copying them
        self._batches += 1
        self.size += rows.size
        self.sampler.add(rows)

    def __iter__(self) -> Iterator[Rows]:
        """Several threads may each go through the rows at once."""
        position = 0
        for _ in range(self._batches):
            with self._reading:
                self._file.seek(position)
                rows, position = pickle.load(self._file), self._file.tell()
            yield rows

    def close(self) -> None:
        self._file.close()
