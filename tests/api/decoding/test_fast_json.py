"""The fast decoders accept nothing that pydantic would refuse, and give the same numbers."""

import json
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnb.api.decoding import decoder as decoding
from gnb.api.decoding.decoder import Decoder, parse_json
from gnb.api.decoding.fast_json import FastRows
from gnb.api.decoding.schemas import Schemas
from gnb.api.errors import Invalid
from gnb.settings import Settings

NUMBERS = st.one_of(
    st.floats(0, allow_infinity=False).map(repr),
    st.integers(0, 2**63).map(str),
    st.from_regex(r"(0|[1-9][0-9]{0,3})\.[0-9]{1,30}([eE][-+]?[0-9]{1,2})?", fullmatch=True),
    st.just("null"),
)
ODD = st.sampled_from(
    [
        *[
            "NaN",
            "Infinity",
            "1e999",
            "-1",
            "-0",
            "01",
            "1.",
            ".5",
            "+1",
            "1 2",
            "",
            "-",
            "9" * 30,
            "9" * 400,
        ],
        *[
            "true",
            '"2"',
            '"east"',
            '"\\ud800"',
            "[1]",
            "[]",
            "{}",
            "1,2",
            "1]",
            "[1",
            "],[",
            "-1.2345e300",
        ],
        *[
            "nu ll",
            "nul1l",
            "null1",
            "-null",
            "1enull",
            "nullnull",
            "nunullll",
            "null,null",
            '"null"',
        ],
    ]
)


@st.composite
def arrays(draw, names):
    rows = draw(
        st.lists(
            st.lists(NUMBERS, min_size=len(names), max_size=len(names)), min_size=1, max_size=3
        )
    )
    keys = [list(names) for _ in rows]
    faults = draw(st.integers(0, 2))
    for _ in range(faults):
        row, at = draw(st.integers(0, len(rows) - 1)), draw(st.integers(0, len(names) - 1))
        if draw(st.integers(0, 3)):
            rows[row][at : at + 1] = [draw(ODD)]
        elif draw(st.booleans()):
            del rows[row][at : at + 1]
        else:
            keys[row][at] = draw(st.sampled_from([*names, "species", "other"]))
    if draw(st.booleans()):
        texts = ["[" + ", ".join(row) + "]" for row in rows]
    else:
        pairs = (zip(*each, strict=False) for each in zip(keys, rows, strict=True))
        texts = [
            "{" + ",".join(f"{json.dumps(key)}:{cell}" for key, cell in row) + "}" for row in pairs
        ]
    return ("[" + ",\n".join(texts) + "]").encode(), faults


@pytest.mark.parametrize("name", ["iris", "numbered", "birds", "mail"])
@settings(max_examples=400)
@given(data=st.data())
def test_fast_decoding_agrees_with_pydantic(decoders, name, data):
    decoder, fast = decoders(name)
    text, faults = data.draw(arrays(decoder.schemas.names))

    values = fast.decode(text)

    assert faults or values is not None
    if values is not None:
        assert np.array_equal(values, decoder.many(parse_json(text), ("body",)), equal_nan=True)


@pytest.mark.parametrize("coast", ["east", "],", '"},{"'])
@pytest.mark.parametrize("as_objects", [False, True])
def test_a_large_array_gives_the_same_numbers_wherever_it_is_cut(
    decoders, monkeypatch, coast, as_objects
):
    decoder, _ = decoders("birds")
    rows = [[at, 200.5, None, coast, "no"] for at in range(9)]
    text = json.dumps(
        [dict(zip(decoder.schemas.names, row, strict=True)) for row in rows] if as_objects else rows
    ).encode()

    for size in range(1, 200, 3):
        monkeypatch.setattr(decoding, "PIECE_BYTES", size)
        assert np.array_equal(
            decoder.many_from_json(text, ()), decoder.many(rows, ()), equal_nan=True
        )
        with pytest.raises(Invalid):
            decoder.many_from_json(text[:-1] + b",]", ("body",))


@pytest.fixture(scope="module")
def decoders(zoo):
    @cache
    def of(name):
        version = zoo.version(name)
        decoder = Decoder(version, Settings(), Schemas(version))
        return decoder, FastRows(version.scorer.inputs, decoder.schemas)

    return of
