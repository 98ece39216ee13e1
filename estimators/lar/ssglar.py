"""Stable spline group LAR: Section 5 of Chiuso and Pillonetto.

With K = F F' and h_i = F x_i, problem (23) is group LAR on the Gram matrix of A F plus gamma I.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from estimators.data.problem import Problem
from estimators.data.regression import Design, Regression
from estimators.models.model import Model
from estimators.numerics.kernels import prior_draws, stable_spline
from estimators.screening import Screened

from .group_lar import Path
from .grouped import Grouped, SquaredErrors, least, read_off
from .scratch import Scratch

BETAS = np.geomspace(0.03, 1.5, 11).tolist()
GAMMAS = np.geomspace(1e-5, 10, 5).tolist()
# A direction of the kernel is left out where its energy is under this share of the ridge. The search can be
# coarse, because the path shrinks such directions much more than the ridge does.
WHILE_SEARCHING, AT_THE_END = 0.5, 1e-3


@dataclass(frozen=True)
class SSGLAR(Screened):
    """The decay beta, the ridge gamma and the number of links are chosen on the last third of the data."""

    def draw_priors(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return prior_draws(rng)

    def solve_as_published(self, problem: Problem, lags: int) -> Model:
        index, links = least(_validation_errors(problem, lags))
        beta, gamma = BETAS[index // len(GAMMAS)], GAMMAS[index % len(GAMMAS)]

        regression = problem.compact(lags)
        grouped, (path,) = _smooth_paths(regression, problem.required, beta, [gamma], AT_THE_END)
        taps, scores, variance = read_off(regression, grouped, path, links)
        return problem.model(taps, scores, variance, method="SSGLAR", details={"beta": beta, "gamma": gamma})


def _validation_errors(problem: Problem, lags: int) -> list[np.ndarray]:
    """Along the path of each beta and gamma in turn."""
    train, residuals = problem.compact(lags, "train"), SquaredErrors(problem, lags, "validation")
    scratch = Scratch()

    def of_beta(beta: float) -> list[np.ndarray]:
        grouped, paths = _smooth_paths(train, problem.required, beta, GAMMAS, WHILE_SEARCHING, scratch)
        return residuals.along(grouped.bases, paths)

    return [errors for beta in BETAS for errors in of_beta(beta)]


def _smooth_paths(
    regression: Regression | Design,
    required: np.ndarray,
    beta: float,
    gammas: list[float],
    negligible: float,
    scratch: Scratch | None = None,
) -> tuple[Grouped, list[Path]]:
    """One path for each gamma. They share one transform, of which a larger gamma needs fewer directions."""
    variances, factor = _principal_factor(beta, regression.width)
    ranks = [max(1, int((variances * regression.rows > negligible * gamma).sum())) for gamma in gammas]
    grouped = Grouped(regression, np.tile(factor[:, : max(ranks)], (len(required), 1, 1)), required, scratch)
    return grouped, [grouped.path(rank, gamma) for rank, gamma in zip(ranks, gammas, strict=True)]


@lru_cache(maxsize=64)
def _principal_factor(beta: float, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of K, largest first, and F with columns in that order."""
    variances, directions = np.linalg.eigh(stable_spline(beta, width))
    variances = np.maximum(variances[::-1], 0)
    return variances, directions[:, ::-1] * np.sqrt(variances)
