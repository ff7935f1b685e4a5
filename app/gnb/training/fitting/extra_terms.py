"""The terms that the default method may add to the features' own, and when it offers each."""

import numpy as np

from gnb.bayes import chi_square, moments
from gnb.bayes.arrays import Flags, Integers, as_grid
from gnb.bayes.model import Model
from gnb.bayes.terms.gaussian import Gaussian
from gnb.bayes.terms.joint import Joint
from gnb.bayes.terms.missingness import Missingness
from gnb.training.data.rows import Rows

MISSINGNESS_LEVEL = 0.01  # the chance of adding any such term where gaps fall at random
MIN_GAPS = 5
MAX_JOINT_INPUTS = 64
MAX_COVARIANCE_CELLS = 100_000  # classes * inputs * inputs


def missingness_terms(unfitted: Model, rows: Rows) -> list[Missingness]:
    """Return a term for each input whose gaps clearly differ between the classes."""
    gaps: dict[int, Flags] = {}
    for row, feature in enumerate(unfitted.inputs):
        missing = np.isnan(feature.measured(rows.values[row]))
        if feature.fill is None and missing.sum() >= MIN_GAPS:
            gaps[row] = missing
    return [
        Missingness(inputs=(row,))
        for row, missing in gaps.items()
        if _g_test(missing, rows.labels) < MISSINGNESS_LEVEL / len(gaps)
    ]


def _g_test(missing: Flags, labels: Integers) -> float:
    """Return the p-value of the G-test of gaps against classes."""
    total = labels.max() + 1
    observed = np.array(
        [np.bincount(labels[side], minlength=total) for side in (missing, ~missing)]
    )
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / len(labels)
    seen = observed > 0
    statistic = 2 * (observed[seen] * np.log(observed[seen] / expected[seen])).sum()
    return chi_square.tail(max(statistic, 0), max(np.unique(labels).size - 1, 1))


def joint_term(unfitted: Model, rows: Rows) -> Joint | None:
    """Return a joint bell over the numbers that vary: past its size, those that separate best."""
    numbers = [row for row, each in enumerate(unfitted.features) if isinstance(each.term, Gaussian)]
    if len(numbers) < 2:
        return None
    class_total = len(unfitted.classes)
    inputs = [unfitted.inputs[row] for row in numbers]
    by_input = (
        moments.measure(feature.transformed(feature.measured(values)), rows.labels, class_total)
        for feature, values in zip(inputs, rows.values[numbers], strict=True)
    )
    known = moments.Moments(*np.stack(list(by_input), axis=1))
    center, variance = (each[:, 0] for each in moments.overall(known))
    varying = np.flatnonzero(variance > 0)
    within = known.squares.sum(axis=1)[varying] / (known.size.sum(axis=1) * variance)[varying]
    most = min(MAX_JOINT_INPUTS, int((MAX_COVARIANCE_CELLS / class_total) ** 0.5))
    chosen = np.sort(varying[np.argsort(within, kind="stable")[:most]])
    if len(chosen) < 2:
        return None
    center, scale = center[chosen], np.sqrt(variance[chosen])
    class_means = (known.mean[chosen].T - center) / scale
    return Joint(
        inputs=tuple(numbers[at] for at in chosen),
        center=tuple(center.tolist()),
        scale=tuple(scale.tolist()),
        stand_ins=as_grid(np.where(known.size[chosen].T > 0, class_means, 0)),
    )
