"""Excel and OpenDocument workbooks.

Calamine fills the whole rectangle between a sheet's outermost cells, and aborts if memory runs out.
No format tells that cost beforehand, so it runs in a process of its own, under limits.
"""

import json
import pickle
import subprocess
import sys
from collections.abc import Collection
from dataclasses import replace
from typing import Any, BinaryIO

import pyarrow as pa

from gnb.errors import BadTable, TooLarge
from gnb.tables import sheets
from gnb.tables.arrow_csv import native_buffer
from gnb.tables.delimited import open_converted
from gnb.tables.limits import Allowance
from gnb.tables.options import ReadOptions
from gnb.tables.records import HEAD_ROWS
from gnb.tables.table import Table

MEMORY_BYTES = 512 << 20
MEMORY_PER_FILE_BYTE = 200
CPU_SECONDS = 10
CPU_SECONDS_PER_FILE_MIB = 5


def open_workbook(
    source: str,
    stream: BinaryIO,
    allowance: Allowance,
    wanted: Collection[str],
    options: ReadOptions,
) -> Table:
    memory = MEMORY_BYTES + MEMORY_PER_FILE_BYTE * allowance.file_bytes
    seconds = CPU_SECONDS + (CPU_SECONDS_PER_FILE_MIB * allowance.file_bytes >> 20)
    most_bytes = memory // 16  # the stream may be that of a .gz; the cells need the rest
    content = stream.read(most_bytes)
    request = sheets.Request(
        source,
        content,
        options.sheet,
        list(wanted),
        HEAD_ROWS,
        options.decimal,
        memory,
        seconds,
        allowance,
    )
    if len(content) == most_bytes:
        raise _too_large(request, None)
    report = _convert(request)
    text = native_buffer(report["csv"].encode())
    options = replace(options, decimal=report["decimal"])
    table = open_converted(source, lambda: pa.BufferReader(text), wanted, options)
    if report["sheets"] > 1 and not options.sheet:
        table.notes.append(f"Read the sheet {report['sheet']!r}. Choose another with --sheet.")
    return table


def _convert(request: sheets.Request) -> dict[str, Any]:
    # Without -P, a folder named `gnb` in the working directory would be imported in place of ours.
    command = [sys.executable, "-P", "-m", sheets.__name__]
    child = subprocess.run(command, input=pickle.dumps(request), capture_output=True)
    report: dict[str, Any] = {}
    for line in child.stdout.split(b"\n")[:-1]:  # a limit may have cut the last one short
        report |= json.loads(line)
    if "csv" in report:
        return report
    if "problem" in report:
        raise (TooLarge if report["past_limit"] else BadTable)(report["problem"])
    if child.returncode < 0 or report.get("too_large"):
        raise _too_large(request, report.get("sheet"))
    cause = report.get("cause") or child.stderr.decode(errors="replace").strip().split("\n")[-1]
    raise BadTable(f"{request.source} is not a workbook that can be read ({cause}). Save it again.")


def _too_large(request: sheets.Request, sheet: str | None) -> BadTable:
    where = f"{request.source}, sheet {sheet!r}" if sheet else request.source
    other = ", choose another sheet with --sheet," if sheet else ""
    return BadTable(
        f"{where} needs more than the {request.max_memory_bytes >> 20:,} MiB or "
        f"{request.max_cpu_seconds} s that a workbook of its size may take. Delete any stray cell "
        f"far from the table (Ctrl+End goes to the last one){other} or save the table as CSV."
    )
