"""The drift test's error rates, in a seeded simulation on real training summaries.

`python -m tests.bayes.test_drift` prints the longer run that docs/monitoring.md quotes.
"""

import numpy as np
import pytest
from scipy import stats

from gnb.bayes import drift
from gnb.bayes.categories import UNKNOWN
from gnb.bayes.inputs import Input
from gnb.bayes.model import Model
from gnb.training.assessment.summary import summarise
from gnb.training.data.planning import own_terms
from gnb.training.data.rows import Rows
from gnb.training.fitting.methods import fitted
from gnb.training.recipe import Recipe

WINDOW_ROWS = 1_000
FREQUENCIES = np.array([0.5, 0.25, 0.12, 0.08, 0.03, 0.015, 0.005])


def _with_gaps(random, size):
    return np.where(random.random(size) < 0.2, np.nan, random.normal(size=size))


# Each kind of feature: how to draw it, and its standard deviation.
NUMBERS = {
    "normal": (lambda random, size: random.normal(50, 7, size), 7),
    "skewed": (lambda random, size: random.lognormal(0, 1, size), 2.161),
    "heavy-tailed": (lambda random, size: random.standard_t(3, size), 1.732),
    "two-peaked": (lambda r, size: r.normal(size=size) + 6 * r.integers(2, size=size), 3.162),
    "discrete": (lambda random, size: random.poisson(4, size).astype(float), 2),
    "missing": (_with_gaps, 1),
}
OTHERS = {
    "rare": lambda random, size: (random.random(size) < 0.02).astype(float),
    "category": lambda random, size: random.choice(7, size, p=FREQUENCIES).astype(float),
}
DRAW = {kind: draw for kind, (draw, _) in NUMBERS.items()} | OTHERS


def mixed(total):
    return [list(DRAW)[at % len(DRAW)] for at in range(total)]


class Trained:
    def __init__(self, kinds, rows, random):
        self.kinds, self.random = kinds, random
        inputs = tuple(
            Input(name=f"f{at}", categories=tuple("abcdefg"))
            if kind == "category"
            else Input(name=f"f{at}")
            for at, kind in enumerate(kinds)
        )
        table = Rows(np.array([DRAW[kind](random, rows) for kind in kinds]), np.arange(rows) % 2)
        self.model = fitted(
            Model(classes=(0, 1), inputs=inputs, terms=own_terms(inputs)),
            [table],
            Recipe(target="y"),
        )
        self.summary = summarise(self.model, table, [])

    def window(self, at):
        return DRAW[self.kinds[at]](self.random, WINDOW_ROWS)

    def names(self, at, values):
        """Say whether the feature at this position is reported as drifted."""
        feature, known = self.model.inputs[at], self.summary.features[at]
        training = np.sum(known.counts, axis=0, dtype=float)
        live = np.bincount(drift.bins(feature, known.edges, values), minlength=len(training))
        found = drift.compare(training, live, ordered=feature.is_number)
        return found.p_value < drift.FALSE_ALARM_RATE / len(self.kinds)


def false_alarm_rate(kinds, rows, models, windows):
    random, alarms = np.random.default_rng(1), []
    for _ in range(models):
        trained = Trained(kinds, rows, random)
        for _ in range(windows):
            alarms.append(any(trained.names(at, trained.window(at)) for at in range(len(kinds))))
    return np.mean(alarms)


def powers(features, rows, models, windows):
    """Return how often each kind of number is named once it has moved by half a deviation."""
    random, found = np.random.default_rng(2), {kind: [] for kind in NUMBERS}
    for _ in range(models):
        trained = Trained(mixed(features), rows, random)
        for at, (kind, (_, deviation)) in enumerate(NUMBERS.items()):
            for sign in np.resize([1, -1], windows):
                found[kind].append(trained.names(at, trained.window(at) + sign * deviation / 2))
    return {kind: float(np.mean(each)) for kind, each in found.items()}


@pytest.mark.parametrize(
    ("kinds", "rows"),
    [(["normal"], 300), (["rare"], 300), (mixed(8), 300), (mixed(8), 5_000), (mixed(40), 300)],
)
def test_at_most_one_window_in_a_hundred_is_a_false_alarm(kinds, rows):
    assert false_alarm_rate(kinds, rows, models=40, windows=5) <= 0.01


@pytest.mark.parametrize("features", [8, 40])
def test_a_shift_of_half_a_deviation_is_named(features):
    assert min(powers(features, 300, models=40, windows=4).values()) >= 0.95


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("normal", lambda values: 50 + 2 * (values - 50)),
        ("normal", lambda values: np.where(np.arange(len(values)) % 5, values, np.nan)),
        ("normal", lambda values: values * np.nan),
        ("missing", lambda values: np.resize(values[~np.isnan(values)], len(values))),
        ("category", lambda values: np.where(np.arange(len(values)) % 5, values, UNKNOWN)),
        ("category", lambda values: (values + 1) % 7),
        ("rare", lambda values: np.where(np.arange(len(values)) % 5, values, 1)),
    ],
)
def test_changes_other_than_a_shift_are_named_too(kind, change):
    trained = Trained([kind], 300, np.random.default_rng(3))
    assert not trained.names(0, trained.window(0))
    assert trained.names(0, change(trained.window(0)))


def test_the_p_values_are_those_of_scipy():
    training, live = np.array([30.0, 90, 110, 70, 0]), np.array([80.0, 270, 370, 280, 0])
    shape = stats.chi2_contingency([training[:-1], live[:-1]]).pvalue
    samples = (np.repeat(np.arange(5), each.astype(int)) for each in (training, live))
    shift = stats.mannwhitneyu(*samples, use_continuity=False).pvalue
    unordered = drift.compare(training, live, ordered=False).p_value
    assert unordered == pytest.approx(3 * shape, rel=0.01)  # our chi-square tail is approximate
    assert drift.compare(training, live, ordered=True).p_value == pytest.approx(3 * shift)


def test_the_distance_is_the_share_of_rows_that_moved():
    training = np.array([50.0, 50, 0])
    assert drift.compare(training, 10 * training, ordered=True) == (1, 0)
    assert drift.compare(training, np.array([250.0, 500, 250]), ordered=True).distance == 0.25


if __name__ == "__main__":
    for features, rows in [(8, 300), (8, 5_000), (100, 300)]:
        print(f"{features} features, {rows} training rows")
        print("  false alarms:", false_alarm_rate(mixed(features), rows, models=200, windows=10))
        print("  named:", powers(features, rows, models=200, windows=10))
