"""How failures become statuses."""

from collections.abc import Sequence
from typing import TypedDict

from starlette.exceptions import HTTPException

from gnb.errors import BadTable, Damaged, NotFound, TooLarge, UserError

MAX_PROBLEMS = 20
MAX_KEY_CHARACTERS = 200  # in a location, which may quote a client's key of any length
STATUSES = {NotFound: 404, TooLarge: 413, BadTable: 422, Damaged: 503}

Location = tuple[str | int, ...]


class Problem(TypedDict):
    loc: Location
    msg: str
    type: str


class Refusal(HTTPException):
    """A failure as HTTP knows it. Each protocol formats it in its own way."""

    def __init__(
        self,
        status: int,
        message: str,
        headers: dict[str, str] | None = None,
        problems: Sequence[Problem] = (),
    ) -> None:
        super().__init__(status, message, headers)
        self.problems = problems


class Invalid(Refusal):
    """A body that is not JSON or does not fit."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        problems = [_shortened(each) for each in problems[:MAX_PROBLEMS]]
        places = (".".join(map(str, problem["loc"][1:])) or "body" for problem in problems)
        message = " | ".join(
            f"{at}: {each['msg']}" for at, each in zip(places, problems, strict=True)
        )
        super().__init__(422, message, problems=problems)

    @classmethod
    def at(cls, loc: Location, message: str, kind: str = "value_error") -> "Invalid":
        return cls([Problem(loc=loc, msg=message, type=kind)])


def _shortened(problem: Problem) -> Problem:
    keys = (key[:MAX_KEY_CHARACTERS] if isinstance(key, str) else key for key in problem["loc"])
    return problem | {"loc": tuple(keys)}


def as_refusal(failure: UserError | HTTPException) -> Refusal:
    if isinstance(failure, Refusal):
        return failure
    if isinstance(failure, HTTPException):
        return Refusal(failure.status_code, failure.detail, dict(failure.headers or {}))
    status = STATUSES.get(type(failure), 422)
    return Invalid.at(("body",), str(failure)) if status == 422 else Refusal(status, str(failure))
