"""Newton's method in a box, for a few parameters and an objective that is dear to evaluate."""

from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

MAX_STEPS = 60
MAX_HALVINGS = 5


class Point(Protocol):
    """An objective at one place. The derivatives are asked for only where a step is accepted."""

    @property
    def value(self) -> float: ...

    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient, and a positive semi-definite guess at the Hessian."""


P = TypeVar("P", bound=Point)


def minimise(
    evaluate: Callable[[np.ndarray], P], start: np.ndarray, limits: np.ndarray, tolerance: float
) -> P:
    """Descend until a step promises less than `tolerance`.

    `limits` has three rows: the lower bounds, the upper bounds, and how far one step may move.
    """
    low, high, reach = limits
    place = np.clip(start, low, high)
    point, last = evaluate(place), None
    for _ in range(MAX_STEPS):
        gradient, hessian = point.derivatives()
        if last is not None:
            hessian = _secant(hessian, place - last[0], gradient - last[1])
        step = _box_step(gradient, hessian, np.maximum(low - place, -reach), np.minimum(high - place, reach))
        for _ in range(MAX_HALVINGS):
            if -(gradient + hessian @ step / 2) @ step < tolerance:
                return point
            if (trial := evaluate(place + step)).value < point.value:
                break
            step /= 3
        else:
            break
        last, place, point = (place, gradient), place + step, trial
    return point


def _secant(hessian: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    """One damped BFGS update, so that the guess has the curvature that was seen along the last step."""
    expected = hessian @ step
    guessed, seen = step @ expected, step @ change
    if guessed <= 0:
        return hessian
    share = 1.0 if seen >= 0.2 * guessed else 0.8 * guessed / (guessed - seen)
    change = share * change + (1 - share) * expected
    return hessian - np.outer(expected, expected) / guessed + np.outer(change, change) / (step @ change)


def _box_step(gradient: np.ndarray, hessian: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Minimise the quadratic model, holding each coordinate at the first bound that it meets."""
    values, vectors = np.linalg.eigh(hessian)
    hessian = (vectors * np.maximum(values, 1e-8 * max(values[-1], 1.0))) @ vectors.T
    step = np.zeros_like(gradient)
    free = np.where(gradient > 0, low < 0, high > 0)
    while free.any():
        move = np.linalg.solve(hessian[free][:, free], -(gradient + hessian @ step)[free])
        room = np.where(move > 0, (high - step)[free], (low - step)[free])
        share = np.divide(room, move, out=np.ones_like(move), where=move != 0)
        if share.min() >= 1:
            step[free] += move
            break
        step[free] += share.min() * move
        free[np.flatnonzero(free)[share.argmin()]] = False
    return step
