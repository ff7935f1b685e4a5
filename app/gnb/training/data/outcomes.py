"""Labels that come in a table of their own, matched to the rows by a key."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnb.bayes.arrays import Integers
from gnb.bayes.model import Model
from gnb.bayes.words import MISSING
from gnb.errors import BadTable, listing, suggestion
from gnb.tables import cells
from gnb.tables.added import LOG_ID
from gnb.tables.table import Batch, Table
from gnb.training.data import labels as labelling
from gnb.training.data.limits import MAX_CLASSES

_WHOLE_WITH_POINT = r"^(-?\d{1,15})[.,](0{1,2}|0{4,})$"  # 1.000 may be a thousand
_ROUNDED = r"^-?(\d{16,}[.,]0|\d([.,]\d+)?[eE]\+\d+)$"  # a spreadsheet keeps 15 digits


class Outcomes(NamedTuple):
    source: str
    on: str
    target: str
    keys: pa.Array  # sorted, and each once
    labels: pa.DictionaryArray


def read_outcomes(table: Table, on: str, target: str, model: Model) -> Outcomes:
    """Refuse a key whose labels are not all one class."""
    key, label = table.find(on), table.find(target)
    on, target = table.names[key], table.names[label]
    if key == label:
        raise BadTable(f"{on!r} is the label. Give --on the column of ids.")
    keys, labels, rows = _labelled_keys(table, key, label, model)
    order = pc.sort_indices(keys)
    keys, labels = keys.take(order), labels.take(order)
    repeats = cells.flags(pc.equal(keys[1:], keys[:-1]))
    if (conflicts := np.flatnonzero(repeats & (np.diff(labels.indices) != 0))).size:
        first, second = (
            f"{labels[at].as_py()!r} ({table.place(int(rows[order[at].as_py()]))})"
            for at in (conflicts[0], conflicts[0] + 1)
        )
        raise BadTable(
            f"{table.source} gives {len(keys.take(conflicts).unique()):,} key(s) more than one "
            f"label: {on} {keys[conflicts[0]].as_py()!r} is both {first} and {second}. Keep one "
            "label for each, or give --on a column that tells them apart."
        )
    firsts = np.append(True, ~repeats)
    return Outcomes(table.source, on, target, keys.filter(firsts), labels.filter(firsts))


def _labelled_keys(
    table: Table, key: int, label: int, model: Model
) -> tuple[pa.Array, pa.DictionaryArray, Integers]:
    """Return the key, class and position of each row that has a key and a label."""
    spellings, keys, numbers, rows = labelling.vocabulary(model), [], [], []
    for batch in table.batches():
        own, labels = _keys(table, batch, key), spellings.encode(cells.words(batch.columns[label]))
        if len(spellings) > MAX_CLASSES or np.isinf(labels).any():
            raise BadTable(f"{table.names[label]!r} does not look like classes. Check --target.")
        usable = cells.flags(own.is_valid()) & ~np.isnan(labels)
        keys.append(own.filter(usable))
        numbers.append(labels[usable].astype(np.int32))
        rows.append(batch.rows[usable])
    if not sum(map(len, keys)):
        both = f"{table.names[key]!r} and {table.names[label]!r}"
        raise BadTable(f"{table.source} has no row with a value in both {both}. Add some.")
    classes = pa.array(labelling.classes_of(spellings.rows, model.classes).values())
    labels = classes.dictionary_encode().take(np.hstack(numbers))
    return pa.concat_arrays(keys), labels, np.hstack(rows)


class Matched(Table):
    """A table with one more column, `target`, which is empty where a row's key has no label."""

    def __init__(self, table: Table, outcomes: Outcomes) -> None:
        vars(self).update(vars(table))  # sharing its notes and notation, which reading changes
        self.target = f"{outcomes.target} of {outcomes.source}"
        self.rename([*table.names, self.target])
        self._table, self._outcomes, self._key = table, outcomes, _key_column(table, outcomes)
        self._rows, self._rows_by_key = 0, np.zeros(len(outcomes.keys), dtype=np.intp)

    def batches(self, *, keep_gaps: bool = False) -> Iterator[Batch]:
        outcomes, examples = self._outcomes, list[str]()
        for batch in self._table.batches(keep_gaps=keep_gaps):
            keys = _keys(self._table, batch, self._key)
            examples = examples or keys.drop_null()[:3].to_pylist()
            yield Batch([*batch.columns, self._labels(keys)], batch.rows)
        if not self._rows_by_key.any():
            raise BadTable(
                f"No row of {self.source} found a label. Its {self.names[self._key]!r} has "
                f"{_such_as(examples)}, and {outcomes.on!r} in {outcomes.source} has "
                f"{_such_as(outcomes.keys[:3].to_pylist())}. Check --on."
            )

    def counts(self) -> dict[str, int | str]:
        """Say how the match went, once the batches have been read."""
        return {
            "matched_to": self.names[self._key],
            "rows": self._rows,
            "matched": int(self._rows_by_key.sum()),
            "repeated_keys": int(np.count_nonzero(self._rows_by_key > 1)),
            "unused_keys": int(np.count_nonzero(self._rows_by_key == 0)),
        }

    def _labels(self, keys: pa.Array) -> pa.Array:
        known = self._outcomes.keys
        # A search, since `index_in` would hash all the known keys anew for each batch.
        nearest = pc.search_sorted(known[:-1], keys)
        found = pc.if_else(pc.equal(known.take(nearest), keys), nearest, None)
        self._rows += len(keys)
        np.add.at(self._rows_by_key, found.drop_null().to_numpy(), 1)
        return self._outcomes.labels.take(found).dictionary_decode()


def _key_column(table: Table, outcomes: Outcomes) -> int:
    for name in (outcomes.on, LOG_ID):
        if (position := table.position(name)) is not None:
            return position
    raise BadTable(
        f"{table.source} has neither {outcomes.on!r} nor {LOG_ID!r} to match the labels to."
        f"{suggestion(outcomes.on, table.names)} Give the column one name in both tables."
    )


def _keys(table: Table, batch: Batch, at: int) -> pa.Array:
    """Return text that is equal for 7, "7" and 7.0, and null for an empty key."""
    column = batch.columns[at]
    text = pc.utf8_trim_whitespace(cells.as_text(column))
    rounded = np.zeros(len(column), dtype=bool)
    if pa.types.is_floating(column.type):  # whose text may be 1e+10
        values = column.to_numpy(zero_copy_only=False)
        rounded = np.abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1)
        whole = (values == np.floor(values)) & ~rounded
        digits = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string())
        text = pc.if_else(whole, digits, text)
    elif cells.holds(text, b".,+"):
        rounded = cells.flags(pc.match_substring_regex(text, _ROUNDED))
        text = pc.replace_substring_regex(text, _WHOLE_WITH_POINT, r"\1")
    if rounded.any() and table.names[at] != LOG_ID:  # which is as the client sent it
        what = "may have lost digits, so it could match another id. Save the ids as text."
        raise table.problem(batch, int(rounded.argmax()), at, what)
    empty = pc.is_in(pc.ascii_lower(text), pa.array(MISSING, pa.string()))
    return pc.if_else(empty, cells.literal(None), text).cast(pa.large_string())


def _such_as(keys: list[str]) -> str:
    return f"keys such as {listing(map(repr, keys))}" if keys else "no keys"
