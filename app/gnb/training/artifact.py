"""What every new version gets, however it was made: its provenance, notes and model.joblib."""

import hashlib
import math
import platform
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import Any, NamedTuple

from msgspec.structs import replace

import gnb
from gnb.bayes.arrays import Floats
from gnb.bayes.model import Model
from gnb.errors import listing
from gnb.interop.to_sklearn import export
from gnb.registry import files
from gnb.registry.publishing import Draft
from gnb.registry.records import Artifact, Provenance, Summary, now
from gnb.tables.folders import Folder
from gnb.tables.frames import Frame
from gnb.tables.packing import Piped
from gnb.tables.reading import Source

TINY_CLASS_ROWS = 5
MAX_REMEMBERED_PARTS = 100
CHECKED_CELLS = 2_000_000  # features * classes * rows


class Origin(NamedTuple):
    name: str
    checksum: str
    parts: Sequence[str] = ()  # the checksums of a folder's files

    @classmethod
    def of(cls, source: Source) -> "Origin":
        if isinstance(source, Frame):
            return cls("a table in memory", source.checksum())
        if isinstance(source, Piped):
            return cls("standard input", f"sha256:{hashlib.sha256(source.content).hexdigest()}")
        if isinstance(source, Folder):
            return cls._of_folder(source)
        return cls(source.name, files.file_checksum(source) if source.is_file() else "")

    @classmethod
    def _of_folder(cls, folder: Folder) -> "Origin":
        digest, parts = hashlib.sha256(), []
        for part in folder.parts:
            if part.rows:  # the empty parts of two tables are alike
                with suppress(FileNotFoundError):
                    parts.append(files.file_checksum(folder.path / part.path))
                    digest.update(f"{parts[-1]}{part.partitions}".encode())
        return cls(folder.name, f"sha256:{digest.hexdigest()}", parts)

    @property
    def remembered_parts(self) -> list[str]:
        """Evenly spaced, and always with the last, which an expiring log keeps longest."""
        step = math.ceil(len(self.parts) / MAX_REMEMBERED_PARTS) or 1
        return list(self.parts[::-step])[::-1]


def provenance(origin: Origin, rows: int, options: dict[str, Any]) -> Provenance:
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "joblib")}
    return Provenance(
        created=now(),
        source=origin.name,
        data_checksum=origin.checksum,
        earlier_checksums=origin.remembered_parts,
        rows=rows,
        options=options,
        libraries={
            "gnb-service": gnb.__version__,
            "python": platform.python_version(),
            **libraries,
        },
    )


def draft(artifact: Artifact, summary: Summary | None, values: Floats) -> Draft:
    """`values` are rows on which to check model.joblib."""
    model = artifact.model
    most = max(100, CHECKED_CELLS // (len(model.inputs) * len(model.classes)))
    joblib, why_not = export(model, values[:, :: 1 + values.shape[1] // min(most, 5_000)])
    notes = [*artifact.notes, *_tiny_classes(model)]
    return Draft(replace(artifact, no_joblib=why_not, notes=notes), summary, joblib)


def _tiny_classes(model: Model) -> list[str]:
    measured = [spread.rows for term in model.terms if (spread := term.spread())]
    fewest = [
        min(filter(None, counts), default=0)
        for counts in zip(model.class_count, *measured, strict=True)
    ]
    sizes = zip(model.classes, fewest, strict=True)
    tiny = [f"{label} ({rows:g})" for label, rows in sizes if rows < TINY_CLASS_ROWS]
    note = f"These classes have so few values that a mean can give a row away: {listing(tiny)}."
    return [note] if tiny else []
