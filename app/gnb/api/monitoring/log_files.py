"""The prediction log's Parquet files: their columns, and how each reaches the disk whole."""

import math
import os
import sys
import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from numpy.typing import NDArray

from gnb.api.monitoring.logged_rows import LoggedBatch, LoggedRequest
from gnb.bayes.arrays import Floats
from gnb.bayes.categories import BLANK
from gnb.bayes.inputs import Input
from gnb.registry.store import Version
from gnb.tables.added import LOG_COLUMNS, LOG_ID, answer_names, kept_apart
from gnb.tables.no_pandas import keep_pandas_out

keep_pandas_out()

PAGE_ROWS = 1 << 16


def write(root: Path, version: Version, batches: Sequence[LoggedBatch]) -> None:
    """Readers skip a name that starts with a dot, so they see all of a file or none of it."""
    folder = root / version.name
    first = datetime.fromtimestamp(batches[0].microseconds / 1e6, UTC)
    name = f"{first:%Y-%m-%dT%H%M%S.%f}Z-{uuid.uuid4().hex[:12]}"
    aside = folder / f".{name}.part"
    for each in (root, folder):  # an expiry job may have removed them
        each.mkdir(0o700, exist_ok=True)
    try:
        aside.touch(0o600)
        with pa.OSFile(str(aside), "w") as file:
            _write_table(_table(version, batches), file)
            os.fsync(file.fileno())
            # Reusing the cache's pages costs a third of filling new ones.
            if sys.platform == "linux":
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        aside.rename(folder / f"{name}.parquet")
    finally:
        aside.unlink(missing_ok=True)


def _write_table(table: pa.Table, file: pa.NativeFile) -> None:
    """Compression and statistics would take more time than scoring does."""
    plain = (pa.float64(), pa.string())
    pyarrow.parquet.write_table(
        table,
        file,
        compression="none",
        use_dictionary=[field.name for field in table.schema if field.type not in plain],
        write_statistics=False,
        store_schema=False,  # or readers would get text as categories
        write_batch_size=PAGE_ROWS,
        max_rows_per_page=PAGE_ROWS,
    )


def _table(version: Version, batches: Sequence[LoggedBatch]) -> pa.Table:
    model = version.artifact.model
    requests = [request for batch in batches for request in batch.requests]
    values = _joined([batch.values for batch in batches])
    features = [
        _feature_column(feature, at, values[at], requests)
        for at, feature in enumerate(model.inputs)
    ]
    times = pa.array([batch.microseconds for batch in batches], pa.timestamp("us", "UTC"))
    request_ids = pa.array([request.request_id for request in requests], pa.string())
    about = [
        _repeated(times, [batch.values.shape[1] for batch in batches]),
        _repeated(request_ids, [request.rows for request in requests]),
        _ids(requests, values.shape[1]),
        _repeated(pa.array([version.number]), [values.shape[1]]),
    ]
    answers = answer_names(model)
    own = list(kept_apart(model.names, [*LOG_COLUMNS, *answers]))
    names = [*LOG_COLUMNS, *own, *answers]
    columns = [*about, *features, *_answers(version, batches)]
    may_be_null = {LOG_ID, *own}  # the others are quicker to write
    fields = (pa.field(n, c.type, n in may_be_null) for n, c in zip(names, columns, strict=True))
    return pa.table(columns, schema=pa.schema(fields))


def _joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Join rows so that each column lies together in memory, as Arrow needs it."""
    shape, kind = (*parts[0].shape[:-1], sum(part.shape[-1] for part in parts)), parts[0].dtype
    memory = pa.allocate_buffer(math.prod(shape) * kind.itemsize)  # reused, unlike NumPy's
    return np.concatenate(parts, axis=-1, out=np.ndarray(shape, kind, memory))


def _coded(positions: NDArray[Any] | pa.Array, distinct: pa.Array) -> pa.Array:
    return pa.DictionaryArray.from_arrays(positions, distinct, safe=False)


def _repeated(values: pa.Array, counts: list[int]) -> pa.Array:
    return _coded(np.arange(len(values), dtype=np.int32).repeat(counts), values)


def _feature_column(
    feature: Input, at: int, values: Floats, requests: Sequence[LoggedRequest]
) -> pa.Array:
    missing = np.isnan(values)
    if feature.categories is None:
        return pa.array(values, mask=missing if missing.any() else None)
    if feature.has_blank:
        missing |= values == feature.categories.index(BLANK)
    texts = {category: code for code, category in enumerate(feature.categories)}
    starts = accumulate((request.rows for request in requests), initial=0)
    for request, start in zip(requests, starts, strict=False):
        if request.spellings and at in request.spellings:
            rows, sent = request.spellings[at]
            values[start + rows] = [texts.setdefault(text, len(texts)) for text in sent]
    codes = np.where(missing, 0, values).astype(np.int32)
    return _coded(pa.array(codes, mask=missing), pa.array(list(texts)))


def _ids(requests: Sequence[LoggedRequest], rows: int) -> pa.Array:
    """Always text, so that all files have one type."""
    if not any(request.ids for request in requests):
        return pa.nulls(rows, pa.string())
    ids = list(chain.from_iterable(each.ids or [None] * each.rows for each in requests))
    try:
        return pa.array(ids, pa.string())
    except pa.ArrowTypeError:
        return pa.array([each if each is None else str(each) for each in ids], pa.string())


def _answers(version: Version, batches: Sequence[LoggedBatch]) -> Iterator[pa.Array]:
    predictions = [batch.prediction for batch in batches]
    labels = pa.array(version.artifact.model.classes)
    yield _coded(_joined([each.best for each in predictions]), labels)
    yield from map(pa.array, _joined([each.probabilities for each in predictions]))
    yield pa.array(_joined([each.outliers for each in predictions]))
    if unsure := [each.unsure for each in predictions if each.unsure is not None]:
        yield pa.array(_joined(unsure))
