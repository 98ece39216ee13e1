"""Forecasts with their intervals, and simulations from the inputs alone."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri

from estimators.data.records import Record
from estimators.dynamics.bands import Band, check_request, joint_draws
from estimators.dynamics.equations import Equations
from estimators.dynamics.noise import Noise, noise_from
from estimators.dynamics.recursion import impulses, run
from estimators.dynamics.responses import BATCH, shocks
from estimators.dynamics.stretches import stretches

from .tracking import HISTORY, Track, Tracker, bridged

DRAWS = 100


def forecast(
    models: Sequence[Any],
    noise: Noise,
    record: Record,
    steps: int,
    future: dict[int, np.ndarray],
    level: float,
) -> Band:
    """(steps, signals) after the last row of `record`. `future` holds the inputs that are known."""
    equations = Equations.of(models).with_inputs(noise.input_taps)
    count = len(equations.names)
    check_request(steps, level, count * DRAWS)
    planned, free = np.full((steps, count), np.nan), ~np.isin(range(count), list(future))
    tracker = Tracker(equations, noise.covariance.diagonal(), free)
    *_, stretch = stretches([record], HISTORY, join=True)
    past = equations.inward(stretch.values[-tracker.history :])
    tick = None if stretch.first_tick is None else stretch.first_tick + len(stretch.values) - len(past)
    for column, values in future.items():
        planned[:, column] = values
    given = bridged(np.vstack([past, equations.inward(planned)]))
    track = tracker.forecast(past, tick, [len(past)], range(1, steps + 1), given)
    z = given[len(past) :]
    z[:, free] = track.forecasts[0]
    track.z[:, len(past) :] = z.T
    with np.errstate(over="ignore", invalid="ignore"):  # an unstable network runs away
        variances = sum(_variances(models, noise, tracker, track, steps), np.zeros((count, steps))).T * free
        for signal, (tried, trust) in track.tried.items():  # a blend errs otherwise than the model does
            variances[:, signal] = variances[:, signal] ** (1 - trust) * tried**trust
        reach = ndtri((1 + level) / 2) * np.sqrt(variances)
        curves = [equations.outward(curve) for curve in (z, z - reach, z + reach)]
    mean, lower, upper = (np.where(np.isnan(planned), curve, planned) for curve in curves)
    return Band(mean, lower, upper, level)


def simulate(
    models: Sequence[Any], noise: Noise, records: Sequence[Record], starts: Sequence[int]
) -> list[np.ndarray]:
    """(time, signals) for each record. Before its start all rows are as measured, and after it the inputs."""
    equations = Equations.of(models).with_inputs(noise.input_taps)
    tracker = Tracker(equations, noise.covariance.diagonal(), equations.modelled)
    results = [np.array(record.values) for record in records]
    firsts = np.cumsum([0, *map(len, results)])
    for stretch in stretches(records, HISTORY):
        rows = stretch.rows - firsts[stretch.record]
        if (unread := rows >= starts[stretch.record]).any():
            z, origin = equations.inward(stretch.values), stretch.places[unread][0]
            horizons = range(1, len(z) - origin + 1)
            path = tracker.follow(z[:origin], stretch.first_tick, [origin], horizons, bridged(z)).forecasts[0]
            simulated = equations.outward(path[stretch.places[unread] - origin], equations.modelled)
            results[stretch.record][np.ix_(rows[unread], equations.modelled)] = simulated
    return results


def predict(model: Any, records: Sequence[Record], horizons: Sequence[int | None]) -> list[np.ndarray]:
    """(horizons, time) for each record: one model's predictions, with the other signals as measured."""
    equations = Equations.of([model])
    needed = np.flatnonzero(equations.taps.linked[model.target] | equations.modelled)
    own = equations.among(needed)
    variances = own.modelled * (model.noise_variance or 0.0)
    if not model.noise_variance or any(
        np.isnan(equations.inward(r.values)[:, needed]).any() for r in records
    ):
        noise = noise_from([model], records, needed)
        own, variances = own.with_inputs(noise.input_taps), noise.covariance.diagonal()
    tracker, counted = Tracker(own, variances, own.modelled), sorted({h for h in horizons if h})
    results = np.empty((len(horizons), sum(len(record.values) for record in records)))
    for stretch in stretches(records, HISTORY):
        z, tick = equations.inward(stretch.values)[:, needed], stretch.first_tick
        given, length = bridged(z), len(z)
        unread = tracker.follow(z[:0], tick, [0], range(1, length + 1), given).forecasts[0, :, 0]
        paths = np.tile(unread, (len(horizons), 1))
        if counted:
            ahead = tracker.follow(z, tick, np.arange(length), counted, given).forecasts[..., 0]
        for path, horizon in zip(paths, horizons, strict=True):
            if horizon and horizon <= length:
                path[horizon - 1 :] = ahead[: length - horizon + 1, counted.index(horizon)]
        paths[:, np.isnan(stretch.values).all(axis=1) & bool(counted)] = np.nan
        results[:, stretch.rows] = equations.outward(paths[:, stretch.places, None], [model.target])[..., 0]
    return np.split(results, np.cumsum([len(record.values) for record in records])[:-1], axis=1)


def _variances(
    models: Sequence[Any], noise: Noise, tracker: Tracker, track: Track, steps: int
) -> Iterator[np.ndarray]:
    """(signals, steps) from each cause of error: all are taken to be independent."""
    wiring, free, offsets, cells = tracker.ahead, tracker.free, track.offsets, track.cells
    count, rows = len(free), track.errors.shape[1]
    sizes, fitted = shocks(noise.covariance, range(count)).T, noise.rows.diagonal()
    wander = offsets.wander[:, 0] * (offsets.columns[:, 0] == 0)
    for some in np.array_split(np.arange(count), min(count, 1 + count**2 * steps // BATCH)):
        responses = impulses(wiring, np.diag(free * 1.0)[some], steps)
        whole = len(some) == count
        shocked = np.tensordot(sizes, responses, 1) if whole else impulses(wiring, sizes[some] * free, steps)
        yield (shocked**2).sum(axis=0).cumsum(axis=1)

        # The level wanders on, and even a fixed one was estimated from so many rows.
        shifted = responses.cumsum(axis=2) ** 2
        wandered = np.tensordot(wander[some], shifted, 1)
        yield wandered.cumsum(axis=1) - wandered
        yield np.tensordot((tracker.variances / np.where(fitted > 0, fitted, np.inf))[some], shifted, 1)
    for signal in np.flatnonzero(free & (offsets.sizes > 0)):
        size = offsets.sizes[signal]
        paths = np.zeros((size, count, steps))
        root = shocks(offsets.covariances[signal, :size, :size], range(size))
        paths[:, signal] = (offsets.basis[rows:, offsets.columns[signal, :size]] @ root).T
        yield (run(wiring, paths, 0) ** 2).sum(axis=0)

    if size := cells.number[0]:
        lags, root = tracker.equations.lags, shocks(cells.covariance[:size, :size], range(size))
        for some in np.array_split(root.T, min(size, 1 + size * count * (lags + steps) // BATCH)):
            paths = np.zeros((len(some), count, lags + steps))
            paths[:, cells.signals[:size], cells.times[:size] - rows + lags] = some
            yield (run(wiring, paths, lags)[..., lags:] ** 2).sum(axis=0)

    # To first order, an error in the taps drives the network as that error times the forecast itself.
    lags = max(model.lags for model in models)
    if draws := joint_draws(models, DRAWS):
        padded = np.pad(track.z, ((0, 0), (lags, 0)))[:, rows:]
        windows = sliding_window_view(padded, lags + 1, axis=1)[..., ::-1]
        paths = np.zeros((len(next(iter(draws.values()))), count, steps))
        for model in (model for model in models if model.target in draws):
            errors = draws[model.target] - draws[model.target].mean(axis=0)
            paths[:, model.target] = np.tensordot(
                errors, windows[model.support, :, : model.lags + 1], ([1, 2], [0, 2])
            )
        yield (run(wiring, paths, 0) ** 2).mean(axis=0)
