"""How one signal answers a move of another, or a shock to it, with the loops closed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from estimators.numerics.least_squares import ridge_cholesky

from .bands import Band, check_request, interval, joint_draws
from .equations import Equations
from .noise import Noise, correlations_of
from .recursion import Wiring, impulses, wire
from .taps import Taps

BATCH = 10**7
"""Values in the paths that are run at once."""


def moved(
    taps: Taps, source: int, steps: int, draws: dict[int, np.ndarray] | None = None, shown: Any = slice(None)
) -> np.ndarray:
    """(draws, `shown` signals, steps): responses when `source` is set to one impulse, whatever drives it."""
    chosen, seen = np.arange(len(taps)) == source, np.zeros(len(taps), bool)
    seen[shown] = True
    wiring = wire(taps, downstream(taps.linked, chosen) & downstream(taps.linked.T, seen) & ~chosen, draws)
    size, parts = max(1, BATCH // (len(taps) * steps)), []
    for weights in np.split(wiring.weights, range(size, len(wiring.weights), size)):
        paths = impulses(wiring._replace(weights=weights), np.tile(chosen, (len(weights), 1)), steps)
        parts.append(paths[:, shown])
    return np.concatenate(parts)


def downstream(adjacency: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The `chosen` signals, and all that a path leads to from them. `adjacency` is [target, source]."""
    while (more := adjacency[:, chosen].any(axis=1) & ~chosen).any():
        chosen = chosen | more
    return chosen


def move_responses(
    models: Sequence[Any], source: int, steps: int, level: float | None, step: bool, shown: Any = slice(None)
) -> Band:
    """(steps, `shown` signals), to a unit step or impulse of `source`. No `level` gives no interval."""
    taps = Equations.of(models, hidden=False).taps
    draws, level = ({}, 0.95) if level is None else (joint_draws(models), level)
    check_request(steps, level, max(len(taps), len(taps.places[shown]) * _count(draws)))
    best = moved(taps, source, steps, None, shown)
    drawn = moved(taps, source, steps, draws, shown) if draws else None
    if step:
        with np.errstate(over="ignore", invalid="ignore"):
            best, drawn = best.cumsum(axis=2), None if drawn is None else drawn.cumsum(axis=2)
    return _band(best, drawn, level)


def shock_responses(
    models: Sequence[Any], noise: Noise, source: int, steps: int, level: float, order: Sequence[int] | None
) -> Band:
    """(steps, signals), to a shock of one standard deviation. `order` is as for `shocks`."""
    taps = Equations.of(models, hidden=False).with_inputs(noise.input_taps).taps
    draws = joint_draws(models)
    check_request(steps, level, len(taps) * _count(draws))
    best = impulses(_whole(taps), shocks(noise.covariance, order)[None, :, source], steps)
    if not draws:
        return _band(best, None, level)
    sizes = _drawn_shocks(noise, source, order, _count(draws))
    return _band(best, impulses(_whole(taps, draws), sizes, steps), level)


def shocks(covariance: np.ndarray, order: Sequence[int] | None) -> np.ndarray:
    """[signal, shock]: what one standard deviation of each shock adds to each equation.

    In an `order`, a shock moves only the later signals at once (Cholesky). With None, each comes with what
    its correlations imply for all the others (Pesaran and Shin 1998).
    """
    correlations, deviations = correlations_of(covariance)
    if order is not None:
        correlations[np.ix_(order, order)] = ridge_cholesky(correlations[np.ix_(order, order)])
    return correlations * deviations[:, None]


def variance_shares(
    models: Sequence[Any], noise: Noise, steps: int, order: Sequence[int] | None
) -> np.ndarray:
    """[target, source]. Free of order the shocks overlap, and each row is scaled to add up to 1."""
    taps = Equations.of(models, hidden=False).with_inputs(noise.input_taps).taps
    check_request(steps, width=len(taps) ** 2)
    responses = impulses(_whole(taps), shocks(noise.covariance, order).T, steps)
    with np.errstate(invalid="ignore"):
        parts = ((responses / np.abs(responses).max(axis=(0, 2), keepdims=True)) ** 2).sum(axis=2).T
        return parts / parts.sum(axis=1, keepdims=True)


def influence(
    models: Sequence[Any], noise: Noise, source: int, target: int, frequencies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """At `frequencies` in cycles a sample: the source's share of the target's spectrum, and the path's gain.

    The share is that of the source's shock when it comes last; -log(1 - share) is Geweke's (1982) measure.
    """
    equations = Equations.of(models, hidden=False).with_inputs(noise.input_taps)
    count = len(equations.taps)
    sizes = shocks(noise.covariance, [*(signal for signal in range(count) if signal != source), source])
    shares, gains = np.empty(len(frequencies)), np.empty(len(frequencies), complex)
    for number, frequency in enumerate(frequencies):
        delays = np.exp(-2j * np.pi * frequency * np.arange(equations.lags + 1))
        transfer = np.linalg.inv(np.eye(count) - (equations.taps.weights @ delays)[equations.taps.places])
        parts = np.abs(transfer[target] @ sizes)
        shares[number] = (parts[source] / np.hypot.reduce(parts)) ** 2 if parts.any() else np.nan
        gains[number] = transfer[target, source] / transfer[source, source]
    return shares, gains


def _whole(taps: Taps, draws: dict[int, np.ndarray] | None = None) -> Wiring:
    return wire(taps, np.ones(len(taps), bool), draws)


def _count(draws: dict[int, np.ndarray]) -> int:
    return max(map(len, draws.values()), default=1)


def _band(best: np.ndarray, drawn: np.ndarray | None, level: float) -> Band:
    lower, upper = interval(best[0], drawn, level)
    return Band(best[0].T, lower.T, upper.T, level)


def _drawn_shocks(noise: Noise, source: int, order: Sequence[int] | None, count: int) -> np.ndarray:
    """(count, signals): the source's shock under Wishart draws about the measured covariance.

    A draw's Cholesky factor is the measured one times Bartlett's triangle, of which one column serves. Free
    of order, a shock is what it would be if it came first.
    """
    size, rng = len(noise.covariance), np.random.default_rng(0)
    order = list(dict.fromkeys([source, *range(size)]) if order is None else order)
    place = order.index(source)
    factor = shocks(noise.covariance, order)[:, order[place:]]
    if (rows := np.median(noise.rows.diagonal())) <= size:
        return np.tile(factor[:, 0], (count, 1))
    column = rng.standard_normal((count, size - place))
    column[:, 0] = np.sqrt(rng.chisquare(rows - place, count))
    return column @ factor.T / np.sqrt(rows)
