"""What a model needs to predict, beside its links: logarithms, cycles, levels and hidden drivers."""

from dataclasses import replace

import numpy as np

from estimators.models.model import Model
from estimators.models.unmeasured import Surroundings
from estimators.numerics.least_squares import ridge_cholesky
from estimators.ssbma.cells.log import Log
from estimators.ssbma.equation import Equation
from estimators.ssbma.joint.survey import Survey
from estimators.ssbma.regression import Regression
from estimators.ssbma.sources.cycles import Cycle
from estimators.ssbma.sources.source import Strength
from estimators.ssbma.sources.spectra import Spectra

KNOTS = 200
DRIVER_LAGS, MOST_COLUMNS = 16, 2000
VAGUE = Strength(1e4, 0.0)


def with_surroundings(survey: Survey, models: list[Model]) -> list[Model]:
    log, foresight = survey.view.log, _foresight(survey) if survey.drivers else None
    rows, columns = np.nonzero(~np.isnan(log.coded))
    codes = np.unique(np.column_stack([columns, log.coded[rows, columns]]), axis=0)
    blank = Surroundings(log.log_centres, log.timed, codes=codes)
    finished = []
    for model in models:
        equation, found, scale = survey.equations[model.target], blank, log.scales[model.target]
        responses = equation.sensor_responses
        if foresight is not None and equation.has("hidden driver"):
            responses = responses + _hidden_responses(survey, foresight[model.target], model.lags)
        if responses.any():
            equation = _without_drivers(survey, model.target, equation.taps + responses)
            found = replace(found, hidden_responses=responses * (scale / log.scales)[:, None])
            model = replace(model, noise_variance=equation.noise * scale**2)
        found = _with_levels(_with_cycles(found, equation, scale), equation, log, scale)
        if not len(found.levels):
            model = replace(model, means=_operating_point(log, model.target, equation))
        if equation.chosen or len(codes) or log.log_centres.any() or found.hidden_responses is not None:
            model = replace(model, surroundings=found)
        finished.append(model)
    return finished


def _with_cycles(found: Surroundings, equation: Equation, scale: float) -> Surroundings:
    for (_, cycle), values in equation.coefficients.items():
        if isinstance(cycle, Cycle):
            amplitudes = values.reshape(-1, 2) * np.array(cycle.sizes)[:, None] * scale
            periods = np.append(found.periods, 1 / cycle.frequencies)
            found = replace(found, periods=periods, amplitudes=np.vstack([found.amplitudes, amplitudes]))
    return found


def _with_levels(found: Surroundings, equation: Equation, log: Log, scale: float) -> Surroundings:
    if not (equation.has("trend") or equation.has("event") or equation.has("record level")):
        return found
    level, spread = np.full(len(log.age), equation.constant), 0.0
    knots = np.linspace(log.ticks.min(), log.ticks.max(), KNOTS)
    for (kind, _), part in equation.parts.items():
        if kind == "record level":
            level, spread = level + part.mean(), float(part.std())
        elif kind != "cycle":
            level = level + part
        if kind == "event":
            moves = np.flatnonzero(np.diff(part))
            knots = np.concatenate([knots, log.ticks[moves], log.ticks[moves + 1]])
    # Records may share their times, as those of a panel do.
    ticks, places, counts = np.unique(log.ticks, return_inverse=True, return_counts=True)
    knots = np.unique(np.rint(knots))
    levels = np.column_stack([knots, scale * np.interp(knots, ticks, np.bincount(places, level) / counts)])
    slope = 2 * equation.coefficients.get(("trend", "line"), [0.0])[0] / max(np.ptp(ticks), 1.0)
    return replace(found, levels=levels, slope=float(slope * scale), record_spread=spread * scale)


def _operating_point(log: Log, target: int, equation: Equation) -> np.ndarray:
    """The signals' means, moved as little as possible to absorb a clearly non-zero constant."""
    if equation.constant**2 < equation.noise * max(0.01, 9 / len(log.age)):
        return log.means
    gains = (np.arange(len(log.means)) == target) - equation.taps.sum(axis=1)
    return log.means + log.scales * gains * equation.constant / (gains @ gains + 1e-6)


def _foresight(survey: Survey) -> np.ndarray:
    """[target, signal, lag] taps that predict each error from the past errors of all, by Yule and Walker."""
    assert survey.drivers
    drivers = survey.drivers.fitted(Spectra(replace(survey, view=survey.view.completed()).errors(True)))
    count = len(survey.equations)
    lags = max(1, min(DRIVER_LAGS, survey.memory // 2, MOST_COLUMNS // count))
    covariances = drivers.autocovariances(lags)
    both_ways = np.concatenate([covariances[:0:-1].mT, covariances])
    gram = both_ways[lags - np.subtract.outer(np.arange(lags), np.arange(lags))].swapaxes(1, 2)
    inverse = np.linalg.inv(ridge_cholesky(gram.reshape(lags * count, -1), 0.0))
    taps = covariances[1:].swapaxes(0, 1).reshape(count, -1) @ inverse.T @ inverse
    return np.pad(taps.reshape(count, lags, count).swapaxes(1, 2), ((0, 0), (0, 0), (1, 0)))


def _hidden_responses(survey: Survey, foresight: np.ndarray, lags: int) -> np.ndarray:
    """The same prediction from the past signals, as each error is its signal less its links."""
    responses = np.zeros((len(foresight), lags + 1))
    for signal, (taps, equation) in enumerate(zip(foresight, survey.equations, strict=True)):
        responses[signal, : len(taps)] += taps[: lags + 1]
        for source in equation.links:
            passed = np.convolve(taps, equation.taps[source])[: lags + 1]
            responses[source, : len(passed)] -= passed
    return responses


def _without_drivers(survey: Survey, target: int, taps: np.ndarray) -> Equation:
    """The equation that predicts with these taps. They bring in other signals' cycles and trends too."""
    sources = survey.used_sources
    regression = Regression(survey.view, target, taps.shape[1] - 1, sources)
    chosen = dict.fromkeys((source.key for source in sources), VAGUE)
    equation = Equation.of(regression, {}, chosen, taps, 1.0, 0.0)
    counted = (regression.weights > 0) & (survey.view.errors[:, target] != 0)
    return replace(equation, noise=float(np.mean(equation.errors(survey.view.filled, target)[counted] ** 2)))
