"""Which rows count, and how much."""

import numpy as np

from estimators.data.gram import windows
from estimators.data.signals import Signals
from estimators.data.whitening import whitened

from .posterior import Posterior
from .products import JITTER, Products
from .residuals import AUTOREGRESSION_ORDER, errors_of

MOST_EARLY_ROWS = 1000
"""With more than these there are so many records that their first rows add little."""
MOST_OUTLIERS, FEW_ROWS = 300, 3
OUTLYING, CLIPPED = 4.5, 3.0
"""A row whose error is beyond the first, in robust standard deviations, weighs as if it were the second."""

Rows = tuple[np.ndarray, np.ndarray]
"""[row, signal, lag] windows to add to the Gram matrix, and their signed weights."""


def first_rows(signals: Signals, target: int, lags: int, clip: bool = False) -> Products:
    """The rows with a whole window. Until there is a model, outliers are those of the target's own past."""
    if not clip:
        return _centred(signals, target, lags, (np.zeros((0, len(signals), lags + 1)), np.zeros(0)))
    errors = whitened(signals.values[:, [target]], signals.rows(lags), min(AUTOREGRESSION_ORDER, lags))[:, 0]
    return _centred(signals, target, lags, _outliers(signals, lags, errors))


def refined_rows(signals: Signals, posterior: Posterior, clip: bool) -> Products:
    """Also each record's first rows, with any outliers judged by this model."""
    target, lags = posterior.selection.products.target, len(posterior.shaping) - 1
    changes = [_early(signals, posterior)]
    if clip:
        changes.append(_outliers(signals, lags, errors_of(signals.values, target, posterior.mean_responses)))
    return _centred(signals, target, lags, *changes)


def rests_on_spikes(signals: Signals, posterior: Posterior) -> bool:
    """Whether a few outlying rows give a delayed link nearly all its gain in squared error.

    Only then are outliers clipped, since in real records the large errors often tell the most. A spike
    that follows another at once is too unlikely to be chance.
    """
    target, responses = posterior.selection.products.target, posterior.mean_responses
    whole = signals.age >= len(posterior.shaping) - 1
    errors = errors_of(signals.values, target, responses)
    for source in (s for s, link in posterior.links.items() if s != target and link.onset > 1):
        without = errors + np.convolve(signals.values[:, source], responses[source])[: len(errors)]
        gains = (without**2 - errors**2)[whole]
        largest = np.partition(gains, -FEW_ROWS)[-FEW_ROWS:]
        if largest.sum() > 0.85 * gains.sum() and largest.max() > OUTLYING**2 * posterior.noise_variance:
            return True
    return False


def _outliers(signals: Signals, lags: int, errors: np.ndarray) -> Rows:
    """Take back most of their weight: else two spikes that happen to fall within the memory make a link."""
    rows = signals.rows(lags)
    sample = errors[rows[:: len(rows) // 10_000 + 1]]
    centre = np.median(sample)
    spread = max(np.quantile(np.abs(sample - centre), 0.9) / 1.645, JITTER**0.5)
    sizes = np.abs(errors[rows] - centre) / spread
    worst = np.flatnonzero(sizes > OUTLYING)
    worst = worst[np.argsort(-sizes[worst])[:MOST_OUTLIERS]]
    shape = (len(worst), len(signals), lags + 1)
    return windows(signals.values, rows[worst], lags + 1).reshape(shape), (CLIPPED / sizes[worst]) ** 2 - 1


def _early(signals: Signals, posterior: Posterior) -> Rows:
    """Rows with part of their past missing, which is set to the mean.

    What that past would have contributed is extra noise, so a row counts less by the size of the
    responses beyond its reach. These errors are alike from row to row, which the factor 2 allows for.
    """
    lag = np.arange(len(posterior.shaping))
    early = np.flatnonzero((signals.age > 0) & (signals.age < lag[-1]))
    early = early[np.argsort(-signals.age[early], kind="stable")[:MOST_EARLY_ROWS]]
    ages = signals.age[early]
    padded = signals.values[np.maximum(early[:, None] - lag, 0)] * (lag <= ages[:, None])[:, :, None]

    taps = posterior.responses(posterior.mean)
    by_lags = np.einsum("ik,ikl->kl", taps, np.einsum("ikjl,jl->ikl", posterior.selection.gram, taps))
    known = by_lags[::-1, ::-1].cumsum(axis=0).cumsum(axis=1).diagonal()[::-1] / posterior.residual
    unknown = (posterior.responses(posterior.root) ** 2).sum(axis=(0, 1))[::-1].cumsum()[::-1]
    weights = 1 / (1 + 2 * (np.abs(known) + unknown)[ages + 1])
    return padded.swapaxes(1, 2), weights


def _centred(signals: Signals, target: int, lags: int, *changes: Rows) -> Products:
    """A free constant is one more row, the column sums, with weight -1 / rows.

    Centring each signal on its own leaves a small constant, which nearly noise-free data would
    otherwise explain with a false integrator.
    """
    extra, weights = map(np.concatenate, zip(*changes, strict=True))
    sums = signals.sums(lags) + np.tensordot(weights, extra, 1)
    whole = len(signals.rows(lags))
    extra, signed = np.concatenate([extra, sums[None]]), np.append(weights, -1 / (whole + weights.sum()))
    return Products(signals.gram(lags), extra, signed, whole + weights.clip(0).sum() - 1, target)
