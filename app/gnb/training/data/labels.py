"""What a target column's words mean as classes."""

import re
from collections.abc import Sequence

from gnb.bayes.feature import Label
from gnb.bayes.words import match_key
from gnb.errors import BadTable, listing
from gnb.tables.numbers import is_number
from gnb.training.data.limits import MAX_CLASSES

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_FEW_CLASSES = 20
_SUMMARY_WORDS = {"total", "totals", "grand total", "sum"}


def typed(words: Sequence[str]) -> list[Label]:
    """Return integers or booleans if all the words are, and else the words."""
    if all(map(_INTEGER.fullmatch, words)):
        return [int(word) for word in words]
    if all(word.lower() in ("true", "false") for word in words):
        return [word.lower() == "true" for word in words]
    return list(words)


def extended(known: Sequence[Label], words: Sequence[str], rows: Sequence[int]) -> list[Label]:
    """Return a model's labels, then the new ones. `words` and `rows` start with the known."""
    new = words[len(known) :]
    if len(words) > MAX_CLASSES or (new and _is_continuous(new, rows[len(known) :])):
        raise BadTable(f"The labels {listing(new, 4)} do not look like classes. Check --target.")
    labels = list(new) if isinstance(known[0], str) else typed(new)
    if labels and type(labels[0]) is not type(known[0]):
        raise BadTable(
            f"The model's labels are {listing(known)}, and the new ones, {listing(new)}, are of "
            "another type. Correct them, or train anew."
        )
    return [*known, *labels]


def check_classes(target: str, words: Sequence[str], rows: Sequence[int], *, forced: bool) -> None:
    """Refuse a target that is not a set of classes. `forced` overrules how it looks."""
    where = f"The target {target!r}"
    if not forced and _is_continuous(words, rows):
        raise BadTable(
            f"{where} looks like a continuous number ({listing(words, 4)}), and this model "
            "predicts classes. Check --target (positions count from 1), or group the values "
            f"into classes. If each value really is a class, add --categorical {target!r}."
        )
    if len(words) > MAX_CLASSES:
        raise BadTable(
            f"{where} has over {MAX_CLASSES:,} classes, which is the limit. Check --target."
        )
    if not forced and rows[-1:] == [1] and match_key(words[-1]) in _SUMMARY_WORDS:
        raise BadTable(f"{where} ends in a row labelled {words[-1]!r}. Remove that summary row.")
    if len(words) < 2:
        raise BadTable(
            f"{where} has one class only ({listing(words)}), so there is nothing to tell apart. "
            "Add rows of another class, or check --target."
        )
    if not forced and len(words) > _FEW_CLASSES and len(words) > sum(rows) / 2:
        raise BadTable(
            f"{where} has {len(words)} different values in {sum(rows)} rows, so it looks like "
            f"an id. Check --target, or insist with --categorical {target!r}."
        )


def _is_continuous(words: Sequence[str], rows: Sequence[int]) -> bool:
    if not all(map(is_number, words)):
        return False
    thin = sum(count < 5 for count in rows) / len(rows)
    if all(map(_INTEGER.fullmatch, words)):
        every_row_differs = len(words) == sum(rows) > 4
        return (
            every_row_differs
            or len(words) > MAX_CLASSES
            or (len(words) > _FEW_CLASSES and thin > 0.3)
        )
    return len(words) > _FEW_CLASSES or (len(words) > 2 and thin > 0.5)
