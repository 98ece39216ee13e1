"""Which rows count, and how much."""

import numpy as np

from ..signals import Signals
from .posterior import Posterior
from .products import Products

MOST_EARLY_ROWS = 1000
"""With more than these there are so many records that their first rows add little."""


def whole_rows(signals: Signals, target: int, lags: int) -> Products:
    """The rows with a whole window, about their own means."""
    return _centred(signals, target, lags, np.zeros((0, len(signals), lags + 1)), np.zeros(0))


def with_early_rows(signals: Signals, posterior: Posterior) -> Products:
    """Also each record's first rows, their missing past set to the mean.

    What that past would have contributed is extra noise, so a row counts less by the size of the
    responses beyond its reach. These errors are alike from row to row, which the factor 2 allows for.
    """
    products = posterior.selection.products
    lag = np.arange(products.width)
    early = np.flatnonzero((signals.age > 0) & (signals.age < lag[-1]))
    early = early[np.argsort(-signals.age[early], kind="stable")[:MOST_EARLY_ROWS]]
    ages = signals.age[early]
    windows = signals.values[np.maximum(early[:, None] - lag, 0)] * (lag <= ages[:, None])[:, :, None]

    taps = posterior.responses(posterior.mean)
    by_lags = np.einsum("ik,ikl->kl", taps, np.einsum("ikjl,jl->ikl", posterior.selection.gram, taps))
    known = by_lags[::-1, ::-1].cumsum(axis=0).cumsum(axis=1).diagonal()[::-1] / posterior.residual
    unknown = (posterior.responses(posterior.root) ** 2).sum(axis=(0, 1))[::-1].cumsum()[::-1]
    weights = 1 / (1 + 2 * (np.abs(known) + unknown)[ages + 1])
    return _centred(signals, products.target, int(lag[-1]), windows.swapaxes(1, 2), weights)


def _centred(signals: Signals, target: int, lags: int, extra: np.ndarray, weights: np.ndarray) -> Products:
    """A free constant is one more row, the column sums, with weight -1 / rows.

    Centring each signal on its own leaves a small constant, which nearly noise-free data would
    otherwise explain with a false integrator.
    """
    sums, rows = window_sums(signals, lags)
    sums, total = sums + np.tensordot(weights, extra, 1), rows + weights.sum()
    extra, weights = np.concatenate([extra, sums[None]]), np.append(weights, -1 / total)
    return Products(signals.gram(lags), extra, weights, total - 1, target)


def window_sums(signals: Signals, lags: int) -> tuple[np.ndarray, int]:
    """[signal, lag] sums over the rows with a whole window, and the number of those rows."""

    def compute() -> tuple[np.ndarray, int]:
        whole = (signals.age >= lags).astype(float)
        sums = [whole[lag:] @ signals.values[: len(whole) - lag] for lag in range(lags + 1)]
        return np.column_stack(sums), int(whole.sum())

    return signals.shared(("window sums", lags), compute)
