"""The average over kernels, dead times and doubtful links, with draws that carry all three doubts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrs, dtrtrs

from estimators.numerics.least_squares import ridge_cholesky

from .kernel import toeplitz, unseen_taps
from .posterior import Posterior
from .search import Verdict

MODELS, DRAW_PAIRS = 8, 15
WHITENING_LAGS, WHITENING_FALL = 40, 0.94
WHITENING_FLAT, WHITENING_PEAKED = 0.03, 0.04
"""Size of the doubt in the noise model: at all frequencies, and where the shared filter peaks."""
UNSEEN_WHITENING = 27.0
"""Dynamics too faint to detect widen the draws, as 1 / sqrt(rows); set so that bands cover 95%."""


@dataclass(frozen=True)
class Average:
    mean: np.ndarray
    """(links, lags + 1)."""
    draws: np.ndarray
    """(draws, links, lags + 1)."""


def average(mode: Posterior, verdict: Verdict) -> Average:
    rng = np.random.default_rng(0)

    def quantiles() -> np.ndarray:
        return (rng.permutation(MODELS) + 0.5) / MODELS

    onsets = np.array([verdict.scans[source].onsets_at(quantiles()) for source in mode.links]).T
    present = np.array([quantiles() < verdict.kept[source] for source in mode.links]).T
    present[0] |= ~present.any(axis=0)  # a selected link is never averaged away
    means, draws = [], []
    for posterior, wanted in zip(_kernels(mode, onsets, rng), present, strict=True):
        mean, errors = _conditional(posterior, wanted, rng)
        means.append(mean)
        draws += [mean + errors, mean - errors]
    return Average(np.mean(means, axis=0), np.concatenate(draws))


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
    kept, whitening = len(posterior.mean), _whitening_directions(posterior, wanted)
    pushed = whitening @ posterior.full_gram
    between = pushed[:, posterior.columns]
    gram = np.block([[posterior.gram, between.T], [between, pushed @ whitening.T]])
    precisions = 1 / posterior.variances + 1e30 * ~wanted[posterior.owner]
    factor = ridge_cholesky(gram, np.append(precisions, np.ones(len(whitening))))
    mean = np.append(dpotrs(factor[:kept, :kept], posterior.cross, lower=1)[0], np.zeros(len(whitening)))

    errors = dtrtrs(factor, rng.standard_normal((len(mean), DRAW_PAIRS)), lower=1, trans=1)[0].T
    rows = posterior.selection.products.rows
    errors[:, kept:] += UNSEEN_WHITENING / rows**0.5 * rng.standard_normal((DRAW_PAIRS, len(whitening)))
    weights = np.vstack([mean, errors * posterior.noise_variance**0.5])
    taps = posterior.scatter(weights[:, :kept])
    responses = (taps + (weights[:, kept:] @ whitening).reshape(taps.shape)) @ posterior.shaping.T

    unseen = unseen_taps(posterior.onsets, len(posterior.shaping), rows) * posterior.noise_variance**0.5
    responses[1:] += unseen * rng.standard_normal(responses[1:].shape)
    responses *= wanted[:, None]
    return responses[0], responses[1:]


def _whitening_directions(posterior: Posterior, wanted: np.ndarray) -> np.ndarray:
    """Changes of b, each of unit prior variance, that add past residuals to the prediction.

    They alter the noise model and leave each link's transfer function as it is. The kernel ties the two
    together, which makes it too sure of the taps. So these widen the draws; the mean is better without.
    """
    selection, shaping = posterior.selection, posterior.shaping
    own = wanted & (np.array(selection.sources) == selection.products.target)
    if not own.any():
        return np.zeros((0, len(posterior.full_cross)))
    residual = -posterior.scatter(posterior.mean) * wanted[:, None]
    residual[own] += dtrtrs(shaping, np.eye(len(shaping), 1), lower=1)[0].T
    lags = np.arange(1, 1 + min(WHITENING_LAGS, len(shaping) - 1))
    delayed = toeplitz(residual)[:, :, lags].transpose(2, 0, 1).reshape(len(lags), -1)
    fall, colour = WHITENING_FALL**lags, shaping[: len(lags), : len(lags)]
    peaked = colour * fall * WHITENING_PEAKED / np.linalg.norm(colour[:, 0])
    covariance = np.diag((WHITENING_FLAT * fall) ** 2) + peaked @ peaked.T
    return np.linalg.cholesky(covariance / posterior.noise_variance).T @ delayed
