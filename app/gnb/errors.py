"""Failures that a user can mend. Each message says what, where and what to do.

Commands print the message and exit; `gnb.api.errors` maps the class to a status.
"""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

MAX_COMPARED_NAMES = 200  # comparing is slow, and one request may ask for 20 suggestions

# Messages name the commands' flags, which Python and HTTP reword. Quoted text is the user's own.
QUOTED_PATTERN = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
FLAG_PATTERN = r"(?<![^\s(`])--(?P<flag>[a-z]+(?:-[a-z]+)*)(?![\w-]|\.\w)"


class UserError(Exception):
    """A mistake in what was asked, not in the program."""


class NotFound(UserError):
    """No such registry, model, version or alias."""


class Damaged(UserError):
    """A file of the registry exists but cannot be used."""


class BadTable(UserError):
    """A table cannot be read, or does not fit the model."""


class TooLarge(UserError):
    """Input is past a stated limit."""


def listing(items: Iterable[object], most: int = 20) -> str:
    """Join items for a message, cutting a long list short."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest if words else "none"


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean ...?" if one of the known names is close to the word, else ""."""
    names = {name.casefold(): name for name in islice(known, MAX_COMPARED_NAMES)}
    close = get_close_matches(word[:100].casefold(), names, n=1)
    return f" Did you mean {names[close[0]]!r}?" if close else ""
