"""The example observation that the playground and the API docs start with."""

import pytest


def example_of(registry, header, rows, *flags):
    trained = registry.train("m", [*header, "y"], rows, "--method", "plain", *flags)
    return [feature["example"] for feature in trained["features"]]


@pytest.mark.parametrize("values", [2, 3], ids=["median between counts", "median is a row"])
def test_counts_are_whole_and_no_training_row(registry, values):
    rows = [[at % values, at // values % values, "ab"[at % 5 % 2]] for at in range(72)]

    example = example_of(registry, ["hello", "money"], rows, "--counts", "hello,money")

    assert [each % 1 for each in example] == [0, 0]
    assert example not in [row[:-1] for row in rows]


def test_whole_numbers_stay_whole_where_another_column_can_move(registry):
    rows = [[at % 3 + 1, at // 3 % 3 + 0.5, "ab"[at % 2]] for at in range(72)]

    assert example_of(registry, ["rooms", "height"], rows) == [2, 1.501]
