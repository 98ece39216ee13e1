"""A regression in a basis of each group's own, with what GLAR and SSGLAR ask of its group LAR paths."""

import numpy as np
from scipy.linalg import lapack

from estimators.data.noise import RESOLUTION
from estimators.data.problem import Problem
from estimators.data.regression import Design, Regression
from estimators.data.signals import Part

from .factors import DesignFactor, Factor, GramFactor
from .group_lar import Path, group_lar
from .scratch import Scratch


class Grouped:
    """The taps of source i are `bases[i] @ x_i`; a path may use only the leading columns of the bases."""

    def __init__(
        self,
        regression: Regression | Design,
        bases: np.ndarray,
        required: np.ndarray,
        scratch: Scratch | None = None,
    ) -> None:
        groups, lags, columns = bases.shape
        self.bases, self._required, self._scratch = bases, required, scratch or Scratch()
        # Only with very many signals does this end a path early, far beyond any model that could be chosen.
        self._max_columns = max(3 * regression.rows, 1500)
        self._sizes = np.cumsum(bases.any(axis=1), axis=1).clip(min=1)
        left = bases.transpose(0, 2, 1)
        self.cross = (left @ regression.cross.reshape(groups, lags, 1))[..., 0]
        self.gram: np.ndarray | None = None
        if isinstance(regression, Design):
            self._columns = _in_bases(regression.columns, bases, self._scratch)
            return
        half = self._scratch.empty("half", groups, columns, groups * lags)
        np.matmul(left, regression.gram.reshape(groups, lags, -1), out=half)
        gram = self._scratch.empty("gram", groups, columns, groups * columns)
        np.matmul(left, half.reshape(-1, groups, lags).transpose(1, 2, 0), out=gram)
        self.gram = gram.reshape(groups, columns, groups, columns)

    def path(self, width: int, ridge: float = 0.0) -> Path:
        factor: Factor = (
            DesignFactor(self._columns[:width], ridge)
            if self.gram is None
            else GramFactor(self.gram, width, ridge, self._scratch)
        )
        sizes = self._sizes[:, width - 1]
        return group_lar(factor, self.cross[:, :width], sizes, self._required, self._max_columns)

    def taps(self, coefficients: np.ndarray) -> np.ndarray:
        """(..., groups, width) coefficients as (..., groups, lags) taps."""
        return (self.bases[..., : coefficients.shape[-1]] @ coefficients[..., None])[..., 0]


class SquaredErrors:
    """Sums of squared errors over the rows of a regression.

    Where the rows outnumber the columns, [A, y] is replaced by a Cholesky factor of its Gram matrix.
    """

    def __init__(self, problem: Problem, lags: int, part: Part) -> None:
        rows, groups = len(problem.signals.rows(lags, part)), len(problem.sources)
        if rows <= len(problem.signals) * lags:
            design = problem.design(lags, part)
            self._columns, self._target = design.columns, design.target
        else:
            root = _root(problem.regression(lags, part))
            self._columns, self._target = root[:-1].reshape(groups, problem.width(lags), -1), root[-1]
        self._floor, self._scratch = RESOLUTION * rows, Scratch()

    def along(self, bases: np.ndarray, paths: list[Path]) -> list[np.ndarray]:
        """The error of each model of each path. Exact fits tie, so that the first of them is the least."""
        columns, errors = _in_bases(self._columns, bases, self._scratch), []
        for path in paths:
            models, groups, width = path.coefficients.shape
            fits = path.coefficients.mT.reshape(models, -1) @ columns[:width].reshape(groups * width, -1)
            errors.append(np.maximum(((fits - self._target) ** 2).sum(axis=1), self._floor))
        return errors


def _root(regression: Regression) -> np.ndarray:
    """R with RR' = [A, y]'[A, y], and as few columns as that allows."""
    cross = regression.cross
    joint = np.empty((len(cross) + 1, len(cross) + 1))
    joint[:-1, :-1], joint[-1, -1] = regression.gram, regression.energy
    joint[-1, :-1] = joint[:-1, -1] = cross
    triangle, pivots, rank, _ = lapack.dpstrf(joint.T, lower=1, overwrite_a=1)
    return np.tril(triangle[:, :rank])[np.argsort(pivots)]


def _in_bases(columns: np.ndarray, bases: np.ndarray, scratch: Scratch) -> np.ndarray:
    """(groups, lags, rows) as (directions, groups, rows), whose leading directions are one block."""
    result = scratch.empty("columns", bases.shape[2], len(bases), columns.shape[2])
    np.matmul(bases.mT, columns, out=result.transpose(1, 0, 2))
    return result


def least(errors: list[np.ndarray]) -> tuple[int, int]:
    """The path and the model on it with the least error; on a tie, the one with the fewest links."""
    _, model, path = min((values.min(), int(values.argmin()), path) for path, values in enumerate(errors))
    return path, model


def read_off(
    regression: Regression | Design, grouped: Grouped, path: Path, model: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """The taps of one model of a path, each link's score, and the mean squared residual.

    A score is the level at which the link enters, in units of the residual's standard deviation, so that
    it is comparable between targets. Required links rank first.
    """
    taps = grouped.taps(path.coefficients[min(model, len(path.coefficients) - 1)])
    variance = max(regression.squared_error(taps.ravel()) / regression.rows, RESOLUTION)
    scores = path.entry / np.sqrt(variance)
    return taps, np.minimum(scores, 1 + scores[np.isfinite(scores)].max(initial=0)), variance
