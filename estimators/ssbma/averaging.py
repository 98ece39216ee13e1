"""The average over kernels, dead times and doubtful links, with draws that carry all three doubts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.linalg.lapack import dpotrs, dtrtrs

from .posterior import Posterior, cholesky
from .search import Verdict
from .prior import P

MODELS, DRAWS_EACH = P["R"], 20
SHAPE_DOUBT = P["nu"]
"""The decaying prior counts as this many links beside the shapes that the other links have shown."""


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
    means, draws = [], []
    for posterior, wanted in zip(_kernels(mode, onsets, rng), present, strict=True):
        factor = cholesky(posterior.gram + _shared_precision(posterior), 1e30 * ~wanted[posterior.owner])
        mean = dpotrs(factor, posterior.cross, lower=1)[0]
        noise = dtrtrs(factor, rng.standard_normal((len(mean), DRAWS_EACH // 2)), lower=1, trans=1)[0].T
        noise = np.concatenate([noise, -noise]) * posterior.noise_variance**0.5
        means.append(posterior.responses(mean))
        draws.append(posterior.responses((mean + noise) * wanted[posterior.owner]))
    return Average(np.mean(means, axis=0), np.concatenate(draws))


def _kernels(mode: Posterior, onsets: np.ndarray, rng: np.random.Generator) -> Iterator[Posterior]:
    """Opposite pairs of draws from the Laplace approximation, pulled in where the cost is far from it."""
    root = np.linalg.cholesky(mode.derivatives[1])
    normal = rng.standard_normal((MODELS // 2, len(root))) * P["temper"]
    for z, drawn in zip(np.concatenate([normal, -normal]), onsets.tolist(), strict=True):
        step = np.linalg.solve(root.T, z)
        for share in (1.0, 0.5, 0.2):
            posterior = mode.moved(share * step, drawn)
            if posterior and posterior.cost - mode.cost < z @ z / 2 + P["slack"]:
                yield posterior
                break
        else:
            yield mode


def _shared_precision(posterior: Posterior) -> np.ndarray:
    """Prior precisions that also expect each link to resemble the others, once their onsets are aligned.

    This is the predictive covariance of an inverse Wishart prior centred on the decaying one.
    """
    count, longest = len(posterior.onsets), posterior.age.max() + 1
    taps = np.zeros((count, longest, len(posterior.root) + 1))
    taps[posterior.owner, posterior.age] = np.c_[posterior.root.T, posterior.mean / posterior.noise_variance**0.5]
    shapes = taps @ taps.swapaxes(1, 2)
    shapes /= np.einsum("jkk->j", shapes)[:, None, None]
    blocks = []
    for link, others in enumerate(shapes.sum(axis=0) - shapes):
        variances = posterior.variances[posterior.owner == link]
        kept = len(variances)
        covariance = SHAPE_DOUBT * np.diag(variances) + variances.sum() * others[:kept, :kept]
        blocks.append(np.linalg.inv(covariance) * (SHAPE_DOUBT + count - 1))
    return block_diag(*blocks)
