"""Follow one stretch of new data with a fitted network, knowing at each row only the rows up to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .equations import Equations
from .kalman import Cells, Offsets, Plan, follow
from .recursion import Wiring, wire

SPARE_CELLS = 64
"""Missing cells that are tracked, beside two rows of them."""
UNSEEN_PAST = 0.3
"""An equation is trusted once the rows before the data move it by less than this share of its noise."""
WANDER_SPANS = 16
CYCLE_DOUBT = 0.25
"""A cycle that the clock places may still be off by this share: no period is known exactly."""


@dataclass(frozen=True, eq=False)
class Track:
    z: np.ndarray
    """(signals, time), with the missing cells filled in."""
    errors: np.ndarray
    """(signals, rows) one-step errors of the equations; NaN where missing, or too near the start."""
    variances: np.ndarray
    """What the model expects of their squares."""
    forecasts: np.ndarray
    """[origin, horizon, free signal]."""
    offsets: Offsets
    cells: Cells


class Tracker:
    """`equations` include the inputs' autoregressions, and `variances` are those of their errors.

    Forecasts compute the signals that are `free`, and are given the others.
    """

    def __init__(self, equations: Equations, variances: np.ndarray, free: np.ndarray) -> None:
        self.equations, self.variances, self.free = equations, np.array(variances, float), free
        self.ahead: Wiring = wire(equations.taps, free)

    @cached_property
    def _behind(self) -> Wiring:
        return self.ahead if self.free.all() else wire(self.equations.taps, np.ones(len(self.free), bool))

    def follow(
        self,
        past: np.ndarray,
        first_tick: float | None,
        origins: Any,
        horizons: Sequence[int],
        given: np.ndarray,
    ) -> Track:
        """`past` is (rows, signals) of z, with NaN. `given` is z too, up to the last row to forecast."""
        count, (rows, length) = len(self.free), (len(past), len(given))
        z = np.zeros((count, length))
        z[:, :rows] = past.T
        room = SPARE_CELLS + 2 * count if np.isnan(past).any() else 0
        cells = Cells(np.zeros(1, int), np.zeros(room, int), np.zeros(room, int), np.zeros((room, room)))
        offsets = _offsets(self.equations, first_tick, length)
        computed = np.full((len(origins), len(horizons), len(self.ahead.order)), np.nan)
        known = np.array(np.where(self.free, 0.0, given).T, order="C")
        plan = Plan(self.ahead, known, np.array(origins, np.int64), np.array(horizons, np.int64), computed)
        errors, variances = follow(
            self._behind,
            self.equations.taps,
            self.variances,
            self.warm_up(past),
            z,
            rows,
            offsets,
            cells,
            plan,
        )
        forecasts = computed[..., np.argsort(self.ahead.order)]
        return Track(z, errors, variances, forecasts, offsets, cells)

    def warm_up(self, past: np.ndarray) -> np.ndarray:
        """For each signal, the first row whose prediction hardly depends on what came before the data.

        That past is taken to be as far from the centre as the first rows are, and partly to vary as freely.
        """
        taps = self.equations.taps
        sizes = np.fmax.reduce(np.abs(past[: taps.shape[2]]), initial=0.0)
        warm = np.zeros(len(taps), np.int64)
        for target, variance in enumerate(self.variances):
            used = np.flatnonzero(taps[target].any(axis=1))
            effects = taps[target, used, :0:-1] * sizes[used, None]
            left = np.hypot(np.hypot.accumulate(effects, axis=1), effects.cumsum(axis=1)) / 2
            felt = np.hypot.reduce(left, axis=0, initial=0.0) > UNSEEN_PAST * variance**0.5
            warm[target] = len(felt) - felt.argmax() if felt.any() else 0
        return warm


def bridged(z: np.ndarray) -> np.ndarray:
    """(time, signals) with straight lines through the gaps; a column with no reading stays at its centre."""
    z, places = z.copy(), np.arange(len(z))
    for column in np.flatnonzero(np.isnan(z).any(axis=0)):
        read = ~np.isnan(z[:, column])
        z[:, column] = np.interp(places, places[read], z[read, column]) if read.any() else 0.0
    return z


def _offsets(equations: Equations, first_tick: float | None, length: int) -> Offsets:
    """A clock on both sides places the cycles and the level; what it does not place is left to be learnt."""
    count, times = len(equations.names), np.arange(length)
    known = np.tile(equations.constants[:, None], length)
    periods: dict[float, int] = {}
    priors: list[dict[int, float]] = [{} for _ in range(count)]
    wander = np.zeros(count)
    for signal, around in enumerate(equations.surroundings):
        if not around:
            continue
        wander[signal], doubt = _wander(around), around.record_spread**2
        if placed := around.timed and first_tick is not None:
            ticks = times + (first_tick or 0)
            known[signal] += around.cycles(ticks) + around.level(ticks)
            if len(around.levels):
                away = max(around.levels[0, 0] - ticks[0], ticks[0] - around.levels[-1, 0], 0.0)
                doubt += wander[signal] * away + (around.slope * away) ** 2
        elif len(around.levels):
            known[signal] += around.levels[-1, 1] + around.slope * times
            doubt += np.ptp(around.levels[:, 1]) ** 2
        for period, amplitudes in zip(around.periods, around.amplitudes, strict=True):
            column, share = 1 + 2 * periods.setdefault(period, len(periods)), CYCLE_DOUBT if placed else 1.0
            priors[signal] |= dict.fromkeys([column, column + 1], share**2 * (amplitudes @ amplitudes) / 2)
        if doubt or wander[signal] or priors[signal]:
            priors[signal] = {0: doubt} | priors[signal]
    angles = 2 * np.pi * times[:, None] / np.array(list(periods))
    basis = np.c_[np.ones(length), np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(length, -1)]
    sizes = np.array([len(prior) for prior in priors], np.int64)
    width = max(sizes.max(), 1)
    columns, covariances = np.zeros((count, width), np.int64), np.zeros((count, width, width))
    for signal, prior in enumerate(priors):
        columns[signal, : len(prior)] = list(prior)
        covariances[signal, range(len(prior)), range(len(prior))] = list(prior.values())
    return Offsets(
        known, np.ascontiguousarray(basis), columns, sizes, np.zeros((count, width)), covariances, wander
    )


def _wander(around: Any) -> float:
    """The variance a sample of a random walk that moves as much as the fitted level did, beside its trend."""
    if len(around.levels) < 2 or not (span := np.ptp(around.levels[:, 0]) / WANDER_SPANS):
        return 0.0
    starts = np.linspace(around.levels[0, 0], around.levels[-1, 0] - span, 8 * WANDER_SPANS)
    return float(
        np.mean((around.level(starts + span) - around.level(starts) - around.slope * span) ** 2) / span
    )
