import msgspec
import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support import birds, write_csv

HEADER, OLD = birds(120, seed=1)
NEW = birds(90, seed=2)[1] + [
    [60 + at, 270 - at, 90 + at, "Arctic", "yes", "albatross"] for at in range(6)
]


def assert_same_features(ours, theirs):
    for mine, other in zip(ours.features, theirs.features, strict=True):
        for name, value in msgspec.structs.asdict(mine).items():
            if name in ("theta", "var", "frequencies", "fill") and value is not None:
                assert_allclose(value, getattr(other, name), rtol=1e-12)
        assert getattr(mine, "categories", None) == getattr(other, "categories", None)


@pytest.mark.parametrize(
    "flags", [[], ["--impute", "mean"], ["--counts", "beak,wing"], ["--priors", "uniform"]]
)
def test_a_plain_update_equals_one_fit_on_all_rows(registry, tmp_path, flags):
    registry.train("whole", HEADER, OLD + NEW, "--method", "plain", *flags)
    registry.train("m", HEADER, OLD, "--method", "plain", *flags)

    registry.run("update", "m", write_csv(tmp_path / "new.csv", HEADER, NEW))

    updated, whole = (registry.version(each).artifact.model for each in ("m@2", "whole"))
    assert updated.classes == whole.classes == ("albatross", "auk", "gull", "tern")
    assert updated.class_prior == whole.class_prior
    assert_same_features(updated, whole)


def test_an_update_keeps_its_bins_and_inherits_its_metrics(registry, tmp_path):
    registry.train("m", HEADER, OLD)
    file = write_csv(tmp_path / "new.csv", HEADER, NEW)

    result = registry.run("update", "m", file)

    old, new = registry.version("m"), registry.version("m@2")
    assert (old.number, new.artifact.metrics.inherited_from, new.artifact.provenance.rows) == (
        1,
        1,
        216,
    )
    for before, after in zip(old.summary.features, new.summary.features, strict=True):
        assert after.edges == before.edges
        assert np.sum(after.counts, axis=1).tolist() == list(new.artifact.model.class_count)
    for before, after in zip(old.artifact.model.features, new.artifact.model.features, strict=True):
        assert (after.weight, getattr(after, "transform", 0)) == (
            before.weight,
            getattr(before, "transform", 0),
        )
    assert "weights and smoothing stay as they were" in result.stderr
    accuracy = registry.json("evaluate", "m@1", file)["accuracy"]
    assert "How m@1 did on the 96 new rows" in result.stdout and f"{accuracy:.4f}" in result.stdout


def test_evaluate_counts_what_predict_answers(registry, tmp_path):
    registry.train("m", HEADER, OLD)
    answers = registry.predict("m", *(row[:-1] for row in NEW))

    scores = registry.json("evaluate", "m", write_csv(tmp_path / "new.csv", None, NEW))

    right = [answer["prediction"] == row[-1] for answer, row in zip(answers, NEW, strict=True)]
    assert (scores["rows"], scores["accuracy"]) == (96, np.mean(right))


def test_one_new_row_can_be_learned(examples, tmp_path):
    names = [*examples.version("iris").artifact.model.names, "species"]

    examples.run(
        "update", "iris", write_csv(tmp_path / "one.csv", names, [[5, 3, 1.4, "", "Setosa"]])
    )

    assert dict(
        zip(
            *[
                getattr(examples.version("iris@2").artifact.model, each)
                for each in ("classes", "class_count")
            ],
            strict=True,
        )
    ) == {"setosa": 32, "versicolor": 37, "virginica": 37}


def test_a_target_that_holds_no_labels_is_refused(registry, tmp_path):
    registry.train("m", HEADER, OLD, "--method", "plain", "--ignore", "wing")
    file = write_csv(tmp_path / "new.csv", HEADER, NEW)

    assert "do not look like classes" in registry.refused("update", "m", file, "--target", "wing")
    assert "one of the model's features" in registry.refused(
        "update", "m", file, "--target", "coast"
    )


def test_labels_of_another_type_are_refused(registry, tmp_path):
    registry.train("m", ["x", "y"], [[at % 7 + at % 2, at % 2] for at in range(20)])

    message = registry.refused(
        "update", "m", write_csv(tmp_path / "new.csv", ["x", "y"], [[1, "no"]])
    )

    assert "another type" in message
