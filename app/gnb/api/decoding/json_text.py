"""Working on JSON as text, since a large body must never become Python objects whole."""

import codecs
import re
from collections.abc import Iterator
from functools import reduce
from typing import TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from gnb.api.errors import Invalid, Location
from gnb.errors import listing

MAX_NAMES = 100_000  # of columns or keys, each of which becomes a Python object

Parsed = TypeVar("Parsed")

_MARK = b"\0"  # valid JSON never holds it
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_ROWS = re.compile(rb"\[\s*[\[\]]")
_BETWEEN_ROWS = re.compile(rb"[\]}]\s*(,)\s*[\[{]")
_REST_OF_STRING = re.compile(rb'(?:[^"\\]|\\.)*+"?')


def parse(
    decoder: msgspec.json.Decoder[Parsed], text: bytes, loc: Location, nan: bytes = b"null"
) -> Parsed:
    """Decode, with `nan` in place of the bare NaN that Python's `json` writes."""
    try:
        try:
            return decoder.decode(text)
        except msgspec.DecodeError:
            if (standard := _standard(text, nan)) == text:
                raise
        return decoder.decode(standard)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as cause:
        raise Invalid.at(loc, f"{cause}"[:300] + ".", "json_invalid") from None


def only_field(request: msgspec.Struct) -> tuple[str, bytes]:
    """Return the name and text of the one field that was sent, where all are `Raw`."""
    fields = request.__struct_fields__
    given = [name for name in fields if getattr(request, name)]
    if len(given) != 1:
        raise Invalid.at(("body",), f"Send an object with exactly one of {listing(fields)}.")
    return given[0], bytes(getattr(request, given[0]))


def occurrences(text: bytes, sign: bytes) -> int:
    """As `bytes.count`, but several times as fast on a long text."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(sign)))


def count(text: bytes, sign: bytes, exact_from: int = 0) -> int:
    """Count a sign outside strings. A result under `exact_from` may include those inside."""
    rough = text.count(sign)
    if rough < exact_from or b'"' not in text:
        return rough
    return int(np.count_nonzero(_unquoted(text, sign)))


def check_names(text: bytes, sign: bytes, loc: Location) -> None:
    """Refuse text with too many keys, which ":" counts, or items, which "," counts."""
    if len(text) > MAX_NAMES and count(text, sign, MAX_NAMES) >= MAX_NAMES:
        raise Invalid.at(loc, f"This holds {MAX_NAMES:,} names or more. Send only the features.")


def is_flat(array: bytes) -> bool:
    """Say whether an array starts with a value, and so is neither nested nor empty."""
    return not _ROWS.match(array)


def has_nested_rows(array: bytes) -> bool:
    """Say whether a row seems to hold a list or an object. Brackets in strings count too."""
    brackets = array.translate(None, _ALL_BUT_BRACKETS).replace(b"{", b"[")
    return b"[[" in brackets[1:]


def in_rows(flat: bytes, width: int) -> bytes:
    """Turn `[1,2,3,4]` into `[[1,2],[3,4]]`."""
    ends = np.flatnonzero(_unquoted(flat, b","))[width - 1 :: width]
    return b"[%b]" % _marked(flat, ends).replace(_MARK, b"],[")


def cut_between_rows(array: bytes, size: int, most: int) -> Iterator[bytes]:
    """Yield an array of rows as arrays of about `size` bytes. Past `most`, it gives up."""
    start, opening = 0, b""
    outside, search_from = 0, size  # `outside` is a place that is known to be in no string
    while search_from - start < most and (found := _BETWEEN_ROWS.search(array, search_from)):
        comma = found.start(1)
        if occurrences(_unescaped(array[outside:comma]), b'"') % 2:
            rest = _REST_OF_STRING.match(array, comma)
            outside = search_from = rest.end() if rest else len(array)
        else:
            yield b"%b%b]" % (opening, array[start:comma])
            start, opening, outside, search_from = comma + 1, b"[", comma, comma + size
    yield opening + array[start:]


def cut_by_depth(array: bytes, size: int, most_rows: int) -> Iterator[bytes]:
    """As `cut_between_rows`, but slower, for rows that may hold lists and objects of their own."""
    start, opening = 0, b""
    if len(array) > size or array.count(b"{") > most_rows:
        steps = _unquoted(array, b"[{").view(np.int8) - _unquoted(array, b"]}").view(np.int8)
        commas = np.flatnonzero(_unquoted(array, b",") & (steps.cumsum(dtype=np.int16) == 1))
        at = -1
        while (at := min(at + most_rows, int(commas.searchsorted(start + size)))) < len(commas):
            yield b"%b%b]" % (opening, array[start : commas[at]])
            start, opening = int(commas[at]) + 1, b"["
    yield opening + array[start:]


def _standard(text: bytes, nan: bytes) -> bytes:
    """Infinity becomes a number too large, so that it is refused with its row and feature."""
    text = text.removeprefix(codecs.BOM_UTF8)
    for word, instead in ((b"NaN", nan), (b"Infinity", b"1e999")):
        if word in text and _MARK not in text:
            marked = _marked(text, _unquoted(text, word[:1]))
            text = marked.replace(word.replace(word[:1], _MARK), instead)
    return text


def _unquoted(text: bytes, wanted: bytes) -> NDArray[np.bool_]:
    """Flag each place where one of these signs stands outside a string."""
    signs = np.frombuffer(_unescaped(text), np.uint8)
    found: NDArray[np.bool_] = reduce(np.logical_or, (signs == sign for sign in wanted))
    found[np.logical_xor.accumulate(signs == ord('"'))] = False
    return found


def _unescaped(text: bytes) -> bytes:
    """Return text of the same length in which every quote opens or closes a string."""
    return text.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in text else text


def _marked(text: bytes, places: NDArray[np.bool_] | NDArray[np.intp]) -> bytes:
    signs = np.frombuffer(text, np.uint8).copy()
    signs[places] = ord(_MARK)
    return signs.tobytes()
