"""Which of a table's columns are numbers, which are categories, and which say nothing."""

import re

import numpy as np
import pyarrow as pa

from gnb.bayes.feature import Floats
from gnb.bayes.words import MISSING, match_key
from gnb.tables import cells
from gnb.tables.numbers import is_number
from gnb.training.data.vocabulary import Vocabulary

FEW_VALUES = 12
MIN_CONSECUTIVE = 20

_WORDS_OF_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|#")
_ID_WORDS = {"id", "uuid", "guid"}
_NUMBERING_WORDS = {"index", "idx", "row", "rownames", "no", "nr", "number", "key", "serial", "#"}
# customerid, but not paid, lipid or grid
_JOINED_ID = re.compile(r"(?!.*(a|ac|b|flu|gr|hum|lip|liqu|rap|sol|val)ids?$).*ids?")
_UNNAMED = re.compile(r"|unnamed: \d+|__index_level_\d+__")
_WITH_UNIT = re.compile(r"[-+(]?([$€£¥]?) ?[-+]?\d[\d., ]* ?([%$€£¥]|[^\W\d]{0,4})\)?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{2,4}}\b|\d{{4}}-\d\d(-\d\dt|$)|\d{{1,2}}:\d\d\b"
    rf"|\d{{1,2}}[-. ]+{_MONTH}[- ,]+\d\d|{_MONTH} \d{{1,2}},? \d{{4}}"
)


def holds_numbers(column: pa.Array, missing: tuple[str, ...]) -> bool | None:
    """Say whether a column is meant as numbers, faulty cells and all. None if it is empty."""
    if cells.is_numeric(column) or (cells.is_text(column) and cells.cast(column) is not None):
        return True
    distinct, which = cells.words(column[:20_000])
    absent = MISSING | set(map(match_key, missing))
    rows = zip(distinct, np.bincount(which).tolist(), strict=True)
    present = {word: count for word, count in rows if match_key(word) not in absent}
    if not present:
        return holds_numbers(column[20_000:], missing) if len(column) > 20_000 else None
    texts = {word: n for word, n in present.items() if not is_number(match_key(word))}
    if len(texts) < len(present) and set(map(match_key, texts)) <= {"none"}:
        return True
    share = 1 - sum(texts.values()) / sum(present.values())
    if len(present) <= FEW_VALUES:  # 0, 1, 2, 3+ are categories; one 5.1cm is a slip
        return share >= 0.5 and min(texts.values()) < 3
    return share >= 0.9 or len(texts) <= 3 or _share_a_unit(list(texts))


def _share_a_unit(texts: list[str]) -> bool:
    matches = [_WITH_UNIT.fullmatch(text.strip()) for text in texts]
    return all(matches) and len({match.groups() for match in matches if match}) == 1


def counts_up(values: Floats) -> bool:
    """Say whether a column's first rows are consecutive integers, perhaps starting again."""
    steps = np.diff(values)
    run = max(np.count_nonzero(steps == 1), np.count_nonzero(steps == -1))
    long_enough = run + 1 >= MIN_CONSECUTIVE and np.unique(values).size >= MIN_CONSECUTIVE
    return bool(long_enough and run >= 0.9 * len(steps) and _are_whole(values))


def why_not_numbers(name: str, sample: Floats, low: float, high: float, rows: int) -> str | None:
    """Return the reason to leave out a column of numbers, if there is one."""
    if np.isnan(low) or low == high:
        return "it is empty" if np.isnan(low) else "it is constant"
    if _UNNAMED.fullmatch(name.lower()):
        return "it is an unnamed index"
    if not _are_whole(sample[~np.isnan(sample)]):
        return None
    if _has_id_name(name) and high - low > 1:  # has_id is a yes or a no
        return "it is an id"
    distinct = np.unique(sample).size == len(sample)
    if distinct and rows >= MIN_CONSECUTIVE and high - low + 1 == rows:
        return "it is an id (consecutive integers)"
    words = _name_words(name) or [""]
    numbering = words[-1] in _NUMBERING_WORDS or _JOINED_ID.fullmatch(words[-1])
    return "it is an id" if distinct and numbering and rows > FEW_VALUES else None


def why_not_categories(name: str, vocabulary: Vocabulary) -> str | None:
    """Return the reason to leave out a column of text, if there is one."""
    words, rows = vocabulary.words, sum(vocabulary.rows)
    if len(words) < 2:
        return "it is constant" if words else "it is empty"
    if _UNNAMED.fullmatch(name.lower()):
        return "it is an unnamed index"
    if _has_id_name(name) and len(words) > 2:
        return "it is an id"
    if sum(bool(_DATE.match(word.lower())) for word in words) >= 0.9 * len(words):
        return "it holds dates or times"
    if len(words) == rows > 2 or len(words) > max(FEW_VALUES, rows / 2):
        return f"it is free text or an id ({len(words):,} different values in {rows:,} rows)"
    sentences = np.median([len(word.split()) for word in words]) >= 5
    if sentences and np.median(vocabulary.rows) < 5:
        return "it is free text"
    return None


def _are_whole(values: Floats) -> bool:
    return bool((values == np.round(values)).all())


def _name_words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS_OF_NAME.findall(name)]


def _has_id_name(name: str) -> bool:
    words = _name_words(name)
    return bool({*words[:1], *words[-1:]} & _ID_WORDS)
