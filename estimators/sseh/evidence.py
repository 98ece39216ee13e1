"""The first two terms of J in (29): the negative log marginal likelihood of the hyperparameters.

With K = F F' and h_i = lambda_i F x_i, the x_i have unit variance. With y, h and lambda in units of sigma,

    M = I + D F' A'A F D,    c = D F' A'y,    J = log det(M) / 2 - c' M^-1 c / 2 + constant,

where D holds the lambda_i. M has one row for each direction of F, which are far fewer than the lags,
and nothing here grows with the length of the record.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from estimators.data.regression import Regression
from estimators.numerics.kernels import Kernel


@dataclass(frozen=True)
class Likelihood:
    """A'A as (sources, width, sources, width) and A'y / sigma as (sources, width)."""

    gram: np.ndarray
    cross: np.ndarray
    rows: int
    noise_variance: float

    @classmethod
    def of(cls, regression: Regression, noise_variance: float) -> Likelihood:
        cross = regression.cross.reshape(-1, regression.width) / np.sqrt(noise_variance)
        return cls(regression.gram.reshape(cross.shape * 2), cross, regression.rows, noise_variance)

    def only(self, kept: np.ndarray) -> Likelihood:
        gram = np.compress(kept, self.gram[kept], axis=2)
        return replace(self, gram=gram, cross=self.cross[kept])

    def evidence(self, scales: np.ndarray, shape: np.ndarray, negligible: float) -> Evidence:
        return Evidence(self, scales, shape, negligible)


class Evidence:
    """J, its derivatives and the posterior at one choice of scale factors and kernel shape.

    Directions of the kernel with a prior signal-to-noise ratio under `negligible` are left out; each
    would move J by about half of that.
    """

    def __init__(self, data: Any, scales: np.ndarray, shape: np.ndarray, negligible: float) -> None:
        self.data, self.scales, self.shape = data, scales, shape
        self.kernel = Kernel.of(shape, data.cross.shape[1])
        self.factor, self._factor_slopes = self.kernel.factor(negligible / (scales.max() ** 2 * data.rows))
        self.rank = self.factor.shape[1]
        self.vector = (scales[:, None] * (data.cross @ self.factor)).ravel()
        self._project()

    def _project(self) -> None:
        sources, width = self.data.cross.shape
        left = (self.scales[:, None, None] * self.factor).mT
        self._half = (left @ self.data.gram.reshape(sources, width, -1)).reshape(-1, sources, width)

    @cached_property
    def matrix(self) -> np.ndarray:
        size, largest = len(self.vector), self.scales.max()
        matrix = (self._half.reshape(-1, len(self.factor)) @ (largest * self.factor)).reshape(size, size)
        if self.scales.min() < largest:
            matrix *= np.repeat(self.scales / largest, self.rank)
        matrix.flat[:: size + 1] += 1
        return matrix

    def own_blocks(self) -> np.ndarray:
        """(sources, rank, rank): the diagonal blocks of M."""
        return diagonal_blocks(self.matrix, self.rank)

    def block_row(self, source: int) -> np.ndarray:
        """The rows of M that belong to one source."""
        return self.matrix[source * self.rank : (source + 1) * self.rank]

    @cached_property
    def _cholesky(self) -> np.ndarray | None:
        triangle, failed = lapack.dpotrf(self.matrix.T, lower=1, clean=1)
        return None if failed else triangle

    @cached_property
    def value(self) -> float:
        """J less its value with no link; infinite where the scales are too large for the arithmetic."""
        if self._cholesky is None:
            return np.inf
        whitened = blas.dtrsv(self._cholesky, self.vector, lower=1)
        return float(np.log(self._cholesky.diagonal()).sum() - 0.5 * whitened @ whitened)

    @cached_property
    def mean(self) -> np.ndarray:
        """The posterior mean of x, (sources, rank)."""
        return lapack.dpotrs(self._cholesky, self.vector, lower=1)[0].reshape(-1, self.rank)

    @cached_property
    def covariance(self) -> np.ndarray:
        """The posterior covariance of x, M^-1."""
        lower = lapack.dpotri(self._cholesky, lower=1)[0]
        inverse = lower + lower.T
        inverse.flat[:: len(inverse) + 1] = lower.diagonal()
        return inverse

    @cached_property
    def taps(self) -> np.ndarray:
        """The estimate (30), (sources, width)."""
        return self.scales[:, None] * (self.mean @ self.factor.T)

    @cached_property
    def freedom(self) -> np.ndarray:
        """The degrees of freedom that each response spends."""
        return self.rank - self.covariance.diagonal().reshape(-1, self.rank).sum(axis=1)

    @cached_property
    def _residual(self) -> np.ndarray:
        """A' V^-1 y."""
        fitted = self.mean.ravel() @ self._half.reshape(len(self.vector), -1)
        return self.data.cross - fitted.reshape(self.data.cross.shape)

    def _spread(self) -> np.ndarray:
        """(sources, rank, width): the diagonal blocks of D F' A' V^-1 A."""
        return self.covariance.reshape(len(self.scales), self.rank, -1) @ self._half.transpose(1, 0, 2)

    def gradient(self) -> np.ndarray:
        """dJ by each log lambda_i, and then by the shape."""
        by_factor = np.einsum("i,irl->lr", self.scales, self._spread())
        by_factor -= (self._residual.T * self.scales) @ self.mean
        by_scales = self.freedom - (self.mean**2).sum(axis=1)
        return np.concatenate([by_scales, self._factor_slopes.reshape(3, -1) @ by_factor.ravel()])

    def curvature(self) -> np.ndarray:
        """The average information y' V^-1 V_j V^-1 V_k V^-1 y / 2, in the order of `gradient`.

        It is the mean of the observed and expected Hessians less their traces (Gilmour, Thompson and
        Cullis, 1995): never indefinite, and had for a few products with vectors.
        """
        by_shape = self.scales[:, None] ** 2 * (self._residual @ self.kernel.slopes)
        return 0.5 * self._information(by_shape.reshape(3, -1))

    def _information(self, by_shape: np.ndarray) -> np.ndarray:
        """V_j V^-1 y is A m_j: for a scale m_j holds twice its taps, and for the shape it is given."""
        sources, width = self.taps.shape
        by_scales = np.zeros((sources, sources, width))
        by_scales[np.arange(sources), np.arange(sources)] = 2 * self.taps
        moves = np.vstack([by_scales.reshape(sources, -1), by_shape])
        explained = moves @ self._half.reshape(-1, sources * width).T
        explained = blas.dtrsm(1.0, self._cholesky, explained.T, lower=1)
        total = moves @ self.data.gram.reshape(sources * width, -1) @ moves.T
        return total - explained.T @ explained


def diagonal_blocks(matrix: np.ndarray, rank: int) -> np.ndarray:
    every = np.arange(len(matrix) // rank)
    return matrix.reshape((len(every), rank) * 2)[every, :, every]
