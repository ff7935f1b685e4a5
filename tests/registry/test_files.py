import hashlib
import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from gnb.errors import Damaged
from gnb.registry import files
from gnb.registry.catalog import Catalog
from tests.support import ROOT, Registry, serving, write_csv

FIXTURES = ROOT / "tests/fixtures"

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


def answering_as_recorded(fixture, folder):
    """Never change a fixture: it stands for the registries that users have."""
    registry = Registry(Path(shutil.copytree(FIXTURES / fixture / "models", folder / "models")))
    expected = json.loads((FIXTURES / fixture / "answers.json").read_text())

    with serving(registry.path) as server:
        assert server.get("/models").json() == expected["models"]
        for reference, observation, answer in expected["answers"]:
            files.verify(registry.version(reference).folder)
            served = server.ask(reference, observation)
            assert_allclose(
                list(served.pop("probabilities").values()),
                list(answer.pop("probabilities").values()),
                atol=1e-12,
            )
            assert served == answer
            for page in ("report", "drift", "params"):
                assert server.get(f"/model/{reference}/{page}").status_code == 200
    return registry


def test_a_format_1_registry_opens_whole(tmp_path):
    registry = answering_as_recorded("format-1", tmp_path)

    assert "version 1" in registry.run("rollback", "birds").stdout
    names = [*registry.version("birds").artifact.model.names, "species"]
    more = write_csv(tmp_path / "more.csv", names, [[40, 190, 30, "east", "no", "auk"]])
    assert registry.json("update", "birds", more)["version"] == 4
    assert "version 4" in registry.run("promote", "birds@4").stdout


def test_a_format_2_registry_opens_whole(tmp_path):
    registry = answering_as_recorded("format-2", tmp_path)

    assert registry.json("decide", "loans", "--min-recall", "0.9")["version"] == 4


@pytest.mark.parametrize("name", ["model.json", "summary.json"])
def test_the_checksum_covers_content_not_bytes(examples, name):
    path = examples.path / "iris/1" / name
    content = json.loads(
        path.read_text(),
        parse_float=lambda text: int(float(text)) if text.endswith(".0") else float(text),
    )
    path.write_bytes(json.dumps(content, indent=4, sort_keys=True).replace("\n", "\r\n").encode())

    assert files.verify(path.parent).model.classes[0] == "setosa"


@given(st.binary(max_size=200))
def test_any_bytes_are_reported_as_damage(data):
    with tempfile.TemporaryDirectory() as folder, pytest.raises(Damaged):
        Path(folder, "model.json").write_bytes(data)
        files.read_artifact(Path(folder))


@settings(max_examples=300)
@given(name=st.sampled_from(["birds", "tuned", "mail"]), junk=JSON, data=st.data())
def test_any_content_with_a_right_checksum_loads_or_is_reported_as_damage(zoo, name, junk, data):
    content = json.loads((zoo.path / name / "1/model.json").read_text())
    del content["checksum"]
    holder, key = content, "model"
    while isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 9)):
        holder = holder[key]
        key = data.draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
    holder[key] = junk

    with tempfile.TemporaryDirectory() as root:
        Path(root, "m/1").mkdir(parents=True)
        Path(root, "m/1/model.json").write_text(
            json.dumps(content | {"checksum": files.checksum(content)})
        )
        catalog = Catalog(Path(root))

        assert catalog.ready() != ("1" in catalog.describe("m")["problems"])


@pytest.mark.parametrize(
    "content",
    [{}, [], {"b": [{"z": 1, "é": {}}, {}], "a": {"k": [[], {"n": 2}]}}, {"a": {10: 1, 9: 2}}],
)
def test_a_checksum_is_the_hash_of_sorted_json_with_floats(content):
    text = json.dumps(json.loads(json.dumps(content), parse_int=float), sort_keys=True)

    assert files.checksum(content) == f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
