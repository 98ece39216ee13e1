"""A quasi-Newton method in a box, for a few parameters and an objective that is dear to evaluate.

Starting from a good guess at the Hessian, it needs about two thirds of the evaluations of L-BFGS-B on J.
"""

from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np
from scipy.linalg import lapack

MAX_STEPS = 100
MAX_RETREATS = 5


class Point(Protocol):
    """An objective at one place. The gradient is asked for only where a step is accepted."""

    value: float

    def gradient(self) -> np.ndarray: ...

    def curvature(self) -> np.ndarray:
        """A guess at the Hessian, asked for only at the start."""


P = TypeVar("P", bound=Point)


def minimise(
    evaluate: Callable[[np.ndarray], P], start: np.ndarray, limits: np.ndarray, tolerance: float
) -> P:
    """Descend until a step promises less than `tolerance`.

    `limits` has three rows: the lower bounds, the upper bounds, and how far one step may move.
    """
    low, high, reach = limits
    place = np.clip(start, low, high)
    point = evaluate(place)
    gradient, hessian = point.gradient(), _definite(point.curvature())
    for _ in range(MAX_STEPS):
        step = _box_step(gradient, hessian, np.maximum(low - place, -reach), np.minimum(high - place, reach))
        for _ in range(MAX_RETREATS):
            if -(gradient + hessian @ step / 2) @ step < tolerance:
                return point
            if (trial := evaluate(place + step)).value < point.value:
                break
            step /= 3
        else:
            break
        place, point, earlier = place + step, trial, gradient
        gradient = point.gradient()
        hessian = _updated(hessian, step, gradient - earlier)
    return point


def _definite(hessian: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(hessian)
    return (vectors * np.maximum(values, 1e-10 * max(values[-1], 1e4))) @ vectors.T


def _updated(hessian: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    """BFGS with Powell's damping, after shrinking a guess that was too stiff: BFGS is slow to unlearn one."""
    seen = step @ change
    hessian = hessian * min(max(seen / (step @ hessian @ step), 0.6), 1.0)
    expected = hessian @ step
    guessed = step @ expected
    share = 1.0 if seen >= 0.2 * guessed else 0.8 * guessed / (guessed - seen)
    change = share * change + (1 - share) * expected
    return hessian - expected[:, None] * (expected / guessed) + change[:, None] * (change / (step @ change))


def _box_step(gradient: np.ndarray, hessian: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Minimise the quadratic model, holding each coordinate at the first bound that it meets."""
    step = np.zeros(len(gradient))
    free = np.where(gradient > 0, low < 0, high > 0).nonzero()[0]
    while len(free):
        pull = -(gradient + hessian @ step)[free]
        _, move, indefinite = lapack.dposv(hessian.take(free, axis=0).take(free, axis=1), pull)
        room = np.where(move > 0, high[free], low[free]) - step[free]
        blocked = (abs(move) > abs(room)).nonzero()[0]
        if indefinite or not len(blocked):
            step[free] += 0 if indefinite else move
            break
        shares = room[blocked] / move[blocked]
        step[free] += shares.min() * move
        free = free[free != free[blocked[shares.argmin()]]]
    return step
