"""The unit-free edge rule: refit by least squares, and drop the weakest link while its F test fails."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotri, dpotrs
from scipy.special import fdtrc

from estimators.numerics.compiled import IN_PLACE, compiled, index
from estimators.numerics.least_squares import EXACT, ridge_cholesky


@dataclass(frozen=True)
class EdgeTests:
    gram: np.ndarray
    """Of all signals at lags 0..K, as a matrix; `target` is a column of it."""
    sums: np.ndarray
    """Of its columns. The tests allow for the offset that centring leaves, or a slow signal would fit it."""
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
        taps, scores = np.zeros(optimum.shape), np.zeros(len(optimum))
        links = np.abs(optimum).sum(axis=1).argsort(kind="stable")
        used = self._eliminate((optimum != 0) | (self.live & self.required[:, None]), links, scores)
        whole = self.live & used.any(axis=1, keepdims=True)
        if np.count_nonzero(used) < np.count_nonzero(whole) <= most_taps(self.rows):
            used = self._eliminate(whole, links, scores)
        if len(columns := np.flatnonzero(used)):
            factor = ridge_cholesky(self.gram[columns[:, None], columns])
            taps[used] = dpotrs(factor, self.gram[self.target, columns], lower=True)[0]
        return taps, scores

    def _eliminate(self, used: np.ndarray, links: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """What backward elimination leaves of the taps `used`. Writes the F statistics into `scores`.

        Any order of `links` gives the same result; it is fastest with the weak ones first.
        """
        links, left = links[used[links].any(axis=1)], np.zeros_like(used)
        if len(links) == 0:
            return left
        owners, lags = used[links].nonzero()
        inverse, parameters, squares = self._fit_with_offset(links[owners] * used.shape[1] + lags)
        sizes, freedoms, required = np.bincount(owners), self.live[links].sum(axis=1), self.required[links]
        order, rises = np.zeros(len(links), np.int64), np.zeros((len(links), len(links)))
        block = np.zeros((used.shape[1], used.shape[1] + 1))
        ends, work = sizes.cumsum(), np.zeros((2, len(parameters)))
        _removal_path(inverse, parameters, ends, freedoms, required, block, work, order, rises)

        # Entry k describes the model before the k-th removal.
        rise = rises[np.arange(len(links)), order]
        spare = np.maximum(self.rows - 1 - sizes[order][::-1].cumsum()[::-1], 1)
        variance = np.maximum((squares + rise.cumsum() - rise) / spare, EXACT)
        statistics = rise / (freedoms[order] * variance)
        stays = (fdtrc(freedoms[order], spare, statistics) < self.level) | required[order]
        scores[links[order]] = statistics
        if stays.any():
            stop = int(stays.argmax())
            kept = order[stop:]
            scores[links[kept]] = rises[stop, kept] / (freedoms[kept] * variance[stop])
            left[links[kept]] = used[links[kept]]
        return left

    def _fit_with_offset(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The upper triangle of the inverse Gram matrix, the least-squares taps, and their RSS."""
        columns = np.append(columns, self.target)
        sums = self.sums[columns]
        gram = self.gram[columns[:, None], columns] - sums[:, None] * (sums / self.rows)
        factor, cross = ridge_cholesky(gram[:-1, :-1]), gram[-1, :-1]
        parameters = dpotrs(factor, cross, lower=True)[0]
        return (
            dpotri(factor, lower=True, overwrite_c=True)[0].T,
            parameters,
            gram[-1, -1] - cross @ parameters,
        )


def most_taps(rows: int) -> int:
    """With nearly as many taps as rows, the residual is no measure of the noise."""
    return rows // 2


@compiled(fastmath={"contract"}, **IN_PLACE)
def _removal_path(
    inverse: np.ndarray,
    parameters: np.ndarray,
    ends: np.ndarray,
    freedoms: np.ndarray,
    required: np.ndarray,
    block: np.ndarray,
    work: np.ndarray,
    order: np.ndarray,
    rises: np.ndarray,
) -> None:
    """Remove every group, weakest first and required ones last.

    rises[k, g] = x_g' (inverse_gg)^-1 x_g is what removing group g at step k would add to the RSS. Removing
    a tap is one step of Gaussian elimination on `inverse` and `parameters`, which refits the others.
    `work` starts at zero; it marks the removed taps, and holds the pivot's column.
    """
    count, removed, pivot = index(len(parameters)), work[0], work[1]
    for step in range(len(order)):
        weakest, least = -1, 0.0
        for group in range(len(order)):
            first = ends[group - 1] if group else 0
            size = ends[group] - first
            if removed[first]:
                continue
            for i in range(size):
                block[i, size] = parameters[first + i]
                for j in range(i, size):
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
        for k in range(ends[weakest - 1] if weakest else 0, ends[weakest]):
            removed[k] = 1.0
            for i in range(count):
                pivot[i] = 0.0 if removed[i] else inverse[i, k] if i < k else inverse[k, i]
            for i in range(count):
                if pivot[i] != 0.0 and inverse[k, k] > 0.0:
                    share = pivot[i] / inverse[k, k]
                    parameters[i] -= share * parameters[k]
                    for j in range(i, count):
                        inverse[i, j] -= share * pivot[j]
