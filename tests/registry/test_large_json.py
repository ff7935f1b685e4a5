import hashlib
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gnb.registry import large_json
from gnb.registry.large_json import LargeJson

NUMBERS = (
    st.none() | st.integers(-(2**70), 2**70) | st.floats(allow_nan=False, allow_infinity=False)
)
ARRAYS = st.recursive(NUMBERS, lambda inner: st.lists(inner, max_size=5), max_leaves=10)
LONG = json.dumps([0.5] * 40)
TEXT = st.sampled_from(["a", "é", '"', "\\", f'": {LONG}, "b": '])
VALUES = st.lists(ARRAYS | TEXT, max_size=3).map(lambda few: [[0.25] * 30, *few]) | TEXT | NUMBERS
CONTENT = st.recursive(VALUES, lambda inner: st.dictionaries(TEXT, inner), max_leaves=4)


def documented_checksum(content):
    text = json.dumps(json.loads(json.dumps(content), parse_int=float), sort_keys=True)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


@given(CONTENT, st.sampled_from([None, 1]), st.sampled_from([400, large_json.STEP_BYTES]))
@example({"a": [1e-4, 9.9e-5, 1e15, 1e16, -0.0] * 9, "b": [1e-4, 1e15, 2**53 + 1] * 9}, None, 400)
def test_reading_in_steps_gives_the_same_content_and_checksum(content, indent, step_bytes):
    document = LargeJson(json.dumps({"key": content}, indent=indent).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(large_json, "STEP_BYTES", step_bytes)

        assert document.checksum() == documented_checksum({"key": content})
    assert document.content() == {"key": content}
