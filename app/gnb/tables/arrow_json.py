"""Arrow's JSON reader, in front of the one that goes line by line.

It is the more lenient of the two, so it gets only plain lines and the types to expect, and gives
way at anything else. A property test shows that they agree.
"""

import io
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.json

from gnb.bayes.arrays import Integers
from gnb.tables.limits import MAX_ROW_BYTES

EXACT_INTEGERS = 2.0**53  # past this a float would round an id


class Chunk(NamedTuple):
    """Whole lines as UTF-8, each with its line end."""

    first_line: int
    characters: np.ndarray
    ends: Integers  # the position of each line end

    def lines(self) -> Iterator[str]:
        return io.StringIO(self.characters.tobytes().decode())


def chunks(blocks: Iterable[bytes], most_lines: int) -> Iterator[Chunk]:
    number = 1
    for block in blocks:
        characters = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8)
        every_end, start = np.flatnonzero(characters == ord("\n")), 0
        for ends in np.split(every_end, range(most_lines, len(every_end), most_lines)):
            yield Chunk(number, characters[start : ends[-1] + 1], ends - start)
            number, start = number + len(ends), ends[-1] + 1


def typed_columns(chunk: Chunk, types: dict[str, pa.DataType]) -> list[pa.Array] | None:
    """Return a column for each key, if each line is an object with values of these types."""
    if any(map(pa.types.is_nested, types.values())) or not _is_braced(chunk):
        return None
    text = pa.py_buffer(chunk.characters)
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(text))
    parsing = pyarrow.json.ParseOptions(pa.schema(types), unexpected_field_behavior="error")
    try:
        table = pyarrow.json.read_json(pa.BufferReader(text), reading, parsing)
        table.validate(full=True)  # an escape may be half a character
    except pa.ArrowInvalid:
        return None
    if table.num_rows != len(chunk.ends):
        return None
    columns: list[pa.Array] = table.to_batches()[0].columns
    float_columns = [column for column in columns if column.type == pa.float64()]
    floats = pa.chunked_array(float_columns, pa.float64()).to_numpy()
    signed_nan = np.isnan(floats) & np.signbit(floats)  # only Arrow takes -NaN
    return None if (signed_nan | (np.abs(floats) >= EXACT_INTEGERS)).any() else columns


def _is_braced(chunk: Chunk) -> bool:
    """Say whether no line is too long, and no object can run on from one to the next."""
    _, characters, ends = chunk
    starts = np.append(0, ends[:-1] + 1)
    braced = (characters[starts] == ord("{")) & (characters[ends - 1] == ord("}"))
    return bool(braced.all() and (ends - starts).max() < MAX_ROW_BYTES)
