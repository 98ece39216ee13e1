"""The noise variance by a low-bias ARX model, as SSEH and C_p need it."""

import numpy as np
from scipy.linalg import blas, lapack

from .problem import Problem, Regression

# A Gram matrix cannot resolve a residual below about this share of the target's energy.
RESOLUTION = 1e-11


def noise_variance(problem: Problem, lags: int) -> float:
    """RSS / (rows - parameters) of least squares, with up to `lags` lags and half as many columns as rows."""
    count, order = len(problem.sources), lags
    while order > 1 and 2 * count * problem.width(order) > len(problem.signals.rows(order)):
        order -= 1
    regression = problem.regression(order)
    columns = _affordable_columns(regression)
    triangle, pivots, rank, _ = lapack.dpstrf(
        regression.gram[np.ix_(columns, columns)], tol=RESOLUTION * regression.rows, lower=1
    )
    residual = regression.energy
    if rank:
        explained = blas.dtrsv(triangle[:rank, :rank], regression.cross[columns][pivots[:rank] - 1], lower=1)
        residual -= explained @ explained
    return max(residual / (regression.rows - rank), RESOLUTION * regression.rows)


def _affordable_columns(regression: Regression) -> np.ndarray:
    """All columns; or where even one lag leaves too few rows, the few most correlated with the target."""
    if len(regression.cross) <= 0.75 * regression.rows:
        return np.arange(len(regression.cross))
    return np.argsort(-abs(regression.cross), kind="stable")[: regression.rows // 4]
