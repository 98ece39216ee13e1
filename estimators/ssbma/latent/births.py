"""Where a new driver starts.

Drivers that are filtered, or mixed through any filters, explain the errors just as well, and EM hardly moves
between such forms. All but the plainest need many taps, which cost evidence and can stand in for links. So
a driver starts as one that reaches each signal with a single delay.
"""

import numpy as np

ROUNDS, PASSES = 6, 3


def first_guess(errors: np.ndarray, taps: int) -> np.ndarray:
    """Of a driver of these (rows, signals) errors, at unit variance: their sum, each shifted to match."""
    errors = errors / (errors.std(axis=0) + 1e-150)
    news = errors - np.roll(errors, 1, axis=0) * (errors[1:] * errors[:-1]).mean(axis=0)
    news /= news.std(axis=0) + 1e-150
    ahead = np.array([np.roll(news, -lag, axis=0).T for lag in range(taps)], np.float32)
    every, middle = np.arange(errors.shape[1]), taps // 2
    # The signal that has most in common with the others sets the clock.
    pairs = ahead @ ahead[middle].T * (every[:, None] != every)
    first = (pairs**2).max(axis=0).sum(axis=0).argmax()
    weights = pairs[..., first]
    weights[middle, first] = 1.01 * np.abs(weights).max()
    for _ in range(ROUNDS):
        lags = np.abs(weights).argmax(axis=0)
        sizes = weights[lags, every] / (np.linalg.norm(weights[lags, every]) + 1e-30)
        parts = ahead[lags, every] * sizes[:, None]
        weights = np.einsum("lit,it->li", ahead, parts.sum(axis=0) - parts)
    lags += middle - 1 - round(lags @ sizes**2)
    driver = sizes @ np.array([np.roll(x, -lag) for x, lag in zip(errors.T, lags, strict=True)])
    return driver / (np.std(driver) + 1e-150)


def single_taps(gram: np.ndarray, cross: np.ndarray, taps: int) -> np.ndarray:
    """[signal, driver and tap] least-squares loadings with one tap for each driver, by matching pursuit."""
    loadings, every = np.zeros(cross.shape), np.arange(len(cross))
    for first in [*range(0, len(gram), taps)] * PASSES:
        loadings[:, first : first + taps] = 0.0
        pulls = (cross - loadings @ gram)[:, first : first + taps]
        best = np.abs(pulls).argmax(axis=1)
        loadings[every, first + best] = pulls[every, best] / gram[first, first]
    return loadings
