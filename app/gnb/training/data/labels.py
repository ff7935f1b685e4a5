"""What a target column's words mean as classes."""

import re
from collections.abc import Mapping, Sequence

from gnb.bayes.arrays import Label
from gnb.bayes.model import Model
from gnb.bayes.words import DASHES, MISSING, class_keys, code_key
from gnb.errors import BadTable, listing
from gnb.tables.numbers import SPREADSHEET_ERRORS, is_number
from gnb.training.data.columns import case_matters
from gnb.training.data.limits import MAX_CLASSES
from gnb.training.data.totals import SUMMARY
from gnb.training.data.vocabulary import Vocabulary, alike, commonest

NO_LABEL = MISSING | {"."}

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_FEW_CLASSES = 20
_INFINITIES = {"inf", "+inf", "-inf", "infinity", "-infinity"}


def vocabulary(model: Model) -> Vocabulary:
    """Return what numbers the labels of more rows for a model."""
    return Vocabulary([*NO_LABEL, *model.missing], class_keys(model.classes))


def classes_of(rows: Mapping[str, int], known: Sequence[Label] = ()) -> dict[str, str]:
    """Return the class that each spelling stands for. An exact match with a `known` one wins."""
    names = class_keys(known)
    cased = len(set(map(code_key, names))) < len(names) or (not known and case_matters(rows))
    found: dict[str, str] = {}
    for group in alike(dict.fromkeys([*names, *rows]), code_key):
        own = [word for word in group if word in names]
        if len(own) > 1 or (cased and not own):
            found |= {word: word for word in group}
        else:
            plain = [word for word in group if _INTEGER.fullmatch(word)]  # 1, sooner than 01
            found |= dict.fromkeys(group, own[0] if own else commonest(plain or group, rows))
    return {word: found[word] for word in rows}


def is_stray(word: str, others: Sequence[str]) -> bool:
    """Say whether a label is a failed formula's result or a placeholder, and so no class."""
    if word.lower() in _INFINITIES:
        return all(is_number(other) or other.lower() in _INFINITIES for other in others)
    if word in DASHES:
        return len(others) > 1 and "+" not in others
    return word.upper() in SPREADSHEET_ERRORS


def is_total(word: str, rows: Mapping[str, int]) -> bool:
    """Say whether the last row's label is a word such as Total, or the sum of those above it."""
    above = {other: count for other, count in rows.items() if other != word}
    if rows[word] > 1 or not all(map(_INTEGER.fullmatch, rows)):
        return rows[word] == 1 and bool(SUMMARY.fullmatch(word))
    total = sum(int(other) * count for other, count in above.items())
    return int(word) == total and total > max(map(int, above), default=total) + 1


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
        every_row_differs = len(words) == sum(rows) and len(words) > 4
        return (
            every_row_differs
            or len(words) > MAX_CLASSES
            or (len(words) > _FEW_CLASSES and thin > 0.3)
        )
    return len(words) > _FEW_CLASSES or (len(words) > 2 and thin > 0.5)
