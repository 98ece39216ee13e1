"""The noise variance by a low-bias ARX model, as SSEH and C_p need it."""

import numpy as np
from scipy.linalg import blas, lapack

from .problem import Problem
from .regression import Design, Regression

# A Gram matrix cannot resolve much less than this share of a signal's energy.
RESOLUTION = 1e-11


def noise_variance(problem: Problem, lags: int) -> float:
    """RSS / (rows - parameters) of least squares at `low_bias_order`."""
    order = low_bias_order(problem, lags)

    def estimate() -> float:
        regression = problem.regression(order)
        residual, rank = residual_and_rank(regression, _affordable_columns(regression))
        return max(residual / (regression.rows - rank), RESOLUTION * regression.rows)

    return problem.signals.shared(("noise variance", order, identity(problem)), estimate)


def identity(problem: Problem) -> tuple[int | bytes, ...]:
    """What tells one problem from another on the same signals, for keys of shared work."""
    return problem.target, problem.sources.tobytes(), problem.required.tobytes(), problem.direct.tobytes()


def low_bias_order(problem: Problem, lags: int) -> int:
    """The highest order up to `lags` with at most half as many parameters as rows, or else 1."""
    order = min(lags, max(1, len(problem.signals.age) // (2 * len(problem.sources))))
    while order > 1 and 2 * len(problem.sources) * problem.width(order) > len(problem.signals.rows(order)):
        order -= 1
    return order


def residual_and_rank(regression: Regression | Design, columns: np.ndarray) -> tuple[float, int]:
    """Least squares on some columns, which may depend on each other."""
    gram, floor = regression.gram_of(columns), RESOLUTION * regression.rows
    if gram.diagonal().max(initial=0) <= floor:
        return regression.energy, 0
    triangle, pivots, rank, _ = lapack.dpstrf(gram, tol=floor, lower=1)
    explained = blas.dtrsv(triangle[:rank, :rank], regression.cross[columns][pivots[:rank] - 1], lower=1)
    return regression.energy - explained @ explained, rank


def _affordable_columns(regression: Regression) -> np.ndarray:
    """All columns; or where even one lag leaves too few rows, the few most correlated with the target."""
    if len(regression.cross) <= 0.75 * regression.rows:
        return np.arange(len(regression.cross))
    return np.argsort(-abs(regression.cross), kind="stable")[: regression.rows // 4]
