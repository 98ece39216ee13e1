"""The hyperprior: what links into one signal say about each other. It is the same in any units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from .kernel import POLES, ZEROS

FILTER_SPREADS = np.concatenate([0.7 * 0.55 ** np.arange(POLES), 0.4 * 0.5 ** np.arange(ZEROS)])
"""Prior standard deviations of the shared filter's coefficients."""
TAILS = 5.0
"""Degrees of freedom of a link's scatter: one may be quite unlike the others."""
SMALLEST_SIZE = 5.0
"""A link explains at least about this many noise variances over the whole record, or it is no link."""
FIRST_LINK = 0.2
"""In place of the prior's 1/2: many signals have no source, and a lone link has the kernel to itself."""
HIGHEST_ODDS = 0.5
"""Without a cap, doubtful links from correlated signals would raise each other's odds until all were in."""


@dataclass(frozen=True)
class Family:
    """Values that scatter as Student's t about a common centre, which is itself Gaussian about `mean`."""

    mean: float
    centre_spread: float
    spread: float
    own_spread: float
    """The target's own past may differ more from the rest."""

    def _variances(self, own: np.ndarray) -> np.ndarray:
        return np.where(own, self.own_spread, self.spread) ** 2

    def precision(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Of the Gaussian that touches the prior at these values: Student's t is a mixture of scales."""
        variances, centre = self._variances(own), self.predict(values.tolist(), own, False)[0]
        variances = (TAILS * variances + (values - centre) ** 2) / (TAILS + 1)
        return np.linalg.inv(np.diag(variances) + self.centre_spread**2)

    def predict(self, values: list[float], own: np.ndarray, for_own: bool) -> tuple[float, float]:
        """Mean and standard deviation of one more value."""
        weights = 1 / self._variances(own)
        total = weights.sum() + self.centre_spread**-2
        centre = (weights @ values + self.mean * self.centre_spread**-2) / total
        return centre, (1 / total + (self.own_spread if for_own else self.spread) ** 2) ** 0.5


SIZES = Family(mean=0.0, centre_spread=3.0, spread=0.8, own_spread=3.0)
DECAYS = Family(mean=-0.7, centre_spread=1.0, spread=0.25, own_spread=0.4)
LEADS = Family(mean=1.0, centre_spread=1.5, spread=0.3, own_spread=0.5)


def joint_prior(shapes: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and precision of the filter and of the links' sizes, decays and leads, near these `shapes`."""
    families = (SIZES, DECAYS, LEADS)
    mean = np.concatenate([np.zeros(len(FILTER_SPREADS)), np.repeat([f.mean for f in families], len(own))])
    blocks = (family.precision(values, own) for family, values in zip(families, shapes, strict=True))
    return mean, block_diag(np.diag(FILTER_SPREADS**-2), *blocks)


def log_student(values: np.ndarray, mean: float, spread: float) -> np.ndarray:
    """Up to a constant."""
    return -(TAILS + 1) / 2 * np.log1p(((values - mean) / spread) ** 2 / TAILS)


def log_onsets(first: int, count: int, others: list[int], own: bool) -> np.ndarray:
    """Over onsets first, first + 1, ...: a lump on acting at once, learnt from the other links' onsets."""
    onsets = first + np.arange(count)
    prompt = onsets <= 1
    share = 0.95 if own else (sum(onset <= 1 for onset in others) + 1) / (len(others) + 1.5)
    late = np.where(prompt, 0.0, 1 / (onsets + 4.0))
    return np.log(np.where(prompt, share / prompt.sum(), (1 - share) * late / (late.sum() or 1.0)))


def log_odds(present: int, candidates: int) -> float:
    """Of one more link beside `present` others, when the share of links has a Beta(1/2, 4) prior."""
    odds = (present + 0.5 if present else FIRST_LINK) / (candidates - 1 - present + 4)
    return float(np.log(min(odds, HIGHEST_ODDS)))


def beyond(log_factor: Any, toll: float) -> Any:
    """Evidence for a link counts only beyond the toll, and evidence against it counts in full."""
    return np.logaddexp(0.0, log_factor - toll) - np.logaddexp(0.0, -log_factor) if toll else log_factor
