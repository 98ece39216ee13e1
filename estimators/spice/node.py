"""From the Gram matrix that all nodes share to the model of one."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from estimators.models.model import Model
from estimators.numerics.least_squares import EXACT, ridge_cholesky

from .edge_tests import EdgeTests, most_taps
from .sqrt_lasso import sqrt_lasso


@dataclass(frozen=True)
class Moments:
    """All that SPICE needs of the data."""

    gram: np.ndarray
    """Of the centred and scaled signals, as [signal, lag, signal, lag]."""
    sums: np.ndarray
    """Over the same rows, as [signal, lag]."""
    rows: int
    means: np.ndarray
    scales: np.ndarray
    names: tuple[str, ...]
    sample_time: float | None
    time_unit: str | None = None


class Node:
    """One target. `live` (signals, lags + 1) marks the taps it may use; `required` links go unpenalised."""

    def __init__(self, moments: Moments, target: int, live: np.ndarray, required: np.ndarray) -> None:
        self.moments, self.target, self.required = moments, target, required
        self.gram, self.column = moments.gram.reshape(live.size, live.size), target * live.shape[1]
        self.live = live & (self.gram.diagonal() > EXACT).reshape(live.shape)

    def optimum(self, tested: bool, start: np.ndarray | None = None) -> np.ndarray:
        """Minimise |w - A theta| + sum_k |a_k| / sqrt(N) * |theta_k|, on the scaled signals.

        If the taps are to be `tested`, stop short of an optimum that has too many for that.
        """
        most = most_taps(self.moments.rows) if tested else np.inf
        weights = np.sqrt(np.where(self.live.ravel(), self.gram.diagonal(), np.inf) / self.moments.rows)
        if self.live[self.required].any():
            return self._with_free_taps(weights, most).reshape(self.live.shape)
        taps = sqrt_lasso(self.gram, self.column, weights, None if start is None else start.ravel(), most)
        return taps.reshape(self.live.shape)

    def _with_free_taps(self, weights: np.ndarray, most: float) -> np.ndarray:
        """Unpenalised taps are projected out, and then fitted to what the others leave."""
        free = (self.live & self.required[:, None]).ravel()
        factor = ridge_cholesky(self.gram[np.ix_(free, free)])
        inside = solve_triangular(factor, self.gram[free], lower=True)
        outside = self.gram - inside.T @ inside
        outside.flags.writeable = False  # like every other Gram matrix, so that numba compiles once
        spent = outside.diagonal() <= 1e-9 * self.gram.diagonal()
        weights[free | spent] = np.inf
        taps = np.zeros(len(free))
        if not spent[self.column]:
            taps = sqrt_lasso(outside, self.column, weights, None, most)
        taps[free] = solve_triangular(factor.T, inside[:, self.column] - inside @ taps)
        return taps

    def model(self, optimum: np.ndarray, threshold: float | None, level: float) -> Model:
        """Apply an edge rule: by default F tests, each at `level`, or a cut on taps in the user's units."""
        moments = self.moments
        units = (moments.scales[self.target] / moments.scales)[:, None]
        if threshold is None:
            tests = EdgeTests(
                self.gram,
                moments.sums.ravel(),
                self.column,
                moments.rows,
                self.live,
                self.required,
                level,
            )
            taps, scores = tests.apply(optimum)
        else:
            sizes = np.abs(optimum * units)
            taps, scores = optimum * ((sizes >= threshold) | self.required[:, None]), sizes.max(axis=1)
        return Model(
            taps * units,
            self.target,
            moments.means,
            moments.names,
            scores=scores,
            noise_variance=self._mean_square(taps) * moments.scales[self.target] ** 2,
            sample_time=moments.sample_time,
            time_unit=moments.time_unit,
            method="SPICE",
        )

    def _mean_square(self, taps: np.ndarray) -> float:
        error = -taps.ravel()
        error[self.column] = 1.0
        used = error.nonzero()[0]
        squares = error[used] @ self.gram[used[:, None], used] @ error[used]
        return max(squares / max(self.moments.rows, 1), 0.0)
