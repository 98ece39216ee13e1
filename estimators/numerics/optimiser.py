"""A quasi-Newton method in a box, for a few parameters and an objective that is dear to evaluate.

Starting from a good guess at the Hessian, it needs about two thirds of the evaluations of L-BFGS-B on J.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import lapack

MAX_STEPS = 100
MAX_RETREATS = 5


class Point(Protocol):
    """An objective at one place. The gradient is asked for only where a step is accepted."""

    value: float
    """Infinite at a place that is not allowed."""

    def gradient(self) -> np.ndarray: ...

    def curvature(self) -> np.ndarray:
        """A guess at the Hessian."""


class Minimum[T](NamedTuple):
    point: T
    converged: bool
    """False if the steps ran out, or if none went downhill although it promised a gain."""


def minimise[P: Point](
    evaluate: Callable[[np.ndarray], P],
    start: np.ndarray,
    limits: np.ndarray,
    tolerance: float,
    *,
    steps: int = MAX_STEPS,
    memory: int | None = None,
    longest: float = np.inf,
) -> Minimum[P]:
    """Descend until a step promises less than `tolerance`, for at most `steps` steps.

    `limits` has three rows: the lower bounds, the upper bounds, and how far one step may move each
    coordinate. A step that moves any by more than `longest` is shortened as a whole, which keeps it in a
    narrow valley. By default the first guess at the Hessian is corrected by every step. Where a guess is
    cheap, give a `memory`: each point's own guess is then corrected by that many of the last steps.
    """
    low, high, reach = limits
    place = np.clip(start, low, high)
    point = evaluate(place)
    gradient, hessian = point.gradient(), _definite(point.curvature())
    secants: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=memory)
    for taken in range(1, steps + 1):
        step = _box_step(gradient, hessian, np.maximum(low - place, -reach), np.minimum(high - place, reach))
        step /= max(1.0, np.abs(step).max() / longest)
        for _ in range(MAX_RETREATS):
            if -(gradient + hessian @ step / 2) @ step < tolerance:
                return Minimum(point, True)
            if (trial := evaluate(place + step)).value < point.value:
                break
            step /= 3
        else:
            break
        place, point, earlier = place + step, trial, gradient
        if taken == steps:
            break
        gradient = point.gradient()
        secants.append((step, gradient - earlier))
        if memory is None:
            hessian = _updated(hessian, *secants.pop())
        else:
            hessian = point.curvature()
            for secant in secants:
                hessian = _updated(hessian, *secant)
    return Minimum(point, False)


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
