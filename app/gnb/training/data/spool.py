"""Rows kept for a second pass, without keeping them in memory or parsing them again."""

from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

import numpy as np

from gnb.training.data.rows import Rows, Sampler

IN_MEMORY_BYTES = 64 << 20


class Spool:
    """Holds all rows, in a temporary file once they are many, and a sample of them in memory."""

    def __init__(self, width: int, seed: int) -> None:
        self.size = 0
        self.sampler = Sampler(width, seed)
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 (see `close`)
        self._shapes: list[tuple[int, int]] = []

    def add(self, rows: Rows) -> None:
        self._file.write(rows.values.data)
        self._file.write(rows.labels.data)
        self._shapes.append(rows.values.shape)
        self.size += rows.size
        self.sampler.add(rows)

    def __iter__(self) -> Iterator[Rows]:
        self._file.seek(0)
        for shape in self._shapes:
            rows = Rows(np.empty(shape), np.empty(shape[1], dtype=np.intp))
            self._file.readinto(rows.values.data)
            self._file.readinto(rows.labels.data)
            yield rows

    def close(self) -> None:
        self._file.close()
