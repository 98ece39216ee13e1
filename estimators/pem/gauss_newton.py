"""Damped Gauss-Newton minimisation of the mean squared prediction error."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dtrtrs

from estimators.numerics.least_squares import EXACT, ridge_cholesky

from .loops import step_down
from .predictor import Predictor

SHARES = (*(0.5**halvings for halvings in range(10)), 0.0)


@dataclass(frozen=True)
class OrderFit:
    order: int
    parameters: np.ndarray
    loss: float
    rows: int
    steps: int
    converged: bool
    """False if the last step allowed still gained more than the tolerance."""


def largest_radius(rows: int) -> float:
    """The bound on the roots of C: a time constant of a fifth of the data, but from 100 to 1000 samples."""
    return 1 - 1 / min(max(rows / 5, 100), 1000)


def minimise(predictor: Predictor, steps: int, tolerance: float) -> OrderFit:
    """Start from least-squares ARX, and stop after `steps` steps or one that gains under `tolerance`.

    The change in C is halved until C is stable and the loss falls. The other parameters, in which the
    predictor is linear, always take the whole step that goes with that change.
    """
    order, rows = predictor.order, len(predictor.rows)
    widen = largest_radius(rows) ** -np.arange(1.0, order + 1)
    parameters = np.zeros(predictor.sizes.sum())
    predictor.run(parameters)
    parameters = directions(predictor)[0]
    loss, taken = predictor.run(parameters), 0
    converged = loss <= EXACT
    while taken < steps and not converged:
        linear, change = directions(predictor)
        for share in SHARES:
            trial = parameters + linear + share * change
            if step_down(trial[-order:] * widen) and (reached := predictor.run(trial)) < loss:
                break
        else:
            converged = True
            break
        gain = 1 - reached / loss
        parameters, loss, taken = trial, reached, taken + 1
        converged = gain < tolerance or loss <= EXACT
    return OrderFit(order, parameters, max(loss, EXACT), rows, taken, converged)


def directions(predictor: Predictor) -> np.ndarray:
    """The best step with C held, and what freeing C adds to it. One factor gives both, since C is last."""
    gram, cross = predictor.normal_equations()
    factor = ridge_cholesky(gram, clean=False)
    whitened = dtrtrs(factor, cross, lower=True)[0]
    parts, order = np.zeros((2, len(cross))), predictor.order
    parts[0, :-order], parts[1, -order:] = whitened[:-order], whitened[-order:]
    return dtrtrs(factor, parts.T, lower=True, trans=True)[0].T
