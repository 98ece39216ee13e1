"""One fit as a `Model`, with its uncertainty, in the user's units."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from estimators.data.problem import Problem
from estimators.data.records import Place
from estimators.models.model import Model
from estimators.ssbma.equation import Equation
from estimators.ssbma.fitting import NEARLY_IN, Fit
from estimators.ssbma.links.averaging import average

BAND = (0.025, 0.975)


def model_of(problem: Problem, fit: Fit) -> tuple[Model, Equation]:
    """The average over kernels and doubtful links; and its equation, in the units of the log."""
    signals, verdict, log = problem.signals, fit.verdict, fit.regression.view.log
    listed, count, width = fit.regression.signals, len(signals), fit.regression.lags + 1
    units = (log.scales[problem.target] / log.scales[listed])[:, None]
    taps, bands = np.zeros((len(listed), width)), np.zeros((2, len(listed), width))
    log_odds, strengths, dead_times = np.full(count, -np.inf), np.zeros(count), np.zeros(count, int)
    log_odds[list(fit.screened)] = np.minimum(list(fit.screened.values()), NEARLY_IN)
    log_odds[listed[list(verdict.log_odds)]] = list(verdict.log_odds.values())
    selected, draws, probabilities = sorted(verdict.links), None, _probabilities(log_odds)
    for place in verdict.log_odds.keys() - verdict.links.keys():
        bands[:, place] = verdict.cavity.band(place, probabilities[listed[place]], BAND[0])
    if fit.posterior:
        found, sources = average(fit.posterior, verdict), list(fit.posterior.links)
        taps[sources], bands[:, sources] = found.mean, found.bands
        draws = found.draws_in(units[sources])[:, np.argsort(sources)]
        strengths[listed[selected]] = [verdict.strengths[place] for place in selected]
        dead_times[listed[selected]] = [max(verdict.scans[place].best.onset - 1, 0) for place in selected]
    equation, every_tap, every_band = (
        fit.final(taps),
        np.zeros((count, width)),
        np.zeros((2, count, width)),
    )
    every_tap[listed] = taps * units
    every_band[:, listed] = np.array([np.minimum(bands[0], taps), np.maximum(bands[1], taps)]) * units
    model = Model(
        every_tap,
        Place(problem.target),
        log.means,
        signals.names,
        scores=probabilities,
        probabilistic=True,
        strengths=strengths,
        dead_times=dead_times,
        bands=every_band,
        draws=draws,
        noise_variance=equation.noise * log.scales[problem.target] ** 2,
        sample_time=signals.sample_time,
        time_unit=signals.time_unit,
        method="SSBMA",
        details={"hidden_driver": equation.has("hidden driver"), "converged": fit.converged},
    )
    return model, equation


def moved(model: Model, change: np.ndarray, scales: np.ndarray) -> Model:
    """With a `change` to its taps, in the units of the log, added to its responses, bands and draws."""
    change = change * (scales[model.target] / scales)[:, None]
    return replace(
        model,
        impulse_responses=model.impulse_responses + change,
        bands=None if model.bands is None else model.bands + change,
        draws=None
        if model.draws is None
        else (model.draws + change[model.support]).astype(model.draws.dtype),
    )


def _probabilities(log_odds: np.ndarray) -> np.ndarray:
    """Beyond 1 - 3e-7 the scale is compressed, to keep certain links in order where they would round to 1."""
    return expit(np.minimum(log_odds, 15) + np.log1p(np.maximum(log_odds - 15, 0)))
