import numpy as np


def rare_illness():
    """Return the header and rows of a table whose rare class has markup for a name."""
    random = np.random.default_rng(0)
    rows = [[random.normal(), "well"] for _ in range(300)]
    return ["x", "y"], rows + [[random.normal(2), "<i>ill</i>"] for _ in range(30)]
