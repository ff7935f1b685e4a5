"""A version's schemas. They decide what is valid, write the error messages and feed OpenAPI.

They are written for pydantic's core, since pydantic takes seconds over 10,000 annotations.
"""

import math
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from pydantic_core import (
    CoreSchema,
    PydanticCustomError,
    PydanticKnownError,
    SchemaValidator,
    ValidationError,
    core_schema,
)

from gnb.api.errors import MAX_PROBLEMS, Invalid, Location, Problem
from gnb.bayes.categories import BLANK, POOL, Codes
from gnb.bayes.inputs import Input, Inputs
from gnb.errors import listing, suggestion
from gnb.registry.store import Version

SCALAR_SCHEMA = {"type": ["string", "number", "boolean", "null"]}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&!|~#@]|^[-+]|(?<=www)\.|(?<=\w):(?=/)")

_number = partial(core_schema.float_schema, strict=True, allow_inf_nan=False)
_ANY_NUMBER = core_schema.nullable_schema(_number())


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
        self._features = model.inputs
        cells = [_cell(feature, self.codes.get(row)) for row, feature in enumerate(model.inputs)]
        scalar = core_schema.no_info_plain_validator_function(_scalar)
        fields = dict(zip(self.names, map(core_schema.typed_dict_field, cells), strict=True))
        fields |= dict.fromkeys(self.ignored, core_schema.typed_dict_field(scalar, required=False))
        self._most_keys = len(fields) + MAX_PROBLEMS
        self._as_object = SchemaValidator(
            core_schema.typed_dict_schema(fields, extra_behavior="forbid")
        )
        self._as_list = SchemaValidator(core_schema.tuple_schema(cells))

    @property
    def observation_schema(self) -> dict[str, Any]:
        properties = dict(zip(self.names, map(_cell_schema, self._features), strict=True))
        ignored = {
            name: SCALAR_SCHEMA | {"title": name, "description": "Ignored."}
            for name in self.ignored
        }
        return {
            "title": "Observation",
            "type": "object",
            "properties": properties | ignored,
            "required": self.names,
            "additionalProperties": False,
            "examples": [self.example],
        }

    @property
    def row_schema(self) -> dict[str, Any]:
        cells = list(map(_cell_schema, self._features))
        return {
            "type": "array",
            "prefixItems": cells,
            "minItems": len(cells),
            "maxItems": len(cells),
        }

    def row(self, observation: object, loc: Location) -> Any:
        """Return the values in the model's order, with None for null and categories as codes."""
        try:
            if isinstance(observation, list):
                return self._as_list.validate_python(observation)
            if isinstance(observation, dict) and len(observation) > self._most_keys:
                # So many keys are just as wrong as all of them, and quicker to refuse.
                observation = dict(islice(observation.items(), self._most_keys))
            named = self._as_object.validate_python(observation)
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
        details.sort(key=lambda each: each["type"] != "extra_forbidden")
        for detail in details[:MAX_PROBLEMS]:
            keys = [self.names[key] if isinstance(key, int) else key for key in detail["loc"]]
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


def _cell(feature: Input, codes: Codes | None) -> CoreSchema:
    if codes is not None:
        return core_schema.no_info_plain_validator_function(partial(_category, feature, codes))
    if feature.minimum is None:
        return _ANY_NUMBER
    least = _least(feature)
    number: CoreSchema = _number(ge=least)
    if least != feature.minimum:  # a marker such as -1 does not let other negative counts in
        number = core_schema.no_info_after_validator_function(
            partial(_within_bounds, feature), number
        )
    return core_schema.nullable_schema(number)


def _least(feature: Input) -> float | None:
    return None if feature.minimum is None else min([feature.minimum, *feature.missing_values])


def _cell_schema(feature: Input) -> dict[str, Any]:
    """Return the JSON Schema of one feature's value."""
    sentences = [feature.description, f"Unit: {feature.unit}" if feature.unit else ""]
    schema: dict[str, Any] = {"title": feature.name, "examples": [feature.example]}
    if feature.categories:
        other = f"counts as {POOL}" if feature.has_pool else "makes the row an outlier"
        sentences.append(f"One of {listing(feature.categories)}; any other {other}")
        sentences.append(f"Null counts as {BLANK}" if feature.has_blank else "")
        schema |= SCALAR_SCHEMA
    else:
        sentences += [f"{value:g} means not measured" for value in feature.missing_values]
        bound = {} if feature.minimum is None else {"minimum": _least(feature)}
        schema["anyOf"] = [{"type": "number", **bound}, {"type": "null"}]
    if description := "".join(f"{each}. " for each in sentences if each).strip():
        schema["description"] = as_markdown(description)
    return schema
