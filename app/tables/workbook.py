"""Excel and OpenDocument workbooks."""

from collections.abc import Collection
from dataclasses import replace
from typing import BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from app.bayes.words import match_key
from app.errors import BadTable, listing
from app.tables.delimited import open_rows
from app.tables.layout import HEAD_ROWS
from app.tables.options import ReadOptions
from app.tables.table import Table


def open_workbook(
    source: str, file: BinaryIO, wanted: Collection[str], options: ReadOptions
) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(file)
        name = _sheet_name(source, book, wanted, options.sheet)
        rows = _sheet(book, name).to_python(skip_empty_area=False)
    except CalamineError as cause:
        raise BadTable(
            f"{source} is not a workbook that can be read ({cause}). Save it again."
        ) from cause
    margin = min((next(at for at, c in enumerate([*row, 0]) if c != "") for row in rows), default=0)
    options = replace(options, decimal=options.decimal or ".")
    texts = ([_text(cell, str(options.decimal)) for cell in row[margin:]] for row in rows)
    table = open_rows(source, texts, wanted, options)
    if len(book.sheet_names) > 1 and not options.sheet:
        table.notes.append(f"Read the sheet {name!r}. Choose another with --sheet.")
    return table


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _sheet_name(
    source: str, book: CalamineWorkbook, wanted: Collection[str], asked: str | None
) -> str:
    """Return the sheet asked for, or else the first of those that name the most wanted columns."""
    if asked:
        for name in book.sheet_names:
            if match_key(name) == match_key(asked):
                return name
        raise BadTable(f"{source} has no sheet {asked!r}. It has: {listing(book.sheet_names)}.")

    def suitability(name: str) -> tuple[int, bool]:
        head = _sheet(book, name).to_python(nrows=HEAD_ROWS)
        found = {match_key(cell) for row in head for cell in row}
        return len(found & set(map(match_key, wanted))), len(head) > 1 and len(head[0]) > 1

    shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    return max(shown, key=suitability) if shown[1:] else (shown or book.sheet_names)[0]


def _text(cell: object, decimal: str) -> object:
    """A workbook stores 3 as 3.0. Its numbers take the mark that its text cells use."""
    if not isinstance(cell, float):
        return cell
    return int(cell) if cell.is_integer() and abs(cell) < 1e15 else repr(cell).replace(".", decimal)
