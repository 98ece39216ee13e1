"""How much noise each cell's equation has: a level that changes slowly, and rare shocks."""

from typing import NamedTuple

import numpy as np

from estimators.numerics.compiled import compiled

SHOCK = 4.3
"""Errors are Gaussian up to this many standard deviations, and have a power law's tail beyond."""
TAIL = 3.0
BANDWIDTHS = (3.0, 8.0, 25.0, 80.0)
POOLINGS = (0.0, 0.7, 1.0)
"""The share of a signal's local noise level that is read from all signals."""
LOG_ODDS = -12.0
"""Of each kind of changing level, against a steady one."""
QUIETEST = 1e-3
"""No stretch is taken to have less than this share of the mean noise variance."""
HEAVIEST = 2.0
"""No row counts more than this many typical ones. A signal that is saturated or shut down is quiet because
it has stopped following its sources, and those rows would outvote all the others."""
LEAST_VARIANCE = 1e-12
GAUSSIAN_ROOT = 0.822
"""The mean of |z| ** 0.5."""


class Noise(NamedTuple):
    variances: np.ndarray
    changing: np.ndarray
    """The signals whose variance changes."""
    calm: np.ndarray
    """Variances that ignore short bursts, so that a run of wild readings cannot excuse itself."""


@compiled(fastmath=True)
def surprise(square: float) -> float:
    """The negative log density of an error, from its square in noise variances."""
    return square / 2 if square < SHOCK**2 else SHOCK**2 / 2 + TAIL / 2 * np.log(square / SHOCK**2)


def shock_weights(squares: np.ndarray) -> np.ndarray:
    """A shock counts in least squares as an error at the edge of the Gaussian part would."""
    return SHOCK**2 / np.fmax(squares, SHOCK**2)


def noise_levels(errors: np.ndarray, floors: np.ndarray) -> Noise:
    """From (rows, signals) one-step errors, which are NaN where there is none.

    A row's level is a weighted mean of its neighbours' squared errors, without its own. So the likelihood
    of the errors is a fair score for the bandwidth, and for how far to pool the signals.
    """
    seen, squares = ~np.isnan(errors), np.nan_to_num(errors) ** 2
    counts, floors = np.maximum(seen.sum(axis=0), 1), floors + LEAST_VARIANCE
    steady = np.maximum(squares.sum(axis=0) / counts, floors)
    for _ in range(6):
        steady = np.maximum(np.minimum(squares, SHOCK**2 * steady).sum(axis=0) / counts, floors)
    squares, floors = squares / steady, np.maximum(floors / steady, QUIETEST)
    noisy, roots = floors < 1, np.sqrt(np.sqrt(squares))
    levels, changing = np.ones(errors.shape), np.zeros(len(steady), bool)
    best = _cost(squares, levels, seen) + LOG_ODDS
    for bandwidth in BANDWIDTHS if noisy.any() else ():
        calm = _robust_levels(roots, seen, bandwidth)
        local = _local_means(np.minimum(squares, SHOCK**2 * np.maximum(calm, floors)), seen, bandwidth)
        pooled = local[:, noisy].mean(axis=1, keepdims=True)
        for share in POOLINGS if noisy.sum() > 1 else POOLINGS[:1]:
            trial = np.maximum(local + share * (pooled - local), floors)
            cost = _cost(squares, trial, seen)
            better = noisy & (cost < best)
            levels[:, better], best[better] = trial[:, better], cost[better]
            changing |= better
    floors = np.maximum(floors, np.median(levels, axis=0) / HEAVIEST)
    levels = np.maximum(levels, floors)
    calm = np.maximum(2 * _robust_levels(roots, seen, BANDWIDTHS[2]), floors) if changing.any() else levels
    return Noise(levels * steady, changing, np.where(changing, np.minimum(levels, calm), 1.0) * steady)


def _robust_levels(roots: np.ndarray, seen: np.ndarray, bandwidth: float) -> np.ndarray:
    """From the mean root of the errors' sizes, which a few wild neighbours hardly raise."""
    return (_local_means(roots, seen, bandwidth) / GAUSSIAN_ROOT) ** 4


@compiled(fastmath=True)
def _local_means(squares: np.ndarray, seen: np.ndarray, bandwidth: float) -> np.ndarray:
    """With weights that fall exponentially on both sides, and a little weight on the steady level of 1."""
    rows, count = squares.shape
    sums, weights = np.full((rows, count), QUIETEST), np.full((rows, count), QUIETEST)
    fall = np.exp(-1 / bandwidth)
    for first, step in ((0, 1), (rows - 1, -1)):
        total, weight = np.zeros(count), np.zeros(count)
        for t in range(first, first + step * rows, step):
            for i in range(count):
                sums[t, i] += total[i]
                weights[t, i] += weight[i]
                total[i] = fall * total[i] + squares[t, i] + 1e-30
                weight[i] = fall * weight[i] + seen[t, i] + 1e-30
    return sums / weights


@compiled(fastmath=True)
def _cost(squares: np.ndarray, levels: np.ndarray, seen: np.ndarray) -> np.ndarray:
    rows, count = squares.shape
    cost, product = np.zeros(count), np.ones(count)
    for t in range(rows):
        for i in range(count):
            if seen[t, i]:
                cost[i] += surprise(squares[t, i] / levels[t, i])
                product[i] *= levels[t, i]
        if t % 8 == 7 or t == rows - 1:  # one logarithm for several rows
            for i in range(count):
                cost[i] += np.log(product[i]) / 2
                product[i] = 1.0
    return cost
