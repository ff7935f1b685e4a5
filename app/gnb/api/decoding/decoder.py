"""From observations in any form to a valid (features, rows) matrix: the one validation path."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from gnb.api.decoding.fast_json import FastRows
from gnb.api.decoding.json_text import cut_between_rows, cut_by_depth, has_nested_rows
from gnb.api.decoding.schemas import Schemas
from gnb.api.errors import MAX_PROBLEMS, Invalid, Location, Problem
from gnb.bayes.arrays import Floats
from gnb.errors import TooLarge
from gnb.registry.store import Version
from gnb.settings import Settings

if TYPE_CHECKING:  # Arrow is large, and most servers never need it
    from gnb.api.decoding.fast_csv import FastCsv

# Larger JSON is never turned into Python objects whole: that could take 30 times its size.
MAX_PARSED_BYTES = 4 << 20
PIECE_BYTES = 256 << 10

Cells = NDArray[Any] | list[Any]  # one feature's values: typed numbers, or JSON's finite scalars
Tidy = Callable[[Any, Location], object]  # makes an observation of a row in some other form


def parse_json(text: bytes, loc: Location = ("body",)) -> Any:
    """Parse with pydantic, which lets NaN through so that the schema can say where it is."""
    if len(text) > MAX_PARSED_BYTES:
        raise Invalid.at(
            loc, f"This is over {MAX_PARSED_BYTES >> 20} MiB, and not a list of observations."
        )
    try:
        return from_json(text)
    except ValueError as cause:
        raise Invalid.at(loc, f"Invalid JSON: {cause}.", "json_invalid") from None


def header_line(table: bytes) -> bytes:
    return table[: table.find(b"\n") + 1]


class Decoder:
    """Each method raises `Invalid` or `TooLarge`. `loc` says where in the body its input is."""

    strict = True

    def __init__(self, version: Version, settings: Settings, schemas: Schemas) -> None:
        self.schemas = schemas
        self._inputs = version.scorer.inputs
        by_classes = settings.max_probabilities // len(version.artifact.model.classes)
        self.max_rows = max(1, min(settings.max_observations, by_classes))
        self._fast = FastRows(self._inputs, schemas, strict=self.strict)
        self.csv_readers: dict[bytes, FastCsv] = {}  # by header line; `csv_bodies` fills it

    def check_size(self, rows: int) -> None:
        if rows > self.max_rows:
            raise TooLarge(
                f"A request to this model may hold {self.max_rows:,} observations, and this one "
                "has more. Send them in parts, or use `gnb predict`."
            )

    def one(self, observation: object, loc: Location) -> Floats:
        return np.array([self.schemas.row(observation, loc)], dtype=float).T

    def many(
        self, observations: object, loc: Location, first_row: int = 0, tidy: Tidy | None = None
    ) -> Floats:
        """Decode parsed JSON: a list of objects or of lists."""
        if not isinstance(observations, list):
            raise Invalid.at(loc, "Input should be a valid list of observations.", "list_type")
        self.check_size(len(observations))

        def decode(numbered: tuple[int, object]) -> Any:
            place, row = (*loc, numbered[0]), numbered[1]
            return self.schemas.row(tidy(row, place) if tidy else row, place)

        rows = _all_valid(decode, enumerate(observations, first_row))
        return np.array(rows, dtype=float).reshape(len(rows), len(self.schemas.names)).T

    def many_from_json(self, text: bytes, loc: Location, tidy: Tidy | None = None) -> Floats:
        """Decode the text of a JSON array, in time and memory that follow its size."""

        def decode(piece: tuple[int, object]) -> Floats:
            first_row, rows = piece
            return rows if isinstance(rows, np.ndarray) else self.many(rows, loc, first_row, tidy)

        pieces = self._parsed_pieces(text, loc, fast=tidy is None)
        try:
            parts = _all_valid(decode, pieces)
        except Invalid:
            deque(pieces, maxlen=0)  # too many rows is the first thing to mend, so count them all
            raise
        return np.hstack(parts) if parts[1:] else parts[0]

    def _parsed_pieces(
        self, text: bytes, loc: Location, fast: bool
    ) -> Iterator[tuple[int, object]]:
        """Yield each piece's first row number, and its values or else its parsed JSON."""
        total = 0
        for piece in self._cut(text, fast):
            rows: Any = (
                self._fast.decode(piece) if fast and len(piece) <= MAX_PARSED_BYTES else None
            )
            if rows is None:
                rows = parse_json(piece, (*loc, total) if total else loc)
                count = len(rows) if isinstance(rows, list) else 0
            else:
                count = rows.shape[1]
            self.check_size(total + count)
            yield total, rows
            total += count

    def _cut(self, text: bytes, fast: bool) -> Iterator[bytes]:
        if not fast and has_nested_rows(text):  # a column that is ignored may hold anything
            return cut_by_depth(text, PIECE_BYTES, self.max_rows)
        return cut_between_rows(text, PIECE_BYTES, MAX_PARSED_BYTES)

    def matrix(self, numbers: NDArray[Any], loc: Location) -> Floats:
        """Decode a (rows, features) array of any numeric type. NaN is missing."""
        self.check_size(len(numbers))
        if self.schemas.codes or numbers.dtype.kind == "b":
            return self.columns(numbers.T, loc)
        return self._checked(_floats(numbers.T), loc)

    def columns(self, columns: Iterable[Cells], loc: Location) -> Floats:
        """Decode each feature's cells, in the model's order. Only one is held at a time."""
        parts = _all_valid(lambda item: self._column(item[0], item[1], loc), enumerate(columns))
        for name, part in zip(self.schemas.names, parts, strict=True):
            if len(part) != len(parts[0]):
                first = f"{self.schemas.names[0]} has {len(parts[0])}"
                raise Invalid.at(loc, f"{name} has {len(part)} values, but {first}.")
        return self._checked(np.array(parts), loc)

    def positions(self, names: Sequence[str], loc: Location, *, extras: bool = False) -> list[int]:
        """Return where each feature is among these columns. `extras` allows any others."""
        found = {name: position for position, name in enumerate(names)}
        if len(found) < len(names):
            twice = next(name for position, name in enumerate(names) if found[name] != position)
            raise Invalid.at((*loc, twice), "This column is given twice.")
        wanted = self.stand_ins(names) or self.schemas.names
        if not all(name in found for name in wanted) or (len(found) > len(wanted) and not extras):
            self.schemas.row(dict.fromkeys(names), loc)  # says what is absent or unknown
        return [found[name] for name in wanted]

    def stand_ins(self, names: Sequence[str]) -> Sequence[str] | None:
        """Return the columns in the features' order if one side has no names, as scikit-learn does.

        A data frame without names numbers its columns, and a model without them has x0, x1, ...
        """
        own = self.schemas.names
        if len(names) != len(own) or not self.schemas.example.keys().isdisjoint(names):
            return None
        numbers = list(map(str, range(len(own))))
        if set(names) == set(numbers):
            return numbers
        return names if own == [f"x{number}" for number in numbers] else None

    def _column(self, feature: int, cells: Cells, loc: Location) -> Floats:
        self.check_size(len(cells))
        codes = self.schemas.codes.get(feature)
        if isinstance(cells, list) or cells.dtype.kind == "b":
            scalars = cells if isinstance(cells, list) else cells.tolist()
            if codes is None:
                return self._numbers(feature, scalars, loc)
            return np.fromiter(map(codes.__getitem__, scalars), float, len(scalars))
        if codes is None:
            return _floats(cells)
        # As text, a number of 32 bits keeps its short spelling: 0.1 and not 0.10000000149.
        distinct, which = np.unique(cells, return_inverse=True)
        coded = np.array([codes[str(number)] for number in distinct], dtype=float)
        return np.where(np.isinf(distinct), np.inf, coded)[which]

    def _numbers(self, feature: int, cells: list[Any], loc: Location) -> Floats:
        try:
            return np.array(msgspec.convert(cells, list[float | None]), dtype=float)
        except msgspec.ValidationError as cause:
            suspects = (each for each in enumerate(cells) if isinstance(each[1], str | bool))
            self._judge(((row, feature, cell) for row, cell in suspects), loc)
            raise Invalid.at((*loc, self.schemas.names[feature]), f"{cause}.") from None

    def _checked(self, values: Floats, loc: Location) -> Floats:
        values[np.isnan(values)] = np.nan  # a signalling NaN would get past `fmax` in scoring
        if not (suspect := self._inputs.invalid(values)).any():
            return values
        self._judge(
            (
                (row, feature, float(values[feature, row]))
                for row in np.flatnonzero(suspect.any(axis=0)).tolist()
                for feature in np.flatnonzero(suspect[:, row]).tolist()
            ),
            loc,
        )
        return values

    def _judge(self, cells: Iterable[tuple[int, int, object]], loc: Location) -> None:
        """Put each (row, feature, value) to the schema, which has the last word and the wording."""

        def judge(cell: tuple[int, int, object]) -> None:
            observation: list[object] = [None] * len(self.schemas.names)
            observation[cell[1]] = cell[2]
            self.schemas.row(observation, (*loc, cell[0]))

        _all_valid(judge, cells)


@np.errstate(invalid="ignore")  # which a signalling NaN would raise
def _floats(numbers: NDArray[Any]) -> Floats:
    return numbers.astype(float, order="C")


def _all_valid(decode: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Decode every item, or raise with the first problems."""
    decoded = []
    problems: list[Problem] = []
    for item in items:
        try:
            decoded.append(decode(item))
        except Invalid as invalid:
            problems += invalid.problems
            if len(problems) >= MAX_PROBLEMS:
                break
    if problems:
        raise Invalid(problems)
    return decoded
