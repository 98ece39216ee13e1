"""Plain least squares on the past of every signal, with the order chosen by AIC."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from .data.problem import Problem
from .models.model import Model
from .numerics.least_squares import EXACT, group_f, ridge_cholesky
from .screening import ScreenedDense


@dataclass(frozen=True)
class ARX(ScreenedDense):
    """Minimise rows * log(RSS) + 2 * parameters over the orders 1 to `lags` (30 by default).

    No link is selected: the model uses every source, or none if AIC prefers the mean alone. `scores` are
    the F statistics of each source's taps, as in a Granger test.
    """

    def solve_as_published(self, problem: Problem, lags: int) -> Model:
        criteria = order_criteria(problem, lags)
        order = 1 + int(criteria[1:].argmin())
        live = live_taps(problem, order)
        regression, columns = problem.regression(order), np.flatnonzero(live)
        factor, cross = ridge_cholesky(regression.gram[np.ix_(columns, columns)]), regression.cross[columns]
        parameters = cho_solve((factor, True), cross)
        variance = max((regression.energy - parameters @ cross) / max(regression.rows - len(cross), 1), EXACT)
        scores = group_f(factor, parameters, live.sum(axis=1), variance)
        taps = np.zeros((len(live), problem.width(self.lags or order)))
        if criteria.argmin() == 0 and not problem.required.any():
            return problem.model(taps, scores, 1.0, method="ARX", details={"order": 0})
        taps[:, : regression.width][live] = parameters
        return problem.model(taps, scores, variance, method="ARX", details={"order": order})


def live_taps(problem: Problem, order: int) -> np.ndarray:
    """Which entries of a (sources, width) array of taps are parameters at this order."""
    return np.arange(problem.width(order)) < (order + problem.direct)[:, None]


def order_criteria(problem: Problem, lags: int) -> np.ndarray:
    """AIC, a row, of the orders 0, 1, ... up to `lags`, all on the same rows.

    The orders stop at half as many parameters as rows: beyond that, AIC rewards interpolation.
    """
    while lags > 1 and 2 * live_taps(problem, lags).sum() > len(problem.signals.rows(lags)):
        lags -= 1
    regression = problem.regression(lags)
    # With the columns sorted by lag, each order is a leading block of one Cholesky factor.
    columns = np.flatnonzero(live_taps(problem, lags))
    lag = columns % regression.width + ~problem.direct[columns // regression.width]
    columns = columns[np.argsort(lag, kind="stable")]
    factor = ridge_cholesky(regression.gram[np.ix_(columns, columns)])
    explained = np.cumsum(solve_triangular(factor, regression.cross[columns], lower=True) ** 2)
    counts = np.array([0, *(np.count_nonzero(lag <= order) for order in range(1, lags + 1))])
    errors = (regression.energy - np.append(0.0, explained)[counts]) / regression.rows
    return np.log(np.maximum(errors, EXACT)) + 2 * counts / regression.rows
