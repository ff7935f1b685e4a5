"""The rules for typing a column. "Columns" in docs/training.md lists them in this order.

From a column's first rows:
    1. Numbers, perhaps all with one unit, are numbers; anything else is text.   `kind_of`
    2. Digits that name something, such as 02134, are text.                      `_are_codes`
From all of its rows:
    3. Constants, indexes, ids, dates and free text are left out.                `why_not_…`
    4. Rows that share an id and a label are measured together.                  `share_labels`
    5. A far run of nines, such as -999, means "not measured".                   `sentinels`
    6. NA among other capital codes is a category.                               `na_is_a_code`
    7. Beside a column's only value, a blank is a category.                      `is_flag`
    8. Spellings that differ in case are one, unless the table tells them apart. `case_matters`
    9. A large table's rarest categories are pooled.                             `fewest_rows`
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnb.bayes import chi_square
from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.categories import is_yes_or_no
from gnb.bayes.rounding import are_whole
from gnb.bayes.words import match_key
from gnb.tables import cells
from gnb.tables.numbers import NO_NUMBER, SPREADSHEET_ERRORS, unit_of
from gnb.training.data import names
from gnb.training.data.vocabulary import alike

FEW_VALUES = 12
MANY_VALUES = 30
FEW_ROWS = 10  # of one value
MIN_CONSECUTIVE = 20
LARGE_TABLE_ROWS = 500
JUDGED_CELLS = 20_000

# Reasons to leave a column out.
EMPTY = "it is empty"
CONSTANT = "it is constant"
CONSECUTIVE = "it is an id (consecutive integers)"
_REPEATED_ID = "it is an id (its rows share a label)"
_UNNAMED = "it is an unnamed index"

_BOUND = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|(or|and) [a-z]+)")
_NINES = re.compile(r"-?9{2,}(\.0|\.9+)")
_CAPITAL_CODE = re.compile(r"[A-Z]{2,5}")
# Genotypes, and single letters other than those for yes, no, true, false, male and female.
_CASED_CODE = re.compile(r"(([a-z])\2)+|(?![yntfm])[a-z]")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{2,4}}\b|\d{{4}}-\d\d(-\d\dt|$)|\d{{1,2}}:\d\d\b"
    rf"|\d{{1,2}}[-. ]+{_MONTH}[- ,]+\d\d|{_MONTH} \d{{1,2}},? \d{{4}}"
    rf"|{_MONTH}[- ]\d\d(\d\d)?$|\d\d?-{_MONTH}$|\d{{4}}[/.]\d\d?[/.]\d\b"
)


class Kind(NamedTuple):
    is_number: bool  # faulty cells and all
    unit: str = ""
    is_code: bool = False


def kind_of(name: str, column: pa.Array, missing: tuple[str, ...]) -> Kind | None:
    """Say what a column is meant as. None if it is empty."""
    if cells.is_numeric(column) or (cells.is_text(column) and cells.cast(column) is not None):
        is_code = _are_codes(name, column)
        return Kind(not is_code, is_code=is_code)
    distinct, which = cells.words(column[:JUDGED_CELLS])
    absent = NO_NUMBER | set(map(match_key, missing))
    rows = zip(distinct, np.bincount(which).tolist(), strict=True)
    present = {word.strip(): count for word, count in rows if match_key(word) not in absent}
    if not present:
        if len(column) > JUDGED_CELLS:
            return kind_of(name, column[JUDGED_CELLS:], missing)
        return Kind(False) if "none" in map(match_key, distinct) else None
    units = {word: unit_of(word) for word in present}
    if not _are_numbers(present, units):
        return Kind(False)
    if _are_codes(name, pa.array(list(present))):
        return Kind(False, is_code=True)
    return Kind(True, _commonest_unit(present, units))


def _are_numbers(rows: Mapping[str, int], units: Mapping[str, str | None]) -> bool:
    """A few faulty cells do not make text of numbers: they get a message."""
    rows = {word: n for word, n in rows.items() if word.upper() not in SPREADSHEET_ERRORS}
    few = len(rows) <= FEW_VALUES
    named = set(filter(None, units.values()))
    letters = all(len(unit) == 1 and unit.isalpha() for unit in named)  # 4G, or seat 12A
    with_units = len(named) == 1 and not (few and letters)
    mixed_units = len(named) <= 3 and not few and not letters
    allowed = {"", *named} if with_units or mixed_units else {""}
    texts = {word: n for word, n in rows.items() if units[word] not in allowed}
    if not texts:
        return True
    share = 1 - sum(texts.values()) / sum(rows.values())
    if not few:
        return share >= 0.9 or len(texts) <= 3
    if all(_BOUND.fullmatch(word.lower()) for word in texts):  # 0, 1, 2, 3+
        return share >= 0.9 and not all(map(str.isdecimal, rows.keys() - texts.keys()))
    return share >= 0.5 and min(texts.values()) < 3


def _commonest_unit(rows: Mapping[str, int], units: Mapping[str, str | None]) -> str:
    votes = Counter[str]()
    for word, unit in units.items():
        if unit is not None and word != "0":  # which needs no unit
            votes[unit] += rows[word]
    return max(votes, key=votes.__getitem__, default="")


def _are_codes(name: str, column: pa.Array) -> bool:
    if not (names.is_code(name) or names.is_id(name) or _has_leading_zeros(column[:2_000])):
        return False
    keys = set(map(match_key, cells.words(column[:JUDGED_CELLS]).distinct)) - NO_NUMBER
    if not all(map(str.isdecimal, keys)):
        return False
    return not names.is_id(name) or len(keys) <= FEW_VALUES


def _has_leading_zeros(column: pa.Array) -> bool:
    if not cells.is_text(column):
        return False
    # Not a pattern, which would be compiled anew for each of a wide table's columns.
    suspects = column.filter(pc.starts_with(column, "0"))
    suspects = suspects.filter(pc.ascii_is_decimal(suspects))
    return (pc.max(pc.binary_length(suspects)).as_py() or 0) >= 3


def counts_up(values: Floats) -> bool:
    """Say whether a column's first rows are consecutive integers, perhaps starting again."""
    steps = np.diff(values)
    run = max(np.count_nonzero(steps == 1), np.count_nonzero(steps == -1))
    long_enough = run + 1 >= MIN_CONSECUTIVE and np.unique(values).size >= MIN_CONSECUTIVE
    return bool(long_enough and run >= 0.9 * len(steps) and are_whole(values))


def why_not_numbers(
    name: str, sample: Floats, labels: Integers, low: float, high: float, rows: int
) -> str | None:
    """Return the reason to leave out a column of numbers, if there is one."""
    if np.isnan(low) or low == high:
        return EMPTY if np.isnan(low) else CONSTANT
    if names.is_unnamed(name):
        return _UNNAMED
    present = sample[~np.isnan(sample)]
    if not are_whole(present):
        return None
    if names.is_id(name) and high - low > 1:  # has_id is a yes or a no
        return "it is an id"
    distinct, steps = np.unique(present).size, np.diff(present)
    if distinct < len(sample):
        numbered = names.is_numbering(name) or (distinct >= MIN_CONSECUTIVE and _by_ones(steps))
        repeated = numbered and distinct > FEW_VALUES and share_labels(sample, labels)
        return _REPEATED_ID if repeated else None
    if rows >= MIN_CONSECUTIVE and high - low + 1 == rows:
        return CONSECUTIVE
    # A table may be sorted by an amount, but amounts are seldom so alike.
    are_alike = low >= 1_000 and low > high / 2
    if rows >= MIN_CONSECUTIVE and are_alike and abs(np.sign(steps).mean()) == 1:
        return "it is an id (serial numbers, in order)"
    return "it is an id" if names.is_numbering(name) and rows > FEW_VALUES else None


def why_not_categories(name: str, rows: Mapping[str, int], labels_shared: bool) -> str | None:
    """Return the reason to leave out a column of text, given the rows of each of its values."""
    values, total = len(rows), sum(rows.values())
    if values < 2:
        return CONSTANT if rows else EMPTY
    if names.is_unnamed(name):
        return _UNNAMED
    if names.is_id(name) and values > max(2, min(FEW_VALUES, total / 5)):
        return "it is an id"
    if sum(bool(_DATE.match(word.lower())) for word in rows) >= 0.9 * values:
        return "it holds dates or times"
    counts = f"{values:,} different values in {total:,} rows"
    if (values == total and total > 2) or values > max(FEW_VALUES, total / 2):
        return f"it is free text or an id ({counts})"
    if np.median([len(word.split()) for word in rows]) >= 5 and np.median([*rows.values()]) < 5:
        return "it is free text"
    if values > FEW_VALUES and labels_shared:
        return _REPEATED_ID
    thin = sum(count for count in rows.values() if count < FEW_ROWS) > total / 2
    return f"it is an id ({counts})" if values > MANY_VALUES and thin else None


def is_id(reason: str | None) -> bool:
    return "an id" in (reason or "")


def share_labels(values: Floats, labels: Integers) -> bool:
    """Say whether rows with one value differ in label under a tenth as often as others do."""
    present = ~np.isnan(values)
    groups, labels = np.unique(values[present], return_inverse=True)[1], labels[present]
    sizes, classes = np.bincount(groups), np.bincount(labels)
    repeats = len(labels) - len(sizes)
    if repeats <= len(values) / 10:
        return False
    pairs, alike_rows = np.unique(groups * len(classes) + labels, return_counts=True)
    differing = len(labels) - (alike_rows**2 / sizes[pairs // len(classes)]).sum()
    by_chance = repeats * (1 - np.square(classes / len(labels)).sum())
    return bool(by_chance >= 5 and differing < by_chance / 10)


def sentinels(sample: Floats, low: float, high: float) -> tuple[float, ...]:
    """Return those of a column's extremes that are codes for "not measured"."""
    nines = [float(end) for end in (low, high) if _NINES.fullmatch(repr(float(end)))]
    if not nines:
        return ()
    rest = np.unique(sample[~np.isin(sample, nines) & ~np.isnan(sample)])
    if rest.size < 2:
        return ()
    lowest, highest = rest[0], rest[-1]

    def stands_apart(code: float) -> bool:
        if code < 0 <= lowest:
            return True
        distance = max(lowest - code, code - highest)
        return bool(distance > (highest - lowest) * (10 if abs(code) < 100 else 3))

    return tuple(filter(stands_apart, nines))


def na_is_a_code(spellings: Collection[str]) -> bool:
    """North America stands beside EU and APAC, and Namibia beside DE."""
    others = [word for word in spellings if match_key(word) != "na"]
    codes = sum(bool(_CAPITAL_CODE.fullmatch(word)) for word in others)
    answers = is_yes_or_no(map(match_key, others))
    return "NA" in spellings and codes > len(others) / 2 and not answers


def is_flag(values: int, filled_rows: int, rows: int) -> bool:
    return values == 1 and min(filled_rows, rows - filled_rows) >= 3


def case_matters(rows: Mapping[str, int], by_class: Mapping[str, Floats] | None = None) -> bool:
    """It does once a short code has two common spellings, as AA and Aa, or two that predict."""
    for group in alike(rows, match_key):
        key, least = match_key(group[0]), max(2, sum(rows[word] for word in group) / 10)
        common = [word for word in group if rows[word] >= least and not word.endswith(".")]
        if len(common) < 2 or is_yes_or_no([key]):
            continue
        if _CASED_CODE.fullmatch(key):
            return True
        if by_class and len(key) <= 3 and _differ(np.array([by_class[word] for word in common])):
            return True
    return False


def fewest_rows(categories: int, table_rows: float) -> int:
    """Return how many rows a category needs to be stored by name."""
    if table_rows < LARGE_TABLE_ROWS:
        return 0
    return FEW_ROWS if categories > FEW_VALUES else FEW_ROWS // 2


def _differ(counts: Floats) -> bool:
    """Pearson's test, on spellings by classes."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    degrees = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return chi_square.tail(((counts - expected) ** 2 / expected).sum(), degrees) < 0.001


def _by_ones(steps: Floats) -> bool:
    return bool(((steps == 0) | (steps == 1)).all())
