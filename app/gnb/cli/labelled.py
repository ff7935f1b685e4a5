"""Reading a labelled file for a version that exists: the start of evaluate and update."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gnb.cli.output import Progress
from gnb.errors import UserError
from gnb.registry.store import Version
from gnb.tables.observations import open_for_model
from gnb.tables.options import ReadOptions
from gnb.training.data.dataset import Dataset
from gnb.training.data.loading import for_model


@contextmanager
def labelled_rows(
    version: Version, file: Path, target: str | None, reading: ReadOptions
) -> Iterator[Dataset]:
    artifact = version.artifact
    if not (target := target or artifact.target):
        raise UserError(f"{version} does not know its label's column. Name it with --target.")
    layouts = [artifact.columns, [*artifact.model.names, artifact.target or target]]
    with (
        open_for_model(file, artifact.model, layouts, reading) as table,
        for_model(table, artifact.model, target, Progress()) as data,
    ):
        yield data
