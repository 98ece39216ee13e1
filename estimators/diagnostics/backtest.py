"""Forecast from row after row of a log, each time knowing only the rows before, and the inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from estimators.dynamics.equations import Equations
from estimators.dynamics.recursion import impulses
from estimators.dynamics.responses import shocks
from estimators.dynamics.stretches import stretches
from estimators.forecasting.tracking import HISTORY, Tracker, bridged
from estimators.models.network import Network

from .readings import Readings
from .second_fit import rows_of

SIMULATION = "simulation"
MOST_PRODUCTS, FEWEST_ORIGINS, MOST_ORIGINS = 3e9, 50, 20_000
"""Origins are thinned to keep the work within about a second."""
MOST_SHOCKS = 100
SEASON_ROWS = 200_000
DAY = 86_400
CALENDAR = (DAY, 7 * DAY, 365.25 * DAY)


class Predicted(NamedTuple):
    rows: np.ndarray
    """Counted from the first that is held out."""
    known: np.ndarray
    """For each, the last row of the data that was read."""
    values: np.ndarray
    """(rows, modelled signals)."""


@dataclass(frozen=True, eq=False)
class Backtest:
    """Of the rows from `split` on."""

    split: int
    predictions: dict[str, Predicted]
    """By horizon."""
    columns: dict[int, int]
    """Where each modelled signal stands in those."""
    longest: int
    errors: np.ndarray
    """(rows, signals) one-step errors of the equations; NaN where unknown."""
    surprises: np.ndarray
    """The same, in the standard deviations that the model expects."""
    expected: np.ndarray
    """(signals,) the RMSE that the noise alone gives a simulation."""


def backtest(network: Network, readings: Readings, split: int, horizons: Sequence[int]) -> Backtest:
    values = np.split(readings.good, readings.starts[1:])
    records, noise = network.read(
        [replace(r, values=v) for r, v in zip(readings.records, values, strict=True)]
    )
    equations = Equations.of(network.modelled).with_inputs(noise.input_taps)
    free, held = equations.modelled, len(readings.good) - split
    tracker = Tracker(equations, noise.covariance.diagonal(), free)
    horizons = [h for h in horizons if h == 1 or h < max(len(record.values) for record in records)]
    affordable = np.clip(
        MOST_PRODUCTS / max(tracker.ahead.weights.size, 1) / horizons[-1], FEWEST_ORIGINS, MOST_ORIGINS
    )
    stride = max(1.0, held / affordable)
    labels = [*map(str, horizons), SIMULATION]
    parts = {
        label: [Predicted(np.zeros(0, int), np.zeros(0, int), np.zeros((0, free.sum())))] for label in labels
    }
    errors, surprises = np.full((2, held, len(free)), np.nan)
    unread = max(0, split - tracker.history - horizons[-1])
    for stretch in stretches(rows_of(records, unread, len(readings.good)), HISTORY):
        if unread + stretch.rows[-1] < split:
            continue
        # Each sample's row among those held out, and the last row of the data up to it.
        last = (
            unread
            + stretch.rows[np.searchsorted(stretch.places, np.arange(len(stretch.values)), "right") - 1]
        )
        rows = np.where(np.diff(last, prepend=-1) > 0, last - split, -1)
        skipped = max(0, int(np.argmax(rows >= 0)) - tracker.history - horizons[-1])
        z, rows, last = equations.inward(stretch.values[skipped:]), rows[skipped:], last[skipped:]
        tick, given = None if stretch.first_tick is None else stretch.first_tick + skipped, bridged(z)
        first, warm = int(np.argmax(rows >= 0)), max(1, min(tracker.warm_up(z)[free].max(), len(z) // 2))
        origins = np.arange(max(warm, first - horizons[-1] + 1), len(z) - 0.5, stride).astype(int)
        track = tracker.forecast(z, tick, origins, horizons, given)
        errors[rows[rows >= 0]] = track.errors.T[rows >= 0]
        with np.errstate(divide="ignore", invalid="ignore"):
            surprises[rows[rows >= 0]] = (track.errors / np.sqrt(track.variances)).T[rows >= 0]
        start = max(first, warm)
        paths = [(origins + h - 1, origins, track.forecasts[:, i]) for i, h in enumerate(horizons)]
        del track  # it is several times the size of the data, and so is the simulation's
        if len(ahead := np.arange(start, len(z))):
            simulated = tracker.follow(z[:start], tick, [start], range(1, len(ahead) + 1), given).forecasts[0]
            paths.append((ahead, np.full(len(ahead), start), simulated))
        for label, (samples, starts, path) in zip(labels, paths, strict=False):
            kept = np.append(rows, -1)[samples.clip(max=len(z))] >= 0
            parts[label].append(
                Predicted(rows[samples[kept]], last[starts[kept] - 1], equations.outward(path[kept], free))
            )
    predictions = {
        label: Predicted(*map(np.concatenate, zip(*parts.pop(label), strict=True))) for label in labels
    }
    sizes = (shocks(noise.covariance, range(len(free))) * free[:, None]).T
    if len(sizes) > MOST_SHOCKS:  # sums with random signs have the same mean square (Hutchinson 1989)
        sizes = np.random.default_rng(0).choice([-1, 1], (MOST_SHOCKS, len(sizes))) @ sizes / MOST_SHOCKS**0.5
    with np.errstate(over="ignore", invalid="ignore"):
        spread = impulses(tracker.ahead, sizes, min(held, 200_000 // sizes.size + 50))
        expected = np.hypot.reduce(spread, axis=(0, 2))
    columns = {int(signal): place for place, signal in enumerate(np.flatnonzero(free))}
    return Backtest(split, predictions, columns, horizons[-1], errors, surprises, expected)


def last_readings(values: np.ndarray, period: int) -> np.ndarray:
    """Each missing value replaced by the last one at the same phase of `period`."""
    if not np.isnan(values).any():
        return values
    return pd.Series(values).groupby(np.arange(len(values)) % period).ffill().to_numpy()


def season_of(network: Network, readings: Readings) -> int | None:
    """In samples: among the fitted cycles, a day, a week and a year, the one that is best to repeat."""
    fitted = [
        m.surroundings.periods.max() for m in network.models if m.surroundings and len(m.surroundings.periods)
    ]
    dated = network.time_unit == "s" and network.sample_time
    periods = {round(period) for period in [*fitted, *(np.array(CALENDAR) / dated if dated else ())]}
    if not periods:
        return None
    frame = pd.DataFrame(readings.good[-SEASON_ROWS:, [model.target for model in network.modelled]])
    frame /= frame.abs().max()
    longest = min(max(len(record.values) for record in readings.records), SEASON_ROWS) // 3
    errors = {
        p: ((frame.diff(p) / frame.std()) ** 2).mean().mean() for p in sorted(periods) if 2 <= p <= longest
    }
    return min(errors, key=errors.__getitem__, default=None)
