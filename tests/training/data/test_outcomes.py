"""evaluate --labels --on."""

import pandas as pd
import pyarrow as pa
import pytest

import gnb
from gnb.bayes.scoring import Scorer
from tests.support import SETOSA, birds, write_csv

LONG = 2**53 + 1


@pytest.fixture
def matches(zoo):
    """Return the counts for rows with these ids, and labels in a file or with these keys."""

    def matches(ids, keys):
        rows = pa.table({name: [value] * len(ids) for name, value in SETOSA.items()} | {"id": ids})
        if isinstance(keys, list | pa.Array):
            keys = pa.table({"id": keys, "y": ["setosa"] * len(keys)})
        options = {"labels": keys, "on": "id", "target": "y", "registry": zoo.path}
        return gnb.evaluate("iris", rows, **options)["labels"]

    return matches


@pytest.fixture
def traffic(registry, tmp_path):
    """Two versions, a log of 240 rows, and a shuffled table of labels for 200 of them."""
    header, rows = birds()
    registry.train("m", header, rows, "--method", "plain")
    registry.train("m", header, rows, "--method", "plain", "--features", "beak")
    table = pd.DataFrame(birds(seed=1)[1], columns=header).replace("", None)
    (log := tmp_path / "log").mkdir()
    for start in range(0, 240, 60):
        part = table[start : start + 60].drop(columns="species")
        part.assign(gnb_id=part.index.astype(str)).to_parquet(log / f"{start:03}.parquet")
    labels = table.species[:200].sample(frac=1, random_state=0).rename_axis("bird")
    labels.to_csv(tmp_path / "outcomes.csv")
    table.assign(species=table.species[:200]).to_csv(tmp_path / "joined.csv", index=False)
    return [log, "--labels", tmp_path / "outcomes.csv", "--on", "bird"]


@pytest.mark.parametrize("flags", [[], ["--against", "m", "--require", "accuracy>0.5"]])
def test_a_log_with_labels_scores_as_the_joined_table(registry, traffic, tmp_path, flags):
    result = registry.json("evaluate", "m@2", *traffic, *flags)
    printed = registry.run("evaluate", "m@latest", *traffic, *flags).stdout

    counts = {"rows": 240, "matched": 200, "repeated_keys": 0, "unused_keys": 0}
    assert result.pop("labels") == {"matched_to": "gnb_id"} | counts
    assert result == registry.json("evaluate", "m@2", tmp_path / "joined.csv", *flags)
    assert "200 of 240 rows found a label" in printed and "/log, for m@2:" in printed


def test_a_comparison_scores_each_row_once_with_each_version(registry, traffic, monkeypatch):
    scored, predict = [], Scorer.predict

    def counted(scorer, values):
        scored.append(values.shape[1])
        return predict(scorer, values)

    monkeypatch.setattr(Scorer, "predict", counted)
    result = registry.json("evaluate", "m@2", *traffic, "--against", "m")

    assert result["changes"]["rows"] == 240 and 480 <= sum(scored) < 500  # loading tries a few


def test_options_for_reading_go_to_the_labels_beside_a_log(registry, traffic, tmp_path):
    (tmp_path / "outcomes.csv").write_text("7|auk\n8|gull\n")
    flags = ["--on", "1", "--target", "LAST", "--no-header"]

    assert registry.json("evaluate", "m", *traffic[:3], *flags)["rows"] == 2


def test_mistakes_say_what_to_do(registry, traffic, tmp_path):
    log, _, labels, _, _ = traffic

    assert "--labels and --on" in registry.refused("evaluate", "m", log)
    assert "go together" in registry.refused("evaluate", "m", log, "--labels", labels)
    assert "Did you mean 'bird'?" in registry.refused("evaluate", "m", *traffic[:4], "birds")
    assert "is the label" in registry.refused("evaluate", "m", *traffic[:4], "species")
    assert "neither" in registry.refused("evaluate", "m", tmp_path / "joined.csv", *traffic[1:])
    write_csv(labels, ["bird", "species"], [["B7", "auk"]])
    message = registry.refused("evaluate", "m@2", *traffic, "--against", "m")
    assert "such as '0', '1', '2'" in message and "such as 'B7'" in message


def test_the_labels_table_wins_over_the_rows_own_labels(zoo):
    rows = [SETOSA | {"id": 1, "gnb_id": "2", "y": "setosa"}]
    labels = {"id": [1, 2], "y": ["virginica", "setosa"]}

    result = gnb.evaluate("iris", rows, labels=labels, on="id", target="y", registry=zoo.path)

    assert result["accuracy"] == 0


@pytest.mark.parametrize(
    ("ids", "keys", "matched"),
    [
        (["7", " 7 ", "7.0", "007", "70", "7.5"], [7], 3),
        ([7, 12_345_678_901, 8], [7.0, 12_345_678_901.0, 8.5], 2),
        (["007", "7", "07"], ["007"], 1),
        ([str(LONG), str(LONG - 1), str(LONG + 1)], [LONG], 1),
        (["a", "A", "z", "0"], ["a", "b"], 1),
        (["", None, "NA", " ", "x"], ["", None, "NA", "x"], 1),
        ([float("nan"), 1.0], [float("nan"), 1.0], 1),
    ],
)
def test_which_keys_are_one(matches, ids, keys, matched):
    assert matches(ids, keys)["matched"] == matched


def test_a_workbooks_whole_numbers_match_and_its_long_ones_are_refused(matches, tmp_path):
    for name, key in [("short.xlsx", 7.0), ("long.xlsx", LONG)]:
        pd.DataFrame({"id": [key], "y": "setosa"}).to_excel(tmp_path / name, index=False)

    assert matches(["7"], tmp_path / "short.xlsx")["matched"] == 1
    with pytest.raises(gnb.UserError, match="lost digits"):
        matches([str(LONG - 1)], tmp_path / "long.xlsx")


@pytest.mark.parametrize("keys", [[float(LONG)], ["9.0072E+15"], pa.array([2e7], pa.float32())])
def test_a_rounded_id_is_refused(matches, keys):
    with pytest.raises(gnb.UserError, match="lost digits"):
        matches([LONG - 1], keys)


def test_a_key_may_repeat_but_not_with_another_label(matches, tmp_path):
    rows = [[1, "setosa"], [2, "setosa"], [3, "setosa"], ["1.0", "Setosa"], [1, ""]]
    counts = matches([1, 1, 2, 4], write_csv(tmp_path / "a.csv", ["id", "y"], rows))

    assert (counts["matched"], counts["repeated_keys"], counts["unused_keys"]) == (3, 1, 1)
    with pytest.raises(gnb.UserError, match=r"'2' is both 'setosa' \(line 3\) and 'x' \(line 7\)"):
        matches([1], write_csv(tmp_path / "b.csv", ["id", "y"], [*rows, [2, "x"]]))
