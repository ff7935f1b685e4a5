"""Checking what a function or a command was given, by the types that declare it."""

import codecs
import inspect
import os
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache, wraps
from pathlib import Path
from typing import Annotated, Any, get_origin, get_type_hints

import msgspec
from msgspec import inspect as types

from gnb.bayes.decision import Rule
from gnb.bayes.words import spelling
from gnb.errors import UserError, listing, suggestion
from gnb.sdk.caller import Arguments, Result, translating_errors
from gnb.tables.options import ReadOptions
from gnb.training.recipe import Recipe

PathLike = str | os.PathLike[str]
Reason = Annotated[str, msgspec.Meta(max_length=1000)] | None  # for a model's history

RULE_NAMES = (*Rule.__struct_fields__, "rule")
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Check a function's arguments of plain types, and translate its errors for its caller."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            given = signature.bind(*arguments, **keywords)
        except TypeError as cause:
            known = listing(name for name in signature.parameters if name != "options")
            raise UserError(f"gnb.{function.__name__}(): {cause}. It takes {known}.") from None
        for name, value in given.arguments.items():
            kind = signature.parameters[name].annotation
            if kind in (bool, str, str | None, Reason):
                given.arguments[name] = checked(name, value, kind)
        return function(*given.args, **given.kwargs)

    return translating_errors(call)


def rule(options: Mapping[str, Any]) -> tuple[Rule, bool, dict[str, Any]]:
    """Return the rule asked for, whether to keep an earlier one, and the other options."""
    keep = options.get("rule") is None or checked("rule", options["rule"], bool)
    others = {name: value for name, value in options.items() if name not in RULE_NAMES}
    return Rule(**_checked_fields(Rule, options)), keep, others


def recipe_and_reading(options: Mapping[str, Any]) -> tuple[Recipe, ReadOptions]:
    check_names(options, [*_fields(Recipe), *_fields(ReadOptions), *RULE_NAMES])
    recipe = Recipe(**_checked_fields(Recipe, options))
    if recipe.search_smoothing and recipe.var_smoothing is not None:
        raise UserError("--search-smoothing chooses --var-smoothing. Give only one of them.")
    if recipe.group and recipe.time:
        raise UserError(
            "--group and --time cannot be combined. Give --group to measure on groups that the "
            "model has never seen, or --time to measure on later rows of any group."
        )
    if recipe.method != "plain" and recipe.var_smoothing == 0:
        raise UserError("The search needs some variance. Raise --var-smoothing, or use plain.")
    return recipe, reading({name: options.get(name) for name in _fields(ReadOptions)})


def reading(options: Mapping[str, Any]) -> ReadOptions:
    check_names(options, _fields(ReadOptions))
    given = ReadOptions(**_checked_fields(ReadOptions, options))
    return replace(given, separator=_separator(given.separator), encoding=_encoding(given.encoding))


def reasons(value: object) -> int:
    most: int = checked(
        "reasons", 0 if value is None else value, Annotated[int, msgspec.Meta(ge=0, le=100)]
    )
    return most


def path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise _wrong(name, value, "a path")
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path's own fails on ~$book.xlsx)


def checked(name: str, value: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(_plain(value, kind), kind)
    except msgspec.ValidationError:
        raise _wrong(name, value, _expected(types.type_info(kind))) from None


@cache
def _fields(kind: type) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


def check_names(options: Iterable[str], known: Collection[str]) -> None:
    for name in options:
        if name not in known:
            advice = suggestion(name, known) or f" The options are {listing(known, 50)}."
            raise UserError(f"There is no keyword {name!r}.{advice}")


def _checked_fields(kind: type, options: Mapping[str, Any]) -> dict[str, Any]:
    """None stands for an option's default."""
    fields = _fields(kind)
    given = {name: value for name, value in options.items() if name in fields and value is not None}
    return {name: checked(name, value, fields[name]) for name, value in given.items()}


def _plain(value: Any, kind: Any) -> Any:
    """Take NumPy's and pandas' values, numbers as names, and one column as a list of one."""
    if hasattr(value, "items"):
        return {spelling(_plain(key, None)): _plain(each, None) for key, each in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if get_origin(kind) is tuple:
        many = isinstance(value, Iterable) and not isinstance(value, str | bytes)
        return [_plain(each, str) for each in (value if many else [value])]
    if kind in (str, str | None) and type(value) in (int, float):
        return spelling(value)
    return value


def _expected(kind: types.Type) -> str:
    match kind:
        case types.UnionType(types=kinds):
            return ", or ".join(_expected(k) for k in kinds if not isinstance(k, types.NoneType))
        case types.LiteralType(values=values):
            return " or ".join(map(repr, values))
        case types.IntType() | types.FloatType():
            ends = {"at least": kind.ge, "above": kind.gt, "at most": kind.le, "below": kind.lt}
            limits = " and ".join(f"{word} {n:,}" for word, n in ends.items() if n is not None)
            number = "a whole number" if isinstance(kind, types.IntType) else "a number"
            return f"{number} that is {limits}" if limits else number
        case types.DictType():
            return "a number for each class, by its name"
        case types.VarTupleType():
            return "a name or a list of names"
        case types.BoolType():
            return "True or False"
        case types.StrType(max_length=int(most)):
            return f"text of up to {most:,} characters"
    return "text"


def _wrong(name: str, value: object, expected: str) -> UserError:
    flag = name.replace("_", "-")
    shown = f"a {type(value).__name__}" if getattr(value, "ndim", 0) else reprlib.repr(value)
    if name == "target":
        expected = "the name or position of the table's column of labels"
    return UserError(f"--{flag} is wrong: give {expected}, not {shown}.")


def _separator(text: str | None) -> str | None:
    separator = text and _SEPARATORS.get(text, text)
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise _wrong("separator", text, "one character, 'tab' or 'space'")
    return separator


def _encoding(name: str | None) -> str | None:
    if name is None:
        return None
    try:
        "".encode(name)  # `lookup` alone also finds codecs that are not for text
        return codecs.lookup(name).name
    except (LookupError, ValueError) as cause:
        raise _wrong("encoding", name, "an encoding, such as utf-8 or cp1252") from cause
