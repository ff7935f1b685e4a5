"""The rows of totals at a table's foot, which are no observations."""

import re
from collections.abc import Iterator

import numpy as np

from gnb.bayes.arrays import Flags
from gnb.tables import cells
from gnb.tables.table import Batch, Table

SUMMARY = re.compile(
    r"(grand |overall )?(totals?|sum|average|mean)( ?\(.*\))?:?|summe|gesamt|totale?|totaal", re.I
)
_SUBTOTAL = re.compile(r"sub-? ?totals?\b.*|.* total:?", re.I)
_FOOT_ROWS = 3


def without_totals(table: Table) -> Iterator[Batch]:
    batches = table.batches()
    if (last := next(batches, None)) is None:
        return
    for batch in batches:
        yield last
        last = batch
    totals, word = _totals(last)
    if totals.any():
        table.notes.append(f"Left out {totals.sum():,} summary row(s), such as {word!r}.")
    if not totals.all():
        yield last.where(~totals)


def _totals(batch: Batch) -> tuple[Flags, str]:
    """Flag the last rows that start with a word such as Total, and then any subtotals.

    The word must be in no other row, since a category can have that name.
    """
    flags, found = np.zeros(len(batch.rows), dtype=bool), ""
    for row in reversed(range(len(flags))[-_FOOT_ROWS:]):
        texts = (cells.words(column[row : row + 1]).distinct[0].strip() for column in batch.columns)
        at, word = next(((at, text) for at, text in enumerate(texts) if text), (0, ""))
        if not SUMMARY.fullmatch(word):
            break
        distinct, which = cells.words(batch.columns[at])
        if np.count_nonzero(which == which[row]) > 1:
            break
        flags |= np.array([bool(_SUBTOTAL.fullmatch(each.strip())) for each in distinct])[which]
        flags[row], found = True, word
    return flags, found
