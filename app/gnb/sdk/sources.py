"""What a caller gives as a table: a file, a folder, `-` for standard input, or a frame."""

import os
import sys
from pathlib import Path
from typing import Any

from gnb.errors import BadTable, UserError, listing
from gnb.sdk import keywords
from gnb.tables.folders import Folder
from gnb.tables.frames import Frame
from gnb.tables.packing import Piped
from gnb.tables.reading import Source


def existing(path: keywords.PathLike) -> Path:
    found = keywords.path("file", path)
    if not os.path.exists(found):  # noqa: PTH110 (which takes a name that is too long)
        raise UserError(f"The file {str(path)[:200]!r} does not exist. Check its name and folder.")
    return found


def source(table: Any) -> Source:
    if not isinstance(table, str | os.PathLike):
        return table if isinstance(table, Frame) else Frame.of(table)
    if table == "-":
        return Piped("Standard input", sys.stdin.buffer.read())
    path = existing(table)
    return Folder.of(path) if path.is_dir() else path


def labelled(table: Any) -> Source:
    found = source(table)
    return found.as_written() if isinstance(found, Frame) else found


def observed(table: Any, features: list[str]) -> Source:
    """Return a table to predict. In memory, columns that have no names are the features."""
    found = source(table)
    if not isinstance(found, Frame) or found.has_header:
        return found
    if not found.rows and not found.columns:
        return Frame(features, [[]] * len(features), 0)
    if len(found.columns) != len(features):
        raise BadTable(
            f"{found.name} has {len(found.columns)} columns with no names, and the model needs "
            f"{len(features)}, in this order: {listing(features)}."
        )
    return found.named(features)
