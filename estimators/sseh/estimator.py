"""Stable splines with an exponential hyperprior: Section 6 of Chiuso and Pillonetto.

Each response is Gaussian with covariance lambda_i^2 K(beta, theta), and the hyperparameters minimise

    J = log det(V) / 2 + y' V^-1 y / 2 + xi sum(lambda_i) - log xi,
    V = sigma^2 I + sum(lambda_i^2 A_i K A_i').
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from estimators.data.noise import identity, noise_variance
from estimators.data.problem import Problem
from estimators.models.model import Model
from estimators.numerics.kernels import prior_draws
from estimators.numerics.optimiser import Minimum, minimise
from estimators.screening import Screened

from . import stepwise
from .evidence import Likelihood
from .wide import WideLikelihood, likelihood_of

EitherLikelihood = Likelihood | WideLikelihood

STARTS = {"forward": stepwise.forward, "backward": stepwise.backward}

# For (log beta, a, b): the lower bounds, the upper bounds and the longest step.
SHAPE_LIMITS = np.array([[np.log(0.005), 0.0, 0.0], [np.log(6.0), 0.9999, 0.9999], [0.7, 0.4, 0.4]])
FIRST_SHAPE = np.array([np.log(0.3), 0.3, 0.2])
# Changes of J, in nats, that count as nothing: in step i, which only gives a start, and in the last step.
COARSE, FINE = 2e-2, 1e-3
# A link with fewer degrees of freedom than this has reached lambda = 0, which log lambda only approaches.
VANISHED = 0.05


class CommonScale:
    """The objective of step i at (log lambda, log beta, a, b): one scale for all, and no hyperprior."""

    def __init__(self, data: EitherLikelihood, place: np.ndarray, negligible: float = COARSE) -> None:
        sources = len(data.cross)
        self._tie = np.eye(4).repeat([sources, 1, 1, 1], axis=0)
        self.evidence = data.evidence(np.full(sources, np.exp(place[0])), place[1:], negligible)
        self.value = self.evidence.value

    def gradient(self) -> np.ndarray:
        return self.evidence.gradient() @ self._tie

    def curvature(self) -> np.ndarray:
        return self._tie.T @ self.evidence.curvature() @ self._tie


class OwnScales:
    """J at (log lambda_1, ..., log beta, a, b) and the best xi, which leaves log sum(lambda) in it."""

    def __init__(self, data: EitherLikelihood, place: np.ndarray, negligible: float = FINE) -> None:
        self.evidence = data.evidence(np.exp(place[:-3]), place[-3:], negligible)
        # Our kernel is the paper's over exp(-3 beta) / 3, so its lambda is ours times sqrt(3) exp(1.5 beta).
        rescaling, total = 1.5 * np.exp(place[-3]), self.evidence.scales.sum()
        self.value = self.evidence.value + np.log(total) + rescaling
        self._prior_gradient = np.concatenate([self.evidence.scales / total, [rescaling, 0, 0]])

    def gradient(self) -> np.ndarray:
        return self.evidence.gradient() + self._prior_gradient

    def curvature(self) -> np.ndarray:
        return self.evidence.curvature() + np.diag(self._prior_gradient)


def _limits(data: EitherLikelihood, scales: int) -> np.ndarray:
    """A scale may fall until its link is lost in the noise, and rise until M cannot be factored."""
    lowest, highest = 0.5 * np.log(np.array([1e-4, 1e12]) / data.rows)
    return np.hstack([np.tile([[lowest], [highest], [1.0]], scales), SHAPE_LIMITS])


def fit_common_scale(data: EitherLikelihood) -> Minimum[CommonScale]:
    """Step i."""
    start = np.r_[np.log(0.3 / np.sqrt(len(data.cross) * data.noise_variance)), FIRST_SHAPE]
    return minimise(lambda place: CommonScale(data, place), start, _limits(data, 1), COARSE)


@dataclass(frozen=True)
class SuboptimalSSEH(Screened):
    """One scale factor for all links (step i), then a selection of links.

    `start` is "forward" for step ii', which suits correlated signals, or "backward" for step ii.
    A link's score is its log Bayes factor given the other selected links.
    """

    start: Literal["forward", "backward"] = "forward"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start not in STARTS:
            raise ValueError(f"start must be one of {', '.join(STARTS)}, not {self.start!r}")

    def draw_priors(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return prior_draws(rng)

    def solve_as_published(self, problem: Problem, lags: int) -> Model:
        regression, variance = problem.compact(lags), noise_variance(problem, lags)
        data = likelihood_of(regression, variance)

        def select() -> tuple[float, np.ndarray, np.ndarray, bool]:
            best, converged = fit_common_scale(data)
            common = best.evidence
            return common.scales[0], common.shape, STARTS[self.start](common, problem.required), converged

        key = ("sseh", lags, self.start, identity(problem))
        scale, shape, kept, converged = problem.signals.shared(key, select)
        scales, shape, refined = self._refine(data, scale * kept, shape, problem.required)

        kept = scales > 0
        taps, scores = np.zeros_like(data.cross), np.zeros(len(kept))
        if kept.any():
            final = data.only(kept).evidence(scales[kept], shape, FINE)
            taps[kept], scores[kept] = final.taps, stepwise.worth_of_present(final)
        if not kept.all():
            every = data.evidence(np.where(kept, scales, scale), shape, COARSE)
            scores[~kept] = stepwise.worth_of_absent(every, kept)
        beta, (a, b) = float(np.exp(shape[0])), shape[1:].tolist()
        noise = np.sqrt(variance)
        details = {"beta": beta, "theta": [a * (1 + b), b], "scales": problem.spread(noise * scales).tolist()}
        details["converged"] = converged and refined
        return problem.model(noise * taps, scores, variance, method=type(self).__name__, details=details)

    def _refine(
        self, data: EitherLikelihood, scales: np.ndarray, shape: np.ndarray, required: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, bool]:
        """The final scales and shape, and whether the search for them converged."""
        return scales, shape, True


@dataclass(frozen=True)
class SSEH(SuboptimalSSEH):
    """The local minimum of J, with a scale factor for each link, that is reached from `SuboptimalSSEH`."""

    def _refine(
        self, data: EitherLikelihood, scales: np.ndarray, shape: np.ndarray, required: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, bool]:
        # dJ / dlambda_i = xi > 0 at lambda_i = 0, so the links that were left out stay out.
        kept = scales > 0
        if not kept.any():
            return scales, shape, True
        selected, start = data.only(kept), np.r_[np.log(scales[kept]), shape]
        found = minimise(lambda at: OwnScales(selected, at), start, _limits(data, int(kept.sum())), FINE)
        best, refined = found.point.evidence, np.zeros_like(scales)
        refined[kept] = best.scales * (required[kept] | (best.freedom > VANISHED))
        return refined, best.shape, found.converged
