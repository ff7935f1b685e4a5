"""Messages are written with flags and commands. This rewrites them with keywords and functions."""

import re
import shlex
from typing import get_type_hints

from gnb.bayes.decision import Rule
from gnb.errors import FLAG_PATTERN, QUOTED_PATTERN
from gnb.tables.options import ReadOptions
from gnb.training.recipe import Recipe

_FUNCTIONS = {"import": "import_model"}
_COMMANDS = (
    "decide|delete|evaluate|examples|import|list|predict|promote|report|rollback|show|train|"
    "unalias|update"
)
_KEYWORDS = {
    **dict.fromkeys(
        [
            "against",
            "alias",
            "check",
            "description",
            "file",
            "labels",
            "like",
            "name",
            "on",
            "require",
            "output",
            "reason",
            "reasons",
            "reference",
            "registry",
        ],
        str,
    ),
    **dict.fromkeys(["force", "promote", "rule", "trust"], bool),
    **get_type_hints(ReadOptions),
    **get_type_hints(Recipe),
    **get_type_hints(Rule),
}
_SWITCHES = {name for name, kind in _KEYWORDS.items() if kind in (bool, bool | None)}

# Prose may follow a flag too, so a value is quoted, or one of these.
_VALUE = rf"{QUOTED_PATTERN}|(?<=--decimal )[.,]|(?<=--encoding )cp\d+|(?<=--missing )-?\d\S*"
_FLAG = rf"{FLAG_PATTERN}(?: (?P<value>{_VALUE}))?"
# A command has arguments where it ends the sentence, or where its first is a reference.
_COMMAND = (
    rf"`?\bgnb (?P<command>{_COMMANDS})\b(?P<argument> \S+@\w+| \S+(?= --))?"
    r"(?P<flags>(?: --[a-z-]+(?: (?:'[^']*'|[^\s`-][^\s`]*)(?= --|`|$))?)*)`?"
)
_PART = re.compile(f"{QUOTED_PATTERN}|{_COMMAND}|{_FLAG}")


def in_python(message: str) -> str:
    """Quoted text is the user's own, and stays as it is, as do flags that are not ours."""
    return _PART.sub(_replacement, message)


def _replacement(found: re.Match[str]) -> str:
    if found["command"]:
        return _call(found["command"], found["argument"], found["flags"])
    keyword = _keyword(found["flag"], found["value"]) if found["flag"] else None
    if keyword is None:
        return found[0]
    if found.string.startswith(" is ", found.end()):  # the keyword, whatever its value
        keyword = keyword.partition("=")[0]
    return f"`{keyword}`"


def _call(command: str, argument: str | None, flags: str) -> str:
    arguments = [repr(argument.strip())] if argument else []
    for text in flags.split(" --")[1:]:
        flag, _, value = text.partition(" ")
        keyword = _keyword(flag, value) or flag
        arguments.append(keyword if "=" in keyword else f"{keyword}=...")
    return f"`gnb.{_FUNCTIONS.get(command, command)}({', '.join(arguments)})`"


def _keyword(flag: str, value: str | None) -> str | None:
    name = flag.removeprefix("no-").replace("-", "_")
    if name not in _KEYWORDS:
        return None
    if value and name == "cost":
        pairs = re.findall(r"(.+?)=(\d+)(?:,|$)", shlex.split(value)[0])
        return f"cost={ {label: int(number) for label, number in pairs} }"
    if value and name == "threshold":
        return f"threshold={value}"
    if value:
        return f"{name}={value if re.fullmatch(QUOTED_PATTERN, value) else repr(value)}"
    return f"{name}={not flag.startswith('no-')}" if name in _SWITCHES else name
