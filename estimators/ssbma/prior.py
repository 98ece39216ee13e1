"""The hyperprior: what links into one signal say about each other. It is the same in any units."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from .kernel import POLES, ZEROS

import os, json
P = dict(order=4, pole_sd=0.7, pole_fall=0.55, sm=0.0, sc=3.0, sl=0.8, so=3.0, dm=-0.7, dc=1.0, dl=0.25, do=0.4, floor=10., inb=4., ina=1., lags=40, early=1, R=12, nu=2., slack=3., bl=5, bf=.5, bm=1., tails=5., temper=1.0, d0=1., d1=0.5, rounds=2, tol=0.03, steps=15, bfgs=3, zeros=3, zero_sd=.4, zero_fall=.5, lm=1., lc=1.5, ll=0.3, lo=.5)
P.update(json.loads(os.environ.get("P", "{}")))

FILTER_SPREADS = np.concatenate([P["pole_sd"] * P["pole_fall"] ** np.arange(POLES), P["zero_sd"] * P["zero_fall"] ** np.arange(ZEROS)])
"""Prior standard deviations of the shared filter's coefficients."""
TAILS = P["tails"]
"""Degrees of freedom of a new link's prior: it may be quite unlike the others."""
SMALLEST_SIZE = P["floor"]
"""A link explains at least about this many noise variances over the whole record, or it is no link."""


@dataclass(frozen=True)
class Family:
    """Values that scatter about a common centre, which is itself Gaussian about `mean`."""

    mean: float
    centre_spread: float
    spread: float
    own_spread: float
    """The target's own past may differ more from the rest."""

    def _variances(self, own: np.ndarray) -> np.ndarray:
        return np.where(own, self.own_spread, self.spread) ** 2

    def precision(self, own: np.ndarray) -> np.ndarray:
        return np.linalg.inv(np.diag(self._variances(own)) + self.centre_spread**2)

    def predict(self, values: list[float], own: np.ndarray, for_own: bool) -> tuple[float, float]:
        """Mean and standard deviation of one more value."""
        weights = 1 / self._variances(own)
        total = weights.sum() + self.centre_spread**-2
        centre = (weights @ values + self.mean * self.centre_spread**-2) / total
        return centre, (1 / total + (self.own_spread if for_own else self.spread) ** 2) ** 0.5


SIZES = Family(P["sm"], P["sc"], P["sl"], P["so"])
LEADS = Family(P["lm"], P["lc"], P["ll"], P["lo"])
DECAYS = Family(P["dm"], P["dc"], P["dl"], P["do"])


def joint_prior(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and precision of the filter's coefficients and the links' sizes, decays and leads."""
    families = (SIZES, DECAYS, LEADS)
    mean = np.concatenate([np.zeros(len(FILTER_SPREADS)), np.repeat([f.mean for f in families], len(own))])
    return mean, block_diag(np.diag(FILTER_SPREADS**-2), *(family.precision(own) for family in families))


def log_student(values: np.ndarray, mean: float, spread: float) -> np.ndarray:
    """Up to a constant."""
    return -(TAILS + 1) / 2 * np.log1p(((values - mean) / spread) ** 2 / TAILS)


def log_onsets(first: int, count: int, others: list[int], own: bool) -> np.ndarray:
    """Over onsets first, first + 1, ...: a lump on acting at once, learnt from the other links' onsets."""
    onsets = first + np.arange(count)
    prompt = onsets <= 1
    share = 0.95 if own else (sum(onset <= 1 for onset in others) + P["d0"]) / (len(others) + P["d0"] + P["d1"])
    late = np.where(prompt, 0.0, 1 / (onsets + 4.0))
    return np.log(np.where(prompt, share / prompt.sum(), (1 - share) * late / (late.sum() or 1.0)))


def log_odds(present: int, candidates: int) -> float:
    """Of one more link beside `present` others, when the share of links has a beta prior."""
    return float(np.log((present + P["ina"]) / (candidates - 1 - present + P["inb"])))
