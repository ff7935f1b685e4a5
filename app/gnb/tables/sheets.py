"""The program that turns one sheet of a workbook into CSV, for `gnb.tables.workbook`.

It reads a pickled `Request`, and writes a line of JSON for each step. It loads neither NumPy nor
Arrow, so that it starts quickly and its memory is the workbook's.
"""

import csv
import io
import json
import pickle
import sys
from typing import NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from gnb.bayes.words import match_key
from gnb.errors import BadTable, listing


class Request(NamedTuple):
    source: str
    content: bytes
    sheet: str | None
    wanted: list[str]
    head_rows: int  # of each sheet, in which to look for the wanted columns
    decimal: str
    max_memory_bytes: int
    max_cpu_seconds: int


def main() -> None:
    request: Request = pickle.load(sys.stdin.buffer)
    _limit_process(request)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(request.content))
        sheet = _load(book, _sheet_name(book, request))
        _report(csv=_as_csv(sheet, request.decimal), sheets=len(book.sheet_names))
    except MemoryError:
        _report(too_large=True)
    except BadTable as problem:
        _report(problem=str(problem))
    except CalamineError as cause:
        _report(too_large="limit exceeded" in str(cause), cause=str(cause))


def _report(**facts: object) -> None:
    print(json.dumps(facts), flush=True)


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


def _as_csv(sheet: CalamineSheet, decimal: str) -> str:
    """Leave out the empty columns on the left. Empty rows stay, so that lines are sheet rows."""
    margin = sheet.width
    for row in sheet.iter_rows():
        margin = next((at for at, cell in enumerate(row[:margin]) if cell != ""), margin)
        if margin == 0:
            break
    text = io.StringIO()
    rows = ([_text(cell, decimal) for cell in row[margin:]] for row in sheet.iter_rows())
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _text(cell: object, decimal: str) -> object:
    """A workbook stores 3 as 3.0. Its numbers take the mark that its text cells use."""
    if not isinstance(cell, float):
        return cell
    return int(cell) if cell.is_integer() and abs(cell) < 1e15 else repr(cell).replace(".", decimal)


if __name__ == "__main__":
    main()
