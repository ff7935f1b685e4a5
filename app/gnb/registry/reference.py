"""Names of models and versions: `iris`, `iris@2`, `iris@staging`."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from typing import NamedTuple

from gnb.errors import NotFound, UserError, listing, suggestion

PRODUCTION = "production"
LATEST = "latest"
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
NUMBER = re.compile(r"[1-9][0-9]{0,8}")


class Reference(NamedTuple):
    name: str
    tag: str

    @classmethod
    def parse(cls, text: str) -> "Reference":
        name, at, tag = text.partition("@")
        return cls(name, tag if at else PRODUCTION)

    @property
    def is_direct(self) -> bool:
        """Whether it names a version without the help of an alias."""
        return self.tag == LATEST or self.tag.isdecimal()


def check_name(name: str, kind: str = "model") -> str:
    if not NAME.fullmatch(name):
        raise UserError(
            f"{name!r} is not a valid {kind} name. Use up to 64 of a-z, 0-9, _ and -, "
            "starting with a letter or a digit."
        )
    return name


def name_from(stem: str) -> str:
    """Make a valid model name of a file's stem."""
    plain = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode().lower()
    if name := re.sub(r"[^a-z0-9_-]+", "-", plain).strip("_-")[:64]:
        return name
    raise UserError(f"No model name can be made of {stem!r}. Give one with --name.")


def resolve(reference: Reference, versions: Collection[int], aliases: Mapping[str, int]) -> int:
    """Return the version that a reference names. An alias may name one that is gone."""
    name, tag = reference
    if tag == LATEST and versions:
        return max(versions)
    if tag in aliases:
        return aliases[tag]
    if NUMBER.fullmatch(tag) and int(tag) in versions:
        return int(tag)
    raise NotFound(
        f"{name} has no version or alias {tag[:70]!r}. Versions: {listing(sorted(versions))}. "
        f"Aliases: {listing([*aliases, LATEST])}."
    )


def no_such_model(name: str, names: Collection[str]) -> NotFound:
    return NotFound(
        f"There is no model named {name[:70]!r}.{suggestion(name, names)} "
        f"Models: {listing(sorted(names))}."
    )
