"""Conditional Granger tests by statsmodels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arx import HIGHEST_ORDER, order_criteria
from ..base import Run
from ..least_squares import EXACT, ridge_cholesky
from ..model import Model
from ..problem import Problem
from .common import DEPENDENT, Peer, check_level, regressors, surprise


@dataclass(frozen=True)
class Granger(Peer):
    """An F test of each source in the target's equation of a VAR, with a Bonferroni correction.

    The statistics are those of statsmodels' `VARResults.test_causality`. They are taken one equation at a
    time, since its `VAR` allows no gaps, no forbidden links, and only one order for all equations.
    """

    level: float = 0.05
    """The chance of any false link: into the target for `fit`, and anywhere for a network."""
    library = "statsmodels"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_level("level", self.level)

    def solve(self, problem: Problem) -> Model:
        return self._test(problem, len(problem.sources))

    def solve_all(self, problems: Sequence[Problem], run: Run) -> list[Model]:
        tests = sum(len(problem.sources) for problem in problems)
        return run(lambda problem: self._test(problem, tests), problems)

    def _test(self, problem: Problem, tests: int) -> Model:
        order = problem.signals.choose_lags(self.lags, HIGHEST_ORDER)
        if self.lags is None:
            order = 1 + int(order_criteria(problem, order)[1:].argmin())
        p_values = granger_p_values(problem, order)
        return self.refit(problem, p_values < self.level / tests, surprise(p_values), order=order)


def granger_p_values(problem: Problem, order: int) -> np.ndarray:
    from statsmodels.regression.linear_model import OLS

    lagged, target = regressors(problem, order)
    if (needed := lagged[0].size + 1) > len(target):
        raise ValueError(
            f"too few rows: Granger tests of {len(problem.sources)} signals with lags={order} need "
            f"{needed + order} rows without gaps, and the data give {len(target)} usable rows"
        )
    # A column that is a combination of those before it is left out, as a test given them means nothing.
    pivots = ridge_cholesky(problem.regression(order).gram).diagonal() ** 2
    used = (pivots > DEPENDENT * len(target)).reshape(lagged.shape[1:])
    fit, owners = OLS(target, lagged[:, used]).fit(), used.nonzero()[0]
    covariance, identity = fit.cov_params(scale=max(fit.scale, EXACT)), np.eye(len(owners))
    p_values = np.ones(len(used))
    for source in np.unique(owners):
        p_values[source] = fit.f_test(identity[owners == source], cov_p=covariance).pvalue
    return p_values
