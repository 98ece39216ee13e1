"""The group lasso (Yuan and Lin, 2006) by skglm, with its penalty chosen by cross-validation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve

from estimators.data.problem import Problem
from estimators.models.model import Model
from estimators.numerics.least_squares import EXACT, ridge_cholesky

from .common import DEPENDENT, Peer, distinct_sources, regressors

LAGS = 10
FOLDS = 5
PENALTIES = np.geomspace(1.001, 0.003, 36)
"""As shares of the least penalty that selects nothing."""
PATIENCE = 6
"""The path ends once this many penalties in a row have not lowered the cross-validated error."""


@dataclass(frozen=True)
class GroupLasso(Peer):
    """One orthonormalised group a source. The lasso selects, and least squares fits, in the folds too.

    A source's score is about the largest penalty that selects it.
    """

    library = "skglm"

    def solve(self, problem: Problem) -> Model:
        lagged, target = regressors(problem, problem.signals.choose_lags(self.lags, LAGS))
        lagged[:, ~distinct_sources(problem)] = 0.0
        groups = _orthonormalised(lagged)
        highest = np.linalg.norm(np.tensordot(target, groups, 1), axis=1).max() / len(target)
        penalties = max(highest, DEPENDENT) * PENALTIES
        errors = _cross_validate(groups, target, penalties, problem.required)
        best, tried = int(np.argmin(errors)), penalties[: len(errors)]
        sizes = np.array(list(_path(groups, target, tried, problem.required)))
        # Sources that enter at the same penalty are ranked by their size, within one step of the grid.
        scores = ((sizes > 0) * tried[:, None] * (1 + 0.1 * np.tanh(sizes))).max(axis=0)
        return self.refit(problem, sizes[best] > 0, scores, penalty=float(penalties[best]))


def _orthonormalised(groups: np.ndarray) -> np.ndarray:
    """Each source's columns of (rows, sources, width) made orthogonal, with unit mean square or zero."""
    by_source = groups.transpose(1, 0, 2)
    energies, axes = np.linalg.eigh(by_source.mT @ by_source / len(groups))
    factors = (energies > DEPENDENT) / np.sqrt(np.maximum(energies, DEPENDENT))
    return (by_source @ axes * factors[:, None]).transpose(1, 0, 2)


def _cross_validate(
    groups: np.ndarray, target: np.ndarray, penalties: np.ndarray, required: np.ndarray
) -> list[float]:
    """The held-out error at the leading penalties. Folds are blocks of time."""
    folds = np.arange(len(target)) * FOLDS // len(target) == np.arange(FOLDS)[:, None]
    paths = [_path(groups[~held], target[~held], penalties, required) for held in folds]
    errors: list[float] = []
    for fits in zip(*paths, strict=True):
        errors.append(
            sum(
                _held_out_error(groups[:, sizes > 0], target, held)
                for sizes, held in zip(fits, folds, strict=True)
            )
        )
        # While the selection stands still the error does too, which is no reason to stop.
        if np.count_nonzero(np.diff(errors[np.argmin(errors) :])) >= PATIENCE:
            break
    return errors


def _held_out_error(groups: np.ndarray, target: np.ndarray, held: np.ndarray) -> float:
    """Of least squares with an offset. Exact fits tie, so that the sparsest wins."""
    X = np.column_stack([np.ones(len(target)), groups.reshape(len(target), -1)])
    fitted = X[~held]
    taps = cho_solve((ridge_cholesky(fitted.T @ fitted), True), target[~held] @ fitted)
    return max(float(np.sum((target[held] - X[held] @ taps) ** 2)), EXACT * len(target))


def _path(
    groups: np.ndarray, target: np.ndarray, penalties: np.ndarray, required: np.ndarray
) -> Iterator[np.ndarray]:
    """The norm of each source's taps at each penalty in turn, each fit started from the one before."""
    import skglm

    live, width = groups.any(axis=(0, 2)), groups.shape[2]  # skglm divides by each group's norm
    X = np.asfortranarray(groups[:, live].reshape(len(target), -1))
    solver = skglm.GroupLasso(
        width, weights=1.0 - required[live], max_iter=10, max_epochs=200, fit_intercept=False, warm_start=True
    )
    for penalty in penalties:
        solver.alpha, sizes = penalty, np.zeros(len(required))
        sizes[live] = np.linalg.norm(solver.fit(X, target).coef_.reshape(-1, width), axis=1)
        yield sizes
