"""The prior of one response: h = N(q) / C(q) b, where b has independent taps that decay from an onset.

All links into a signal share the filter. Its `coefficients` are C's and then N's, without the leading ones.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from estimators.numerics.polynomials import all_pole, is_stable

POLES, ZEROS = 4, 3
LARGEST_ROOT = 0.995
UNSEEN_SIZE, UNSEEN_FALL = 0.12, 0.95
NEGLIGIBLE = 0.02
"""A tap of b is left out when its prior variance is under this share of its sampling variance."""


class Link(NamedTuple):
    onset: int
    """The first lag at which the source acts."""
    size: float
    """Log of b's total prior variance, over the noise variance."""
    decay: float
    """Log of the rate at which the taps' variance falls with the lag."""
    lead: float
    """Log of the factor by which the first tap's variance stands above that decay."""

    def variances(self, information: np.ndarray) -> np.ndarray:
        """Of b's taps from the onset, for as long as data with this `information` on each can tell."""
        rate = np.exp(self.decay)
        first = np.exp(self.size) * -np.expm1(-rate)
        count = 1 + int((np.log(max(first * information[self.onset] / NEGLIGIBLE, 1.0))) / rate)
        variances = first * np.exp(-rate * np.arange(min(count, len(information) - self.onset)))
        variances[0] *= np.exp(self.lead)
        return variances


Links = dict[int, Link]


def unseen_taps(onsets: list[int], width: int, rows: float) -> np.ndarray:
    """[link, lag] spread, in noise deviations, of a tail too faint to show but not known to be zero."""
    age = np.arange(width) - np.array(onsets)[:, None]
    return (age >= 0) * UNSEEN_SIZE * UNSEEN_FALL ** np.abs(age) / np.sqrt(rows)


@cache
def _lag_differences(width: int) -> np.ndarray:
    return np.subtract.outer(np.arange(width), np.arange(width))


def toeplitz(responses: np.ndarray) -> np.ndarray:
    """The lower triangular matrices that convolve with (..., width) responses."""
    padded = np.concatenate([responses, np.zeros_like(responses)], axis=-1)
    return padded.take(_lag_differences(responses.shape[-1]), axis=-1)


def _monic(coefficients: np.ndarray) -> np.ndarray:
    return np.concatenate([[1.0], coefficients])


def shaping_matrix(coefficients: np.ndarray, width: int) -> np.ndarray:
    """T with h = T b."""
    numerator = np.concatenate([[1.0], coefficients[POLES:], np.zeros(width)])[:width]
    return toeplitz(all_pole(_monic(coefficients[:POLES]), numerator))


def shaping_moves(coefficients: np.ndarray, width: int) -> np.ndarray:
    """M[a] with dT = T M[a] by each coefficient: -q^-a / C(q) for a pole's, q^-a / N(q) for a zero's."""
    by_poles = all_pole(_monic(coefficients[:POLES]), -np.eye(width, POLES, -1))
    by_zeros = all_pole(_monic(coefficients[POLES:]), np.eye(width, ZEROS, -1))
    return toeplitz(np.concatenate([by_poles.T, by_zeros.T]))


def is_minimum_phase(coefficients: np.ndarray) -> bool:
    """Whether the roots of C and of N lie within LARGEST_ROOT."""
    return all(
        is_stable([value / LARGEST_ROOT**lag for lag, value in enumerate(polynomial.tolist(), 1)])
        for polynomial in (coefficients[:POLES], coefficients[POLES:])
    )


def filtered(blocks: np.ndarray, shaping: np.ndarray) -> np.ndarray:
    """T' G T for each block G of a [signal, lag, signal, lag] array: the filtered signals' products."""
    width = len(shaping)
    right = (blocks.reshape(-1, width) @ shaping).reshape(len(blocks), width, -1)
    return (shaping.T @ right).reshape(blocks.shape)
