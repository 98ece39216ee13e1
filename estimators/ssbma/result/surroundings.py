"""What a model needs to predict, beside its links: logarithms, cycles, levels and hidden drivers."""

from dataclasses import replace

import numpy as np

from estimators.models.model import Model
from estimators.models.unmeasured import Surroundings
from estimators.ssbma.cells.log import Log
from estimators.ssbma.equation import Equation
from estimators.ssbma.joint.survey import Survey
from estimators.ssbma.sources.cycles import Cycle

KNOTS = 200


def with_surroundings(survey: Survey, models: list[Model], predictors: dict[int, Equation]) -> list[Model]:
    """`predictors` are the equations to predict with, where they are more than the links."""
    log = survey.view.log
    blank = Surroundings(log.log_centres, log.timed, codes=log.codes)
    finished = []
    for model in models:
        equation, found, scale = survey.equations[model.target], blank, log.scales[model.target]
        taps, equation = equation.taps, predictors.get(model.target, equation)
        if model.target in predictors:
            model = replace(model, noise_variance=equation.noise * scale**2)
        if (responses := equation.taps - taps).any():
            found = replace(found, hidden_responses=responses * (scale / log.scales)[:, None])
        found = _with_levels(_with_cycles(found, equation, scale), equation, log, scale)
        if not len(found.levels):
            model = replace(model, means=_operating_point(log, model.target, equation))
        if equation.chosen or len(log.codes) or log.log_centres.any() or found.hidden_responses is not None:
            model = replace(model, surroundings=found)
        finished.append(model)
    return finished


def _with_cycles(found: Surroundings, equation: Equation, scale: float) -> Surroundings:
    for (_, cycle), values in equation.coefficients.items():
        if isinstance(cycle, Cycle):
            amplitudes = values.reshape(-1, 2) * cycle.amplitudes[:, None] * scale
            periods = np.append(found.periods, 1 / cycle.frequencies)
            found = replace(found, periods=periods, amplitudes=np.vstack([found.amplitudes, amplitudes]))
    return found


def _with_levels(found: Surroundings, equation: Equation, log: Log, scale: float) -> Surroundings:
    if not equation.has("trend", "event", "record level"):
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
