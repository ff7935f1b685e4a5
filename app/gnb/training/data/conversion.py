"""A surveyed column put to the rules of `columns`: the input that it becomes, or why none."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.categories import BLANK, UNKNOWN, Recoding
from gnb.bayes.inputs import Input
from gnb.bayes.words import NO, YES, code_key, match_key, spelling
from gnb.errors import listing
from gnb.training.data import columns
from gnb.training.data.survey import Column
from gnb.training.data.vocabulary import alike, commonest


class Conversion(NamedTuple):
    input: Input
    recode: Callable[[Floats], Floats] | None = None  # from the survey's values to the input's
    reason: str | None = None  # to leave it out, which the user may overrule
    notes: Sequence[str] = ()
    category_rows: Sequence[float] = ()


class Seen(NamedTuple):
    """One column of the survey's sample, and the size of the whole table."""

    values: Floats
    labels: Integers
    rows: int
    unlabelled: int


def for_training(column: Column, seen: Seen, not_missing: Sequence[str]) -> Conversion:
    if column.left_out:
        return Conversion(column.input, reason=column.left_out)
    if column.is_number is False:
        return _categories(column, seen, not_missing)
    present = int(np.count_nonzero(~np.isnan(seen.values)))
    is_tick = column.low == column.high == 1 and not column.typed and not column.input.unit
    if is_tick and columns.is_flag(1, present, len(seen.values)):
        flag = Input(name=column.name, categories=(BLANK, "1"), has_blank=True)
        rows = [len(seen.values) - present, present]
        return Conversion(flag, np.nan_to_num, notes=[_blank_note(flag)], category_rows=rows)
    return _numbers(column, seen)


def for_model(column: Column, sample: Floats) -> Conversion:
    """What the model decided holds, but an input may gain categories."""
    feature, rows = column.input, column.vocabulary.rows
    if feature.categories is not None:
        return _recoded(_covering(feature, rows, _key(feature)), rows, [])
    notes = [
        f"In {column.name!r}, {code:g} was taken for a number, as in training. If it means not "
        f"measured, empty those cells, or train anew with --missing {code:g}."
        for code in _sentinels(column, sample)
    ]
    return Conversion(feature, notes=notes)


def _numbers(column: Column, seen: Seen) -> Conversion:
    name, rows = column.name, seen.rows + seen.unlabelled
    reason = columns.why_not_numbers(name, seen.values, seen.labels, column.low, column.high, rows)
    codes = () if column.as_written else _sentinels(column, seen.values)
    if not codes:
        return Conversion(column.input, reason=reason)
    feature = replace(column.input, missing_values=(*column.input.missing_values, *codes))
    note = (
        f"In {name!r}, took {listing(map(spelling, codes))} for not measured. If it is a real "
        f"value, pass --numeric {name!r}."
    )
    return Conversion(feature, feature.measured, reason, [note])


def _sentinels(column: Column, sample: Floats) -> tuple[float, ...]:
    is_amount = column.input.unit_in_cells or column.input.minimum is not None  # $999 is a price
    return () if is_amount else columns.sentinels(sample, column.low, column.high)


def _categories(column: Column, seen: Seen, not_missing: Sequence[str]) -> Conversion:
    spellings = column.vocabulary.rows
    rows, notes = _resolve_na(column, not_missing)
    key = _key(column.input)
    if columns.case_matters(rows, _by_class(list(spellings), seen)):
        key = _as_spelt
        notes.append(f"In {column.name!r}, spellings that differ in case stay apart.")
    merged = {
        commonest(group, rows): sum(map(rows.__getitem__, group)) for group in alike(rows, key)
    }
    has_blank = columns.is_flag(len(merged), sum(merged.values()), seen.rows)
    base = tuple(sorted([BLANK, *merged])) if has_blank else _yes_and_no(list(merged))
    feature = replace(column.input, categories=base, missing_values=(), has_blank=has_blank)
    if has_blank:
        merged[BLANK] = seen.rows - sum(merged.values())
        notes.append(_blank_note(feature))
    if feature.is_code:
        notes.append(
            f"Took the digits of {column.name!r} for categories. If they are amounts, pass "
            f"--numeric {column.name!r}."
        )
    shared = len(merged) > columns.FEW_VALUES and columns.share_labels(seen.values, seen.labels)
    reason = columns.why_not_categories(column.name, merged, shared)
    if reason and not column.asked_for:
        return Conversion(feature, reason=reason)
    conversion = _recoded(_covering(feature, rows, key), spellings, notes)
    return conversion._replace(reason=reason)


def _resolve_na(column: Column, not_missing: Sequence[str]) -> tuple[dict[str, int], list[str]]:
    """Return the rows of each spelling, without NA where it means not measured, and any note."""
    rows = dict(column.vocabulary.rows)
    if "na" in map(match_key, not_missing):
        return rows, []
    if not columns.na_is_a_code(rows):
        return {word: count for word, count in rows.items() if match_key(word) != "na"}, []
    note = (
        f"In {column.name!r}, took 'NA' for a category. If it means not measured, pass "
        "--missing 'NA'."
    )
    return rows, [note]


def _key(feature: Input) -> Callable[[str], str]:
    return code_key if feature.is_code else match_key


def _as_spelt(word: str) -> str:
    return word


def _by_class(spellings: list[str], seen: Seen) -> dict[str, Floats]:
    present = ~np.isnan(seen.values)
    counts = np.zeros((len(spellings), seen.labels.max() + 1))
    np.add.at(counts, (seen.values[present].astype(np.intp), seen.labels[present]), 1)
    return dict(zip(spellings, counts, strict=True))


def _yes_and_no(words: list[str]) -> tuple[str, ...]:
    """Return one word for yes and one for no, if the column holds both and nothing else."""
    sides = [[word for word in words if match_key(word) in side] for side in (YES, NO)]
    letters = {key for key in map(match_key, words) if len(key) == 1}
    are_answers = letters <= {"y", "n"} or letters <= {"t", "f"}  # n and f together are codes
    if not (all(sides) and are_answers and set(map(match_key, words)) <= YES | NO | {"0", "1"}):
        return ()
    return tuple(
        max(side, key=lambda word: (len(word) > 1, word.lower() in ("yes", "no"), word))
        for side in sides
    )


def _covering(feature: Input, rows: Mapping[str, int], key: Callable[[str], str]) -> Input:
    """Return the input with a further category for each word that it cannot yet read."""
    while True:  # after "maybe" is added, Y no longer means yes
        known, codes = feature.categories or (), replace(feature, has_pool=False).codes()
        new = [word for word in rows if key is _as_spelt or not codes[word] >= 0]
        groups = alike(new, key)
        categories = tuple(sorted({*known, *(commonest(group, rows) for group in groups)}))
        if categories == known:
            return feature
        feature = replace(feature, categories=categories)


def _recoded(feature: Input, rows: Mapping[str, int], notes: list[str]) -> Conversion:
    codes = feature.codes()
    category_rows = [0.0] * len(feature.categories or ())
    for word, count in rows.items():
        if codes[word] > UNKNOWN:
            category_rows[int(codes[word])] += count
    # A note is stored, so it names no word that may be pooled.
    fewest = columns.fewest_rows(len(category_rows), np.inf)
    respelt = [
        sorted(group)
        for group in alike(rows, lambda word: f"{codes[word]} {code_key(word)}")
        if len(group) > 1 and codes[group[0]] >= 0 and sum(rows[word] for word in group) >= fewest
    ]
    notes += [
        f"In {feature.name!r}, took {listing(map(repr, group))} for one category."
        for group in respelt[:3]
    ]
    return Conversion(
        feature, Recoding(list(rows), codes), notes=notes, category_rows=category_rows
    )


def _blank_note(feature: Input) -> str:
    return f"{feature.name!r} has one value, so took its missing cells for the category {BLANK}."
