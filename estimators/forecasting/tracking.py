"""Follow one stretch of new data with a fitted network, knowing at each row only the rows up to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from estimators.dynamics.equations import Equations
from estimators.dynamics.recursion import Wiring, wire

from .blending import blended, seasons_of, trial_origins, tried_variances
from .kalman import Cells, Offsets, Plan, follow
from .offsets import offsets_of

HISTORY, CYCLIC_HISTORY = 2000, 8000
SPARE_CELLS = 64
"""Missing cells that are tracked, beside two rows of them."""
UNSEEN_PAST = 0.3
"""An equation is trusted once the rows before the data move it by less than this share of its noise."""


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
    tried: dict[int, np.ndarray] = field(default_factory=dict)
    """`tried_variances` of each signal whose forecasts were blended."""


class Tracker:
    """`equations` include the inputs' autoregressions, and `variances` are those of their errors.

    Forecasts compute the signals that are `free`, and are given the others.
    """

    def __init__(self, equations: Equations, variances: np.ndarray, free: np.ndarray) -> None:
        self.equations, self.variances, self.free = equations, np.array(variances, float), free
        self.ahead: Wiring = wire(equations.taps, free)

    @cached_property
    def seasons(self) -> dict[int, int]:
        return seasons_of(self.equations)

    @property
    def history(self) -> int:
        """The rows before an origin that its forecast reads."""
        return self.equations.lags + (CYCLIC_HISTORY if self.seasons else HISTORY)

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
        offsets = offsets_of(self.equations, self.variances, first_tick, rows, length)
        computed = np.full((len(origins), len(horizons), len(self.ahead.order)), np.nan)
        known = np.array(np.where(self.free, 0.0, given).T, order="C")
        plan = Plan(self.ahead, known, np.array(origins, np.int64), np.array(horizons, np.int64), computed)
        errors, variances = follow(
            self._behind,
            self.equations.taps.places,
            self.equations.taps.weights,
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

    def forecast(
        self,
        past: np.ndarray,
        first_tick: float | None,
        origins: Any,
        horizons: Sequence[int],
        given: np.ndarray,
    ) -> Track:
        """As `follow`, with the forecasts of cyclic signals blended with their recent cycles."""
        if not (self.seasons and len(origins)):
            return self.follow(past, first_tick, origins, horizons, given)
        every = np.union1d(trial_origins(3 * max(self.seasons.values()), origins[0]), origins)
        track, places = self.follow(past, first_tick, every, horizons, given), np.cumsum(self.free) - 1
        for signal, season in self.seasons.items():
            own = track.forecasts[..., places[signal]]
            with np.errstate(over="ignore", invalid="ignore"):  # an unstable network runs away
                own[:] = blended(own, past[:, signal], season, every, np.array(horizons))
                track.tried[signal] = tried_variances(own, past[:, signal], every, np.array(horizons))
        return replace(track, forecasts=track.forecasts[-len(origins) :])

    def warm_up(self, past: np.ndarray) -> np.ndarray:
        """For each signal, the first row whose prediction hardly depends on what came before the data.

        That past is taken to be as far from the centre as the first rows are, and partly to vary as freely.
        """
        taps = self.equations.taps
        sizes = np.fmax.reduce(np.abs(past[: taps.lags + 1]), initial=0.0)
        warm = np.zeros(len(taps), np.int64)
        for target in np.flatnonzero(taps.linked.any(axis=1)).tolist():
            used, responses = taps.into(target)
            effects = responses[:, :0:-1] * sizes[used, None]
            left = np.hypot(np.hypot.accumulate(effects, axis=1), effects.cumsum(axis=1)) / 2
            felt = np.hypot.reduce(left, axis=0, initial=0.0) > UNSEEN_PAST * self.variances[target] ** 0.5
            warm[target] = len(felt) - felt.argmax() if felt.any() else 0
        return warm


def bridged(z: np.ndarray) -> np.ndarray:
    """(time, signals) with straight lines through the gaps; a column with no reading stays at its centre."""
    z, places = z.copy(), np.arange(len(z))
    for column in np.flatnonzero(np.isnan(z).any(axis=0)):
        read = ~np.isnan(z[:, column])
        z[:, column] = np.interp(places, places[read], z[read, column]) if read.any() else 0.0
    return z
