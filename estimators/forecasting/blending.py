"""Lean far forecasts of a cyclic signal towards its recent cycles, as far as that has paid so far.

A model that is fitted one step ahead compounds its faults over many, and real cycles change their shape. The
weight is that of least squares on earlier forecasts whose outcome is known (Bates and Granger 1969), so it
stays near zero where the model is right.
"""

from itertools import pairwise

import numpy as np

from estimators.dynamics.equations import Equations
from estimators.dynamics.responses import downstream
from estimators.numerics.polynomials import all_pole

TRIALS = 150
"""Earlier origins to learn from."""
NEWEST = 0.12
"""The last cycle's weight in the running mean of the recent ones."""
LATELY, LASTS, KEPT = 1 / 3, 4.0, 0.8
"""The signal's distance from that mean is averaged over `LATELY` seasons; `KEPT` of it fades over `LASTS`."""
DOUBTED = 8
"""A weight is halved when it rests on this many forecasts that do not overlap."""
FAINT = 0.1
"""A sinusoid with less than this share of the strongest one's power does not set the season."""


def seasons_of(equations: Equations) -> dict[int, int]:
    """The season, in samples, of each signal that may lean. One that an input drives must follow it."""
    driven, seasons = downstream(equations.taps.linked, ~equations.modelled), {}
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
    gaps = np.nan_to_num(_as_of_late(signal, season, origins, horizons) - forecasts)
    errors = _errors(forecasts, signal, origins, horizons)
    size = np.abs(gaps).max(initial=0.0) or 1.0
    spaced = np.diff(origins, prepend=origins[:1])[:, None] * ~np.isnan(errors)
    terms = np.stack([np.nan_to_num(errors / size) * (gaps / size), (gaps / size) ** 2, gaps != 0]) * spaced
    known = np.searchsorted(origins, origins[:, None] - horizons, "right")
    sums = np.pad(terms.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))[:, known, np.arange(len(horizons))]
    apart = np.minimum(sums[2] / horizons, known)
    weights = np.divide(sums[0], sums[1], out=np.zeros(gaps.shape), where=sums[1] > 0).clip(0, 1)
    return forecasts + weights * apart / (apart + DOUBTED) * gaps


def tried_variances(
    forecasts: np.ndarray, signal: np.ndarray, origins: np.ndarray, horizons: np.ndarray
) -> np.ndarray:
    """(2, horizons): the mean squared error of the `forecasts` so far, and how far to trust it."""
    errors = _errors(forecasts, signal, origins, horizons)
    known = (~np.isnan(errors)).sum(axis=0)
    apart = np.minimum(known, known / len(origins) * np.ptp(origins) / horizons)
    return np.array([np.nansum(errors**2, axis=0) / known.clip(1), apart / (apart + DOUBTED)])


def _errors(
    forecasts: np.ndarray, signal: np.ndarray, origins: np.ndarray, horizons: np.ndarray
) -> np.ndarray:
    return np.append(signal, np.nan)[(origins[:, None] + horizons - 1).clip(max=len(signal))] - forecasts


def _as_of_late(signal: np.ndarray, season: int, origins: np.ndarray, horizons: np.ndarray) -> np.ndarray:
    """Forecasts by the running mean of the cycles, shifted by how far the signal has lately been from it."""
    cycles = np.pad(signal, (season, -len(signal) % season), constant_values=np.nan).reshape(-1, season)
    for count, (last, this) in enumerate(pairwise(cycles), 1):
        moved = last + max(NEWEST, 1 / count) * (this - last)
        this[:] = np.where(np.isnan(this), last, np.where(np.isnan(last), this, moved))
    usual, rate = cycles.ravel(), min(1.0, 1 / (LATELY * season))  # usual[t] is known a season before t
    shifts = all_pole(np.array([1, rate - 1]), rate * np.nan_to_num(signal - usual[: len(signal)]))
    same_phase = origins[:, None] + (horizons - 1) % season
    return usual[same_phase] + KEPT * shifts[origins - 1, None] * np.exp(-horizons / (LASTS * season))
