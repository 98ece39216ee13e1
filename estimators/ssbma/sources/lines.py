"""Cycles need no calendar: they are lines in the spectrum, and a line's harmonics belong with it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.fft import next_fast_len, rfft

from .cycles import Cycle, first_poles, flattened

MOST_LINES, LOW_HARMONICS, MOST_HARMONICS = 24, 4, 96
LONGEST_SPAN, MOST_CELLS = 10_000_000, 1_500_000
"""Bounds on the Fourier transform: its length, and that times its signals."""
FEWEST_PERIODS = 4
"""Anything slower is drift."""
BLOCK, PADDING = 24, 2
"""The spectrum's background is its median over this many frequencies."""
TRIED = 8
"""How many cycles are weighed for a line: the shortest, and as many that fit the other lines."""
TOLERANCE = 0.25
"""How far a line may be from its harmonic, in turns over the whole log."""
SIDEBAND = 0.04
"""A line within this share of a cycle's frequency from one of its harmonics belongs to it."""
FAINT = 0.3
"""The prior amplitude of a harmonic that showed no line, beside the weakest that did."""


@dataclass
class _Line:
    frequency: float
    noise: np.ndarray
    """Each signal's background power there."""
    part: np.ndarray
    """(rows, signals): what has been taken out for it."""


def find_cycles(values: np.ndarray, ticks: np.ndarray, age: np.ndarray) -> list[Cycle]:
    """The cycles that may be in filled values. The evidence decides which are, signal by signal."""
    places = np.rint(ticks - ticks.min()).astype(int)
    span = places.max() + 1
    if min(span, len(values)) < 4 * BLOCK or span > LONGEST_SPAN:
        return []
    flat = flattened(values, first_poles(values), age)  # a flatter spectrum leaks less
    flat = flat[:, flat.any(axis=0)]
    if span * flat.shape[1] > MOST_CELLS:  # over so long a span, a line stands out of any mixture too
        mixtures = np.random.default_rng(0).standard_normal((flat.shape[1], max(1, MOST_CELLS // span)))
        flat = flat / flat.std(axis=0) @ mixtures
    lines, ratios = _lines(flat, places)
    return _families(lines, ratios, span)


def _lines(flat: np.ndarray, places: np.ndarray) -> tuple[list[tuple[float, float]], np.ndarray]:
    """(frequency, amplitude in noise deviations), found and removed one by one; and the power that is left,
    over its background, as [frequency, signal].
    """
    span = places.max() + 1
    found: list[_Line] = []
    length, times = next_fast_len(PADDING * span, real=True), places - places.mean()
    block, floor = BLOCK * PADDING * max(1, span // len(flat)), np.zeros(1)
    ratios = np.zeros((1, 1))
    to_grid = sparse.eye_array(span, format="csc")[:, places]
    while len(found) < MOST_LINES and flat.size:
        transform = rfft(to_grid @ flat, length, axis=0)
        power = transform.real**2 + transform.imag**2
        floor = floor if found else 1e-6 * power.mean(axis=0)  # what an inexact frequency leaves of a line
        if len(found) % 4 == 0 or len(found) < 4:  # the later lines are too weak to move it
            background = _background(power, block) + floor
        ratios = power / background
        total = ratios.sum(axis=1)
        middle, upper = np.quantile(total, [0.5, 0.9])
        # A line stands out in one signal, or a little in many.
        scores = np.maximum(
            ratios.max(axis=1) - np.log(flat.size) - 6, (total - middle) / (upper - middle) - 9
        )
        scores[: FEWEST_PERIODS * length // span] = -1.0
        if scores[peak := scores.argmax()] < 0:
            break
        scaled = flat / np.sqrt(background[peak])
        frequency = _refined(scaled, times, peak / length, 1 / length)
        found.append(_Line(frequency, background[peak], np.zeros(flat.shape)))
        # A line that was found earlier was pulled aside by those that were still there.
        for line in found[::-1] if len(found) < 6 else found[-1:]:
            flat = flat + line.part
            line.frequency = _refined(flat / np.sqrt(line.noise), times, line.frequency, 1 / length, 2)
            waves = np.exp(2j * np.pi * line.frequency * times)[:, None].view(float)
            line.part = waves @ np.linalg.solve(waves.T @ waves + 1e-6 * np.eye(2), waves.T @ flat)
            flat = flat - line.part
    return [(line.frequency, np.sqrt((line.part**2 / line.noise).mean())) for line in found], ratios


def _background(power: np.ndarray, size: int) -> np.ndarray:
    blocks = len(power) // size
    medians = np.median(power[: blocks * size].reshape(blocks, size, -1), axis=1) / np.log(2)
    logs = np.log(medians + 1e-300)
    place = np.clip((np.arange(len(power)) + 0.5) / size - 0.5, 0, blocks - 1)
    lower = np.minimum(place.astype(int), blocks - 2)
    return np.exp(logs[lower] + (place - lower)[:, None] * (logs[lower + 1] - logs[lower]))


def _refined(signals: np.ndarray, times: np.ndarray, frequency: float, reach: float, steps: int = 3) -> float:
    """Gauss-Newton steps on the frequency of a sinusoid with its own amplitude and phase in each signal."""
    for _ in range(steps):
        waves = np.exp(2j * np.pi * frequency * times)[:, None].view(float)
        amplitudes = np.linalg.solve(waves.T @ waves + 1e-6 * np.eye(2), waves.T @ signals)
        turned = 2 * np.pi * times[:, None] * waves[:, ::-1] * [-1, 1]
        pull = ((turned.T @ signals - turned.T @ waves @ amplitudes) * amplitudes).sum()
        frequency += np.clip(
            pull / ((turned.T @ turned @ amplitudes * amplitudes).sum() + 1e-300), -reach, reach
        )
    return float(min(frequency, 0.5))


def _families(lines: list[tuple[float, float]], ratios: np.ndarray, span: int) -> list[Cycle]:
    """The strongest line is a low harmonic of the cycle that accounts best for the other lines."""
    waiting, cycles, tolerance = sorted(lines, key=lambda line: -line[1]), [], TOLERANCE / span
    while waiting:
        _, base, members = _best_family(waiting[0][0], 1, waiting, span)
        while True:  # the lines that are left may make it one day of a week
            left = [
                waiting[0],
                *(
                    line
                    for line in waiting
                    if _folded(line[0] / base) > SIDEBAND and line not in members.values()
                ),
            ]
            odds, longer, _ = _best_family(base, 2, left, span)
            if odds <= 0:
                break
            _, base, members = _family(longer, waiting, tolerance)
        sizes = np.array([size for _, size in members.values()])
        count = max(min(2 * max(members) + 2, _most_harmonics(base, tolerance)), *members)
        harmonics = _folded(base * np.arange(1, count + 1))
        prior = (
            FAINT
            * sizes.min()
            * _may_be_lines(ratios[np.rint(2 * harmonics * (len(ratios) - 1)).astype(int)])
        )
        prior[np.array(list(members)) - 1] = sizes
        cycles.append(Cycle(base, tuple((prior / sizes.max()).tolist())))
        # A cycle that changes has lines close beside its own, which are no cycles.
        beside = [np.abs(harmonics - f).min() < SIDEBAND * base for f, _ in waiting]
        waiting = [
            line
            for line, near in zip(waiting[1:], beside[1:], strict=True)
            if not (near or line in members.values())
        ]
    return cycles


def _may_be_lines(ratios: np.ndarray) -> np.ndarray:
    """From [harmonic, signal] powers over their background. The rest would only cost time."""
    count = ratios.shape[1]
    raised = (ratios.mean(axis=1) > 1 + 2 / np.sqrt(count)) | (ratios.max(axis=1) > np.log(count) + 4)
    return raised | (np.arange(len(ratios)) < LOW_HARMONICS)


def _best_family(
    frequency: float, lowest: int, lines: list[tuple[float, float]], span: int
) -> tuple[float, float, dict[int, tuple[float, float]]]:
    """Of the cycles with this frequency as a harmonic. A quick count of lines picks those to weigh."""
    highest = min(MOST_HARMONICS, max(int(frequency * span / FEWEST_PERIODS), 1))
    bases, tolerance = frequency / np.arange(lowest, highest + 1), TOLERANCE / span
    misses = _folded(np.array(lines)[:, :1] / bases) * bases
    promise = (misses < tolerance).sum(axis=0) * np.log(bases / tolerance) + 2 * np.log(bases)
    tried = np.union1d(bases[:TRIED], bases[np.argsort(-promise)[:TRIED]])[::-1]
    families = (_family(base, lines, tolerance) for base in tried)
    return max(families, key=lambda found: found[0], default=(0.0, frequency, {}))


def _family(
    base: float, lines: list[tuple[float, float]], tolerance: float
) -> tuple[float, float, dict[int, tuple[float, float]]]:
    """The log odds that the lines are harmonics of `base` by no chance; `base` refined; and those lines."""
    harmonics, odds, weight = np.arange(1, _most_harmonics(base, tolerance) + 1), 0.0, 0.0
    members: dict[int, tuple[float, float]] = {}
    for frequency, size in lines:
        near = np.abs(_folded(base * harmonics) - frequency) < tolerance * (1 + 0.03 * harmonics)
        is_sideband = any(abs(frequency - other) < base / 8 for other, _ in members.values())
        if near.any() and not is_sideband and (harmonic := int(near.argmax()) + 1) not in members:
            odds += (
                max(-np.log(4 * tolerance * max(harmonic, 0.5 / base)), 0.0)
                if members
                else -max(3.0, 2 * np.log(harmonic)) * (harmonic > 1)
            )
            members[harmonic], weight = (frequency, size), weight + (harmonic * size) ** 2
            turn = harmonic * base - round(harmonic * base)
            base += harmonic * size**2 * (np.copysign(frequency, turn) - turn) / weight
    return odds, float(base), members


def _most_harmonics(base: float, tolerance: float) -> int:
    """Those of a sharp cycle go on past half the sampling rate. With a whole period they then repeat."""
    whole = abs(round(1 / base) * base - 1) < 4 * tolerance * max(1.0, 0.05 / base)
    return min(round(1 / base) // 2, MOST_HARMONICS) if whole else MOST_HARMONICS


def _folded(frequencies: np.ndarray | float) -> np.ndarray:
    return np.abs(frequencies - np.rint(frequencies))
