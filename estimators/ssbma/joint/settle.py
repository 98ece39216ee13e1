"""From the signals to a settled survey."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from estimators.base import Run
from estimators.data.doubts import raise_doubt
from estimators.data.problem import Problem
from estimators.data.records import Place
from estimators.data.signals import Signals
from estimators.ssbma.cells.log import Log
from estimators.ssbma.cells.view import View
from estimators.ssbma.links.candidates import Candidates, find_lookalikes
from estimators.ssbma.memory import memories

from .hidden import with_drivers
from .logarithms import on_the_best_scale
from .starts import beside_slow_sensors
from .survey import Survey

MOST_CELLS, FEWEST_ROWS = 600_000, 10_000
"""A larger log is surveyed in evenly spaced stretches of this many cells, or at least this many rows."""


def settle(
    signals: Signals, problems: Sequence[Problem], inputs: list[int], lags: int | None, run: Run
) -> Survey:
    """Signals that are no target are fitted too: their equations fill cells and show drivers."""
    whole = Log.of(signals)
    log = whole.at_most(max(MOST_CELLS // len(signals), FEWEST_ROWS))
    for name in np.array(signals.names)[whole.scant].tolist():
        raise_doubt("constant", f"{name} has too few readings, so it gets no links", name)
    memory, reach = memories(log.age, len(signals), lags)
    given = {problem.target: problem for problem in problems}
    lookalikes = find_lookalikes(np.nan_to_num(log.values).clip(-1e6, 1e6), log.age, memory)
    candidates = [
        Candidates.of(given.get(target) or Problem.build(signals, Place(target)), lookalikes, log.scant)
        for target in range(len(signals))
    ]
    targets = sorted(given) or list(range(len(signals)))
    # A lone target has only the other signals to show its drivers, unless they are truly set from outside.
    at_once = {source for problem in problems for source in problem.sources[problem.direct].tolist()}
    set_inputs = tuple(signal for signal in inputs if len(targets) > 1 or signal in at_once)

    def start(log: Log) -> Survey:
        return Survey.first(log, candidates, memory, reach, targets, set_inputs, run)

    def cost(trial: Log) -> float:
        return start(trial).sketched(lags=min(memory, int(np.median(trial.age)) + 1)).cost

    survey = start(on_the_best_scale(log, cost))
    if (survey.view.trust < 0.5).any():
        # A pulse may act late, and must show that before it is taken for a wild reading.
        survey = survey.sketched(lags=memory)
    if not survey.is_plain:
        survey = beside_slow_sensors(survey, inputs).iterated(inputs)
    if driven := with_drivers(survey, targets):
        survey = driven.iterated(inputs, 2) if driven.drivers else driven
    if not survey.is_plain:
        return survey.seen_through(survey.equations)
    if log is survey.view.log is not whole and _is_like(whole, log):
        return replace(survey, view=View.as_read(whole))
    return survey


def _is_like(whole: Log, part: Log) -> bool:
    """Whether no cell of the whole is unknown, or far outside the range of the part that was surveyed."""
    low, high = part.readings.min(axis=0), part.readings.max(axis=0)
    margin = (high - low) / 2
    return bool(
        ((whole.readings.min(axis=0) >= low - margin) & (whole.readings.max(axis=0) <= high + margin)).all()
    )
