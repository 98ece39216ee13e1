"""The shared filter and each link's size, decay and lead, at the mode of their posterior."""

import numpy as np

from estimators.numerics.optimiser import Minimum, minimise

from .kernel import Links
from .posterior import FILTER, HIGHEST, LOWEST, Posterior
from .prior import FILTER_SPREADS
from .products import Products

LONGEST_STEP = 2.5
TOLERANCE = 0.03
"""Stop when a step promises less than this gain in log evidence."""
REMEMBERED = 3
"""Average information alone overrates the curvature along valleys, so the last steps correct it."""
DAMPING = 0.1
"""A share of the prior's diagonal, which holds back the parameters that the data say least about."""


class _Point:
    def __init__(self, start: Posterior, place: np.ndarray) -> None:
        moved = start.moved(step) if (step := place - start.parameters).any() else start
        self.posterior, self.value = moved or start, moved.cost if moved else np.inf

    def gradient(self) -> np.ndarray:
        return self.posterior.derivatives[0]

    def curvature(self) -> np.ndarray:
        restraint = np.diag(self.posterior.selection.prior_precision.diagonal())
        return self.posterior.derivatives[1] + DAMPING * restraint


def tune(posterior: Posterior, steps: int) -> Minimum[Posterior]:
    free, count = np.full(FILTER, np.inf), len(posterior.onsets)
    low, high = np.append(-free, LOWEST.repeat(count)), np.append(free, HIGHEST.repeat(count))
    limits = np.array([low, high, np.full(len(low), np.inf)])
    found = minimise(
        lambda place: _Point(posterior, place),
        posterior.parameters,
        limits,
        TOLERANCE,
        steps=steps,
        memory=REMEMBERED,
        longest=LONGEST_STEP,
    )
    return Minimum(found.point.posterior, found.converged)


def retuning_gain(products: Products, coefficients: np.ndarray, links: Links) -> float:
    """What tuning would add to the log evidence of these links, by one Newton step."""
    if not links:
        return float(((coefficients / FILTER_SPREADS) ** 2).sum() / 2)
    gradient, hessian = Posterior.of(products, coefficients, links).derivatives
    return float(gradient @ np.linalg.solve(hessian, gradient) / 2)
