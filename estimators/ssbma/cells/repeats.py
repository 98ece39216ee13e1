"""Cells that a logger wrote and no sensor read.

A continuous signal never repeats a value or a slope exactly. Where one does, it is at rest, or the cell is a
code, a held value or a point on a line between two readings.
"""

import numpy as np

FEWEST_LEVELS = 12
"""A signal with fewer different values is discrete, and repeats itself by nature."""
OVERLOAD = 1e6
"""No reading is this many times as far out as the next."""
MOSTLY_STILL = 0.8
"""A signal that stands still for more of its rows has all its news in its few largest moves."""
LONGEST_BRIDGE = 12
"""Readings that are typically further apart than this say nothing of the rows between them."""


def codes_of(signal: np.ndarray) -> np.ndarray:
    """Values such as -200 or 9999.9: they recur exactly, beyond a gap that no other reading falls in.

    Zero is left to the dynamics, since it is also what a flow reads when its pump is off.
    """
    levels, counts = np.unique(signal[~np.isnan(signal)], return_counts=True)
    if len(levels) < FEWEST_LEVELS:
        return np.zeros(0)
    lower, upper = levels[len(levels) // 4], levels[3 * len(levels) // 4]
    distances = np.abs(levels - lower)
    farthest = np.sort(distances)[-FEWEST_LEVELS // 2 :]
    coded = distances >= farthest[1:][farthest[1:] / OVERLOAD > farthest[:-1]].min(initial=np.inf)
    if counts.max() < 3:
        return levels[coded]
    usual = np.median(counts)
    for order in (np.arange(len(levels)), np.arange(len(levels))[::-1]):
        gaps = np.abs(np.diff(levels[order[:FEWEST_LEVELS]]))
        for place, level in enumerate(order[:3]):  # a log may have a few codes at one end
            apart = gaps[place] > max((upper - lower) / 2, 3 * np.median(gaps[place + 1 :]))
            coded[level] |= apart and counts[level] > 2 * usual and levels[level] != 0
    return levels[coded]


def held_cells(signal: np.ndarray, age: np.ndarray) -> np.ndarray:
    """Cells that repeat the one above more often than rounding explains, at a value that is no rest value."""
    changes = np.abs(np.diff(signal, prepend=np.nan))
    changes[age < 1] = np.nan
    repeats = changes == 0
    # A noise-free response settles by ever smaller changes, and is then truly at rest.
    last_move = np.maximum.accumulate(np.where(repeats, 0, np.arange(len(signal))))
    repeats &= ~(changes[last_move] < _negligible(signal))
    if not repeats.any() or not _beyond_rounding(changes, 0.0, _resolution(signal)):
        return np.zeros(len(signal), bool)
    # Rounding repeats a value where the signal moves least; a hold ends in a change as large as any.
    ends, others = (changes[1:][(repeats[:-1] == after) & (changes[1:] > 0)] for after in (True, False))
    if min(len(ends), len(others)) >= FEWEST_LEVELS and np.mean(ends) < 0.75 * np.mean(others):
        return np.zeros(len(signal), bool)
    levels, visits = np.unique(signal[~repeats & ~np.isnan(signal)], return_counts=True)
    # The steps of a rating curve or of significant digits differ in size, and most moves are to the next.
    steps = np.abs(np.diff(np.searchsorted(levels, signal[~repeats & ~np.isnan(signal)])))
    if len(levels) >= FEWEST_LEVELS and visits.mean() > 2 and np.median(steps) <= 1:
        return np.zeros(len(signal), bool)
    limits = (levels == levels[0]) | (levels == levels[-1])
    at_rest = (levels == 0) | (visits > max(2, 0.05 * visits.sum())) | (limits & (visits > 1))
    return repeats & ~np.isin(signal, levels[at_rest])


def interpolated_cells(signal: np.ndarray, age: np.ndarray) -> np.ndarray:
    """Cells on the straight line between their neighbours, to within rounding."""
    slopes = np.diff(signal, prepend=np.nan)
    slopes[(age < 1) | (np.abs(slopes) <= _negligible(signal))] = np.nan
    bends, resolution = np.abs(np.diff(slopes, append=np.nan)), _resolution(signal)
    size = np.fmax.reduce(np.abs(signal), initial=0.0)
    for tolerance in (1e-13 * size, 1.01 * resolution):  # written in full, or rounded like the readings
        if _beyond_rounding(bends, tolerance, max(resolution, tolerance)):
            # Rounded readings repeat the same few slopes all over; each line has a slope of its own.
            straight = bends <= tolerance
            lines = np.rint(slopes[straight & ~np.roll(straight, 1)] / tolerance)
            if len(np.unique(lines)) > 0.8 * len(lines) or straight.mean() > 0.5:
                return straight
    return np.zeros(len(signal), bool)


def is_sporadic(copies: np.ndarray, signal: np.ndarray) -> bool:
    """Whether many readings follow one another directly, as they never do in a set point or a test signal."""
    fresh = ~copies & ~np.isnan(signal)
    return bool((fresh[1:] & fresh[:-1]).sum() > fresh.sum() / 3)


def is_bridged(copies: np.ndarray) -> bool:
    return bool(copies.mean() < 1 - 1 / LONGEST_BRIDGE)


def rounding_variance(signal: np.ndarray) -> float:
    """A floor on the noise of a signal that moves in jumps, under which each jump would be an outlier."""
    changes = np.abs(np.diff(signal))
    changes = changes[~np.isnan(changes)]
    moves = changes[changes > _negligible(signal)]
    if not len(moves):
        return 0.0
    still = 1 - len(moves) / len(changes)
    return float((moves.max() if still > MOSTLY_STILL else np.median(moves)) ** 2 / 12 * still)


def _negligible(signal: np.ndarray) -> float:
    return 1e-7 * float(np.fmax.reduce(signal, initial=-np.inf) - np.fmin.reduce(signal, initial=np.inf))


def _resolution(signal: np.ndarray) -> float:
    steps = np.diff(np.unique(signal[~np.isnan(signal)]))
    return float(steps.min()) if len(steps) else 0.0


def _beyond_rounding(sizes: np.ndarray, tolerance: float, resolution: float) -> bool:
    """Whether `sizes` have a spike at zero, with far fewer in the next few steps of the resolution."""
    zero, near, rest = (int((sizes <= tolerance + k).sum()) for k in (0, 2.5 * resolution, np.inf))
    return bool(zero > 3 * (near - zero) + 2 and rest - near > max(near - zero, 3))
