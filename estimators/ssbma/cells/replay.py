"""Run the network's equations through the log, to fill its unknown cells and to find the wild ones.

A cell is filled with its prediction from the past. A fill that used the future would carry a signal's
effects back into its past, and reverse arrows.
"""

from typing import NamedTuple

import numpy as np

from estimators.numerics.compiled import compiled

from .noise import SHOCK, TAIL, surprise

LOOKAHEAD = 3
"""A wild reading is judged on the rows that it enters, and at least on this many."""
TIE = 1.5 * SHOCK
"""Where nothing follows either way, an error of more deviations than this is a wild reading, not a shock."""
RUN_COST = 4.0
"""The log odds against a run of equal readings being wild, since rounding makes such runs too."""
FARTHEST_FILL = 6.0


class Dynamics(NamedTuple):
    """All equations. Those of signal i are the links from starts[i] up to starts[i + 1]."""

    starts: np.ndarray
    sources: np.ndarray
    taps: np.ndarray
    """(links, lags + 1)."""
    offsets: np.ndarray
    """(rows, signals): the constant and the unmeasured sources."""
    order: np.ndarray
    """Of the signals, with each after those that act on it at lag 0."""


class Replay(NamedTuple):
    filled: np.ndarray
    errors: np.ndarray
    """One-step errors; NaN in unknown cells."""
    doubts: np.ndarray
    """The variance that unknown cells add to each prediction."""
    unseen: np.ndarray
    """The variance that the rows before a record's first add to it."""
    wild: np.ndarray


def replay(
    dynamics: Dynamics,
    values: np.ndarray,
    age: np.ndarray,
    variances: np.ndarray,
    judge: bool = False,
    blind: np.ndarray | float = 0.0,
) -> Replay:
    """With `judge`, readings that are more likely wild than true, at these noise variances, are set aside.

    `blind` is the variance of what the offsets miss near a record's start.
    """
    reach = np.zeros((values.shape[1], dynamics.taps.shape[1]))
    np.add.at(reach, np.repeat(np.arange(len(reach)), np.diff(dynamics.starts)), np.abs(dynamics.taps))
    beyond = reach.sum(axis=1, keepdims=True) - reach.cumsum(axis=1)
    unseen, early = np.zeros(values.shape), np.flatnonzero(age < reach.shape[1])
    unseen[early] = beyond.T[age[early]] ** 2
    unseen += blind
    missing = np.isnan(values)
    filled, unknown = np.where(missing, 0.0, values), missing.copy()
    errors, doubts = _replay(dynamics, values, filled, unknown, age, variances + unseen, judge)
    return Replay(filled, errors, doubts, unseen, unknown & ~missing)


@compiled(fastmath={"reassoc", "contract"}, inline="always")
def _predict(dynamics: Dynamics, filled: np.ndarray, age: int, t: int, i: int) -> float:
    total = dynamics.offsets[t, i]
    for link in range(dynamics.starts[i], dynamics.starts[i + 1]):
        source = dynamics.sources[link]
        for lag in range(min(age + 1, dynamics.taps.shape[1])):
            total += dynamics.taps[link, lag] * filled[t - lag, source]
    return total


@compiled()
def _replay(
    dynamics: Dynamics,
    values: np.ndarray,
    filled: np.ndarray,
    unknown: np.ndarray,
    age: np.ndarray,
    noise: np.ndarray,
    judge: bool,
) -> tuple[np.ndarray, np.ndarray]:
    rows, count = values.shape
    errors, doubts, spread = np.full((rows, count), np.nan), np.zeros((rows, count)), np.zeros((rows, count))
    latest, ends = np.full(count, -rows), np.zeros(count, np.int64)
    for t in range(rows):
        lone = age[t] == 0 and (t + 1 == rows or age[t + 1] == 0)
        for sweep in range(2):
            suspects = 0
            for i in dynamics.order:
                doubt = 0.0
                for link in range(dynamics.starts[i], dynamics.starts[i + 1]):
                    source = dynamics.sources[link]
                    for lag in range(t - latest[source], min(age[t] + 1, dynamics.taps.shape[1])):
                        doubt += dynamics.taps[link, lag] ** 2 * spread[t - lag, source]
                prediction, doubts[t, i], ends[i] = _predict(dynamics, filled, age[t], t, i), doubt, 0
                if unknown[t, i]:
                    filled[t, i] = min(max(prediction, -FARTHEST_FILL), FARTHEST_FILL)
                    spread[t, i], latest[i], errors[t, i] = min(noise[t, i] + doubt, 2.0), t, np.nan
                    continue
                errors[t, i] = filled[t, i] - prediction
                if judge and sweep == 0 and not lone and errors[t, i] ** 2 > SHOCK**2 * (noise[t, i] + doubt):
                    ends[i] = _end_if_it_returns(values[:, i], age, t, prediction)
                    suspects += int(ends[i] > 0)
            if not suspects:
                break
            _judge(dynamics, values, filled, unknown, age, noise, t, ends)
    return errors, doubts


@compiled()
def _end_if_it_returns(signal: np.ndarray, age: np.ndarray, t: int, prediction: float) -> int:
    """The row after the readings equal to that at t; or 0 if the signal then stays away, as in a flood."""
    end = t + 1
    while end < len(signal) and age[end] and signal[end] == signal[t]:
        end += 1
    for row in range(end, end + LOOKAHEAD):
        if (
            row == len(signal)
            or not age[row]
            or not abs(signal[row] - prediction) > abs(signal[t] - prediction) / 2
        ):
            return end
    return 0


@compiled()
def _judge(
    dynamics: Dynamics,
    values: np.ndarray,
    filled: np.ndarray,
    unknown: np.ndarray,
    age: np.ndarray,
    noise: np.ndarray,
    t: int,
    ends: np.ndarray,
) -> None:
    """Set aside each suspect, with the equal readings up to its end; then take back those that are followed.

    A true shock is followed through by its signal and that signal's children, and a wild reading is not
    (Tsay 1988). All are set aside first, since one fault often hits many signals.
    """
    suspects = np.flatnonzero(ends)
    for j in suspects:
        unknown[t : ends[j], j] = True
    for j in suspects:
        error = (values[t, j] - _predict(dynamics, filled, age[t], t, j)) ** 2 / noise[t, j]
        as_wild = surprise(error) - (TAIL - 1) / 2 * np.log(max(error, 1.0) / TIE**2)
        as_wild += RUN_COST * (ends[j] > t + 1) + _cost_ahead(
            dynamics, filled, unknown, age, noise, t, ends[j], j
        )
        unknown[t : ends[j], j], filled[t : ends[j], j] = False, values[t, j]
        if as_wild < _cost_ahead(dynamics, filled, unknown, age, noise, t, ends[j], j):
            unknown[t : ends[j], j] = True


@compiled()
def _cost_ahead(
    dynamics: Dynamics,
    filled: np.ndarray,
    unknown: np.ndarray,
    age: np.ndarray,
    noise: np.ndarray,
    first: int,
    end: int,
    j: int,
) -> float:
    """Of the readings that signal j's cells in these rows help to predict. Fills unknown cells too."""
    enters = np.zeros(filled.shape[1], np.bool_)
    for i in range(len(enters)):
        enters[i] = i == j or (dynamics.sources[dynamics.starts[i] : dynamics.starts[i + 1]] == j).any()
    cost = 0.0
    for t in range(first, min(end + max(dynamics.taps.shape[1] - 1, LOOKAHEAD), len(filled))):
        if t > first and age[t] == 0:
            break
        for i in dynamics.order:
            if unknown[t, i]:
                prediction = _predict(dynamics, filled, age[t], t, i)
                filled[t, i] = min(max(prediction, -FARTHEST_FILL), FARTHEST_FILL)
            elif enters[i]:
                cost += surprise((filled[t, i] - _predict(dynamics, filled, age[t], t, i)) ** 2 / noise[t, i])
    return cost
