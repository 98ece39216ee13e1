"""What is new in each signal: the part that its own past does not predict."""

import numpy as np

from estimators.numerics.least_squares import EXACT


def whitened(values: np.ndarray, rows: np.ndarray, order: int) -> np.ndarray:
    """The errors of each scaled signal's own autoregression, fitted at `rows`, and zero at all other rows."""
    lagged = values[rows[:, None] - np.arange(order + 1)].transpose(2, 0, 1)
    gram = lagged.mT @ lagged + EXACT * len(values) * np.eye(order + 1)
    taps = np.linalg.solve(gram[:, 1:, 1:], gram[:, 1:, :1])
    errors = np.zeros(values.shape)
    errors[rows] = (lagged[..., :1] - lagged[..., 1:] @ taps)[..., 0].T
    return errors
