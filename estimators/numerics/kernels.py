"""The stable spline kernel (8) and its enrichment by two poles (10), from Chiuso and Pillonetto."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import blas, lapack


def cubic_spline(points: np.ndarray) -> np.ndarray:
    """W_2 of (4): the covariance of twice integrated white noise at points of [0, 1]."""
    low, high = np.minimum.outer(points, points), np.maximum.outer(points, points)
    return low**2 * (high / 2 - low / 6)


def stable_spline(beta: float, width: int) -> np.ndarray:
    """K_2 of (8) at `width` successive lags, divided by its first entry, exp(-3 beta) / 3."""
    return 3 * cubic_spline(np.exp(-beta * np.arange(width)))


def resonance(theta: tuple[float, float], width: int) -> np.ndarray:
    """The matrix that convolves with r, the response of 1 / (1 + theta_1 / z + theta_2 / z^2) in (10)."""
    response = [0.0, 1.0]
    for _ in range(width - 1):
        response.append(-theta[0] * response[-1] - theta[1] * response[-2])
    return np.array(response)[_toeplitz_index(width)]


@cache
def _toeplitz_index(width: int) -> np.ndarray:
    lags = np.arange(width)
    return np.maximum(lags[:, None] - lags + 1, 0)


@cache
def _exponent_index(width: int) -> tuple[np.ndarray, np.ndarray]:
    """The multiples of -beta in the two terms of (8), with lags counted from 0."""
    lags = np.arange(width)
    late = np.maximum.outer(lags, lags)
    return lags[:, None] + lags + late, 3 * late


@dataclass(frozen=True)
class Kernel:
    """K of (11) with K(1, 1) = 1, and its derivatives in the shape (log beta, a, b).

    theta = (a (1 + b), b) maps the unit box onto the poles of the left half of the unit disc.
    """

    matrix: np.ndarray
    slopes: np.ndarray

    @classmethod
    def of(cls, shape: np.ndarray, width: int) -> Kernel:
        log_beta, a, b = shape.tolist()
        beta, filtering = math.exp(log_beta), resonance((a * (1 + b), b), width)
        # K_2 is a difference of exponentials, so it and its slope come from two look-ups.
        exponents, (mixed, late) = -beta * np.arange(3 * width), _exponent_index(width)
        table = np.exp(exponents) * [np.ones(3 * width), exponents]
        smooth = (1.5 * table).take(mixed, axis=1) - (0.5 * table).take(late, axis=1)
        matrix, by_beta = filtering @ smooth @ filtering.T
        # dR / dtheta_k = -z^-k R^2, so each derivative is R K shifted down k rows, plus its transpose.
        twice, slopes = filtering @ matrix, np.zeros((3, width, width))
        slopes[0] = by_beta / 2
        slopes[1, 1:] = -(1 + b) * twice[:-1]
        slopes[2, 1:] = -a * twice[:-1]
        slopes[2, 2:] -= twice[:-2]
        return cls(matrix, slopes + slopes.transpose(0, 2, 1))

    def factor(self, negligible: float) -> tuple[np.ndarray, np.ndarray]:
        """F with K = F F' up to conditional variances below `negligible`, and the derivatives of F.

        F = K[:, P] C^-T, where C C' = K[P, P] for the pivots P. The derivatives are those of a rotation of
        F, which gives the same F F'.
        """
        triangle, order, rank, _ = lapack.dpstrf(self.matrix, tol=min(negligible, 0.5), lower=1)
        pivots = order[:rank] - 1
        whiten = blas.dtrsm(1.0, triangle[:rank, :rank], np.eye(rank), lower=1)
        factor = self.matrix.take(pivots, axis=1) @ whiten.T
        free = self.slopes.take(pivots, axis=2) @ whiten.T
        return factor, free - (0.5 * factor @ whiten) @ free.take(pivots, axis=1)


def prior_draws(rng: np.random.Generator, draws: int = 100, points: int = 40) -> dict[str, np.ndarray]:
    """Figure 2: (draws, points) realisations of three priors, at the paper's beta and poles.

    `cubic` is on an even grid of [0, 1]; `stable` and `enriched` are at times 0, 1, 2, ...
    """

    def realise(covariance: np.ndarray) -> np.ndarray:
        return rng.multivariate_normal(np.zeros(points), covariance, size=draws, method="eigh")

    stable = stable_spline(0.4, points)
    return {
        "cubic": realise(cubic_spline(np.linspace(0, 1, points))),
        "stable": realise(stable),
        "enriched": realise(stable) @ resonance((1.0, 0.61), points).T,
    }
