"""The compiled filter that follows new data, and forecasts from any of their rows.

Its state is what is unknown: each signal's level and the phases of its cycles, and the recent cells that
are missing. The cells share one exact Kalman filter, and each signal has a small one for the rest.
"""

from typing import NamedTuple

import numpy as np

from estimators.dynamics.recursion import Wiring, pull
from estimators.numerics.compiled import compiled

UNRELATED = 1e-12
"""A smaller squared correlation is dropped, so that far parts of a wide network do not update each other."""


class Offsets(NamedTuple):
    """Equation i gains known[i, t] + sum over k < sizes[i] of weights[i, k] * basis[t, columns[i, k]]."""

    known: np.ndarray
    basis: np.ndarray
    """A constant, then cosines and sines."""
    columns: np.ndarray
    sizes: np.ndarray
    weights: np.ndarray
    covariances: np.ndarray
    wander: np.ndarray
    """The variance that each weight gains in a sample."""


class Cells(NamedTuple):
    """The missing cells that still matter: the first `number[0]` signals and times, and their covariance."""

    number: np.ndarray
    signals: np.ndarray
    times: np.ndarray
    covariance: np.ndarray


class Plan(NamedTuple):
    """Forecast from each of `origins`, the first row that is not read, and keep these `horizons`."""

    wiring: Wiring
    given: np.ndarray
    """(signals, time): the values of the signals that `wiring` does not compute."""
    origins: np.ndarray
    horizons: np.ndarray
    forecasts: np.ndarray
    """[origin, horizon, place in the wiring's order]."""


@compiled()
def follow(
    wiring: Wiring,
    places: np.ndarray,
    taps: np.ndarray,
    variances: np.ndarray,
    warm: np.ndarray,
    z: np.ndarray,
    rows: int,
    offsets: Offsets,
    cells: Cells,
    plan: Plan,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill the first `rows` of z in place. Returns the one-step errors, and the variances expected of them.

    Signal i's equation is trusted from row `warm[i]` on. `places` and `taps` are the two parts of `Taps`.
    """
    errors, expected = np.full((len(z), rows), np.nan), np.full((len(z), rows), np.nan)
    slopes, pushed = np.empty(len(cells.signals)), np.empty(len(cells.signals))
    shifts, origin = np.empty(offsets.weights.shape[1]), 0
    for now in range(rows + 1):
        while origin < len(plan.origins) and plan.origins[origin] == now:
            _forecast(plan, origin, z, offsets)
            origin += 1
        if now == rows:
            break
        for place, signal in enumerate(wiring.order):
            missing = np.isnan(z[signal, now])
            if missing:
                z[signal, now] = 0.0
                _make_room(cells)
            predicted = pull(wiring, place, 0, z, now) + _offset(offsets, signal, now)
            from_cells = _cell_doubt(cells, places[signal], taps, variances[signal], now, slopes, pushed)
            variance = variances[signal] + from_cells + _offset_doubt(offsets, signal, now, shifts)
            if missing:
                z[signal, now] = predicted
                _add_cell(cells, signal, now, pushed, variance)
            elif now >= warm[signal]:
                error = z[signal, now] - predicted
                errors[signal, now], expected[signal, now] = error, variance
                if from_cells > 0:
                    for cell in range(cells.number[0]):
                        z[cells.signals[cell], cells.times[cell]] += pushed[cell] / variance * error
                    _shrink(cells.covariance, pushed, cells.number[0], variance)
                if offsets.sizes[signal] and variance > 0:
                    for k in range(offsets.sizes[signal]):
                        offsets.weights[signal, k] += shifts[k] / variance * error
                    _shrink(offsets.covariances[signal], shifts, offsets.sizes[signal], variance)
            for k in range(offsets.sizes[signal]):
                offsets.covariances[signal, k, k] += offsets.wander[signal, k]
        for cell in range(cells.number[0] - 1, -1, -1):
            if now + 1 - cells.times[cell] >= taps.shape[1]:
                _drop_cell(cells, cell)
    return errors, expected


@compiled()
def _forecast(plan: Plan, origin: int, z: np.ndarray, offsets: Offsets) -> None:
    """Overwrites the rows ahead, and then puts them back."""
    start, order = plan.origins[origin], plan.wiring.order
    stop = min(start + plan.horizons[-1], z.shape[1])
    ahead, kept = z[:, start:stop].copy(), 0
    for now in range(start, stop):
        for signal in range(len(z)):
            z[signal, now] = plan.given[signal, now]
        for place, signal in enumerate(order):
            z[signal, now] = pull(plan.wiring, place, 0, z, now) + _offset(offsets, signal, now)
        if now - start + 1 == plan.horizons[kept]:
            for place, signal in enumerate(order):
                plan.forecasts[origin, kept, place] = z[signal, now]
            kept += 1
    for signal in range(len(z)):
        for now in range(start, stop):
            z[signal, now] = ahead[signal, now - start]


@compiled(inline="always")
def _offset(offsets: Offsets, signal: int, now: int) -> float:
    total = offsets.known[signal, now]
    for k in range(offsets.sizes[signal]):
        total += offsets.weights[signal, k] * offsets.basis[now, offsets.columns[signal, k]]
    return total


@compiled(inline="always")
def _offset_doubt(offsets: Offsets, signal: int, now: int, shifts: np.ndarray) -> float:
    """The offset's variance; `shifts` become its covariances with the weights."""
    total = 0.0
    for j in range(offsets.sizes[signal]):
        shifts[j] = 0.0
        for k in range(offsets.sizes[signal]):
            shifts[j] += offsets.covariances[signal, j, k] * offsets.basis[now, offsets.columns[signal, k]]
        total += shifts[j] * offsets.basis[now, offsets.columns[signal, j]]
    return max(total, 0.0)


@compiled(inline="always")
def _cell_doubt(
    cells: Cells,
    places: np.ndarray,
    taps: np.ndarray,
    noise: float,
    now: int,
    slopes: np.ndarray,
    pushed: np.ndarray,
) -> float:
    """The variance that the cells give a prediction; `pushed` becomes its covariances with them."""
    count, total = cells.number[0], 0.0
    for j in range(count):
        slopes[j], pushed[j] = taps[places[cells.signals[j]], now - cells.times[j]], 0.0
    for j in range(count):
        if slopes[j]:
            for k in range(count):
                pushed[k] += slopes[j] * cells.covariance[j, k]
    for j in range(count):
        total += slopes[j] * pushed[j]
    for j in range(count if total > 0 else 0):
        if pushed[j] ** 2 < UNRELATED * cells.covariance[j, j] * (total + noise):
            pushed[j] = 0.0
    return max(total, 0.0)


@compiled()
def _shrink(covariance: np.ndarray, pushed: np.ndarray, count: int, variance: float) -> None:
    for j in range(count):
        gain = pushed[j] / variance
        for k in range(count if gain else 0):
            covariance[j, k] -= gain * pushed[k]


@compiled()
def _add_cell(cells: Cells, signal: int, now: int, pushed: np.ndarray, variance: float) -> None:
    new = cells.number[0]
    for cell in range(new):
        cells.covariance[new, cell] = cells.covariance[cell, new] = pushed[cell]
    cells.signals[new], cells.times[new], cells.covariance[new, new] = signal, now, variance
    cells.number[0] += 1


@compiled()
def _make_room(cells: Cells) -> None:
    """The oldest cell keeps the value that it has."""
    if cells.number[0] == len(cells.signals):
        _drop_cell(cells, np.argmin(cells.times))


@compiled()
def _drop_cell(cells: Cells, cell: int) -> None:
    last = cells.number[0] - 1
    cells.signals[cell], cells.times[cell] = cells.signals[last], cells.times[last]
    for other in range(last + 1):
        cells.covariance[cell, other] = cells.covariance[last, other]
    for other in range(last + 1):
        cells.covariance[other, cell] = cells.covariance[other, last]
    cells.number[0] = last
