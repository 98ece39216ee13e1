"""Lean far forecasts of a cyclic signal towards its recent cycles, as far as that has paid so far.

A model that is fitted one step ahead compounds its faults over many, and real cycles change their shape. The
weight is that of least squares on earlier forecasts whose outcome is known (Bates and Granger 1969), so it
stays near zero where the model is right.
"""

from itertools import pairwise

import numpy as np

from estimators.dynamics.equations import Equations
from estimators.dynamics.responses import downstream, linked

TRIALS = 150
"""Earlier origins to learn from."""
NEWEST = 0.35
"""The last cycle's weight in the running mean of the recent ones."""
DOUBTED = 8
"""A weight is halved when it rests on this many forecasts that do not overlap."""
FAINT = 0.1
"""A sinusoid with less than this share of the strongest one's power does not set the season."""


def seasons_of(equations: Equations) -> dict[int, int]:
    """The season, in samples, of each signal that may lean. One that an input drives must follow it."""
    driven, seasons = downstream(linked(equations.taps), ~equations.modelled), {}
    for signal, around in enumerate(equations.surroundings):
        if around and len(around.periods) and not driven[signal]:
            powers = (around.amplitudes**2).sum(axis=1)
            seasons[signal] = max(2, round(around.periods[powers >= FAINT * powers.max()].max()))
    return seasons


def trial_origins(first: int, stop: int) -> np.ndarray:
    """Spread by the golden ratio, so that they keep step with no cycle."""
    return first + (np.arange(TRIALS if stop > first else 0) * (5**0.5 - 1) / 2 % 1 * (stop - first)).astype(
        int
    )


def blended(
    forecasts: np.ndarray, signal: np.ndarray, season: int, origins: np.ndarray, horizons: np.ndarray
) -> np.ndarray:
    """(origins, horizons) `forecasts` of `signal`, which has NaN. Each knows only its own past."""
    cycles = np.pad(signal, (0, -len(signal) % season), constant_values=np.nan).reshape(-1, season)
    for last, this in pairwise(cycles):
        this[:] = np.where(
            np.isnan(this), last, np.where(np.isnan(last), this, last + NEWEST * (this - last))
        )
    rows = origins[:, None] + horizons - 1
    same_phase = rows + -horizons // season * season
    gaps = np.nan_to_num(np.where(same_phase >= 0, cycles.ravel()[same_phase.clip(0)], np.nan) - forecasts)
    errors = np.append(signal, np.nan)[rows.clip(max=len(signal))] - forecasts
    size = np.abs(gaps).max(initial=0.0) or 1.0
    spaced = np.diff(origins, prepend=origins[:1])[:, None] * ~np.isnan(errors)
    terms = np.stack([np.nan_to_num(errors / size) * (gaps / size), (gaps / size) ** 2, gaps != 0]) * spaced
    known = np.searchsorted(origins, origins[:, None] - horizons, "right")
    sums = np.pad(terms.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))[:, known, np.arange(len(horizons))]
    apart = np.minimum(sums[2] / horizons, known)
    weights = np.divide(sums[0], sums[1], out=np.zeros(gaps.shape), where=sums[1] > 0).clip(0, 1)
    return forecasts + weights * apart / (apart + DOUBTED) * gaps
