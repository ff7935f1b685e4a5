"""The options that a version was trained with, for `train --like`."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from gnb.registry.publishing import Draft
from gnb.registry.store import Version
from gnb.tables.frames import Frame
from gnb.tables.options import ReadOptions
from gnb.tables.reading import Source
from gnb.training.recipe import Recipe


def with_reading(draft: Draft, reading: ReadOptions) -> Draft:
    """Store what the user said about the file beside the recipe."""
    given = {name: value for name, value in vars(reading).items() if value is not None}
    made = draft.artifact.provenance
    made = replace(made, options=made.options | given)
    return dataclasses.replace(draft, artifact=replace(draft.artifact, provenance=made))


def options_like(version: Version, given: Mapping[str, Any], source: Source) -> dict[str, Any]:
    """Return a version's options under those given now. An empty text takes one away."""
    reading = ["decimal"] if isinstance(source, Frame) else vars(ReadOptions())
    known = {*Recipe.__struct_fields__, *reading}
    stored = {name: v for name, v in version.artifact.provenance.options.items() if name in known}
    stored["target"] = version.artifact.target  # by name, since its position may have changed
    given = {name: value for name, value in given.items() if value is not None}
    if "search_smoothing" in given or "var_smoothing" in given:  # either replaces the other
        stored |= {"search_smoothing": None, "var_smoothing": None}
    return {name: None if _is_empty(value) else value for name, value in (stored | given).items()}


def _is_empty(value: object) -> bool:
    texts = value if isinstance(value, tuple | list) else [value]
    return all(isinstance(each, str) and not each for each in texts)
