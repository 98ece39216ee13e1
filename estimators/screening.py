"""Two cases that the first paper's methods and ARX get wrong by themselves, settled by least squares.

They have no test of significance, so they often find a link in pure noise. And in an exact fit they spend
links on the small constant that centring leaves.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc

from .base import Estimator
from .data.noise import identity, low_bias_order, residual_and_rank
from .data.problem import Problem
from .data.regression import Design, Regression
from .models.model import Model
from .numerics.least_squares import EXACT

LEVEL = 0.01
CLEAR_F, CLEAR_NOISE = 25.0, 1e-3


@dataclass(frozen=True)
class Screened(Estimator):
    """A method that is fitted again without the links that `plausible_sources` rules out."""

    screen: bool = True
    """False gives the method exactly as published."""

    default_lags = 40

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.screen not in (True, False):
            raise ValueError(f"screen must be True or False, not {self.screen!r}")

    def solve(self, problem: Problem) -> Model:
        lags = problem.signals.choose_lags(self.lags, self.default_lags)
        model = self.solve_as_published(problem, lags)
        if not self.screen or self.needs_no_screen(problem, model):
            return model
        kept = problem.signals.shared(
            ("screen", lags, identity(problem)), lambda: plausible_sources(problem, lags)
        )
        if not model.support[problem.sources[~kept]].any():
            return model
        if not kept.any():
            return replace(problem.empty_model(model.lags, method=model.method), scores=model.scores)
        return replace(self.solve_as_published(_only(problem, kept), lags), scores=model.scores)

    def needs_no_screen(self, problem: Problem, model: Model) -> bool:
        """Whether the model itself shows that the screen would change nothing."""
        return False

    def solve_as_published(self, problem: Problem, lags: int) -> Model:
        raise NotImplementedError


@dataclass(frozen=True)
class ScreenedDense(Screened):
    """A method that keeps every source, and scores each by an F statistic."""

    default_lags = 30

    def needs_no_screen(self, problem: Problem, model: Model) -> bool:
        """A clear link and clear noise. The screen would cost more than such a fit does."""
        noise = (model.noise_variance or 0.0) / problem.signals.scales[problem.target] ** 2
        return bool(noise > CLEAR_NOISE and np.delete(model.scores, problem.target).max(initial=0) > CLEAR_F)


def plausible_sources(problem: Problem, lags: int) -> np.ndarray:
    """A mask over the sources. It is all true unless the fit is exact, or no other signal helps at all."""
    highest = low_bias_order(problem, lags)
    everything, own = np.ones_like(problem.required), problem.sources == problem.target
    if _is_exact(_about_the_mean(problem, highest), everything):
        return _needed_for_exact_fit(problem, highest)
    if _any_helps(problem, lags, everything, problem.required | own):
        return everything
    return problem.required | (own & _any_helps(problem, lags, own, problem.required))


def _only(problem: Problem, kept: np.ndarray) -> Problem:
    sources, required, direct = problem.sources[kept], problem.required[kept], problem.direct[kept]
    return replace(problem, sources=sources, required=required, direct=direct)


def _orders(highest: int) -> list[int]:
    return sorted({min(2**power, highest) for power in range(int(highest).bit_length() + 1)})


def _fit(regression: Regression | Design, sources: np.ndarray) -> tuple[float, int]:
    return residual_and_rank(regression, np.flatnonzero(np.repeat(sources, regression.width)))


def _any_helps(problem: Problem, lags: int, candidates: np.ndarray, given: np.ndarray) -> bool:
    """F tests of the candidates, together and singly, at orders 1, 2, 4, ..., corrected by Bonferroni."""
    candidates = candidates & ~given
    additions = [candidates, *np.eye(len(given), dtype=bool)[candidates]]
    orders, tested = _orders(lags), False
    for order in orders:
        regression = problem.compact(order)
        before, base = _fit(regression, given)
        for added in additions:
            if 2 * (given | added).sum() * regression.width > regression.rows:
                continue
            after, rank = _fit(regression, given | added)
            after, extra, spare = max(after, EXACT * regression.rows), rank - base, regression.rows - rank
            tested = True
            if extra > 0 and before > after:
                chance = fdtrc(extra, spare, (before - after) / extra / (after / spare))
                if chance * len(orders) * len(additions) < LEVEL:
                    return True
    return not tested


def _about_the_mean(problem: Problem, order: int) -> Regression:
    """The regression with a constant fitted beside it."""
    regression = problem.regression(order)
    sums = np.pad(
        problem.signals.sums(order).T, ((0, 1), (0, 0))
    )  # for the zero columns beside direct sources
    columns = sums[np.arange(regression.width) + ~problem.direct[:, None], problem.sources[:, None]].ravel()
    target = sums[0, problem.target]
    return replace(
        regression,
        gram=regression.gram - np.outer(columns, columns / regression.rows),
        cross=regression.cross - columns * target / regression.rows,
        energy=regression.energy - target**2 / regression.rows,
    )


def _is_exact(regression: Regression, sources: np.ndarray) -> bool:
    residual, rank = _fit(regression, sources)
    return residual <= EXACT * regression.rows and rank < regression.rows - 4


def _needed_for_exact_fit(problem: Problem, highest: int) -> np.ndarray:
    """Drop sources one by one, the target's own past last, for as long as a low order stays exact."""
    kept = np.ones_like(problem.required)
    regressions = (_about_the_mean(problem, order) for order in _orders(highest))
    regression = next(regression for regression in regressions if _is_exact(regression, kept))
    for source in np.argsort(problem.sources == problem.target, kind="stable"):
        kept[source] = False
        kept[source] = problem.required[source] or not _is_exact(regression, kept)
    return kept
