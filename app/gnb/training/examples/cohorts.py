"""The seeded, synthetic rows of the asthma and diabetes examples."""

import numpy as np
from scipy import stats

from gnb.training.data.rows import Rows

SEED = 42

# For each class, the mean and deviation of FeNO, FEV1 and BD.
ASTHMA = [
    [(20, 19), (4.65, 1.0), (150, 49)],
    [(40, 20), (3.75, 1.2), (201, 50)],
    [(60, 20), (2.85, 1.2), (251, 50)],
]
ASTHMA_CLASS_ROWS = 200

# Summary statistics of the Pima diabetes table (NIDDK; Smith et al., 1988), by class and feature.
# Means and deviations leave out unmeasured cells; the correlation is within the classes.
DIABETES_ROWS = [500, 268]
DIABETES_MEANS = [
    [3.298, 110.644, 70.877, 27.235, 130.288, 30.86, 0.43, 31.19],
    [4.866, 142.32, 75.321, 33.0, 206.846, 35.407, 0.55, 37.067],
]
DIABETES_DEVIATIONS = [
    [3.017, 24.777, 12.161, 10.026, 102.482, 6.561, 0.299, 11.668],
    [3.741, 29.599, 12.3, 10.328, 132.7, 6.615, 0.372, 10.968],
]
DIABETES_UNMEASURED = [
    [0.0, 0.006, 0.038, 0.278, 0.472, 0.018, 0.0, 0.0],
    [0.0, 0.007, 0.06, 0.328, 0.515, 0.007, 0.0, 0.0],
]
DIABETES_DECIMALS = [0, 0, 0, 0, 0, 1, 3, 0]
DIABETES_CORRELATION = [
    [1.0, 0.02, 0.15, 0.02, 0.03, -0.06, -0.08, 0.54],
    [0.02, 1.0, 0.17, 0.11, 0.59, 0.1, 0.03, 0.15],
    [0.15, 0.17, 1.0, 0.2, 0.06, 0.25, -0.02, 0.31],
    [0.02, 0.11, 0.2, 1.0, 0.14, 0.64, 0.03, 0.11],
    [0.03, 0.59, 0.06, 0.14, 1.0, 0.21, 0.04, 0.16],
    [-0.06, 0.1, 0.25, 0.64, 0.21, 1.0, 0.1, 0.0],
    [-0.08, 0.03, -0.02, 0.03, 0.04, 0.1, 1.0, -0.0],
    [0.54, 0.15, 0.31, 0.11, 0.16, 0.0, 0.0, 1.0],
]


def asthma() -> Rows:
    random = np.random.RandomState(SEED)  # its stream is the same in every NumPy release
    parts = [[random.normal(*curve, ASTHMA_CLASS_ROWS) for curve in curves] for curves in ASTHMA]
    return Rows(np.hstack(parts), np.repeat(np.arange(len(ASTHMA)), ASTHMA_CLASS_ROWS))


def diabetes() -> Rows:
    """Correlated normals mapped to gamma margins, rounded as measured, with 0 for unmeasured."""
    random = np.random.RandomState(SEED)
    labels = np.repeat([0, 1], DIABETES_ROWS)
    mean, deviation, unmeasured = (
        np.array(by_class)[labels].T
        for by_class in (DIABETES_MEANS, DIABETES_DEVIATIONS, DIABETES_UNMEASURED)
    )
    normals = np.linalg.cholesky(DIABETES_CORRELATION) @ random.standard_normal(mean.shape)
    shape, scale = (mean / deviation) ** 2, deviation**2 / mean
    drawn = stats.gamma.ppf(stats.norm.cdf(normals), shape, scale=scale)
    values = np.array(list(map(np.round, drawn, DIABETES_DECIMALS)))
    values[random.random_sample(values.shape) < unmeasured] = 0
    return Rows(values, labels)
