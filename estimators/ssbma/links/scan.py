"""One link's evidence at every onset, size and decay, given all the other links."""

from dataclasses import dataclass

import numpy as np

from estimators.numerics.compiled import IN_PLACE, compiled

from .kernel import NEGLIGIBLE, Link
from .prior import student

SIZE_STEP = 1.5


@dataclass(frozen=True)
class Scan:
    """Posterior weights on a [decay, onset, level] grid, and the log Bayes factor of having the link."""

    log_factor: float
    weights: np.ndarray
    sizes: np.ndarray
    decays: np.ndarray
    lead: float
    first: int

    def at(self, onset: int) -> Link:
        """The link with this onset, and the mean size and decay that go with it."""
        weights = self.weights[:, onset - self.first]
        total = weights.sum()
        size = (weights * self.sizes[:, onset - self.first]).sum() / total
        return Link(onset, float(size), float(weights.sum(axis=1) @ self.decays / total), self.lead)

    @property
    def onset_weights(self) -> np.ndarray:
        return self.weights.sum(axis=(0, 2))

    def onsets_at(self, quantiles: np.ndarray) -> np.ndarray:
        return self.first + np.searchsorted(self.onset_weights.cumsum(), quantiles)

    @property
    def best(self) -> Link:
        return self.at(self.first + int(self.onset_weights.argmax()))


@compiled(fastmath=True, error_model="numpy")
def log_factors(
    gram: np.ndarray,
    cross: np.ndarray,
    residual: float,
    rows: float,
    rates: np.ndarray,
    lead: float,
    first: int,
    smallest: float,
    factors: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Fill [decay, onset, level] with log Bayes factors, and with the sizes at which they were taken.

    With tap variances D, the factor is -log det(I + D gram) / 2 - rows / 2 * log(1 - explained / residual).
    Variances exp(c - rate * lag) serve every onset at once: a later onset is the same profile without its
    first taps. So one elimination from the last lag backwards passes through all onsets, each at its own
    size, and the sizes of one onset are still SIZE_STEP apart.
    """
    width, onsets, levels = len(cross), factors.shape[1], factors.shape[2]
    boost, work = np.exp(lead), np.empty((width, width + 1))
    for decay in range(len(rates)):
        rate = rates[decay]
        share = np.log(1.0 - np.exp(-rate))  # log of the first tap's share of the size
        fall = np.exp(-rate)
        visible = smallest + share + np.log(gram[first, first] / NEGLIGIBLE + 1e-300)
        for profile in range(levels + int(rate * (onsets - 1) / SIZE_STEP) + 1):
            height = (profile + 1e-6) * SIZE_STEP  # size above the smallest, for onset `first`
            top = max(0, int(np.ceil((height - levels * SIZE_STEP) / rate)))
            latest = min(onsets - 1, int(height / rate))
            if top > latest:
                continue
            bottom = min(width - first - 1, max(latest, int((visible + height) / rate)))
            count = bottom - top + 1
            # work[i, j] pairs lags end - i and end - j; its last column holds the cross products.
            end = first + bottom
            for i in range(count):
                for j in range(i, count):
                    work[i, j] = gram[end - i, end - j]
                work[i, count] = cross[end - i]
            precision = np.exp(rate * bottom - smallest - height - share)
            determinant, log_determinant, left = 1.0, 0.0, residual
            for i in range(count):
                diagonal, onset = max(work[i, i], 0.0), bottom - i
                if onset <= latest:
                    above = height - rate * onset
                    level = min(levels - 1, int(above / SIZE_STEP))
                    sizes[decay, onset, level] = smallest + above
                    as_first = left - work[i, count] ** 2 / (diagonal + precision / boost)
                    factors[decay, onset, level] = -0.5 * (
                        log_determinant
                        + np.log(determinant * (1.0 + diagonal * boost / precision))
                        + rows * np.log(max(as_first / residual, 1e-13))
                    )
                pivot = diagonal + precision
                left -= work[i, count] ** 2 / pivot
                determinant *= pivot / precision
                if determinant > 1e200:
                    log_determinant += np.log(determinant)
                    determinant = 1.0
                precision *= fall
                for j in range(i + 1, count):
                    multiplier = work[i, j] / pivot
                    for k in range(np.uint64(j), np.uint64(count + 1)):  # unsigned, so that it vectorises
                        work[j, k] -= multiplier * work[i, k]


@compiled(fastmath=True, **IN_PLACE)
def to_weights(
    factors: np.ndarray,
    sizes: np.ndarray,
    size: float,
    spread: float,
    by_decay: np.ndarray,
    by_onset: np.ndarray,
) -> float:
    """Turn the log factors into posterior weights, and return the log of their mean under the prior."""
    peak, before, after = -1e300, 0.0, 0.0
    for factor in factors.flat:
        peak = max(peak, factor)
    for decay in range(factors.shape[0]):
        for onset in range(factors.shape[1]):
            for level in range(factors.shape[2]):
                weight = by_decay[decay] * by_onset[onset] * student(sizes[decay, onset, level], size, spread)
                below = peak - factors[decay, onset, level]
                factors[decay, onset, level] = weight * np.exp(-below) if below < 60 else 1e-90
                before, after = before + weight, after + factors[decay, onset, level]
    for place in range(factors.size):
        factors.flat[place] /= after
    return peak + np.log(after / before)
