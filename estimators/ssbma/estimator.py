"""SSBMA: choose the memory, fit, average, and hand back a model with its uncertainty."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from estimators.base import Estimator
from estimators.data.problem import Problem
from estimators.models.model import Model

from .averaging import average
from .background import FEWEST_SOURCES
from .candidates import Candidates
from .fitting import Fit, fit_above_background, fit_links
from .residuals import Probe

MEMORIES = (40, 80, 160, 320)
TAIL = 15
"""Lags to leave after a late peak, for the response to die out."""
LONG_MEMORY_COLUMNS = 4200
"""The memory grows only while the Gram matrix stays within this size."""
BAND = (0.025, 0.975)


@dataclass(frozen=True)
class SSBMA(Estimator):
    """Stable-spline Bayesian model averaging: link probabilities, dead times and bands, with no tuning.

    Each response is zero, or Gaussian with a decaying kernel that starts after a dead time. `lags` fixes
    the memory; by default it starts at 40 and grows where the residuals show a later effect.
    """

    def solve(self, problem: Problem) -> Model:
        signals = problem.signals
        lags = signals.choose_lags(self.lags, MEMORIES[0])
        longest = min(MEMORIES[-1], LONG_MEMORY_COLUMNS // len(signals))
        reach = signals.choose_lags(self.lags, max(lags, longest))
        probe = signals.shared(("probe", reach), lambda: Probe(signals, reach))
        candidates = Candidates.of(problem, lags)
        while True:
            fit = fit_links(signals, candidates, lags)
            leftover = probe.leftover(
                problem.target, fit.posterior.mean_responses if fit.posterior else {}, lags
            )
            if not (peak := leftover.farthest_lag(problem.sources.tolist(), lags)):
                break
            lags = min(reach, next((memory for memory in MEMORIES if memory >= peak + TAIL), reach))
        delayed = [source for source in candidates.others if candidates.first_lags[source]]
        hidden = len(delayed) >= FEWEST_SOURCES and leftover.shows_hidden_driver(delayed)
        if hidden:
            fit = fit_above_background(fit, candidates)
        return _model(problem, fit, hidden)

    def solve_empty(self, problem: Problem) -> Model:
        return replace(super().solve_empty(problem), probabilistic=True)


def _model(problem: Problem, fit: Fit, hidden: bool) -> Model:
    signals, verdict, count = problem.signals, fit.verdict, len(problem.signals)
    units = (signals.scales[problem.target] / signals.scales)[:, None]
    taps, bands = np.zeros((count, fit.products.width)), np.zeros((2, count, fit.products.width))
    probabilities, strengths, dead_times = np.zeros(count), np.zeros(count), np.zeros(count, int)
    selected, draws, noise_variance = sorted(verdict.links), None, fit.noise_variance
    for source, log_odds in verdict.log_odds.items():
        probabilities[source] = _probability(log_odds, source in verdict.links)
        if source not in verdict.links:
            bands[:, source] = verdict.cavity.band(source, probabilities[source], BAND[0])
    if fit.posterior:
        found, sources = average(fit.posterior, verdict), list(fit.posterior.links)
        taps[sources], bands[:, sources] = found.mean, np.quantile(found.draws, BAND, axis=0)
        draws = found.draws[:, np.argsort(sources)] * units[selected]
        strengths[selected] = [verdict.strengths[source] for source in selected]
        dead_times[selected] = [max(verdict.scans[source].best.onset - 1, 0) for source in selected]
    return Model(
        taps * units,
        problem.target,
        _operating_point(problem, taps, noise_variance),
        signals.names,
        scores=probabilities,
        probabilistic=True,
        strengths=strengths,
        dead_times=dead_times,
        bands=np.array([np.minimum(bands[0], taps), np.maximum(bands[1], taps)]) * units,
        draws=draws,
        noise_variance=noise_variance * signals.scales[problem.target] ** 2,
        sample_time=signals.sample_time,
        time_unit=signals.time_unit,
        method="SSBMA",
        details={"hidden_driver": hidden, "converged": fit.converged},
    )


def _probability(log_odds: float, selected: bool) -> float:
    """Where rivals share a link that is surely needed, the best of them keeps it, at one half."""
    if log_odds > 15:  # keeps certain links in order, where their probabilities would all round to 1
        log_odds = 15 + np.log1p(log_odds - 15)
    return max(expit(log_odds), 0.5) if selected else min(expit(log_odds), 0.499)


def _operating_point(problem: Problem, taps: np.ndarray, noise_variance: float) -> np.ndarray:
    """The signals' means, moved as little as possible to absorb a clearly non-zero mean error."""
    signals = problem.signals
    sums, rows = signals.sums(taps.shape[1] - 1), len(signals.rows(taps.shape[1] - 1))
    offset = (sums[problem.target, 0] - (taps * sums).sum()) / rows
    if offset**2 < noise_variance * max(0.01, 9 / rows):
        return signals.means
    gains = (np.arange(len(signals)) == problem.target) - taps.sum(axis=1)
    return signals.means + signals.scales * gains * offset / (gains @ gains + 1e-6)
