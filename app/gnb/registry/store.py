"""What is on disk: a registry's models, versions and aliases. Reads only."""

import os
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec

from gnb.bayes.scoring import Scorer
from gnb.bayes.words import class_keys
from gnb.errors import Damaged, NotFound, UserError
from gnb.registry import files
from gnb.registry.records import Artifact, Summary
from gnb.registry.reference import NAME, NUMBER, Reference, no_such_model, resolve

ALIASES = "aliases.json"
DELETED = ".deleted"

Number = Annotated[int, msgspec.Meta(gt=0, lt=10**9)]


class Aliases(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    aliases: dict[Annotated[str, msgspec.Meta(pattern=f"^{NAME.pattern}$")], Number]
    previous: list[Number] = []  # earlier production versions, the latest last


@dataclass(frozen=True, eq=False)
class Version:
    """A version that has been loaded and checked."""

    name: str
    number: int
    folder: Path
    artifact: Artifact
    scorer: Scorer
    _known_summary: Summary | None = None
    _summary_faults: dict[files.Stamp, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.name}@{self.number}"

    @cached_property
    def class_keys(self) -> list[str]:
        return class_keys(self.artifact.model.classes)

    @cached_property
    def summary(self) -> Summary | None:
        """All of it, which can take 1 GB. A server uses the other two."""
        return self.read_summary(by_class=None)

    @cached_property
    def brief_summary(self) -> Summary | None:
        return self.read_summary(by_class=())

    def read_summary(self, by_class: Container[str] | None) -> Summary | None:
        """As `files.read_summary`. Raises `Damaged`, and parses a damaged file only once."""
        if self._known_summary:
            return self._known_summary
        stamp = files.stamp(self.folder / files.SUMMARY)
        if stamp in self._summary_faults:
            raise Damaged(self._summary_faults[stamp])
        try:
            with files.turn_to_read(stamp):
                return files.read_summary(self.folder, self.artifact, by_class)
        except Damaged as problem:
            if stamp and not isinstance(problem.__cause__, OSError):
                self._summary_faults[stamp] = str(problem)
            raise


@dataclass(frozen=True)
class Listing:
    """One model's folder."""

    versions: list[int]
    deleted: list[int]
    stray_pickle: bool


def model_names(root: Path) -> list[str]:
    """Return the names of the folders that could be models."""
    with os.scandir(root) as entries:
        return sorted(each.name for each in entries if NAME.fullmatch(each.name) and each.is_dir())


def list_model(root: Path, name: str) -> Listing:
    try:
        entries = os.listdir(root / name)  # noqa: PTH208 (polled, and Path objects are slow)
    except (FileNotFoundError, NotADirectoryError):
        entries = []
    except OSError as cause:
        raise Damaged(f"The folder {name} cannot be read ({cause.strerror}).") from cause
    deleted = [entry.removesuffix(DELETED) for entry in entries if entry.endswith(DELETED)]
    return Listing(_numbers(entries), _numbers(deleted), files.JOBLIB in entries)


def _numbers(entries: list[str]) -> list[int]:
    return sorted(int(entry) for entry in entries if NUMBER.fullmatch(entry))


def read_aliases(root: Path, name: str) -> Aliases:
    path, shown = root / name / ALIASES, f"{name}/{ALIASES}"
    advice = f"Restore it, or remove it and run: gnb promote {name}@VERSION"
    return files.convert(files.read_json(path, shown, advice), Aliases, shown, advice)


def aliases_if_any(root: Path, name: str) -> Aliases:
    return read_aliases(root, name) if (root / name / ALIASES).exists() else Aliases({})


def existing_versions(root: Path, name: str) -> list[int]:
    if NAME.fullmatch(name) and (versions := list_model(root, name).versions):
        return versions
    raise unknown_model(root, name)


def unknown_model(root: Path, name: str) -> NotFound:
    return no_such_model(name, [n for n in model_names(root) if list_model(root, n).versions])


def locate(root: Path, text: str) -> tuple[str, int]:
    """Return the name and number that a reference means."""
    reference = Reference.parse(text)
    versions = existing_versions(root, reference.name)
    try:
        aliases = read_aliases(root, reference.name).aliases
    except Damaged:
        if not reference.is_direct:
            raise
        aliases = {}
    return reference.name, resolve(reference, versions, aliases)


def load(root: Path, name: str, number: int, summary: Summary | None = None) -> Version:
    """Whoever has just published the version has its `summary`, which then needs no reading."""
    folder = root / name / str(number)
    return Version(name, number, folder, *files.read_artifact(folder), summary)


def open_version(root: Path, reference: str) -> Version:
    return load(root, *locate(root, reference))


def production(root: Path, name: str, *known: Version | None) -> Version | None:
    """Return the version that a model's clients use now, if there is a sound one.

    A version never changes, so one of this model that is `known` is not read again.
    """
    try:
        _, number = locate(root, name)
        by_number = {version.number: version for version in known if version}
        return by_number.get(number) or load(root, name, number)
    except (UserError, OSError):
        return None
