"""The program that turns one sheet of a workbook into CSV, for `gnb.tables.workbook`.

It reads a pickled `Request`, and writes a line of JSON for each step. It loads neither NumPy nor
Arrow, so that it starts quickly and its memory is the workbook's.
"""

import csv
import io
import json
import pickle
import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from gnb.bayes.words import match_key
from gnb.errors import BadTable, TooLarge, listing
from gnb.tables.limits import Allowance, check_unpacked

Range = tuple[tuple[int, int], tuple[int, int]]  # the first and the last cell, as (row, column)

# A text cell such as 55,4 or 1.250,00 €, as CSV quotes it. 1,250 could be either, and is not one.
_DECIMAL_COMMA = re.compile(r'"[^\w",\n]{0,2}\d[\d. \xa0]*,(\d\d?|\d{4,})[^\d",\n]{0,4}"')


class Request(NamedTuple):
    source: str
    content: bytes
    sheet: str | None
    wanted: list[str]
    head_rows: int  # of each sheet, in which to look for the wanted columns
    decimal: str | None
    max_memory_bytes: int
    max_cpu_seconds: int
    allowance: Allowance


def main() -> None:
    request: Request = pickle.load(sys.stdin.buffer)
    _limit_process(request)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(request.content))
        sheet, merged = _load_merged(book, _sheet_name(book, request))
        decimal = request.decimal or "."
        text = _as_csv(sheet, merged, decimal)
        if not request.decimal and _DECIMAL_COMMA.search(text):
            decimal = ","
            text = _as_csv(sheet, merged, decimal)
        check_unpacked(request.source, len(text), request.allowance)
        _report(csv=text, decimal=decimal, sheets=len(book.sheet_names))
    except MemoryError:
        _report(too_large=True)
    except (BadTable, TooLarge) as problem:
        _report(problem=str(problem), past_limit=isinstance(problem, TooLarge))
    except CalamineError as cause:
        _report(too_large="limit exceeded" in str(cause), cause=str(cause))


def _report(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def _limit_process(request: Request) -> None:
    if sys.platform == "linux":  # other systems lack these limits, or do not enforce them
        import resource

        for kind, most in (
            (resource.RLIMIT_AS, request.max_memory_bytes),
            (resource.RLIMIT_CPU, request.max_cpu_seconds),
            (resource.RLIMIT_CORE, 0),
        ):
            inherited, _ = resource.getrlimit(kind)
            if inherited == resource.RLIM_INFINITY or inherited > most:
                resource.setrlimit(kind, (most, most))


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    _report(sheet=name)  # beforehand, since loading it may end the process
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _load_merged(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Range]]:
    _report(sheet=name)
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return _load(book, name), []
    return sheet, sheet.merged_cell_ranges


def _sheet_name(book: CalamineWorkbook, request: Request) -> str:
    """Return the sheet asked for, or else the first of those that name the most wanted columns."""
    if request.sheet:
        for name in book.sheet_names:
            if match_key(name) == match_key(request.sheet):
                return name
        raise BadTable(
            f"{request.source} has no sheet {request.sheet!r}. It has: {listing(book.sheet_names)}."
        )
    shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    if len(shown) < 2:
        return (shown or book.sheet_names)[0]
    keys = set(map(match_key, request.wanted))
    suitability: dict[str, tuple[int, bool]] = {}
    for name in shown:
        head = _load(book, name).to_python(nrows=request.head_rows)
        found = keys & {match_key(cell) for row in head for cell in row}
        suitability[name] = len(found), len(head) > 1 and len(head[0]) > 1
        if suitability[name] == (len(keys), True):
            break  # no later sheet can do better
    return max(suitability, key=suitability.__getitem__)


def _as_csv(sheet: CalamineSheet, merged: list[Range], decimal: str) -> str:
    """Leave out the empty columns on the left. Empty rows stay, so that lines are sheet rows."""
    margin = sheet.width
    for row in sheet.iter_rows(preserve_errors=True):
        margin = next((at for at, cell in enumerate(row[:margin]) if cell != ""), margin)
        if margin == 0:
            break
    text = io.StringIO()
    rows = ([_text(cell, decimal) for cell in row[margin:]] for row in _rows(sheet, merged))
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _rows(sheet: CalamineSheet, merged: list[Range]) -> Iterator[list[Any]]:
    """Give each merged cell the value of its range, which only the first cell stores.

    Titles, notes and headings are not spread sideways, where they would pass for rows or names.
    """
    waiting = sorted(merged, reverse=True)
    active: list[tuple[int, range, Any]] = []  # the last row, the columns and the value
    margin, in_data = sheet.start[1] if sheet.start else 0, False
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for at, row in enumerate(rows):
        while waiting and waiting[-1][0][0] <= at:
            (_, left), (bottom, right) = waiting.pop()
            if 0 <= left - margin < len(row):
                columns = range(left - margin, min(right + 1 - margin, len(row)))
                active.append((bottom, columns, row[columns[0]]))
        if merged:
            in_data = in_data or any(isinstance(cell, int | float) for cell in row)
            sideways = in_data and len(row) - row.count("") > 1
            active = [each for each in active if each[0] >= at]
            for _, columns, value in active:
                for column in columns if sideways else columns[:1]:
                    row[column] = value
        yield row


def _text(cell: object, decimal: str) -> object:
    """A workbook stores 3 as 3.0. Its numbers take the mark that its text cells use."""
    if not isinstance(cell, float):
        return cell.value if isinstance(cell, CellError) else cell
    return int(cell) if cell.is_integer() and abs(cell) < 1e15 else repr(cell).replace(".", decimal)


if __name__ == "__main__":
    main()
