"""A cycle as a source, and the changes in its strength."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .source import Source

LOG_ODDS = -3.0
BANDWIDTHS, STRENGTH_SPREAD, LEAST_GAIN = (1.5, 3.0, 6.0, 12.0, 24.0, 48.0), 0.4, 15.0
"""Of a changing strength: its smoothing in rows, its prior deviation, and the log evidence it needs."""
CHANGING_COLUMNS = 40


class Cycle(NamedTuple):
    frequency: float
    """Per sample."""
    sizes: tuple[float, ...]
    """The prior amplitude of each harmonic; 0 for one that is left out."""

    @property
    def frequencies(self) -> np.ndarray:
        return self.frequency * (1 + np.flatnonzero(self.sizes))

    @property
    def amplitudes(self) -> np.ndarray:
        return np.array([size for size in self.sizes if size])

    @property
    def main_harmonic(self) -> int:
        """Such as 7, where a week is mostly its days."""
        power, floor = np.array(self.sizes) ** 2, self.amplitudes.min() ** 2
        return max(
            k
            for k in range(1, 9)
            if power[k - 1 :: k].sum() >= 0.7 * power.sum() and (k == 1 or power[k - 1] > 2 * floor)
        )

    def source(self, ticks: np.ndarray) -> Source:
        """The columns are each harmonic's cosine and sine, in turn."""
        waves = np.exp(2j * np.pi * (ticks[:, None] * self.frequencies % 1)) * self.amplitudes
        return Source("cycle", self, waves.view(float), LOG_ODDS)


def changing_strength(cycle: Source, values: np.ndarray, age: np.ndarray) -> list[Source]:
    """The cycle's columns times a strength that changes in all signals alike, if the signals agree on one.

    The strength is a local regression of the signals on their mean waves. Its bandwidth is that with which
    each signal is best foretold by the others.
    """
    basis = np.column_stack([np.ones(len(values)), cycle.columns])
    waves = cycle.columns @ np.linalg.lstsq(basis.T @ basis, basis.T @ values, 1e-10)[0][1:]
    poles = first_poles(values - waves)
    waves, rest = flattened(waves, poles, age), flattened(values - waves, poles, age)
    noise = (rest**2).mean(axis=0) + 1e-12
    pulls, weights, gain, strength = waves * rest / noise, waves**2 / noise, LEAST_GAIN, None
    for bandwidth in BANDWIDTHS:
        pull, weight = (gaussian_filter1d(x, bandwidth, axis=0) for x in (pulls, weights))
        total, doubt = pull.sum(axis=1), weight.sum(axis=1) + 1 / (3.5 * bandwidth * STRENGTH_SPREAD**2)
        by_others = (total[:, None] - pull) / (doubt[:, None] - weight)
        gains = (by_others * pulls - by_others**2 * weights / 2).sum(axis=0)
        # Two signals may agree through a link alone.
        if gains.sum() > gain and (gains > LEAST_GAIN / 5).sum() > 2:
            gain, strength = gains.sum(), total / doubt
    if strength is None or strength.std() < STRENGTH_SPREAD / 5:
        return []
    return [
        Source(
            "cycle",
            (cycle.name, "strength"),
            cycle.columns[:, np.argsort(-cycle.columns.std(axis=0))[:CHANGING_COLUMNS]] * strength[:, None],
            LOG_ODDS,
        )
    ]


def first_poles(values: np.ndarray) -> np.ndarray:
    return (values[1:] * values[:-1]).sum(axis=0) / ((values**2).sum(axis=0) + 1e-300)


def flattened(values: np.ndarray, poles: np.ndarray, age: np.ndarray) -> np.ndarray:
    flat = (values - poles * np.roll(values, 1, axis=0)) * (age > 0)[:, None]
    return flat - flat.mean(axis=0)
