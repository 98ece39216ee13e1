"""Conditional Granger tests by statsmodels."""

from dataclasses import dataclass

import numpy as np

from estimators.arx import ARX, order_criteria
from estimators.data.problem import Problem
from estimators.models.model import Model
from estimators.numerics.least_squares import EXACT, ridge_cholesky

from .common import DEPENDENT, TestingPeer, regressors, surprise


@dataclass(frozen=True)
class Granger(TestingPeer):
    """An F test of each source in the target's equation of a VAR, with a Bonferroni correction.

    The statistics are those of statsmodels' `VARResults.test_causality`. They are taken one equation at a
    time, since its `VAR` allows no gaps, no forbidden links, and only one order for all equations.
    """

    library = "statsmodels"

    def test(self, problem: Problem, level: float) -> Model:
        order = problem.signals.choose_lags(self.lags, ARX.default_lags)
        if self.lags is None:
            order = 1 + int(order_criteria(problem, order)[1:].argmin())
        p_values = granger_p_values(problem, order)
        return self.refit(problem, p_values < level, surprise(p_values), order=order)


def granger_p_values(problem: Problem, order: int) -> np.ndarray:
    from statsmodels.regression.linear_model import OLS

    lagged, target = regressors(problem, order)
    if (needed := lagged[0].size + 2) > len(target):
        raise ValueError(
            f"too few rows: Granger tests of {len(problem.sources)} signals with lags={order} need "
            f"{needed + order} rows without gaps, and the data give {len(target)} usable rows"
        )
    # A column that is a combination of those before it is left out, as a test given them means nothing.
    design = np.column_stack([np.ones(len(target)), lagged.reshape(len(target), -1)])
    used = ridge_cholesky(design.T @ design).diagonal() ** 2 > DEPENDENT * len(target)
    fit, owners = OLS(target, design[:, used]).fit(), (np.flatnonzero(used) - 1) // lagged.shape[2]
    covariance, identity = fit.cov_params(scale=max(fit.scale, EXACT)), np.eye(len(owners))
    p_values = np.ones(len(problem.sources))
    for source in np.unique(owners[1:]):
        p_values[source] = fit.f_test(identity[owners == source], cov_p=covariance).pvalue
    return p_values
