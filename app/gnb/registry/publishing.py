"""Every change to a registry. Each is written aside, then renamed, under the model's lock."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from gnb.errors import Damaged, UserError, listing
from gnb.registry import files, quality, store
from gnb.registry.compatibility import breaking_changes, still_ignoring
from gnb.registry.held_out import HeldOut
from gnb.registry.history import Event, recording
from gnb.registry.records import Artifact, Summary
from gnb.registry.reference import PRODUCTION, Reference, check_name
from gnb.registry.store import ALIASES, DELETED, Aliases


@dataclass(frozen=True)
class Draft:
    """A version that has no number yet."""

    artifact: Artifact
    summary: Summary | None = None
    joblib: bytes | None = None
    held_out: HeldOut | None = None  # before binning, if they have just been measured


def draft_of(version: store.Version, artifact: Artifact) -> Draft:
    """Return a draft that has a version's other files."""
    joblib = version.folder / files.JOBLIB
    has_joblib = files.JOBLIB in files.verify(version.folder).files
    return Draft(artifact, version.summary, joblib.read_bytes() if has_joblib else None)


def publish(
    root: Path,
    name: str,
    draft: Draft,
    reason: str | None = None,
    known: store.Version | None = None,
) -> int:
    """Add a version, whole or not at all, and return its number. The first is production.

    `known` saves reading production again, if it still is that version.
    """
    with _locked(root, check_name(name)) as folder:
        found = store.list_model(root, name)
        number = max([0, *found.versions, *found.deleted]) + 1
        aside = folder / ".publishing"
        shutil.rmtree(aside, ignore_errors=True)  # left by a publisher that was killed
        try:
            _write_version(aside, draft, store.production(root, name, known))
            files.verify(aside)
            events = [Event(action="publish", version=number)]
            if is_first := not _has_been_published(folder, found.versions):
                events.append(Event(action="promote", version=number, alias=PRODUCTION))
            with recording(folder, events, reason):
                if is_first:  # before the rename, so that no kill leaves the version unnamed
                    _write_aliases(folder, Aliases({PRODUCTION: number}))
                files.rename(aside, folder / str(number))
        finally:
            shutil.rmtree(aside, ignore_errors=True)
    return number


def _has_been_published(folder: Path, versions: list[int]) -> bool:
    """A numbered folder that holds only somebody's pickle does not count."""
    named = bool(versions) and (folder / ALIASES).exists()
    return named or any((folder / str(number) / files.MODEL).exists() for number in versions)


def _write_version(folder: Path, draft: Draft, current: store.Version | None) -> None:
    artifact = still_ignoring(current.artifact, draft.artifact) if current else draft.artifact
    folder.mkdir()
    checksums = {}
    if draft.summary:
        files.write(folder / files.SUMMARY, msgspec.json.encode(draft.summary) + b"\n")
        checksums[files.SUMMARY] = files.checksum(msgspec.to_builtins(draft.summary))
    if draft.joblib:
        files.write(folder / files.JOBLIB, draft.joblib)
        checksums[files.JOBLIB] = files.file_checksum(folder / files.JOBLIB)
    files.write_artifact(folder, replace(artifact, files=checksums))


def promote(
    root: Path,
    reference: str,
    alias: str = PRODUCTION,
    *,
    force: bool = False,
    reason: str | None = None,
) -> int:
    """Point an alias at a version that has been verified, and return its number."""
    if Reference("", check_name(alias, "alias")).is_direct:
        raise UserError(f"{alias!r} cannot be an alias: it already means a version.")
    with _changing(root, Reference.parse(reference).name) as (folder, current):
        name, number = store.locate(root, reference)
        files.verify(folder / str(number))
        old = current.aliases.get(alias)
        if old == number:
            return number
        if not force:
            _check_replacement(root, name, old, number)
        previous = [*current.previous, old] if old and alias == PRODUCTION else current.previous
        with recording(folder, [Event(action="promote", version=number, alias=alias)], reason):
            _write_aliases(folder, Aliases(current.aliases | {alias: number}, previous[-100:]))
    return number


def _check_replacement(root: Path, name: str, old: int | None, number: int) -> None:
    new, replaced, changes = store.load(root, name, number), None, []
    # Replacing a damaged version is the way out, and there is nothing to compare with.
    with suppress(Damaged):
        if old:
            version = store.load(root, name, old)
            changes = breaking_changes(version.artifact, new.artifact)
            replaced = version.artifact, version.brief_summary
    reasons = [f"would break the clients of {name}@{old}: {'; '.join(changes)}"] if changes else []
    if faults := quality.shortcomings((new.artifact, new.brief_summary), replaced):
        reasons.append(f"is not to be trusted: {'; '.join(faults)}")
    if reasons:
        raise UserError(f"{new} {'. It '.join(reasons)}. To go ahead: gnb promote {new} --force")


def rollback(root: Path, name: str, reason: str | None = None) -> int:
    """Return production to the version before it, and return that number."""
    with _changing(root, name) as (folder, current):
        usable = set(store.list_model(root, name).versions) - {current.aliases.get(PRODUCTION)}
        previous = list(current.previous)
        while previous and previous[-1] not in usable:
            previous.pop()
        if not previous:
            raise UserError(
                f"{name} has no earlier production version to return to. "
                f"Choose one with: gnb promote {name}@VERSION"
            )
        number = previous.pop()
        files.verify(folder / str(number))
        event = Event(action="rollback", version=number, alias=PRODUCTION)
        with recording(folder, [event], reason):
            _write_aliases(folder, Aliases(current.aliases | {PRODUCTION: number}, previous))
    return number


def remove_alias(root: Path, name: str, alias: str, reason: str | None = None) -> None:
    with _changing(root, name) as (folder, current):
        if alias == PRODUCTION or alias not in current.aliases:
            removable = listing(each for each in current.aliases if each != PRODUCTION)
            raise UserError(f"{name} has no alias {alias!r} to remove. It has: {removable}.")
        kept = {each: number for each, number in current.aliases.items() if each != alias}
        event = Event(action="unalias", version=current.aliases[alias], alias=alias)
        with recording(folder, [event], reason):
            _write_aliases(folder, Aliases(kept, current.previous))


def delete(root: Path, reference: str, reason: str | None = None) -> None:
    name, tag = Reference.parse(reference)
    if not tag.isdecimal():
        raise UserError(f"Name the version to delete by its number, as in {name}@2.")
    with _changing(root, name) as (folder, current):
        _, number = store.locate(root, reference)
        if named := [alias for alias, target in current.aliases.items() if target == number]:
            raise UserError(
                f"{reference} is {listing(named)}. Promote another version first, or "
                f"remove an alias other than production with: gnb unalias {name}@ALIAS"
            )
        with recording(folder, [Event(action="delete", version=number)], reason):
            _retire(folder, number)


def _retire(folder: Path, number: int) -> None:
    """One rename both removes the version and retires its number, and needs no free space."""
    retired = folder / f"{number}{DELETED}"
    # A restored backup may have brought the version back beside it.
    if retired.is_dir() and not retired.is_symlink():
        _empty(retired)
    else:
        retired.unlink(missing_ok=True)
    files.rename(folder / str(number), retired)
    with suppress(OSError):
        if retired.is_symlink():  # its files are somebody else's
            return
        _empty(retired)
        (retired / "never-used-again").touch()  # git and object stores drop an empty folder


def _empty(folder: Path) -> None:
    for path in list(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


@contextmanager
def _locked(root: Path, name: str) -> Iterator[Path]:
    folder = root / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            yield folder
    except OSError as cause:
        raise UserError(
            f"Cannot write to {folder} ({cause.strerror}). Its versions are as they were; "
            "mend that and run the command again."
        ) from cause


@contextmanager
def _changing(root: Path, name: str) -> Iterator[tuple[Path, Aliases]]:
    store.existing_versions(root, name)
    with _locked(root, name) as folder:
        yield folder, store.aliases_if_any(root, name)


def _write_aliases(folder: Path, aliases: Aliases) -> None:
    aside = folder / ".aliases"
    try:
        files.write(aside, files.pretty(aliases))
        files.rename(aside, folder / ALIASES)
    finally:
        aside.unlink(missing_ok=True)
