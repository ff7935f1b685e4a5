"""Plain CSV is read straight into numbers, but only as the careful reader would read it."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnb.api.decoding import csv_bodies, fast_csv
from gnb.api.decoding.csv_bodies import CsvBody, read_csv, read_rows
from gnb.api.decoding.decoder import Decoder, header_line
from gnb.api.decoding.fast_csv import FastCsv
from gnb.api.decoding.schemas import Schemas
from gnb.errors import TooLarge
from gnb.settings import Settings

NUMBERS = st.one_of(
    st.floats(0, 1e300).map(repr),
    st.integers(0, 2**64 - 1).map(str),
    st.from_regex(r"(0|[1-9][0-9]{0,3})\.[0-9]{1,30}([eE][-+]?[0-9]{1,2})?", fullmatch=True),
)
WORDS = st.sampled_from(["east", "EAST", '"west"', "no", "Łódź", "007", '"a, b"', "", "NA"])
ODD = [
    *["", " ", "\t", "NA", "na", "null", "NaN", "-nan", "?", "-", ".", "inf", "1e999", "1e", "e"],
    *["-1", "-0", "01", "1.", ".5", "+1", " 1 ", "1 2", "1_0", "0x1", "9" * 30, "9" * 400, "5%"],
    *['"1"', '"1,5"', '"1,234"', '""', '"', '"a', 'a"', '"a"b', ' "a,b"', "'a'", "'a,b'", '"a\nb"'],
    *["1,2", ",", "1;2", "[1]", "1],[2", "true", "\n", "\n\n", "\r", "\r\n", "\0", "\ufeff1", "\f"],
    *["\xa01", "\udcff", "a" * 2000, "\t1", "{}", "1]", "\nSource: the survey\n"],
]
MODELS = ["iris", "birds", "mail"]


@st.composite
def tables(draw, model):
    extras = draw(st.lists(st.sampled_from(["note", "gnb_id"]), unique=True))
    names = draw(st.permutations([*model.names, *extras]))
    numeric = {each.name for each in model.inputs if each.is_number}
    row = st.tuples(*(NUMBERS if name in numeric else WORDS for name in names)).map(list)
    lines = [list(names), *draw(st.lists(row, min_size=1, max_size=4))]
    faults = draw(st.integers(0, 2))
    for _ in range(faults):
        line, at = draw(st.sampled_from(lines)), draw(st.integers(0, len(names) - 1))
        if draw(st.integers(0, 3)):
            line[at] = draw(st.sampled_from([*ODD, *names, line[at].upper(), f'"{line[at]}"']))
        else:
            line[:] = draw(st.sampled_from([names, [""] * len(names)]))
    end = draw(st.sampled_from(["\n", "\r\n"]))
    text = end.join(map(",".join, lines)) + draw(st.sampled_from(["", end]))
    return draw(st.sampled_from(["", "\ufeff"])) + text, faults


def is_taken(version, decoder, text):
    """Say whether the fast way takes the text, having checked it against the careful one."""
    body = text.encode(errors="surrogateescape")
    reader = FastCsv.of(version.scorer, header_line(body), decoder.max_rows)
    if rows := reader and reader.read(body):
        careful = read_csv(version, decoder, CsvBody(body, None))
        assert np.array_equal(rows.values, careful.values, equal_nan=True)
        assert rows.ids == careful.ids
    return bool(rows)


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=200, derandomize=True, deadline=None)
@given(data=st.data())
def test_fast_csv_agrees_with_the_careful_reader(opened, name, data):
    version, decoder = opened(name)
    text, faults = data.draw(tables(version.artifact.model))

    assert is_taken(version, decoder, text) or faults


@pytest.mark.parametrize("name", MODELS)
def test_both_agree_on_each_odd_cell_at_either_end_of_the_rows(opened, name):
    version, decoder = opened(name)
    names = version.artifact.model.names
    for header in (names, [*names, "gnb_id"]):
        ones = ",".join("1" * (len(header) - 1))
        for cell in ODD:
            is_taken(version, decoder, f"{','.join(header)}\n{cell},{ones}\n1,{ones}")
            is_taken(version, decoder, f"{','.join(header)}\n1,{ones}\n{ones},{cell}")


def test_gaps_keep_their_places_wherever_the_lines_are_cut(opened, monkeypatch):
    version, decoder = opened("iris")
    text = ",".join(version.artifact.model.names) + "\n" + ",1,2,3\n,,,\n4,,,5\n6,7,8,\n" * 3

    for size in range(1, 40):
        monkeypatch.setattr(fast_csv, "PIECE_BYTES", size)
        assert is_taken(version, decoder, text)


def test_plain_rows_are_counted_against_the_limit(zoo):
    version = zoo.version("iris")
    decoder = Decoder(version, Settings(max_observations=2), Schemas(version))
    text = ",".join(version.artifact.model.names) + "\n1,2,3,4" * 2

    assert is_taken(version, decoder, text)
    with pytest.raises(TooLarge):
        read_rows(version, decoder, CsvBody(f"{text}\n1,2,3,4".encode(), None))


def test_a_version_remembers_only_a_few_headers(opened):
    version, decoder = opened("iris")
    for at in range(3 * csv_bodies.MAX_HEADERS):
        text = f"{','.join(version.artifact.model.names)},c{at}\n1,2,3,4,5"
        read_rows(version, decoder, CsvBody(text.encode(), None))

    assert 0 < len(decoder.csv_readers) <= csv_bodies.MAX_HEADERS


@pytest.fixture(scope="module")
def opened(zoo):
    @cache
    def of(name):
        version = zoo.version(name)
        return version, Decoder(version, Settings(), Schemas(version))

    return of
