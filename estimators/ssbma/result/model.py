"""One fit as a `Model`, with its uncertainty, in the user's units."""

import numpy as np
from scipy.special import expit

from estimators.data.problem import Problem
from estimators.data.records import Place
from estimators.models.model import Model
from estimators.ssbma.equation import Equation
from estimators.ssbma.fitting import Fit
from estimators.ssbma.links.averaging import average

BAND = (0.025, 0.975)


def model_of(problem: Problem, fit: Fit) -> tuple[Model, Equation]:
    """The average over kernels and doubtful links; and its equation, in the units of the log."""
    signals, verdict, log = problem.signals, fit.verdict, fit.regression.view.log
    count, width = len(signals), fit.regression.lags + 1
    units = (log.scales[problem.target] / log.scales)[:, None]
    taps, bands = np.zeros((count, width)), np.zeros((2, count, width))
    probabilities, strengths, dead_times = np.zeros(count), np.zeros(count), np.zeros(count, int)
    selected, draws = sorted(verdict.links), None
    for source, log_odds in verdict.log_odds.items():
        probabilities[source] = _probability(log_odds)
        if source not in verdict.links:
            bands[:, source] = verdict.cavity.band(source, probabilities[source], BAND[0])
    if fit.posterior:
        found, sources = average(fit.posterior, verdict), list(fit.posterior.links)
        taps[sources], bands[:, sources] = found.mean, np.quantile(found.draws, BAND, axis=0)
        draws = found.draws[:, np.argsort(sources)] * units[selected]
        strengths[selected] = [verdict.strengths[source] for source in selected]
        dead_times[selected] = [max(verdict.scans[source].best.onset - 1, 0) for source in selected]
    equation = fit.equation(taps)
    model = Model(
        taps * units,
        Place(problem.target),
        log.means,
        signals.names,
        scores=probabilities,
        probabilistic=True,
        strengths=strengths,
        dead_times=dead_times,
        bands=np.array([np.minimum(bands[0], taps), np.maximum(bands[1], taps)]) * units,
        draws=draws,
        noise_variance=equation.noise * log.scales[problem.target] ** 2,
        sample_time=signals.sample_time,
        time_unit=signals.time_unit,
        method="SSBMA",
        details={"hidden_driver": equation.has("hidden driver"), "converged": fit.converged},
    )
    return model, equation


def _probability(log_odds: float) -> float:
    """Beyond 1 - 3e-7 the scale is compressed, to keep certain links in order where they would round to 1."""
    return float(expit(log_odds if log_odds < 15 else 15 + np.log1p(log_odds - 15)))
