"""Newton steps on the shared filter and on each link's size, decay and lead."""

from itertools import pairwise

import numpy as np

from .posterior import Posterior

LONGEST_STEP = 2.5
TOLERANCE = 0.03
"""Stop when a step promises less than this gain in log evidence."""
REMEMBERED = 3


def tune(posterior: Posterior, steps: int) -> Posterior:
    # Damping by the prior's diagonal holds back the parameters that the data say least about.
    restraint, damping = np.diag(posterior.selection.prior_precision.diagonal()), 0.3
    history = []
    for _ in range(steps):
        gradient, hessian = posterior.derivatives
        history.append((posterior.parameters, gradient))
        for (start, before), (end, after) in pairwise(history[-REMEMBERED - 1 :]):
            hessian = _secant_update(hessian, end - start, after - before)
        for _ in range(6):
            step = -np.linalg.solve(hessian + damping * restraint, gradient)
            if -gradient @ step / 2 < TOLERANCE:
                return posterior
            trial = posterior.moved(step * min(1.0, LONGEST_STEP / np.abs(step).max()))
            if trial and trial.cost < posterior.cost:
                break
            damping = 6 * damping + 1
        else:
            return posterior
        posterior, damping = trial, damping / 3
    return posterior


def _secant_update(hessian: np.ndarray, shift: np.ndarray, change: np.ndarray) -> np.ndarray:
    """BFGS with Powell's damping. Average information alone overrates the curvature along valleys."""
    pushed = hessian @ shift
    expected = shift @ pushed
    if change @ shift < 0.2 * expected:
        blend = 0.8 * expected / (expected - change @ shift)
        change = blend * change + (1 - blend) * pushed
    return hessian - np.outer(pushed, pushed) / expected + np.outer(change, change) / (change @ shift)
