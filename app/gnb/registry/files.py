"""Reading, checking and durably writing the registry's files."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Container
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np

from gnb.bayes.scoring import Scorer
from gnb.bayes.terms import Term
from gnb.errors import Damaged
from gnb.registry.large_json import LargeJson, Object, Shrink
from gnb.registry.migration import from_format_1
from gnb.registry.records import FORMAT, Artifact, Summary

MODEL, SUMMARY, JOBLIB = "model.json", "summary.json", "model.joblib"
_ADVICE = "Restore it from a copy, or publish a new version."
LARGE_BYTES = 4 << 20

Decoded = TypeVar("Decoded")

_large_turn = threading.Lock()


class Stamp(NamedTuple):
    """What shows that a file has changed, without reading it."""

    changed_ns: int
    modified_ns: int
    size: int
    inode: int


def stamp(path: str | Path) -> Stamp | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (polled, and Path objects are slow)
    except OSError:
        return None
    return Stamp(status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino)


def turn_to_read(stamp: Stamp | None) -> AbstractContextManager[object]:
    """Reading a file takes several times its size in memory, so large ones take turns."""
    return _large_turn if stamp and stamp.size > LARGE_BYTES else nullcontext()


def checksum(content: Any) -> str:
    return LargeJson(json.dumps(content).encode()).checksum()


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()


def write(path: Path, data: bytes) -> None:
    """Write a file through to the disk, so that a rename after it never shows half of it."""
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def rename(source: Path, target: Path) -> None:
    """Rename, and wait until the disk has it."""
    source.replace(target)
    # The change is made, so it is no failure if a folder cannot be synced, as on Windows.
    with suppress(OSError):
        descriptor = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_artifact(folder: Path, artifact: Artifact) -> None:
    content = {"format": FORMAT, **msgspec.to_builtins(artifact)}
    write(folder / MODEL, pretty({"format": FORMAT, "checksum": checksum(content)} | content))


def pretty(content: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n"


def read_json(
    path: Path, shown: str, advice: str = _ADVICE, parse: Callable[[bytes], Decoded] = json.loads
) -> Decoded:
    """`shown` names the file in messages, which reach clients and so hold no full path."""
    try:
        return parse(path.read_bytes())
    except OSError as cause:
        raise Damaged(f"{shown} cannot be read ({cause.strerror}). {advice}") from cause
    except (ValueError, RecursionError) as cause:
        raise Damaged(f"{shown} is not whole JSON ({cause}). {advice}") from cause


def _read_with_checksum(path: Path, shown: str, shrink: Shrink | None) -> tuple[Any, str]:
    def parse(text: bytes) -> tuple[Any, str]:
        document = LargeJson(text)
        try:
            found = document.checksum(without="checksum")
            return document.content(shrink), found
        except json.JSONDecodeError as cause:  # its line and column are not the file's
            raise ValueError(cause.msg.removesuffix(" starting at")) from cause

    return read_json(path, shown, _ADVICE, parse)


def convert(content: Any, kind: type[Decoded], shown: str, advice: str = _ADVICE) -> Decoded:
    try:
        return msgspec.convert(content, kind)
    except (msgspec.ValidationError, UnicodeError) as cause:
        if "unknown field" in str(cause):
            advice = f"If a later release wrote it, upgrade gnb-service. Otherwise: {advice}"
        raise Damaged(f"{shown} has the wrong content ({cause}). {advice}") from cause


def read_artifact(folder: Path) -> tuple[Artifact, Scorer]:
    """Load a version, check it and predict once. Raises only `Damaged`."""
    shown = _shown(folder / MODEL)
    if not os.path.exists(folder / MODEL) and os.path.exists(folder / JOBLIB):  # noqa: PTH110
        raise Damaged(import_advice(_shown(folder / JOBLIB)))
    content, found = _read_with_checksum(folder / MODEL, shown, _as_term)
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise Damaged(f"{shown} has no format number. {_ADVICE}")
    if content["format"] > FORMAT:
        raise Damaged(
            f"{shown} has format {content['format']}, and this release reads up to {FORMAT}. "
            "Upgrade gnb-service."
        )
    _check(content.pop("checksum", None), found, shown)
    try:
        current = from_format_1(content) if content.pop("format") == 1 else content
        artifact = convert(current, Artifact, shown)
        return artifact, _proven_scorer(artifact)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as cause:
        raise Damaged(f"{shown} holds a model that cannot score ({cause}). {_ADVICE}") from cause


def _as_term(found: Object) -> object:
    """Terms are most of a model, so each is converted at once. `convert` reports any fault."""
    if "type" in found and "inputs" in found:
        with suppress(msgspec.ValidationError, UnicodeError):
            return msgspec.convert(found, Term)
    return found


def import_advice(pickle: str) -> str:
    name = pickle.partition("/")[0]
    return (
        f"{pickle} has no {MODEL} beside it, and the server never unpickles. If you trust the "
        f"file, run this in the registry: gnb import {pickle} --name {name} --trust --registry ."
    )


@np.errstate(all="raise", under="ignore")
def _proven_scorer(artifact: Artifact) -> Scorer:
    model = artifact.model
    scorer = Scorer(model)
    example = [
        feature.categories.index(feature.example) if feature.categories else feature.example
        for feature, _, _ in model.features  # which also shows that each input has a term
    ]
    probabilities = scorer.predict(np.array(example)[:, None]).probabilities
    if not 2 <= len(probabilities) == len(model.classes) or not np.isfinite(probabilities).all():
        raise ValueError("its example gets no probabilities")
    return scorer


def read_summary(
    folder: Path, artifact: Artifact, by_class: Container[str] | None = None
) -> Summary | None:
    """Return None for a version that was made without data.

    Given `by_class`, other features have one row of counts for all classes, and no quantiles.
    """
    if SUMMARY not in artifact.files:
        return None
    shown = _shown(folder / SUMMARY)
    shrink = None if by_class is None else partial(_with_classes_summed, by_class)
    content, found = _read_with_checksum(folder / SUMMARY, shown, shrink)
    _check(artifact.files[SUMMARY], found, shown)
    return convert(content, Summary, shown)


def _with_classes_summed(unless: Container[str], feature: Object) -> Object:
    with suppress(KeyError, TypeError):  # it is some other object, or `convert` will refuse it
        if feature["name"] not in unless:
            totals = list(map(sum, zip(*feature["counts"], strict=False)))
            return feature | {"counts": [totals], "quantiles": []}
    return feature


def verify(folder: Path) -> Artifact:
    """Check every file of a version."""
    artifact, _ = read_artifact(folder)
    read_summary(folder, artifact, by_class=())
    if JOBLIB in artifact.files:
        found = file_checksum(folder / JOBLIB) if (folder / JOBLIB).is_file() else "missing"
        _check(artifact.files[JOBLIB], found, _shown(folder / JOBLIB))
    return artifact


def _check(recorded: object, found: str, shown: str) -> None:
    if recorded != found:
        raise Damaged(f"{shown} does not match its checksum: it was edited or damaged. {_ADVICE}")


def _shown(path: Path) -> str:
    return "/".join(path.parts[-3:])
