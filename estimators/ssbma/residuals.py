"""What a fit's residuals say is missing: a longer memory, or a hidden driver."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from estimators.data.signals import Signals
from estimators.data.whitening import whitened
from estimators.numerics.least_squares import EXACT

BLOCKS, BLOCK_ROWS = 8, 2000
"""Long data are looked at in this many evenly spaced blocks."""
AUTOREGRESSION_ORDER = 5
SMALLEST_CORRELATION = 0.1
"""A smaller one would lower the error by under 1%, however significant it is."""
SHARED_WITH = 4
"""A hidden driver shows as a correlation at lag 0 with at least this many signals, and a fifth of all."""


def errors_of(values: np.ndarray, target: int, responses: dict[int, np.ndarray]) -> np.ndarray:
    """One-step errors, which mean something only on rows with a whole window."""
    errors = values[:, target].copy()
    for source, taps in responses.items():
        errors -= np.convolve(values[:, source], taps)[: len(errors)]
    return errors


@dataclass(frozen=True)
class Leftover:
    """[lag, signal] correlations of the residuals with the whitened signals, and their z scores."""

    correlations: np.ndarray
    scores: np.ndarray

    def farthest_lag(self, sources: list[int], lags: int) -> int:
        """The last lag at which a source's correlation beyond `lags` peaks clearly, or 0."""
        scores = np.where(self.correlations > SMALLEST_CORRELATION, self.scores, 0.0)[lags + 1 :, sources]
        if scores.size == 0:
            return 0
        clear = scores.max(axis=0) > -ndtri(0.005 / scores.size)
        return int((lags + 1 + scores.argmax(axis=0))[clear].max(initial=0))

    def shows_hidden_driver(self, others: list[int]) -> bool:
        scores = np.where(self.correlations[0] > SMALLEST_CORRELATION, self.scores[0], 0.0)[others]
        return bool((scores > 2.5).sum() >= max(SHARED_WITH, len(others) / 5) and scores.max() > 3.7)


class Probe:
    """Correlates residuals with every signal's own innovations, up to `reach` lags, by FFT."""

    def __init__(self, signals: Signals, reach: int) -> None:
        rows = np.arange(len(signals.age))
        if len(rows) > BLOCKS * BLOCK_ROWS:
            starts = np.linspace(0, len(rows) - BLOCK_ROWS, BLOCKS).astype(int)
            rows = (starts[:, None] + np.arange(BLOCK_ROWS)).ravel()
        self.values, self.reach = signals.values[rows], reach
        block_starts = np.where(np.diff(rows, prepend=-2) > 1, rows, 0)
        self.age = np.minimum(signals.age[rows], rows - np.maximum.accumulate(block_starts))
        self._length = 1 << (len(rows) + reach).bit_length()
        white = self._whitened(min(AUTOREGRESSION_ORDER, reach))
        self._spectra = np.fft.rfft([white, white**2], self._length).conj()

    def _whitened(self, lags: int) -> np.ndarray:
        """(signals, rows) errors of each signal's own autoregression, with unit variance."""
        rows = np.flatnonzero(self.age >= lags)
        white = np.zeros(self.values.shape[::-1])
        white[:, rows] = _unit(whitened(self.values, rows, lags)[rows].T)
        return white

    def leftover(self, target: int, responses: dict[int, np.ndarray], lags: int) -> Leftover:
        errors, whole = np.zeros(len(self.age)), self.age >= lags
        errors[whole] = _unit(errors_of(self.values, target, responses)[whole])
        count = max(whole.sum(), 1)
        spectra = np.fft.rfft([errors, errors**2], self._length)[:, None]
        products, squares = np.abs(np.fft.irfft(spectra * self._spectra)[:, :, : self.reach + 1])
        # Dividing by the products' own spread keeps outliers from passing as links.
        return Leftover(products.T / count, (products / np.sqrt(squares + 1e-6)).T)


def _unit(errors: np.ndarray) -> np.ndarray:
    """Zero mean and unit variance along the last axis; all zero where there is only rounding error."""
    count = max(errors.shape[-1], 1)
    centred = errors - errors.sum(axis=-1, keepdims=True) / count
    variance = (centred**2).sum(axis=-1, keepdims=True) / count
    return centred * (variance > 10 * EXACT) / np.sqrt(variance + EXACT)
