"""Limits that keep a small file, once it is unpacked, from costing much time or memory."""

from typing import NamedTuple

from gnb.errors import BadTable, TooLarge

MAX_COLUMNS = 10_000
MAX_ROW_BYTES = 8 << 20  # as UTF-8
# A spreadsheet may be exported with all of its 1,048,576 rows, used or not.
MAX_GAP_ROWS = 2_000_000
MAX_GAP_BYTES = 256 << 20

# A few bytes can stand for any number of repeats. This allows about what gzip can reach.
UNPACKED_BYTES = 256 << 20
UNPACKED_PER_FILE_BYTE = 1_000

BATCH_CELLS = 1 << 20
BATCH_BYTES = 16 << 20


def check_width(source: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise BadTable(
            f"{source} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Save the ones you need to a file of their own."
        )


class Allowance(NamedTuple):
    """What opening one file may cost."""

    file_bytes: int  # the limits grow with this
    max_bytes: int | None = None  # a server's limit, in place of the usual one


def check_unpacked(source: str, size: int, allowance: Allowance) -> None:
    if allowance.max_bytes and size > allowance.max_bytes:
        raise TooLarge(
            f"{source} unpacks to more than {allowance.max_bytes:,} bytes. "
            "Send it in parts, or use `gnb predict`."
        )
    most = UNPACKED_BYTES + UNPACKED_PER_FILE_BYTE * allowance.file_bytes
    if size > most and not allowance.max_bytes:
        raise BadTable(
            f"{source} unpacks to more than {most >> 20:,} MiB, the limit for a file of its size. "
            "Leave out its longest or most repetitive columns, or save it as plain CSV."
        )


def is_long_gap(rows: int, size: int) -> bool:
    """Say whether a run of empty rows, of `size` bytes in all, is past the limit."""
    return rows > MAX_GAP_ROWS or size > MAX_GAP_BYTES


def long_gap(source: str, place: str) -> BadTable:
    return BadTable(
        f"{source}, {place} starts a run of empty rows that is past the limit of "
        f"{MAX_GAP_ROWS:,} rows or {MAX_GAP_BYTES >> 20} MiB. Remove them."
    )


def long_row(source: str, place: str) -> BadTable:
    return BadTable(
        f"{source}, {place} is past the limit of {MAX_ROW_BYTES >> 20} MiB for one row. Shorten "
        "its longest cell, or look for a quote that is never closed or for missing line ends."
    )
