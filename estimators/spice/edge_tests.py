"""The unit-free edge rule: refit by least squares, and drop the weakest link while its F test fails."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.linalg.lapack import dpotri, dpotrs
from scipy.special import fdtrc

from ..least_squares import EXACT, ridge_cholesky


@dataclass(frozen=True)
class EdgeTests:
    gram: np.ndarray
    """Of all signals at lags 0..K, as a matrix; `target` is a column of it."""
    target: int
    rows: int
    live: np.ndarray
    """(signals, K + 1): the taps that the model may use."""
    required: np.ndarray
    level: float

    def apply(self, optimum: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The refitted taps of the links that pass, and each link's last F statistic.

        The first pass sees only the optimum's nonzero taps, which keeps it cheap. It still counts all of a
        link's taps as degrees of freedom, since those were picked for being the best. The second pass gives
        the survivors all their taps, so that no link lives on what another one was not allowed to explain.
        """
        sizes, scores = np.abs(optimum), np.zeros(len(optimum))
        # With nearly as many taps as rows the residual is no measure of the noise.
        cut = np.sort(sizes, axis=None)[::-1][min(self.rows // 2, sizes.size - 1)]
        taps = self._eliminate((sizes > cut) | (self.live & self.required[:, None]), scores)
        whole = self.live & taps.any(axis=1, keepdims=True)
        if np.count_nonzero(taps) < np.count_nonzero(whole) <= self.rows // 2:
            taps = self._eliminate(whole, scores)
        return taps, scores

    def _eliminate(self, used: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Backward elimination from the taps `used`. Writes the F statistics into `scores`."""
        taps, links = np.zeros(used.shape), used.any(axis=1).nonzero()[0]
        if len(links) == 0:
            return taps
        factor, parameters, squares = self._refit(used)
        lower = dpotri(factor, lower=True, overwrite_c=True)[0]
        sizes, freedoms = used[links].sum(axis=1), self.live[links].sum(axis=1)
        order, rises = np.zeros(len(links), np.int64), np.zeros((len(links), len(links)))
        inverse = np.ascontiguousarray(lower + lower.T - np.diag(lower.diagonal()))
        _removal_path(
            inverse, parameters, sizes.cumsum(), sizes, freedoms, self.required[links], order, rises
        )

        # Entry k describes the model before the k-th removal.
        steps = np.arange(len(links))
        rise, spare = rises[steps, order], self.rows - sizes[order][::-1].cumsum()[::-1]
        spare = np.maximum(spare, 1)
        variance = np.maximum((squares + rise.cumsum() - rise) / spare, EXACT)
        statistics = rise / (freedoms[order] * variance)
        stays = (fdtrc(freedoms[order], spare, statistics) < self.level) | self.required[links[order]]
        scores[links[order]] = statistics
        if stays.any():
            stop = int(stays.argmax())
            kept = order[stop:]
            scores[links[kept]] = rises[stop, kept] / (freedoms[kept] * variance[stop])
            final = np.zeros_like(used)
            final[links[kept]] = used[links[kept]]
            taps[final] = self._refit(final)[1]
        return taps

    def _refit(self, used: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        columns = used.ravel().nonzero()[0]
        factor, cross = ridge_cholesky(self.gram[columns[:, None], columns]), self.gram[self.target, columns]
        parameters = dpotrs(factor, cross, lower=True)[0]
        return factor, parameters, self.gram[self.target, self.target] - cross @ parameters


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _removal_path(
    inverse: np.ndarray,
    parameters: np.ndarray,
    ends: np.ndarray,
    sizes: np.ndarray,
    freedoms: np.ndarray,
    required: np.ndarray,
    order: np.ndarray,
    rises: np.ndarray,
) -> None:
    """Remove every group, weakest first and required ones last.

    rises[k, g] = x_g' (inverse_gg)^-1 x_g is what removing group g at step k would add to the RSS. Removing
    a tap is one step of Gaussian elimination on `inverse` and `parameters`, which refits the others.
    """
    count, removed = len(parameters), np.zeros(len(parameters))
    block = np.zeros((count, count + 1))
    for step in range(len(order)):
        weakest, least = -1, 0.0
        for group in range(len(order)):
            size, first = sizes[group], ends[group] - sizes[group]
            if removed[first]:
                continue
            for i in range(size):
                block[i, size] = parameters[first + i]
                for j in range(size):
                    block[i, j] = inverse[first + i, first + j]
            for k in range(size):
                if block[k, k] > 0.0:
                    rises[step, group] += block[k, size] ** 2 / block[k, k]
                    for i in range(k + 1, size):
                        for j in range(i, size + 1):
                            block[i, j] -= block[k, i] * block[k, j] / block[k, k]
            strength = np.inf if required[group] else rises[step, group] / freedoms[group]
            if weakest < 0 or strength < least:
                weakest, least = group, strength
        order[step] = weakest
        for k in range(ends[weakest] - sizes[weakest], ends[weakest]):
            removed[k], pivot = 1.0, inverse[k]
            for i in range(count):
                if not removed[i] and pivot[k] > 0.0:
                    share, row = pivot[i] / pivot[k], inverse[i]
                    parameters[i] -= share * parameters[k]
                    for j in range(count):
                        row[j] -= share * pivot[j]
