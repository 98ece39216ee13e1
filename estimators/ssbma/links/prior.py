"""The hyperprior: what links into one signal say about each other. It is the same in any units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log
from operator import truediv
from typing import Any, NamedTuple

import numpy as np

from estimators.numerics.compiled import compiled

from .kernel import POLES, ZEROS, Links

FILTER_SPREADS = np.concatenate([0.7 * 0.55 ** np.arange(POLES), 0.4 * 0.5 ** np.arange(ZEROS)])
"""Prior standard deviations of the shared filter's coefficients."""
TAILS = 5
"""Degrees of freedom of a link's scatter: one may be quite unlike the others."""
SMALLEST_SIZE = 5.0
"""A link explains at least about this many noise variances over the whole record, or it is no link."""
DECAY_GRID = (-1.3, 0.0, 1.3)
"""Where a link's decay is summed out, in standard deviations of its prior."""
FIRST_LINK, SECOND_LINK = 0.2, 1.5
"""The least and the most that stand for the prior's 1/2 in a first link's odds. The least is low since many
signals have no source, and a lone link has the kernel to itself."""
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

    def _variances(self, own: list[bool]) -> list[float]:
        return [(self.own_spread if mine else self.spread) ** 2 for mine in own]

    def precision(self, values: np.ndarray, own: list[bool]) -> np.ndarray:
        """Of the Gaussian that touches the prior at these values: Student's t is a mixture of scales."""
        centre = self.predict(values.tolist(), own, False)[0]
        weights = (TAILS + 1) / (TAILS * np.array(self._variances(own)) + (values - centre) ** 2)
        return np.diag(weights) - np.outer(weights, weights) / (weights.sum() + self.centre_spread**-2)

    def predict(self, values: list[float], own: list[bool], for_own: bool) -> tuple[float, float]:
        """Mean and standard deviation of one more value."""
        variances = [self.centre_spread**2, *self._variances(own)]
        total = sum(1 / variance for variance in variances)
        centre = sum(map(truediv, [self.mean, *values], variances, strict=True)) / total
        return centre, (1 / total + self._variances([for_own])[0]) ** 0.5


SIZES = Family(mean=0.0, centre_spread=3.0, spread=0.8, own_spread=3.0)
DECAYS = Family(mean=-0.7, centre_spread=1.0, spread=0.25, own_spread=0.4)
LEADS = Family(mean=1.0, centre_spread=1.5, spread=0.3, own_spread=0.5)


def joint_prior(shapes: np.ndarray, own: list[bool]) -> tuple[np.ndarray, np.ndarray]:
    """Mean and precision of the filter and of the links' sizes, decays and leads, near these `shapes`."""
    families = (SIZES, DECAYS, LEADS)
    mean = np.concatenate([np.zeros(len(FILTER_SPREADS)), np.repeat([f.mean for f in families], len(own))])
    precision = np.diag(np.append(FILTER_SPREADS**-2, np.zeros(shapes.size)))
    for start, family, values in zip(
        range(POLES + ZEROS, len(mean), len(own)), families, shapes, strict=True
    ):
        precision[start : start + len(own), start : start + len(own)] = family.precision(values, own)
    return mean, precision


class Expectation(NamedTuple):
    """The prior of one more link, given the others."""

    size: tuple[float, float]
    """Centre and spread."""
    decays: np.ndarray
    decay_weights: np.ndarray
    lead: float
    prompt: float
    """The probability that it has no dead time."""

    @classmethod
    def beside(cls, links: Links, target: int, for_own: bool) -> Expectation:
        own = [source == target for source in links]
        size, decay, lead = (
            family.predict([link[part] for link in links.values()], own, for_own)
            for part, family in enumerate((SIZES, DECAYS, LEADS), 1)
        )
        decays = [min(max(decay[0] + decay[1] * step, -4.0), 2.0) for step in DECAY_GRID]
        weights = [student(value, *decay) for value in decays]
        prompt = [link.onset <= 1 for source, link in links.items() if source != target]
        share = 0.95 if for_own else (sum(prompt) + 1) / (len(prompt) + 1.5)
        return cls(size, np.array(decays), np.array(weights), lead[0], share)


@compiled(inline="always")
def student(value: float, mean: float, spread: float) -> float:
    """Its density, up to a constant."""
    return 1 / (1 + ((value - mean) / spread) ** 2 / TAILS) ** ((TAILS + 1) // 2)


@lru_cache(256)
def onset_weights(first: int, width: int, prompt: float) -> np.ndarray:
    """Over onsets first, first + 1, ...: a lump on acting at once, and the rest falling with the lag."""
    onsets = np.arange(first, width)
    late = np.where(onsets <= 1, 0.0, 1 / (onsets + 4.0))
    return np.where(onsets <= 1, prompt / (onsets <= 1).sum(), (1 - prompt) * late / (late.sum() or 1.0))


def first_link(linked: Sequence[bool]) -> float:
    """The odds that one more signal has a source, given which of the others have one."""
    odds = (sum(linked) + FIRST_LINK) / (len(linked) - sum(linked) + 1)
    return min(max(odds, FIRST_LINK), SECOND_LINK)


def log_odds(present: int, candidates: int, first: float) -> float:
    """Of one more link beside `present` others, when the share of links has a Beta(1/2, 4) prior."""
    odds = (present + 0.5 if present else first) / (candidates - 1 - present + 4)
    return log(min(odds, HIGHEST_ODDS))


def beyond(log_factor: Any, toll: float) -> Any:
    """Evidence for a link counts only beyond the toll, and evidence against it counts in full."""
    return np.logaddexp(0.0, log_factor - toll) - np.logaddexp(0.0, -log_factor) if toll else log_factor
