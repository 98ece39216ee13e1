"""Normal equations that may be singular, and F statistics from their factor."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

LEAST_RIDGE = 1e-12
JITTERS = (0.0, 1e-11, 1e-9, 1e-7, 1e-5, 1e-3, 1e-1, 10.0)
"""Shares of the largest diagonal entry, tried in turn."""
EXACT = 1e-10
"""A mean squared error under this share of the target's variance is lost in the ridge: an exact fit."""


def ridge_cholesky(
    gram: np.ndarray, ridge: np.ndarray | float | None = None, clean: bool = True
) -> np.ndarray:
    """Lower L with LL' = gram + diag(ridge) + the least jitter that rounding allows.

    The default ridge is just above rounding error. Only the upper triangle is read. Without `clean`, which
    saves a pass, what `gram` held in its lower triangle is left above the diagonal of L.
    """
    if ridge is None:
        ridge = LEAST_RIDGE * max(float(gram.trace()) / len(gram), 1.0)
    for share in JITTERS:
        raised, jitter = gram.copy(), share and share * max(np.abs(gram.diagonal()).max(), 1.0)
        raised.reshape(-1)[:: len(gram) + 1] += ridge + jitter
        factor, failed = dpotrf(raised.T, lower=True, overwrite_a=True, clean=clean)
        if not failed:
            return factor
    raise np.linalg.LinAlgError("the normal equations are not positive semidefinite")


def group_f(factor: np.ndarray, parameters: np.ndarray, sizes: np.ndarray, variance: float) -> np.ndarray:
    """For leading groups of `sizes` parameters, the rise in RSS on dropping each, over size * variance."""
    root = dtrtri(factor, lower=True)[0]
    statistics = np.empty(len(sizes))
    starts = np.cumsum(sizes) - sizes
    for size in set(sizes.tolist()):
        columns = starts[sizes == size, None] + np.arange(size)
        blocks, values = root.T[columns], parameters[columns]
        weighted = np.linalg.solve(blocks @ blocks.mT, values[..., None])[..., 0]
        statistics[sizes == size] = (values * weighted).sum(axis=1) / (size * variance)
    return np.maximum(statistics, 0.0)
