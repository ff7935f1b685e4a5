"""A folder's Parquet files as one table: a prediction log, or what Spark writes."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet

from gnb.bayes.words import match_key
from gnb.errors import BadTable, listing
from gnb.tables import cells
from gnb.tables.added import LOG_ID
from gnb.tables.column_types import as_field, common_type, plain_type
from gnb.tables.frames import batch_rows, index_names
from gnb.tables.limits import BATCH_BYTES, Allowance
from gnb.tables.options import ReadOptions
from gnb.tables.parquet import PARQUET_MARK, parquet_batches, typed_table
from gnb.tables.table import Table

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_VERSIONED_TABLES = {
    "_delta_log": "a Delta",
    "metadata/*.metadata.json": "an Iceberg",
    ".hoodie": "a Hudi",
}


class Part(NamedTuple):
    path: str  # within the folder
    rows: int
    file_bytes: int
    schema: pa.Schema  # one object for all the files that have it

    @property
    def partitions(self) -> dict[str, str | None]:
        """The columns that its folders name, as in country=DE."""
        pairs = (name.split("=", 1) for name in self.path.split("/")[:-1] if "=" in name)
        return {unquote(k): None if v == _NULL_PARTITION else unquote(v) for k, v in pairs}


@dataclass(frozen=True)
class Folder:
    """The files that were there when it was listed, in the order of their paths."""

    path: Path
    parts: list[Part]
    others: list[str]  # the files that are no Parquet

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @classmethod
    def of(cls, path: Path) -> "Folder":
        folder, schemas = cls(path, [], []), dict[bytes, pa.Schema]()
        for name in _listed(path):
            with suppress(FileNotFoundError), folder.reading(name):
                folder._add(name, schemas)
        folder._check()
        return folder

    def would_hold(self, file: Path) -> bool:
        return file.resolve().is_relative_to(self.path.resolve())

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeError) as cause:
            if getattr(cause, "errno", None):  # the system's failure, and not the file's content
                raise
            raise BadTable(
                f"{self.path / name} cannot be read ({str(cause).strip()}). Write it again, or "
                "move it out of the folder."
            ) from cause

    def _add(self, name: str, schemas: dict[bytes, pa.Schema]) -> None:
        if not _is_parquet(path := self.path / name):
            self.others.append(name)
            return
        with pa.OSFile(str(path)) as stream:
            file = pyarrow.parquet.ParquetFile(stream)
            schema = file.schema_arrow
            schema = schemas.setdefault(schema.remove_metadata().serialize().to_pybytes(), schema)
            self.parts.append(Part(name, file.metadata.num_rows, stream.size(), schema))

    def _check(self) -> None:
        where = f"The folder {str(self.path)!r}"
        for pattern, kind in _VERSIONED_TABLES.items():
            if any(self.path.glob(pattern)):
                raise BadTable(
                    f"{where} is {kind} table, whose files also hold deleted rows. "
                    "Export it as plain Parquet."
                )
        if not self.parts:
            found = (
                f", only {listing(self.others, 5)}. Name the table's file"
                if self.others
                else " yet"
            )
            raise BadTable(f"{where} has no Parquet files{found}.")
        logs = {
            part.path.rpartition("/")[0]
            for part in self.parts
            if LOG_ID in part.schema.names and not part.partitions
        }
        if len(logs) > 1:
            raise BadTable(
                f"{where} holds the logs of several models: {listing(sorted(logs - {''}))}. "
                f"Name one, as in {str(self.path / max(logs))!r}."
            )


def _listed(folder: Path, within: str = "") -> Iterator[str]:
    """Names that start with . or _ are unfinished files, or a writer's own, as is _SUCCESS."""
    with suppress(FileNotFoundError):
        for entry in sorted(os.scandir(folder / within), key=lambda entry: entry.name):
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name[0] in "._" and not (is_folder and "=" in entry.name):
                continue
            name = within + entry.name
            yield from _listed(folder, f"{name}/") if is_folder else [name]


def _is_parquet(path: Path) -> bool:
    """Hive and Athena write no suffix. A file that has one must be Parquet, unless it is empty."""
    if not path.is_file() or not path.stat().st_size:
        return False
    if path.suffix.lower() == ".parquet":
        return True
    with path.open("rb") as file:
        return file.read(len(PARQUET_MARK)) == PARQUET_MARK


def open_folder(folder: Folder, options: ReadOptions) -> Table:
    # An empty part may have guessed its columns' types.
    parts = [part for part in folder.parts if part.rows] or folder.parts
    union, notes = _Union(parts), list[str]()
    rows_read = Counter[str]()

    def of_parts() -> Iterator[pa.RecordBatch]:
        rows_read.clear()
        for part in parts:
            file = str(folder.path / part.path)
            with suppress(FileNotFoundError), folder.reading(part.path):
                for batch in parquet_batches(
                    file, partial(pa.OSFile, file), Allowance(part.file_bytes)
                ):
                    rows_read[part.path] += len(batch)
                    yield union.widened(batch, part)
        if gone := sum(part.rows > 0 and part.path not in rows_read for part in parts):
            notes.append(f"{gone:,} file(s) of {folder.path} were removed before they were read.")

    def place(row: int) -> str:
        for path, rows in list(rows_read.items()):  # a copy, since another thread reads on
            if 0 <= row < rows:
                return f"file {path}, row {row + 1}"
            row -= rows
        return "its schema"

    if folder.others:
        notes.append(f"Passed over what is no Parquet file: {listing(folder.others, 5)}.")
    step = batch_rows(len(union.schema) or 1)
    allowance = Allowance(sum(part.file_bytes for part in parts))
    table = typed_table(
        str(folder.path), union.schema, lambda: _joined(of_parts(), step), allowance, options, place
    )
    table.notes, table.absent_rows = notes, union.absent_rows
    table.index_columns = [at for at, name in enumerate(table.names) if name in union.index]
    return table


class _Union:
    """The columns of all the files, matched by name."""

    def __init__(self, parts: Collection[Part]) -> None:
        layouts = {_layout(part): part for part in parts}
        fields = {layout: _fields(part) for layout, part in layouts.items()}
        keys = _keys([list(each) for each in fields.values()])
        names: dict[str, str] = {}
        kinds: dict[str, set[pa.DataType]] = {}
        for name, kind in (field for each in fields.values() for field in each.items()):
            names.setdefault(keys[name], name)
            kinds.setdefault(keys[name], set()).add(plain_type(kind))
        self.schema = pa.schema((names[key], common_type(kinds[key])) for key in names)
        self.index = {name for part in layouts.values() for name in index_names(part.schema)}
        self._fields = list(self.schema)
        # For each layout, its own name for each of the union's columns.
        self._names = {
            layout: list(map({keys[name]: name for name in own}.get, names))
            for layout, own in fields.items()
        }
        self.absent_rows = Counter[int]()
        for part in parts:
            own = enumerate(self._names[_layout(part)])
            self.absent_rows.update({at: part.rows for at, name in own if name is None})

    def widened(self, batch: pa.RecordBatch, part: Part) -> pa.RecordBatch:
        if batch.schema.equals(self.schema):
            return batch
        own = {k: pa.repeat(cells.literal(v), len(batch)) for k, v in part.partitions.items()}
        own |= dict(zip(batch.schema.names, batch.columns, strict=True))
        columns = [
            as_field(own[name], field) if name in own else pa.nulls(len(batch), field.type)
            for name, field in zip(self._names[_layout(part)], self._fields, strict=True)
        ]
        return pa.record_batch(columns, schema=self.schema)


def _layout(part: Part) -> tuple[int | str, ...]:
    return id(part.schema), *part.partitions


def _fields(part: Part) -> dict[str, pa.DataType]:
    own = dict(zip(part.schema.names, part.schema.types, strict=True))
    if len(own) < len(part.schema):
        twice = Counter(part.schema.names).most_common(1)[0][0]
        raise BadTable(f"{part.path} has two columns named {twice!r}. Rename or remove one.")
    return own | {name: pa.string() for name in part.partitions if name not in own}


def _keys(headers: list[list[str]]) -> dict[str, str]:
    """Age in one file is age in another, unless some file has both."""
    counts = (Counter(map(match_key, names)) for names in headers)
    exact = {key for each in counts for key, count in each.items() if count > 1}
    keys = {name: match_key(name) for names in headers for name in names}
    return {name: name if key in exact else key for name, key in keys.items()}


def _joined(batches: Iterable[pa.RecordBatch], most_rows: int) -> Iterator[pa.RecordBatch]:
    """A log's files are small, and each batch has a fixed cost in every later step."""
    waiting: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        waiting.append(batch)
        rows, size = rows + len(batch), size + batch.get_total_buffer_size()
        if rows >= most_rows or size >= BATCH_BYTES or len(waiting) >= 1_000:
            yield pa.concat_batches(waiting)
            waiting, rows, size = [], 0, 0
    if waiting:
        yield pa.concat_batches(waiting)
