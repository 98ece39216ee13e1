"""What a fit's cycles and levels say about other data, and what is left to be learnt from those."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from estimators.dynamics.equations import Equations

from .kalman import Offsets

WANDER_SPANS = 16
CYCLE_DOUBT = 0.25
"""A cycle that the clock places may still be off by this share: no period is known exactly."""
SIDEBAND = 0.01
"""Sinusoids whose periods differ by less than this share are one, of changing strength and phase."""
CYCLE_WANDER, CYCLE_COST = 3e-4, 2e-5
"""A sinusoid's weights wander by the first share of its power a sample, up to the second of the noise."""


class Unknown(NamedTuple):
    """The level, which has no period, or a sinusoid."""

    period: float | None
    known: np.ndarray | float
    variance: float
    wander: float


def offsets_of(
    equations: Equations, variances: np.ndarray, first_tick: float | None, rows: int, length: int
) -> Offsets:
    """For `length` samples, of which the first `rows` are read."""
    count, times = len(equations.names), np.arange(length)
    known = np.tile(equations.constants[:, None], length)
    periods: dict[float, int] = {}
    weights: list[list[tuple[int, float, float]]] = [[] for _ in range(count)]
    for signal, around in enumerate(equations.surroundings):
        if not around:
            continue
        ticks = first_tick + times if around.timed and first_tick is not None else None
        for period, part, variance, wander in [
            _level(around, ticks, times, rows),
            *_sinusoids(around, ticks, variances[signal]),
        ]:
            known[signal] += part
            cosine = 0 if period is None else 1 + 2 * periods.setdefault(period, len(periods))
            if variance or wander:
                weights[signal] += [(cosine + k, variance, wander) for k in range(2 if period else 1)]
    angles = 2 * np.pi * times[:, None] / np.array(list(periods))
    basis = np.c_[np.ones(length), np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(length, -1)]
    sizes = np.array([len(each) for each in weights], np.int64)
    table = np.zeros((3, count, int(sizes.max(initial=1))))
    for signal, each in enumerate(weights):
        table[:, signal, : len(each)] = np.reshape(each, (-1, 3)).T
    columns, covariances = table[0].astype(np.int64), table[1, :, None] * np.eye(table.shape[2])
    return Offsets(known, np.ascontiguousarray(basis), columns, sizes, 0 * table[1], covariances, table[2])


def _level(around: Any, ticks: np.ndarray | None, times: np.ndarray, rows: int) -> Unknown:
    """It wanders as a random walk that moves as much as the fitted level did, trend and all.

    No trend is carried on for longer than it was seen: neither towards these data, nor beyond them.
    """
    variance, wander = around.record_spread**2, 0.0
    if not len(around.levels):
        return Unknown(None, 0.0, variance, wander)
    (first, last), levels = around.levels[[0, -1], 0], around.levels[:, 1]
    if span := (seen := last - first) / WANDER_SPANS:
        starts = np.linspace(first, last - span, 8 * WANDER_SPANS)
        moves = around.level(starts + span) - around.level(starts)
        wander = np.mean(moves**2) / span
    if ticks is None:
        carried = around.slope * times.clip(max=rows + seen)
        return Unknown(None, levels[-1] + carried, variance + np.ptp(levels) ** 2, wander)
    away = max(first - ticks[0], ticks[0] - last, 0.0)
    ticks = ticks[0].clip(first - seen, last + seen) + times
    known = around.level(ticks.clip(max=max(last, ticks[0] + rows) + seen))
    return Unknown(None, known, variance + wander * away + (around.slope * away) ** 2, wander)


def _sinusoids(around: Any, ticks: np.ndarray | None, noise: float) -> Iterator[Unknown]:
    powers = (around.amplitudes**2).sum(axis=1) / 2
    left = np.argsort(-powers)
    while len(left):
        period, (a, b), power = around.periods[left[0]], around.amplitudes[left[0]], powers[left[0]]
        near = np.abs(around.periods[left] / period - 1) < SIDEBAND
        beside, left = powers[left[near][1:]].sum(), left[~near]
        wander = min(CYCLE_WANDER * (power + beside), CYCLE_COST * noise)
        if ticks is None:
            yield Unknown(period, 0.0, power + beside, wander)
        else:
            angles = 2 * np.pi * (ticks / period % 1)
            yield Unknown(
                period, a * np.cos(angles) + b * np.sin(angles), CYCLE_DOUBT**2 * power + beside, wander
            )
