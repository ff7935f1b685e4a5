"""An id is never learned, and its rows are measured together."""

import numpy as np
import pandas as pd
import pytest

RANDOM = np.random.default_rng(0)
OUTCOMES = RANDOM.integers(2, size=80)
# Each patient has values of their own, which say nothing about any other patient.
WARDS = RANDOM.permutation(80) // 3


def visits(name="P{}", rows=6):
    return [
        [name.format(at + 1), f"w{WARDS[at]}", f"b{at % 29}", (at + visit) % 5 + 0.5, OUTCOMES[at]]
        for visit in range(rows)
        for at in range(80)
    ]


def train(registry, rows, *flags, name="who"):
    return registry.train("m", [name, "ward", "bed", "x", "y"], rows, "--method", "plain", *flags)


@pytest.mark.parametrize("flags", [[], ["--test-size", "0.5"]])
@pytest.mark.parametrize(("name", "form"), [("who", "P{}"), ("patient", "{}"), ("id", "{}")])
def test_a_repeated_id_is_left_out_and_its_rows_stay_together(registry, name, form, flags):
    trained = train(registry, visits(form), *flags, name=name)

    assert list(trained["ignored"]) == [name] and "an id" in trained["ignored"][name]
    assert trained["metrics"]["training_accuracy"] > 0.8
    assert trained["metrics"]["held_out"]["accuracy"] < 0.62
    assert f"Rows with the same {name!r} share a label" in " ".join(trained["notes"])


def test_an_id_that_is_asked_for_is_neither_named_nor_flattered(registry):
    trained = train(registry, visits(rows=7), "--categorical", "who")

    assert trained["features"][0]["categories"] == ["(other)"]
    assert trained["metrics"]["held_out"]["accuracy"] < 0.62


def test_an_id_with_too_many_values_to_keep_still_groups_its_rows(registry, monkeypatch):
    monkeypatch.setattr("gnb.training.data.survey.MAX_CATEGORIES", 35)
    monkeypatch.setattr("gnb.tables.delimited.BLOCK_BYTES", 1024)

    trained = train(registry, sorted(visits()))

    assert trained["metrics"]["held_out"]["accuracy"] < 0.62


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ([700_000 + at * at for at in range(200)], "an id"),
        ([f"k{at // 4}" for at in range(200)], "an id"),
        ([f"{at % 28 + 1:02}.11.2023" for at in range(200)], "dates"),
        ([20_000 + at * 431 for at in range(200)], None),
        ([f"k{at // 10}" for at in range(200)], None),
    ],
)
def test_ids_and_dates_are_known_by_their_values(registry, cells, reason):
    rows = [[cell, at % 7 + 0.5, at % 2] for at, cell in enumerate(cells)]
    trained = registry.train("m", ["c", "x", "y"], rows, "--method", "plain")

    assert reason in trained["ignored"]["c"] if reason else not trained["ignored"]
    assert trained["notes"] == []


def test_a_named_index_that_pandas_saved_is_left_out(registry, tmp_path):
    frame = pd.DataFrame({"shelf": [3.5, 1, 8] * 8, "x": [1.5, 2, 4, 7] * 6, "y": [0, 1] * 12})
    frame.set_index("shelf").to_parquet(tmp_path / "m.parquet")

    trained = registry.json("train", tmp_path / "m.parquet", "--target", "y")

    assert trained["ignored"] == {"shelf": "it is the index"}
