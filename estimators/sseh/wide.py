"""The evidence from A itself, for more columns than rows.

With X = A F D, V = I + XX' has the determinant of M = I + X'X, and only a row for each row of the data.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from estimators.data.memory import require_memory
from estimators.data.regression import Design, Regression

from .evidence import Evidence, Likelihood


def likelihood_of(regression: Regression | Design, noise_variance: float) -> Likelihood | WideLikelihood:
    if isinstance(regression, Design):
        return WideLikelihood(regression, noise_variance)
    return Likelihood.of(regression, noise_variance)


@dataclass(frozen=True)
class WideLikelihood:
    design: Design
    noise_variance: float

    @property
    def rows(self) -> int:
        return self.design.rows

    @cached_property
    def cross(self) -> np.ndarray:
        return self.design.cross.reshape(-1, self.design.width) / np.sqrt(self.noise_variance)

    def only(self, kept: np.ndarray) -> Likelihood | WideLikelihood:
        fewer = Design(self.design.columns[kept], self.design.target)
        return likelihood_of(fewer.compact(), self.noise_variance)

    def evidence(self, scales: np.ndarray, shape: np.ndarray, negligible: float) -> WideEvidence:
        return WideEvidence(self, scales, shape, negligible)


class WideEvidence(Evidence):
    def _project(self) -> None:
        design = self.data.design
        self._groups = (self.scales[:, None, None] * self.factor).mT @ design.columns
        self._x = self._groups.reshape(-1, design.rows).T
        self._y = design.target / np.sqrt(self.data.noise_variance)

    @cached_property
    def matrix(self) -> np.ndarray:
        """Only a backward selection needs the whole of M."""
        size, remedy = self._x.shape[1], 'With start="forward" they do not'
        require_memory(5 * 8 * size**2, f"backward steps over {len(self.scales)} signals", lambda _: remedy)
        return self._x.T @ self._x + np.eye(size)

    def own_blocks(self) -> np.ndarray:
        return self._groups @ self._groups.mT + np.eye(self.rank)

    def block_row(self, source: int) -> np.ndarray:
        row = self._groups[source] @ self._x
        row[:, source * self.rank : (source + 1) * self.rank] += np.eye(self.rank)
        return row

    @cached_property
    def _root(self) -> np.ndarray | None:
        """The Cholesky factor of V."""
        covariance = blas.dsyrk(1.0, self._x, 1.0, np.eye(len(self._y), order="F"), lower=1, overwrite_c=1)
        triangle, failed = lapack.dpotrf(covariance, lower=1, overwrite_a=1)
        return None if failed else triangle

    @cached_property
    def value(self) -> float:
        if self._root is None:
            return np.inf
        return float(np.log(self._root.diagonal()).sum() + 0.5 * self._y @ (self._errors - self._y))

    @cached_property
    def _errors(self) -> np.ndarray:
        """V^-1 y."""
        return lapack.dpotrs(self._root, self._y, lower=1)[0]

    @cached_property
    def _solved(self) -> np.ndarray:
        """X' V^-1, as (sources, rank, rows)."""
        return lapack.dpotrs(self._root, self._x, lower=1)[0].T.reshape(self._groups.shape)

    @cached_property
    def mean(self) -> np.ndarray:
        return self._groups @ self._errors

    @cached_property
    def freedom(self) -> np.ndarray:
        return np.einsum("irt,irt->i", self._solved, self._groups)

    @cached_property
    def _residual(self) -> np.ndarray:
        return self.data.design.columns @ self._errors

    def _spread(self) -> np.ndarray:
        return self._solved @ self.data.design.columns.mT

    def _information(self, by_shape: np.ndarray) -> np.ndarray:
        design = self.data.design
        moves = np.vstack([(2 * self.taps[:, None] @ design.columns)[:, 0], by_shape @ design.flat])
        whitened = blas.dtrsm(1.0, self._root, moves.T, lower=1)
        return whitened.T @ whitened
