import msgspec
import numpy as np
import pytest
from numpy.testing import assert_allclose

from gnb.registry import files
from gnb.training.data import limits
from tests.support import birds, serving, write_csv

HEADER, OLD = birds(120, seed=1)
NEW = birds(90, seed=2)[1] + [
    [60 + at, 270 - at, 90 + at, "Arctic", "yes", "albatross"] for at in range(6)
]


def assert_same_features(ours, theirs):
    for mine, other in zip(ours.inputs + ours.terms, theirs.inputs + theirs.terms, strict=True):
        for name, value in msgspec.structs.asdict(mine).items():
            if name in ("theta", "var", "frequencies", "fill") and value is not None:
                assert_allclose(value, getattr(other, name), rtol=1e-12)
        assert getattr(mine, "categories", None) == getattr(other, "categories", None)


@pytest.mark.parametrize(
    "flags", [[], ["--impute", "mean"], ["--counts", "beak,wing"], ["--priors", "uniform"]]
)
def test_a_plain_update_equals_one_fit_on_all_rows(registry, tmp_path, flags):
    registry.train("m", HEADER, OLD, "--method", "plain", *flags)

    registry.run("update", "m", write_csv(tmp_path / "new.csv", HEADER, NEW))

    registry.train("m", HEADER, OLD + NEW, "--method", "plain", *flags)
    updated, whole = (registry.version(each).artifact.model for each in ("m@2", "m@3"))
    assert updated.classes == whole.classes == ("auk", "gull", "tern", "albatross")
    assert updated.class_prior == whole.class_prior
    assert_same_features(updated, whole)


def test_an_update_keeps_its_bins_and_inherits_its_metrics(registry, tmp_path):
    registry.train("m", HEADER, OLD)
    file = write_csv(tmp_path / "new.csv", HEADER, NEW)

    result = registry.run("update", "m", file)

    old, new = registry.version("m"), registry.version("m@2")
    assert old.number == new.artifact.metrics.inherited_from == 1
    assert new.artifact.provenance.rows == 216
    for before, after in zip(old.summary.features, new.summary.features, strict=True):
        assert after.edges == before.edges
        assert np.sum(after.counts, axis=1).tolist() == list(new.artifact.model.class_count)
    for before, after in zip(old.artifact.model.features, new.artifact.model.features, strict=True):
        assert after.term.weight == before.term.weight
        assert after.input.transform == before.input.transform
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

    model = examples.version("iris@2").artifact.model
    counts = dict(zip(model.classes, model.class_count, strict=True))
    assert counts == {"setosa": 32, "versicolor": 37, "virginica": 37}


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


def test_an_update_keeps_probabilities_in_their_places(examples, tmp_path):
    healthy = [1, 85, 66, 29, 0, 26.6, 0.35, 31]
    names = examples.version("diabetes").artifact.columns
    rows = [[*healthy, "no_diabetes"], [6, 148, 72, 35, 0, 33.6, 0.6, 50, "diabetes"]]

    examples.run("update", "diabetes", write_csv(tmp_path / "two.csv", names, rows), "--promote")

    with serving(examples.path) as server:
        path, body = "/model/diabetes{}/predict_proba/invocations", {"instances": [healthy]}
        before, after = (server.post(path.format(tag), json=body) for tag in ("@1", ""))
    assert after.headers["gnb-version"] == "diabetes@3"
    assert_allclose(after.json()["predictions"], before.json()["predictions"], atol=0.01)


def test_a_file_that_a_version_has_learned_needs_force(registry, tmp_path):
    first, second, third = (
        write_csv(tmp_path / f"m{seed}.csv", *birds(40, seed)) for seed in range(3)
    )
    registry.run("train", first, "--target", "species", "--name", "m")
    registry.run("update", "m", second)
    registry.run("update", "m@2", third)
    registry.run("delete", "m@2")

    for file in (first, second, third):
        assert f"already learned the rows of {file.name}" in registry.refused("update", "m@3", file)
    assert registry.json("update", "m@1", third)["provenance"]["rows"] == 80
    assert registry.json("update", "m@3", third, "--force")["provenance"]["rows"] == 160


def test_a_version_that_names_only_its_parent_knows_that_ones_file(registry, tmp_path):
    first, second = (write_csv(tmp_path / f"m{seed}.csv", *birds(40, seed)) for seed in range(2))
    registry.run("train", first, "--target", "species", "--name", "m")
    registry.run("update", "m", second)
    updated = registry.version("m@2")
    made = msgspec.structs.replace(updated.artifact.provenance, earlier_checksums=[])
    files.write_artifact(updated.folder, msgspec.structs.replace(updated.artifact, provenance=made))

    assert "already learned" in registry.refused("update", "m@2", first)


def test_a_model_may_not_grow_past_the_limit_but_an_older_larger_one_works(
    registry, tmp_path, monkeypatch
):
    header, rows = birds()
    more = write_csv(
        tmp_path / "more.csv", header, [[*row[:-1], "skua"] for row in rows[:9]] + rows[9:]
    )
    registry.train("birds", header, rows, "--method", "plain")

    monkeypatch.setattr(limits, "MAX_PARAMETERS", 24)
    assert "32 parameters" in registry.refused("update", "birds", more)
    assert "--ignore" in registry.refused("train", more, "--target", "species")
    monkeypatch.setattr(limits, "MAX_PARAMETERS", 23)
    registry.run("evaluate", "birds", more)
    registry.run("update", "birds", more)
