"""The exact square-root lasso from a Gram matrix.

Coordinate descent guesses which taps are nonzero, and their signs. The optimum for that guess has a closed
form, which is accepted only if it meets the optimality conditions. Failing that, the homotopy finds it.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf

from estimators.numerics.compiled import IN_PLACE, compiled

from .homotopy import DEPENDENT, Segment, follow_path

SWEEPS = (12, 50, 200)
"""Of descent before each guess."""
SMALL = 100
"""Under this many columns a sweep costs far less than a wrong guess, so there are ten times as many."""
TOLERANCE = 1e-3
"""Descent ends early once every step is under this share of its threshold."""
CORRECTIONS = 6


def sqrt_lasso(
    gram: np.ndarray, target: int, weights: np.ndarray, start: np.ndarray | None = None, most: float = np.inf
) -> np.ndarray:
    """Minimise |a_target - A x| + sum_j weights[j] |x_j|, where gram = A'A.

    An infinite weight leaves its column out, as the target's must. Where the optimum has over `most` taps,
    the result is the point of the lasso's path at which one more than that would enter.
    """
    x = np.zeros(len(gram)) if start is None else np.where(np.isfinite(weights), start, 0.0)
    effort = 10 if len(gram) < SMALL else 1
    for sweeps in SWEEPS:
        _descend(gram, target, weights, x, _correlations(gram, target, x), effort * sweeps)
        if np.count_nonzero(x) > 1.5 * most:
            break
        if (optimum := _finish(gram, target, weights, np.sign(x))) is not None:
            if np.count_nonzero(optimum) <= most:
                return optimum
            break
    return follow_path(gram, target, weights, most)


def _finish(gram: np.ndarray, target: int, weights: np.ndarray, signs: np.ndarray) -> np.ndarray | None:
    """The optimum, if a few primal-dual active-set steps reach it from these signs."""
    energy, mistakes = gram[target, target], np.inf
    for _ in range(CORRECTIONS):
        x, sigma = np.zeros(len(gram)), np.sqrt(energy)
        if len(active := signs.nonzero()[0]):
            block = gram[active[:, None], active]
            factor, failed = dpotrf(block.T, lower=True, clean=False)
            if failed or (factor.diagonal() ** 2 <= DEPENDENT * block.diagonal()).any():
                return None
            segment = Segment(factor, gram[target, active], weights[active] * signs[active], energy)
            # At a zero residual the conditions below hold for any interpolant, and prove nothing.
            if not 0 < (sigma := segment.root) < np.inf:
                return None
            x[active] = segment.at(sigma)
        correlations = _correlations(gram, target, x)
        leaving = x * signs < 0
        joining = (np.abs(correlations) > (1 + 1e-10) * sigma * weights) & (signs == 0)
        previous, mistakes = mistakes, int(np.count_nonzero(leaving | joining))
        if mistakes == 0:
            return x
        if mistakes > previous:
            return None
        signs[leaving], signs[joining] = 0.0, np.sign(correlations[joining])
    return None


def _correlations(gram: np.ndarray, target: int, x: np.ndarray) -> np.ndarray:
    """A' (a_target - A x), from the rows of the nonzero taps alone."""
    correlations = gram[target].copy()
    _subtract_rows(correlations, gram, x)
    return correlations


@compiled(**IN_PLACE)
def _subtract_rows(vector: np.ndarray, gram: np.ndarray, x: np.ndarray) -> None:
    for j in range(len(x)):
        tap = x[j]
        if tap != 0.0:
            for i in range(len(x)):
                vector[i] -= tap * gram[j, i]


@compiled(fastmath={"contract"}, **IN_PLACE)
def _descend(
    gram: np.ndarray,
    target: int,
    weights: np.ndarray,
    x: np.ndarray,
    correlations: np.ndarray,
    sweeps: int,
) -> None:
    """Alternate a sweep of the lasso at thresholds sigma * weights with sigma = the residual norm."""
    for _ in range(sweeps):
        squares = correlations[target]
        for j in range(len(x)):
            squares -= x[j] * correlations[j]
        if squares <= 0.0:
            return
        sigma, settled = squares**0.5, True
        for j in range(len(x)):
            threshold, energy = sigma * weights[j], gram[j, j]
            pull = correlations[j] + energy * x[j]
            tap = 0.0
            if abs(pull) > threshold:
                tap = (pull - threshold if pull > 0 else pull + threshold) / energy
            step = tap - x[j]
            if step != 0.0:
                x[j] = tap
                settled = settled and abs(step) * energy < TOLERANCE * threshold
                for i in range(len(x)):
                    correlations[i] -= step * gram[j, i]
        if settled:
            return
