"""Where in a text file the table starts, and what its columns are called."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from statistics import median_high

from gnb.bayes.words import MISSING, match_key, spelling
from gnb.errors import BadTable
from gnb.tables.limits import check_width
from gnb.tables.numbers import is_number
from gnb.tables.options import ReadOptions
from gnb.tables.records import HEAD_ROWS, PADDING, Dialect, Record, records
from gnb.tables.text import HEAD_BYTES


@dataclass(frozen=True)
class Layout:
    names: list[str]
    width: int  # cells in each row of data, which may end in empty ones that have no name
    header_line: int | None
    skip_lines: int  # before the first row of data
    title_lines: list[int]
    headings: list[str] = field(default_factory=list)  # the names as they are written
    subheader_lines: list[int] = field(default_factory=list)
    has_row_names: bool = False


def _head(source: str, rows: Iterable[Record]) -> Iterator[Record]:
    """Yield the first rows that hold anything: fewer if they are long, but at least two."""
    size = 0
    for count, row in enumerate((row for row in rows if not row.empty), 1):
        check_width(source, len(row.cells))
        yield row
        size += row.size
        if count == HEAD_ROWS or (count > 1 and size > HEAD_BYTES):
            return


def find_layout(
    source: str,
    lines: Iterable[str],
    dialect: Dialect,
    wanted: Collection[str],
    options: ReadOptions,
) -> Layout:
    filled = _head(source, records(source, lines, dialect, options.skip_rows or 0))
    rows = list(islice(filled, 8))
    if not rows:
        raise BadTable(f"{source} is empty. Check the export that made it, and --skip-rows.")
    keys = set(map(match_key, wanted))
    named = len(keys) > 1 and keys <= set(map(match_key, rows[0].cells))
    data_follows = all(len(r.cells) == len(rows[0].cells) and _has_number(r) for r in rows[1:2])
    if not (named and data_follows):  # a plain file needs no further look
        rows += filled
    start = 0 if named or options.skip_rows is not None else _first_row(rows, wanted)
    first, rest = rows[start], rows[start + 1 :]
    titles = [row.first_line for row in rows[:start]]
    header = options.header
    if header is None:
        header = (options.header_rows or 1) > 1 or _is_header(first, rest, keys)
    if header:
        return _with_header(first, rest, titles, options.header_rows)
    if options.header is None and not keys and (odd := _odd_cells(first, rest)):
        raise BadTable(
            f"{source}, line {first.first_line} has numbers as data does, but also "
            f"{next(iter(odd))!r}, unlike the cells below it. Say which it is with --header or "
            "--no-header."
        )
    used = max(_used(row.cells) for row in rows[start:])
    names = [f"column_{position + 1}" for position in range(min(used, _width(rows[start:])))]
    return Layout(names, _width(rows[start:]), None, first.first_line - 1, titles)


def _with_header(
    header: Record, below: list[Record], titles: list[int], header_rows: int | None
) -> Layout:
    count = header_rows - 1 if header_rows else _count_subheaders(below)
    subheaders, rest = below[:count], below[count:]
    has_row_names = _has_row_names(header, rest)
    headings = ["", *header.cells] if has_row_names else header.cells
    if any(len(row.cells) == len(headings) for row in rest) or not rest:
        width = len(headings)
    else:
        width = max(_width(rest), _used(headings))
    # A last column with no name is a column if most rows use it, and otherwise a row's slip.
    used = max(_used(headings), median_high(_used(row.cells) for row in [header, *rest]))
    return Layout(
        names=[spelling(cell) for cell in headings[:used]],
        width=width,
        header_line=header.first_line,
        skip_lines=[header, *subheaders][-1].last_line,
        title_lines=titles,
        headings=headings,
        subheader_lines=[row.first_line for row in subheaders],
        has_row_names=has_row_names,
    )


def _has_number(row: Record) -> bool:
    return any(map(is_number, row.cells))


def _has_row_names(header: Record, rest: list[Record]) -> bool:
    """R starts each row with its name or number, and gives that column no heading."""
    if not rest or any(len(row.cells) != len(header.cells) + 1 for row in rest):
        return False
    names = [row.cells[0] for row in rest]
    if names == [str(at) for at in range(1, len(rest) + 1)]:
        return True
    if len(set(names)) < len(names) or not all(row.cells[-1].strip() for row in rest):
        return False
    # Those of a subset are any whole numbers, which a few rows could have by chance.
    return not any(map(is_number, names)) or (len(names) >= 20 and all(map(str.isdecimal, names)))


def _count_subheaders(rows: list[Record]) -> int:
    """Surveys put a row or two of questions under the names, and instruments a row of units."""
    for count in (2, 1):
        if rows and all(_is_subheader(row, rows[count:]) for row in rows[:count]):
            return count
    return 0


def _is_subheader(row: Record, rest: list[Record]) -> bool:
    if _has_number(row) or _count_repeated(row, rest):
        return False
    odd = _odd_cells(row, rest)
    if len(odd) < 2 or any(cell[0] in "#0123456789" for cell in odd):  # #REF! and 5cm are data
        return False
    return any(odd.values()) or all(len(cell.split()) > 2 for cell in odd)


def _width(rows: list[Record]) -> int:
    """Return the number of cells that most cells' rows have."""
    votes: Counter[int] = Counter()
    for row in rows:
        votes[len(row.cells)] += len(row.cells)
    return votes.most_common(1)[0][0]


def _used(cells: list[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _first_row(rows: list[Record], wanted: Collection[str]) -> int:
    """Return the first row that names the most wanted columns, or else the first of full width."""
    full = sorted(_used(row.cells) for row in rows)[len(rows) * 3 // 4]
    keys = set(map(match_key, wanted))

    def is_title(at: int) -> bool:
        row, rest = rows[at], rows[at + 1 :]
        if len(row.filled) > 1 and _has_row_names(row, rest) and _has_number(rest[0]):
            return False
        thin = len(row.cells) < min(full, _width(rows)) or 2 * len(row.filled) <= full
        return thin and not is_number(row.filled[0])

    def fit(row: Record) -> tuple[int, int, int]:
        exact = set(wanted) & set(row.cells)
        return len(keys & set(map(match_key, row.cells))), len(row.filled), len(exact)

    start = next((at for at in range(len(rows)) if not is_title(at)), 0)
    named = list(map(fit, rows[: start + 3]))
    if max(named)[0] == 0:
        return start
    return named.index(max(named))


def _is_header(first: Record, rest: list[Record], keys: set[str]) -> bool:
    if keys & set(map(match_key, first.cells)):
        return True
    numbers = [cell for cell in first.filled if is_number(cell)]
    if numbers:  # pandas numbers the columns of a bare array
        return len(numbers) > 2 and numbers == [str(at) for at in range(len(numbers))]
    # With no number in sight, a row of data gives itself away by values that come again.
    # A whole copy of the row tells nothing, since joined files repeat their header.
    others = [row for row in rest if _bare(row) != _bare(first)]
    return 2 * _count_repeated(first, others) <= len(first.filled)


def _bare(row: Record) -> list[str]:
    return [cell.strip(PADDING) for cell in row.cells]


def _count_repeated(first: Record, rest: list[Record]) -> int:
    """Count the row's cells that come again in their columns."""
    return sum(
        any(row.cells[at : at + 1] == [cell] for row in rest)
        for at, cell in enumerate(first.cells)
        if cell.strip()
    )


def _odd_cells(first: Record, rest: list[Record]) -> dict[str, bool]:
    """Return the row's words that stand above numbers (True), or above a few other words."""
    odd: dict[str, bool] = {}
    for at, cell in enumerate(first.cells):
        below = [match_key(row.cells[at]) for row in rest if at < len(row.cells)]
        if len(below) < 5 or is_number(cell) or match_key(cell) in MISSING | set(below):
            continue
        present = set(below) - MISSING
        numbers = bool(present) and all(map(is_number, present))
        if numbers or len(set(below)) <= len(below) / 3:
            odd[cell] = numbers
    return odd
