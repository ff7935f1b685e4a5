"""A version's pydantic schemas. They decide what is valid, word the errors and feed OpenAPI."""

import math
import re
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice
from typing import Annotated, Any, NotRequired

import numpy as np
from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    with_config,
)
from pydantic_core import PydanticCustomError, PydanticKnownError
from typing_extensions import TypedDict

from gnb.api.errors import MAX_PROBLEMS, Invalid, Location, Problem
from gnb.bayes.categories import BLANK, POOL, Codes
from gnb.bayes.inputs import Input, Inputs
from gnb.errors import listing, suggestion
from gnb.registry.store import Version

_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean", "null"]})
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&!|~#@]|^[-+]|(?<=www)\.|(?<=\w):(?=/)")


def as_markdown(text: str) -> str:
    """The docs pages render descriptions as Markdown, in which users' text must stay text."""
    return _MARKDOWN.sub(lambda found: f"&#{ord(found[0])};", text)


def _scalar(value: object) -> object:
    if isinstance(value, list | dict) or (isinstance(value, float) and not math.isfinite(value)):
        raise PydanticCustomError(
            "scalar_type", "Input should be text, a finite number, a boolean or null"
        )
    return value


def _category(feature: Input, codes: Codes, value: object) -> float:
    code = math.inf if value == math.inf else codes[_scalar(value)]
    if math.isinf(code):
        raise PydanticCustomError("category", f"Input should be {feature.requirement}")
    return code


def _within_bounds(feature: Input, value: float) -> float:
    if Inputs([feature]).invalid(np.array([[value]])).any():
        raise PydanticKnownError("greater_than_equal", {"ge": feature.minimum})
    return value


class Schemas:
    def __init__(self, version: Version) -> None:
        model = version.artifact.model
        self._version, self.names = version, model.names
        self.example = {feature.name: feature.example for feature in model.inputs}
        self.codes = version.scorer.inputs.codes
        self.ignored = version.artifact.ignored_keys
        cells = [_cell(feature, self.codes.get(row)) for row, feature in enumerate(model.inputs)]
        ignored = Annotated[Any, PlainValidator(_scalar), _SCALAR, Field(description="Ignored.")]
        fields = dict(zip(self.names, cells, strict=True)) | dict.fromkeys(
            self.ignored, NotRequired[ignored]
        )
        self._most_keys = len(fields) + MAX_PROBLEMS
        observation = TypedDict("Observation", fields)  # type: ignore[misc]
        self.as_object: TypeAdapter[Any] = TypeAdapter(
            with_config(ConfigDict(extra="forbid"))(observation)
        )
        self.as_list: TypeAdapter[Any] = TypeAdapter(tuple[*cells])  # type: ignore[valid-type]

    @cached_property
    def observation_schema(self) -> dict[str, Any]:
        return self.as_object.json_schema() | {"examples": [self.example]}

    def row(self, observation: object, loc: Location) -> Any:
        """Return the values in the model's order, with None for null and categories as codes."""
        try:
            if isinstance(observation, list):
                return self.as_list.validator.validate_python(observation)
            if isinstance(observation, dict) and len(observation) > self._most_keys:
                observation = dict(
                    islice(observation.items(), self._most_keys)
                )  # as wrong, but quick
            named = self.as_object.validator.validate_python(observation)
        except ValidationError as cause:
            raise Invalid(list(self._problems(cause, observation, loc))) from None
        return [named[name] for name in self.names]

    def _problems(
        self, error: ValidationError, observation: Any, loc: Location
    ) -> Iterator[Problem]:
        """Never echo the input: it may be huge, or something that JSON cannot hold."""
        if isinstance(observation, list) and len(observation) != len(self.names):
            which = f"Row {loc[-1]}" if isinstance(loc[-1], int) else "The row"
            yield Problem(
                loc=loc,
                msg=f"{which} has {len(observation)} values; {self._version} needs "
                f"{len(self.names)}: {listing(self.names)}.",
                type="too_short" if len(observation) < len(self.names) else "too_long",
            )
            return
        details = error.errors(include_url=False, include_input=False, include_context=False)
        # An unknown key comes first, since it is often the reason for a missing one.
        for detail in sorted(details, key=lambda each: each["type"] != "extra_forbidden")[
            :MAX_PROBLEMS
        ]:
            keys = [self.names[key] if isinstance(key, int) else key[:200] for key in detail["loc"]]
            advice = self._advice(detail["type"], keys, observation)
            yield Problem(loc=(*loc, *keys), msg=f"{detail['msg']}.{advice}", type=detail["type"])

    def _advice(self, kind: str, keys: list[str], observation: Any) -> str:
        if kind == "extra_forbidden":
            absent = [name for name in self.names if name not in observation]
            return (
                suggestion(keys[0], absent or self.names)
                or f" The features are {listing(self.names)}."
            )
        if kind == "dict_type":
            return f" Send an object, or a list in this order: {listing(self.names)}."
        return " Send null if it was not measured." if kind in ("missing", "finite_number") else ""


def _cell(feature: Input, codes: Codes | None) -> Any:
    """Return the annotation of one feature's value."""
    facts = [feature.description, f"Unit: {feature.unit}" if feature.unit else ""]
    if feature.categories and codes is not None:
        other = f"counts as {POOL}" if feature.has_pool else "makes the row an outlier"
        facts.append(f"One of {listing(feature.categories)}; any other {other}")
        facts.append(f"Null counts as {BLANK}" if feature.has_blank else "")
        kind: Any = Annotated[Any, PlainValidator(partial(_category, feature, codes)), _SCALAR]
    else:
        facts += [f"{value:g} means not measured" for value in feature.missing_values]
        least = None if feature.minimum is None else min([feature.minimum, *feature.missing_values])
        kind = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=least)]
        if least != feature.minimum:  # a marker such as -1 does not let other negative counts in
            kind = Annotated[kind, AfterValidator(partial(_within_bounds, feature))]
        kind = kind | None
    description = as_markdown("".join(f"{fact}. " for fact in facts if fact).strip()) or None
    return Annotated[
        kind, Field(title=feature.name, description=description, examples=[feature.example])
    ]
