"""Whether a network's loops settle, integrate or run away."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse.csgraph import connected_components

from .recursion import impulses, run, wire
from .taps import Taps

SPANS, SPAN = 64, 64
SLOWEST_LEAK = 25
"""A pole with a time constant of fewer samples is never taken for an integrator."""
CLEAR = 3.3
"""Standard errors by which a pole must differ from 1. A random walk's estimate gets this far once in 70."""
PLAINLY_SETTLES = 15
"""Time constants in the data. A random walk seems to hold this many once in 25 (Dickey and Fuller 1979)."""
UNKNOWN_ROWS = 10_000
UNDAMPED = 1e-5


def loops(adjacency: np.ndarray, among: np.ndarray) -> list[np.ndarray]:
    """The signals `among` these in groups that each feed back on themselves; each pole belongs to one."""
    signals = np.flatnonzero(among)
    count, labels = connected_components(adjacency[np.ix_(signals, signals)], connection="strong")
    groups = [signals[labels == label] for label in range(count)]
    return [group for group in groups if adjacency[np.ix_(group, group)].any()]


def largest_pole(taps: Taps) -> float:
    """The size of the largest pole of z = taps z, from the growth of a free response.

    Eigenvalues would take minutes at 100 nodes. Comparing the peaks of two long spans ignores oscillation.
    """
    count, lags = len(taps), taps.lags
    wiring, path = wire(taps, np.ones(count, bool)), np.zeros((1, count, lags + SPAN))
    path[..., :lags] = np.random.default_rng(0).standard_normal((count, lags))
    peaks, scale = np.empty(SPANS), 0.0
    for span in range(SPANS):
        sizes = np.abs(run(wiring, path, lags))
        if not 0 < (size := sizes[..., SPAN:].max(initial=0.0)) < np.inf:
            return float(np.nan_to_num(size, nan=np.inf, posinf=np.inf))
        peaks[span], scale = scale + np.log(sizes.max()), scale + np.log(size)
        path[..., :lags], path[..., lags:] = path[..., SPAN:] / size, 0.0
    quarters = peaks.reshape(4, -1).max(axis=1)
    return float(np.exp((quarters[3] - quarters[1]) / (SPANS * SPAN // 2)))


def fades(taps: Taps) -> bool:
    """A quick test that most stable networks pass: a response falls to a millionth within a few spans."""
    sizes = np.random.default_rng(0).standard_normal((1, len(taps)))
    path = impulses(wire(taps, np.ones(len(taps), bool)), sizes, 8 * SPAN + taps.lags)
    return bool(np.abs(path[..., 7 * SPAN :]).max() < 1e-6)


def pole_slopes(taps: Taps, pole: float) -> np.ndarray:
    """The derivative of the logarithm of the largest pole, of this size, by each of `taps.weights`.

    It is that of a late free response's size, from the same equations run backwards with their links turned.
    """
    every, lags = np.ones(len(taps), bool), np.arange(taps.lags + 1)
    level = taps.weights / pole**lags  # so that the response neither grows nor fades
    sizes = np.random.default_rng(0).standard_normal((1, len(taps)))
    path = impulses(wire(Taps(taps.places, level), every), sizes, SPANS * SPAN)
    adjoint = np.where(np.arange(SPANS * SPAN) < SPANS * SPAN // 4, path[..., ::-1], 0.0)
    adjoint = run(wire(Taps(taps.places.T, level), every), adjoint, 0)[0, :, ::-1]
    windows = sliding_window_view(np.pad(path[0], ((0, 0), (taps.lags, 0))), len(lags), axis=1)
    slopes = np.zeros(level.shape)
    for target, source in np.argwhere(taps.linked):
        slopes[taps.places[target, source]] = (adjoint[target] @ windows[source])[::-1]
    # Multiplying each tap by c ** lag multiplies every pole by c, which sets the scale.
    return np.asarray(slopes / pole**lags / (slopes * level * lags).sum())


@dataclass(frozen=True, eq=False)
class Fate:
    kind: str
    """One of "steady", "integrator" and "unstable"."""
    pole: float
    runaway_draws: np.ndarray
    """The draws in which a real pole has passed 1."""


def fate(taps: Taps, static_draws: np.ndarray, rows: float) -> Fate:
    """Of one group from `loops`, fitted to `rows` rows. `static_draws` are draws of each link's sum.

    No fit puts a pole at exactly 1. An integrator is a slow real pole that the data cannot tell from 1.
    """
    radius, slow = largest_pole(taps), _slow_pole(taps)
    signs, logs = taps.determinants(static_draws)
    if slow is not None and radius < max(slow, 1) + 2 / (SPANS * SPAN):
        determinants = signs * np.exp(logs - logs.max()) if signs.any() else signs
        seen = abs(np.log(slow)) * (rows or UNKNOWN_ROWS)
        if seen < 1 or (seen < PLAINLY_SETTLES and abs(determinants.mean()) < CLEAR * determinants.std()):
            return Fate("integrator", slow, signs <= 0)
    return Fate("steady" if radius < 1 - UNDAMPED else "unstable", radius, signs <= 0)


def _slow_pole(taps: Taps) -> float | None:
    """The largest real pole near 1, as a change of sign in det(I - H(z))."""

    def positive(rate: float) -> bool:
        static = taps.weights @ np.exp(-rate * np.arange(taps.lags + 1))
        return bool(taps.determinants(static[None])[0][0] > 0)

    high = 1 / SLOWEST_LEAK
    for low in np.array([1 / 4, 1 / 32, 0, -1 / 32, -1 / 8, -1 / 4, -1 / 2, -3 / 4, -1]) / SLOWEST_LEAK:
        if not positive(low):
            for _ in range(16):
                middle = (low + high) / 2
                low, high = (low, middle) if positive(middle) else (middle, high)
            return float(np.exp(low))
        high = low
    return None
