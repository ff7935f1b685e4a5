"""--group and --time hold rows out as the model will meet them."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import gnb
from gnb.training.data.rows import Rows
from tests.support import write_csv

PLAIN = ["--method", "plain"]


def clinics(seed=0):
    """Each has its own instruments and its own usual outcome, which one row in six departs from."""
    random = np.random.default_rng(seed)
    clinic = np.repeat(np.arange(60), 15)
    outcome = (clinic % 2) ^ (random.random(len(clinic)) < 1 / 6)
    offsets = random.normal(size=(40, 60))[:, clinic] + random.normal(0, 0.1, (40, len(clinic)))
    columns = {f"x{at}": values for at, values in enumerate(offsets)}
    return pd.DataFrame({"clinic": [f"c{at}" for at in clinic], **columns, "y": outcome})


def drifting(rows=900, seed=0):
    """The commoner class changes with the period, which a batch number gives away."""
    random = np.random.default_rng(seed)
    day = random.permutation(rows)
    y = (day * 6 // rows % 2) ^ (random.random(rows) < 0.1)
    period = [f"p{at}" for at in day * 6 // rows]
    return pd.DataFrame({"day": day, "batch": period, "x": random.normal(size=rows), "y": y})


def accuracy(registry, table, **options):
    model = gnb.train(table, "y", name="m", registry=registry.path, **options)
    return model.metrics["held_out"]["accuracy"]


@pytest.mark.parametrize("options", [{}, {"test_size": 0.5}])
def test_groups_give_chance_on_labels_that_only_the_group_explains(registry, options):
    table = clinics()

    assert accuracy(registry, table, method="plain", ignore="clinic", **options) > 0.68
    assert accuracy(registry, table, method="plain", group="clinic", **options) < 0.58


def test_the_search_does_not_trust_what_only_tells_groups_apart(registry):
    table, fresh = clinics().iloc[:, [*range(13), -1]], clinics(seed=1)

    def loss(**options):
        model = gnb.train(table, "y", name="m", registry=registry.path, test_size=0.1, **options)
        return gnb.evaluate(model, fresh)["log_loss"]

    assert loss(group="clinic") < 0.71 < loss(ignore="clinic")


@pytest.mark.parametrize("options", [{}, {"test_size": 1 / 6}, {"method": "plain"}])
def test_time_is_not_flattered_by_drift(registry, options):
    table = drifting()

    assert accuracy(registry, table, ignore="day", **options) > 0.8
    assert accuracy(registry, table, time="day", **options) < 0.55


@pytest.mark.parametrize("options", [{}, {"test_size": 1 / 6}])
def test_a_sampled_table_is_held_out_in_the_same_way(registry, monkeypatch, tmp_path, options):
    monkeypatch.setattr("gnb.training.data.rows.SAMPLE_ROWS", 400)
    monkeypatch.setattr("gnb.tables.delimited.BLOCK_BYTES", 4096)
    drifting().eval("day = day // 150").to_csv(file := tmp_path / "m.csv", index=False)

    assert accuracy(registry, file, method="plain", time="day", **options) < 0.55
    assert accuracy(registry, file, method="plain", group="batch", ignore="day", **options) < 0.55


@pytest.mark.parametrize("option", ["group", "time"])
def test_every_fold_of_the_search_keeps_to_it(registry, monkeypatch, option):
    made, folds = [], Rows.folds

    def spy(rows, total, seed):
        found = folds(rows, total, seed)
        marks = rows.groups if option == "group" else rows.times
        made.extend((total, marks[seen], marks[held]) for seen, held in found)
        return found

    monkeypatch.setattr(Rows, "folds", spy)
    accuracy(registry, drifting(300).eval("day = day // 7"), **{option: "day"})

    assert {total for total, _, _ in made} == {3, 5}
    for _, seen, held in made:
        assert not set(seen) & set(held) and (option == "group" or seen.max() < held.min())


@pytest.mark.parametrize("flag", ["--group", "--time"])
@pytest.mark.parametrize("values", [2, 3])
@pytest.mark.parametrize("flags", [[], [*PLAIN, "--search-smoothing"], ["--test-size", "0.3"]])
def test_few_groups_or_times_make_fewer_folds(registry, flag, values, flags):
    rows = [[at // (120 // values), at % 7 + at % 2 * 9.5, at % 2] for at in range(120)]
    trained = registry.train("m", ["site", "x", "y"], rows, flag, "site", *flags)

    assert trained["metrics"]["held_out"]["accuracy"] == 1
    assert "'site'" in trained["metrics"]["method"]
    assert [each["name"] for each in trained["features"]] == ["x"]
    assert "site" in registry.version("m").artifact.ignored_keys


def test_a_class_that_comes_late_is_missed_until_it_has_been_seen(registry):
    rows = [[at, at % 7 + 20.5 * (at >= 80), int(at >= 80)] for at in range(120)]
    trained = registry.train("m", ["t", "x", "y"], rows, "--time", "t")

    assert trained["metrics"]["held_out"]["confusion"] == [[60, 0], [20, 20]]


def test_the_classifier_takes_them_by_position_too():
    table = drifting(120)
    fitted = gnb.Classifier(time=0).fit(table.drop(columns="y"), table["y"])

    assert fitted.ignored_ == {"day": "it says when each row is from"}


def dated(times):
    """Only the last tenth has the third class, so holding it out shows the order."""
    labels = [2 if at >= 0.9 * len(times) else at % 2 for at in range(len(times))]
    rows = [[time, at % 7 + 0.5, labels[at]] for at, time in enumerate(times)]
    return [rows[at] for at in np.random.default_rng(0).permutation(len(rows))]


@pytest.mark.parametrize(
    ("form", "step"),
    [
        *((form, timedelta(days=11)) for form in ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%Y%m%d"]),
        *((form, timedelta(days=11)) for form in ["%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%G-W%V"]),
        *((form, timedelta(days=31)) for form in ["%b %Y", "%Y-%m", "01/%m/%Y"]),
        ("%m/%d/%Y %I:%M %p", timedelta(minutes=37)),
        ("%a, %d %b %Y %H:%M:%S GMT", timedelta(seconds=7)),
        ("%Y-%m-%dT%H:%M:%S.%f+02:00", timedelta(milliseconds=3)),
    ],
)
def test_times_are_read_as_people_write_them(registry, tmp_path, form, step):
    times = [(datetime(1998, 11, 20) + at * step).strftime(form) for at in range(60)]
    file = write_csv(tmp_path / "m.csv", ["t", "x", "y"], dated(times))

    message = registry.refused("train", file, "--target", "y", "--time", "t", "--test-size", "0.1")

    assert "leaves no training row of 2" in message


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_a_frame_may_hold_timestamps(registry, zone):
    times = pd.date_range("2024-03-30", periods=60, freq="50min", tz=zone)

    with pytest.raises(gnb.UserError, match="leaves no training row of 2"):
        table = pd.DataFrame(dated(times), columns=["t", "x", "y"])
        accuracy(registry, table, time="t", test_size=0.1)


@pytest.mark.parametrize(
    ("times", "flags", "expected"),
    [
        (["01/01/2024", "03/04/2024", "04/03/2024"], [], "line 3, column 't': '03/04/2024' could"),
        (["13/01/2024", "02/01/2024", "01/13/2024"], [], "line 4, column 't': '01/13/2024' has"),
        (["2024-01-01", "2024-02-30", "2024-03-01"], [], "line 3, column 't': '2024-02-30' cannot"),
        (["2024-01-01", "4 March", "soon"], [], "line 3, column 't': '4 March' cannot"),
        (["2024-01-01", "2024-01-02 10:00 CST", "5"], [], "line 3, column 't': '2024-01-02 10"),
        (["2024-01-01", "2024-01-02", ""], [], "line 4, column 't': '' is no time"),
        (["1", "2", "2024-01-02"], [], "line 4, column 't': '2024-01-02' is not a number"),
        (["1", "1", "1"], [], "Every row has the same 't'"),
        (["1", "1", ""], ["--time", "", "--group", "t"], "no group can be held out"),
        (["1", "2", "3"], ["--group", "x"], "cannot be combined"),
        (["1", "2", "3"], ["--time", "y"], "'y' is the label"),
    ],
)
def test_what_cannot_be_split_is_refused(registry, tmp_path, times, flags, expected):
    rows = [[times[at % 3], at % 7 + 0.5, at % 2] for at in range(30)]
    file = write_csv(tmp_path / "m.csv", ["t", "x", "y"], rows)

    assert expected in registry.refused("train", file, "--target", "y", "--time", "t", *flags)
