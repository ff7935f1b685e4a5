"""The column of --time as numbers that keep its order: dates, timestamps or plain numbers."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from gnb.bayes.arrays import Floats
from gnb.bayes.words import MISSING, match_key
from gnb.errors import BadTable
from gnb.tables import cells
from gnb.tables.numbers import is_number
from gnb.tables.table import Batch, Table

# The ways to read 03-04-05, with the places of its year, month and day.
ORDERS = {"day first": (2, 1, 0), "month first": (2, 0, 1), "year first": (0, 1, 2)}
MAX_CHARACTERS = 100

_DIGITS = re.compile(r"(\d\d?)([-/. ])(\d\d?)\2(\d{4}|\d\d)(?![\d:])(.*)")
_QUARTER = re.compile(r"(\d{4})[- ]?Q([1-4])|Q([1-4])[-/ ]?(\d{4})", re.I)
_CLOCK = (
    r"^(?P<hour>[^:]*\d):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?(?P<rest>[^:\d].*|)$"
)
_NO_YEAR = datetime(4, 1, 1)
_ADVICE = "Write dates as 2024-03-31 or 2024-03-31 14:30."


class Times:
    """Reads each row in every one of `ORDERS`, until the whole column has shown which it is in."""

    def __init__(self, table: Table, position: int) -> None:
        self._table, self._position = table, position
        self._are_numbers: bool | None = None
        self._possible = np.ones(len(ORDERS), dtype=bool)
        self._doubt: BadTable | None = None

    def __call__(self, batch: Batch) -> Floats:
        """Return (orders, rows), with NaN where a row cannot be read in an order."""
        times = self._read(batch.columns[self._position])
        fits = np.logical_and.accumulate(np.isfinite(times), axis=1) & self._possible[:, None]
        if not fits[:, -1].any():
            row = int(fits.any(axis=0).argmin())
            raise self._refusal(batch, row, is_readable=bool(np.isfinite(times[:, row]).any()))
        self._possible = fits[:, -1]
        differ = np.ptp(times[self._possible], axis=0) > 0
        if differ.any() and not self._doubt:
            ways = " or ".join(np.array(list(ORDERS))[self._possible])
            what = f"could be {ways}, and no other row shows which. {_ADVICE}"
            self._doubt = self._table.problem(batch, int(differ.argmax()), self._position, what)
        return times

    def order(self, times: Floats) -> int:
        """Return which reading of these rows holds. A doubt that moves no row does not matter."""
        first, *others = np.flatnonzero(self._possible).tolist()
        ranks = [np.unique(times[at], return_inverse=True)[1] for at in (first, *others)]
        if self._doubt and any((each != ranks[0]).any() for each in ranks):
            raise self._doubt
        if not others:
            name = self._table.names[self._position]
            self._table.notes.append(f"Read the dates in {name!r} {list(ORDERS)[first]}.")
        return int(first)

    def _read(self, column: pa.Array) -> Floats:
        if self._are_numbers is None:
            self._are_numbers = is_number(cells.words(column[:1]).distinct[0])
        if self._are_numbers:
            self._table.notation.settle([column])
            numbers = self._table.notation.read(column)
            return np.tile(np.where(numbers.bad, np.nan, numbers.values), (len(ORDERS), 1))
        text = pc.utf8_trim_whitespace(cells.as_text(column)).fill_null("")
        # dateutil is slow, so it gets whole hours, of which even a long table has few.
        clock = pc.extract_regex(text, _CLOCK)
        hour, minutes, seconds, rest = clock.flatten()
        hours = pc.binary_join_element_wise(hour, ":00", rest, "")
        distinct, which = cells.words(pc.coalesce(hours, text))
        times: Floats = np.array(list(map(_readings, distinct))).T[:, which]
        return times + (60 * _numbers(minutes) + _numbers(seconds))

    def _refusal(self, batch: Batch, row: int, *, is_readable: bool) -> BadTable:
        word = cells.words(batch.columns[self._position][row : row + 1]).distinct[0]
        if match_key(word) in MISSING:
            what = "is no time, and --time needs one in every row. Fill it in, or remove the row."
        elif self._are_numbers:
            what = "is not a number, as the times above it are. Write them all in one way."
        elif is_readable:
            what = f"has its day and month in another order than the dates above it. {_ADVICE}"
        else:
            what = f"cannot be read as a date with its year. {_ADVICE}"
        return self._table.problem(batch, row, self._position, what)


def _numbers(digits: pa.Array) -> Floats:
    padded = pc.utf8_lpad(digits.fill_null(""), 1, "0")
    return np.asarray(padded.cast(pa.float64()))


@lru_cache(100_000)
def _readings(word: str) -> tuple[float, ...]:
    """Return the seconds since 1970 in each of `ORDERS`."""
    if not (found := _DIGITS.fullmatch(word)):
        return (_seconds(word),) * len(ORDERS)
    first, mark, second, third, rest = found.groups()
    readings = []
    for order, places in ORDERS.items():
        year, month, day = (int((first, second, third)[at]) for at in places)
        # Nearly any 31/12/21 could be year first, but people write that with dashes.
        if month > 12 or (order == "year first" and (len(third) == 4 or mark != "-")):
            readings.append(np.nan)
        else:
            year = parser.parserinfo().convertyear(year)
            readings.append(_seconds(f"{year}-{month:02}-{day:02}{rest}"))
    return tuple(readings)


def _seconds(word: str) -> float:
    if len(word) > MAX_CHARACTERS or is_number(word):
        return np.nan
    if quarter := _QUARTER.fullmatch(word):
        word = f"{quarter[1] or quarter[4]}-{3 * int(quarter[2] or quarter[3]) - 2:02}-01"
    with suppress(ValueError, OverflowError):
        moment = _parsed(word)
        if moment.year != _NO_YEAR.year:
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return np.nan


def _parsed(word: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(word)
    moment: datetime = parser.parse(word, default=_NO_YEAR, tzinfos=_zone)
    return moment


def _zone(name: str | None, offset: int | None) -> int:
    """A name such as CST stands for several zones, so it needs an offset."""
    if name and offset is None:
        raise ValueError(name)
    return offset or 0
