"""Who is told about the work, and in which words: a Python program, unless a command steps in."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, Protocol, TypeVar

from gnb.errors import UserError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

log = logging.getLogger("gnb.sdk")


class Caller(Protocol):
    def translate(self, message: str) -> str:
        """Return a message, which names flags and commands, as this caller should read it."""

    def note(self, message: str) -> None: ...

    def progress(self, message: str) -> None: ...


class _Program:
    def translate(self, message: str) -> str:
        from gnb.sdk.wording import in_python  # which `gnb --help` has no time for

        return in_python(message)

    def note(self, message: str) -> None:
        log.warning("%s", self.translate(message))

    def progress(self, message: str) -> None:
        log.info("%s", message)


_PROGRAM = _Program()
current: ContextVar[Caller] = ContextVar("caller", default=_PROGRAM)


def translate(message: str) -> str:
    return current.get().translate(message)


def note(*messages: str) -> None:
    for message in messages:
        current.get().note(message)


def progress(message: str) -> None:
    current.get().progress(message)


def translating_errors(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except UserError as mistake:
            mistake.args = (translate(str(mistake)),)
            raise

    return call
