"""Any tensor, binary or JSON, gets sound probabilities or a refusal."""

import os
import struct

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gnb.api.protocols.v2.tensors import DATATYPES
from tests.api.protocols.calls import BIRD_NAMES, NAMES, binary_body, infer, shares, tensor

MODELS = {"iris": NAMES, "birds": BIRD_NAMES, "mail": ["hello", "money", "the"], "flags": ["x"]}
fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 200)))


def mostly(usual, odd):
    return st.integers(0, 11).flatmap(lambda roll: odd if roll == 11 else usual)


def binary_data(datatype, count):
    if datatype == "BYTES":
        word = mostly(st.text(max_size=4).map(str.encode), st.binary(max_size=4))
        element = word.map(lambda text: struct.pack("<I", len(text)) + text)
    else:
        size = 1 if datatype == "BOOL" else int(datatype.lstrip("UINTFP")) // 8
        # The top bytes make infinities and both kinds of NaN.
        tops = st.sampled_from([b"\x00\x7c", b"\x80\x7f", b"\xf0\x7f", b"\xff\xff", b"\xef\x7f"])
        edge = st.tuples(st.binary(min_size=1, max_size=1), tops).map(
            lambda ends: (ends[0].ljust(size - 2, b"\0") + ends[1])[-size:]
        )
        element = st.binary(min_size=size, max_size=size) | edge
    whole = st.lists(element, min_size=count, max_size=count).map(b"".join)
    return mostly(whole, st.binary(max_size=40))


def json_data(_, count):
    scalar = st.none() | st.booleans() | st.integers() | st.text('a,"[]\\N', max_size=4)
    odd = scalar | st.lists(scalar, max_size=2) | st.dictionaries(st.just("a"), scalar)
    return st.lists(mostly(st.floats(), odd), min_size=count, max_size=count)


@st.composite
def requests(draw, data):
    model, rows = draw(st.sampled_from(list(MODELS))), draw(st.integers(0, 3))
    names = MODELS[model]
    layouts = [{"matrix": len(names)}, dict.fromkeys(names, 1)]
    inputs = []
    for name, width in draw(st.sampled_from(layouts)).items():
        datatype = draw(st.sampled_from(["FP64", "FP32"]) | st.sampled_from(DATATYPES))
        shape = mostly(st.just([rows, width]), st.lists(st.integers(-2, 2**70), max_size=3))
        inputs.append(tensor(draw(data(datatype, rows * width)), name, datatype, draw(shape)))
    return model, inputs


def assert_sound(reply):
    if reply.status_code == 200:
        np.testing.assert_allclose(shares(reply).astype(float).sum(axis=1), 1)
    else:
        assert reply.status_code in (400, 413) and reply.json()["error"]


@fuzz
@given(sent=requests(binary_data), data=st.data())
def test_binary_tensors(server, sent, data):
    body, length = binary_body(*sent[1])
    body = body[: data.draw(mostly(st.none(), st.integers(0, len(body))))]
    odd_length = st.integers(1, 2 * len(body) + 1).map(str) | st.sampled_from(
        ["", "-1", "9" * 5000]
    )
    headers = {"inference-header-content-length": data.draw(mostly(st.just(length), odd_length))}
    assert_sound(server.post(f"/v2/models/{sent[0]}/infer", content=body, headers=headers))


@fuzz
@given(sent=requests(json_data))
def test_json_tensors(server, sent):
    assert_sound(infer(server, sent[0], *sent[1]))
