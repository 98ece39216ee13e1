"""The average over kernels, dead times and doubtful links, with draws that carry all three doubts.

The draws are widened for two things that the kernel is too sure of: the noise model, and the links' tails.
The mean is better without either. Their sizes were set for coverage on simulated systems.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrs, dtrtrs

from estimators.dynamics.bands import interval
from estimators.numerics.least_squares import ridge_cholesky

from .kernel import toeplitz, unseen_taps
from .posterior import Posterior
from .search import Verdict

MODELS, DRAW_PAIRS = 8, 15
LEVEL = 0.95
WHITENING_LAGS, WHITENING_FALL = 40, 0.96
WHITENING_FLAT, WHITENING_PEAKED = 0.17, 0.37
"""Doubt in the noise model, times rows ** (1 / 3): at all frequencies, and where the shared filter peaks."""
SPILL = 0.001
"""What a draw may lose at the end of the memory, in noise variances over the whole log, for each lag."""
STATIC_SPREAD = 0.1
"""Of w(1) in the draws. Below -1, the filter 1 + w(q) would add an unstable pole."""
WIDER, UNSEEN_TAPS, TAIL_SIZE, TAIL_FALL = 0.04, 0.45, 0.008, 0.92
"""For each tap that the data determine in a link; the tail's size is for the square of their number."""
MOST_DETERMINED = 10
"""Few links had more where those sizes were set."""


@dataclass(frozen=True)
class Average:
    mean: np.ndarray
    """(links, lags + 1)."""
    draws: np.ndarray
    """(draws, links, lags + 1). Each is a whole equation, whose loops can be closed."""
    bands: np.ndarray
    """(2, links, lags + 1), for each tap by itself. Late in the memory they are wider than the draws."""

    def draws_in(self, units: np.ndarray) -> np.ndarray:
        """Times (links, 1) `units`; in single precision, at half the bytes, where that has the range."""
        return (self.draws * units).astype(np.float32 if np.abs(np.log10(units)).max() < 20 else float)


def average(mode: Posterior, verdict: Verdict) -> Average:
    rng = np.random.default_rng(0)

    def quantiles() -> np.ndarray:
        return (rng.permutation(MODELS) + 0.5) / MODELS

    onsets = np.array([verdict.scans[source].onsets_at(quantiles()) for source in mode.links]).T
    present = np.array([quantiles() < verdict.kept[source] for source in mode.links]).T
    present[0] |= ~present.any(axis=0)  # a selected link is never averaged away
    models = [
        (*_conditional(posterior, wanted, rng), posterior.onsets)
        for posterior, wanted in zip(_kernels(mode, onsets, rng), present, strict=True)
    ]
    means, errors, onsets = map(np.array, zip(*models, strict=True))
    mean, own = means.mean(axis=0), np.array(mode.selection.sources) == mode.selection.products.target
    if not own.all():
        # The more taps a link needs, the less its kernel is to be believed.
        shares = 1 - (mode.root**2).sum(axis=0) / mode.variances
        determined = np.bincount(mode.owner, shares).clip(1, MOST_DETERMINED) * ~own
        errors *= 1 + WIDER * (determined[~own].mean() - 1)
        errors += _unseen(mode, onsets, determined[:, None], rng)

    def about_means(changes: np.ndarray) -> np.ndarray:
        changes = changes * present[:, None, :, None]
        return np.concatenate([means[:, None] + changes, means[:, None] - changes]).reshape(-1, *mean.shape)

    if own.any():
        whitening = _whitening(mode, mean, own, rng) * present[:, own, None, None]
        draws, cut_off = map(about_means, errors + whitening)
    else:
        draws = cut_off = about_means(errors)
    return Average(mean, draws, np.array(interval(mean, cut_off, LEVEL)))


def _kernels(mode: Posterior, onsets: np.ndarray, rng: np.random.Generator) -> Iterator[Posterior]:
    """Opposite pairs of draws from the Laplace approximation, pulled in where the cost is far above it."""
    root = np.linalg.cholesky(mode.derivatives[1])
    normal = rng.standard_normal((MODELS // 2, len(root)))
    normal = np.concatenate([normal, -normal])
    for z, step, drawn in zip(normal, np.linalg.solve(root.T, normal.T).T, onsets.tolist(), strict=True):
        for share in (1.0, 0.5, 0.2):
            posterior = mode.moved(share * step, drawn)
            if posterior and posterior.cost - mode.cost < z @ z / 2 + 3:
                yield posterior
                break
        else:
            yield mode


def _conditional(
    posterior: Posterior, wanted: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The mean responses of the `wanted` links under one kernel, and draws of their errors."""
    factor = ridge_cholesky(posterior.gram, 1 / posterior.variances + 1e30 * ~wanted[posterior.owner])
    mean = dpotrs(factor, posterior.cross, lower=1)[0]
    errors = dtrtrs(factor, rng.standard_normal((len(mean), DRAW_PAIRS)), lower=1, trans=1)[0].T
    responses = posterior.responses(np.vstack([mean, errors * posterior.noise_variance**0.5]))
    return responses[0] * wanted[:, None], responses[1:]


def _unseen(
    mode: Posterior, onsets: np.ndarray, determined: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """[model, draw, link, lag] dynamics too faint to detect: single taps, and a smooth tail.

    The tail is conditioned on the data, which would show it sooner in a slow source.
    """
    rows, width = mode.selection.products.rows, len(mode.shaping)
    age = np.arange(width) - onsets[..., None]
    tails = (age >= 0) * TAIL_FALL ** np.abs(age) * TAIL_SIZE * determined**2 / rows**0.5
    shown = np.einsum("mik,ikil,mil->mi", tails, mode.selection.gram, tails)
    tails /= np.sqrt(1 + shown.clip(0))[..., None]
    taps = np.array([unseen_taps(starts, width, rows) for starts in onsets]) * UNSEEN_TAPS * determined
    normal = rng.standard_normal((MODELS, DRAW_PAIRS, onsets.shape[1], 1 + width))
    return (tails[:, None] * normal[..., :1] + taps[:, None] * normal[..., 1:]) * mode.noise_variance**0.5


def _whitening(mode: Posterior, mean: np.ndarray, own: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[2, model, draw, link, lag] changes that multiply the whole equation by a filter 1 + w(q).

    That alters the noise model and no transfer function, but the product is longer than the memory. The
    second set is just cut off there, which is right for each tap that is left. Yet what is lost is a signal
    and not a residual, and can swamp the gain of a slow plant. So in the first, w is conditioned on its
    product fitting in.
    """
    (count, width), selection = mean.shape, mode.selection
    size = min(WHITENING_LAGS, width - 1)
    fall, colour = WHITENING_FALL ** np.arange(1, 1 + size), mode.shaping[:size, :size]
    peaked = colour * fall * WHITENING_PEAKED / np.linalg.norm(colour[:, 0])
    covariance = np.diag((WHITENING_FLAT * fall) ** 2) + peaked @ peaked.T
    filters = np.linalg.cholesky(covariance).T / selection.products.rows ** (1 / 3)

    residual = np.hstack([np.outer(own, np.arange(width) == 0) - mean, np.zeros((count, size))])
    products = (toeplitz(residual)[:, :, 1 : 1 + size] @ filters.T).transpose(2, 0, 1)
    kept, lost = products[..., :width].reshape(size, -1), products[..., width:].reshape(size, -1)
    # The signals are stationary, so the products of their first lags serve for those past the memory.
    spill = lost @ selection.gram[:, :size, :, :size].reshape(count * size, -1) @ lost.T
    static = filters.sum(axis=1) / STATIC_SPREAD
    factor = ridge_cholesky(spill / (SPILL * mode.noise_variance) + np.outer(static, static), np.ones(size))
    free = rng.standard_normal((MODELS * DRAW_PAIRS, size))
    fitting = dtrtrs(factor, free.T, lower=1, trans=1)[0].T
    return (np.array([fitting, free]) @ kept).reshape(2, MODELS, DRAW_PAIRS, count, width)
