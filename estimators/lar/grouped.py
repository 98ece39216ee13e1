"""A regression in a basis of each group's own, with what GLAR and SSGLAR ask of its group LAR paths."""

import numpy as np
from scipy.linalg import lapack

from estimators.data.noise import RESOLUTION
from estimators.data.problem import Regression

from .group_lar import Path, group_lar
from .scratch import Scratch


class Grouped:
    """The taps of source i are `bases[i] @ x_i`; a path may use only the leading columns of the bases."""

    def __init__(
        self, regression: Regression, bases: np.ndarray, required: np.ndarray, scratch: Scratch | None = None
    ) -> None:
        groups, lags, columns = bases.shape
        self.bases, self._required, self._scratch = bases, required, scratch or Scratch()
        # Only with very many signals does this end a path early, far beyond any model that could be chosen.
        self._max_columns = max(3 * regression.rows, 1500)
        self._sizes = np.cumsum(bases.any(axis=1), axis=1).clip(min=1)
        left = bases.transpose(0, 2, 1)
        half = self._scratch.empty("half", groups, columns, groups * lags)
        np.matmul(left, regression.gram.reshape(groups, lags, -1), out=half)
        gram = self._scratch.empty("gram", groups, columns, groups * columns)
        np.matmul(left, half.reshape(-1, groups, lags).transpose(1, 2, 0), out=gram)
        self.gram = gram.reshape(groups, columns, groups, columns)
        self.cross = (left @ regression.cross.reshape(groups, lags, 1))[..., 0]

    def path(self, width: int, ridge: float = 0.0) -> Path:
        sizes = self._sizes[:, width - 1]
        return group_lar(
            self.gram, self.cross, width, sizes, self._required, ridge, self._max_columns, self._scratch
        )

    def taps(self, coefficients: np.ndarray) -> np.ndarray:
        """(..., groups, width) coefficients as (..., groups, lags) taps."""
        return (self.bases[..., : coefficients.shape[-1]] @ coefficients[..., None])[..., 0]


class SquaredErrors:
    """Sums of squared errors over the rows of a regression.

    [A, y] is replaced by a Cholesky factor of its Gram matrix, whose rows outnumber neither its own rows
    nor its columns.
    """

    def __init__(self, regression: Regression) -> None:
        cross = regression.cross
        joint = np.empty((len(cross) + 1, len(cross) + 1))
        joint[:-1, :-1], joint[-1, -1] = regression.gram, regression.energy
        joint[-1, :-1] = joint[:-1, -1] = cross
        triangle, pivots, rank, _ = lapack.dpstrf(joint.T, lower=1, overwrite_a=1)
        root = np.tril(triangle[:, :rank])[np.argsort(pivots)]
        self._columns, self._target = root[:-1].reshape(len(cross) // regression.width, -1, rank), root[-1]
        self._floor, self._scratch = RESOLUTION * regression.rows, Scratch()

    def along(self, bases: np.ndarray, paths: list[Path]) -> list[np.ndarray]:
        """The error of each model of each path. Exact fits tie, so that the first of them is the least."""
        # With the groups innermost, the leading columns of all groups are one contiguous block.
        columns = self._scratch.empty("columns", bases.shape[2], len(bases), len(self._target))
        np.matmul(bases.transpose(0, 2, 1), self._columns, out=columns.transpose(1, 0, 2))
        errors = []
        for path in paths:
            models, groups, width = path.coefficients.shape
            fits = path.coefficients.mT.reshape(models, -1) @ columns[:width].reshape(groups * width, -1)
            errors.append(np.maximum(((fits - self._target) ** 2).sum(axis=1), self._floor))
        return errors


def least(errors: list[np.ndarray]) -> tuple[int, int]:
    """The path and the model on it with the least error; on a tie, the one with the fewest links."""
    _, model, path = min((values.min(), int(values.argmin()), path) for path, values in enumerate(errors))
    return path, model


def read_off(
    regression: Regression, grouped: Grouped, path: Path, model: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """The taps of one model of a path, each link's score, and the mean squared residual.

    A score is the level at which the link enters, in units of the residual's standard deviation, so that
    it is comparable between targets. Required links rank first.
    """
    taps = grouped.taps(path.coefficients[min(model, len(path.coefficients) - 1)])
    flat = taps.ravel()
    residual = regression.energy - flat @ (2 * regression.cross - regression.gram @ flat)
    variance = max(residual / regression.rows, RESOLUTION)
    scores = path.entry / np.sqrt(variance)
    return taps, np.minimum(scores, 1 + scores[np.isfinite(scores)].max(initial=0)), variance
