"""The column of --group or --time, which is no feature and decides how rows are held out."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from gnb.bayes.arrays import Floats
from gnb.bayes.words import MISSING, match_key
from gnb.errors import BadTable, UserError
from gnb.tables import cells
from gnb.tables.table import Batch, Table
from gnb.training.data.rows import Rows
from gnb.training.data.survey import Reader
from gnb.training.data.times import Times
from gnb.training.recipe import Recipe


class Splitting:
    """Rows in any order may be held out."""

    position: int | None = None
    reason = ""  # that the column is left out
    method = ""  # how rows are held out, to follow "5-fold cross-validation"

    def readers(self) -> dict[str, Reader]:
        """Return what the survey must read, by the field of `Rows` that it fills."""
        return {}

    def settle(self, sample: Rows) -> None:
        """Decide what needs the whole table, and refuse one that cannot be split."""

    def marks(self, surveyed: Rows) -> dict[str, Floats]:
        """Return the rows' `groups` or `times`."""
        return {}


class ById(Splitting):
    """The table has shown by itself that one of the surveyed columns groups its rows."""

    def __init__(self, name: str, row: int) -> None:
        self.method, self._row = _together(name), row

    def marks(self, surveyed: Rows) -> dict[str, Floats]:
        return {"groups": surveyed.values[self._row].copy()}


class ByGroup(Splitting):
    position: int
    reason = "it says which rows belong together"

    def __init__(self, table: Table, position: int, missing: Sequence[str]) -> None:
        self.position, self._name = position, table.names[position]
        self.method = _together(self._name)
        self._missing = MISSING | set(map(match_key, missing))

    def readers(self) -> dict[str, Reader]:
        return {"groups": self._read}

    def _read(self, batch: Batch) -> Floats:
        """Hashes need no list of the groups, and a rare clash only keeps two of them together."""
        distinct, which = cells.words(batch.columns[self.position])
        hashes = [
            np.nan
            if key in self._missing
            else int.from_bytes(blake2b(key.encode(), digest_size=6).digest())
            for key in map(match_key, distinct)
        ]
        return np.array(hashes, dtype=float)[which]

    def settle(self, sample: Rows) -> None:
        groups = self.marks(sample)["groups"]
        if np.unique(groups[~np.isnan(groups)]).size < 2:
            raise BadTable(
                f"{self._name!r} has under two different values, so no group can be held out. "
                "Give --group a column such as the patient or the customer."
            )

    def marks(self, surveyed: Rows) -> dict[str, Floats]:
        assert surveyed.groups is not None
        return {"groups": surveyed.groups}


class ByTime(Splitting):
    reason = "it says when each row is from"

    def __init__(self, table: Table, position: int) -> None:
        self.position, self._name = position, table.names[position]
        self.method = f", on later rows by {self._name!r} than were fitted"
        self._times, self._order = Times(table, position), 0

    def readers(self) -> dict[str, Reader]:
        return {"times": self._times}

    def settle(self, sample: Rows) -> None:
        assert sample.times is not None
        self._order = self._times.order(sample.times)
        if not np.ptp(sample.times[self._order]):
            raise BadTable(
                f"Every row has the same {self._name!r}, so none is later than another. "
                "Give --time another column, or leave it out."
            )

    def marks(self, surveyed: Rows) -> dict[str, Floats]:
        assert surveyed.times is not None
        return {"times": surveyed.times[self._order].copy()}


def by_recipe(table: Table, target: int, recipe: Recipe) -> Splitting:
    if not (name := recipe.group or recipe.time):
        return Splitting()
    if (position := table.find(name)) == target:
        flag = "--group" if recipe.group else "--time"
        raise UserError(f"{table.names[target]!r} is the label. Give {flag} another column.")
    return ByGroup(table, position, recipe.missing) if recipe.group else ByTime(table, position)


def _together(name: str) -> str:
    return f", with the rows of each {name!r} kept together"
