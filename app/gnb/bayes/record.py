"""The base of everything that a version stores."""

from msgspec import Struct


class Record(Struct, frozen=True, forbid_unknown_fields=True):
    """An unknown field is refused, so that an older server never ignores part of a model."""
