"""How many lags a fit needs: more, for as long as its errors follow a signal from further back."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import ndtri

from estimators.data.checks import check_lags
from estimators.data.memory import require_memory
from estimators.data.problem import Problem
from estimators.data.signals import MIN_ROWS
from estimators.numerics.least_squares import EXACT

from .cells.view import MOST_ROWS, View
from .equation import Equation

MEMORIES = (40, 80, 160, 320)
BYTES_A_PRODUCT = 48
"""A fit holds a few copies of each signal's lagged products with all others, and of its links' rows."""
TAIL = 15
"""Lags to leave after a late peak, for the response to die out."""
SMALLEST_CORRELATION = 0.1
"""A smaller one would lower the error by under 1%, however significant it is."""
CYCLES_ECHO = 0.25
"""A cycle that changes leaves correlations up to this size, a whole number of periods back."""
MOST_VALUES = 60_000_000
"""Unknown cells are integrated out of windows that are written in full, which bounds the memory."""


def memories(age: np.ndarray, signals: int, requested: int | None) -> tuple[int, int]:
    """The lags to start with, and the most to grow to. Three quarters of the rows must have that many."""
    affordable = requested or max(1, int(np.quantile(age, 0.25, method="lower")) if len(age) else 1)
    lags = requested or min(affordable, MEMORIES[0])
    if (usable := int((age >= lags).sum())) < MIN_ROWS:
        raise ValueError(
            f"too few rows: with lags={lags} the data give {usable} usable rows, and {MIN_ROWS} are "
            f"needed, which takes a record of {lags + MIN_ROWS} rows without gaps"
        )
    check_lags(lags, usable)
    require_memory(
        BYTES_A_PRODUCT * signals * (lags + 1) * (signals + 20 * lags), f"{signals} signals with {lags} lags"
    )
    return lags, requested or min(affordable, MEMORIES[-1])


class Probe:
    """Correlates a fit's errors with the news in every signal, up to `reach` lags, by FFT."""

    def __init__(self, view: View, reach: int) -> None:
        self._view, self._reach = view, min(reach, MOST_VALUES // view.filled.size) if view.unknown else reach
        self._news = _unit(view.errors[:MOST_ROWS].T).astype(np.float32)
        self._length = next_fast_len(self._news.shape[1] + reach, real=True)
        self._spectra = rfft(self._news, self._length).conj()

    def longer_memory(self, problem: Problem, equation: Equation) -> int | None:
        """One that holds the last lag beyond the equation's at which a source's correlation peaks clearly."""
        view, target, lags = self._view, problem.target, equation.lags
        if lags >= self._reach:
            return None
        errors = (equation.errors(view.filled, target) * np.sqrt(view.weights[:, target]))[:MOST_ROWS]
        counted = ((view.log.age >= lags) & (view.errors[:, target] != 0))[:MOST_ROWS]
        errors[counted] = _unit(errors[counted])
        errors[~counted] = 0.0
        products = np.abs(self._beyond(lags, errors, self._spectra))[problem.sources]
        smallest = CYCLES_ECHO if equation.has("cycle") else SMALLEST_CORRELATION
        products *= products > smallest * counted.sum()
        some, tests = products.any(axis=1), products.size
        # Dividing by the products' own spread keeps outliers from passing as links.
        squares = self._beyond(
            lags, errors**2, rfft(self._news[problem.sources[some]] ** 2, self._length).conj()
        )
        scores = products[some] / np.sqrt(np.abs(squares) + 1e-6)
        clear = scores.max(axis=1) > -ndtri(0.005 / tests)
        if not clear.any():
            return None
        needed = lags + 1 + scores.argmax(axis=1)[clear].max() + TAIL
        return min(self._reach, next((memory for memory in MEMORIES if memory >= needed), self._reach))

    def _beyond(self, lags: int, errors: np.ndarray, spectra: np.ndarray) -> np.ndarray:
        product = rfft(errors.astype(np.float32), self._length) * spectra
        return irfft(product, self._length)[:, lags + 1 : self._reach + 1]


def _unit(errors: np.ndarray) -> np.ndarray:
    """Zero mean and unit variance along the last axis; all zero where there is only rounding error."""
    count = max(errors.shape[-1], 1)
    centred = errors - errors.sum(axis=-1, keepdims=True) / count
    variance = (centred**2).sum(axis=-1, keepdims=True) / count
    return centred * (variance > 10 * EXACT) / np.sqrt(variance + EXACT)
