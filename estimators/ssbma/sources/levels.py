"""Sources that move a signal's level: a trend, slow drift, each record's own level, and events."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.ndimage import maximum_filter1d

from estimators.numerics.compiled import compiled

from .source import Source

LOG_ODDS = -5.0
DRIFT_TERMS, ROWS_A_TERM = 16, 12
MOST_RECORDS = 300
MOST_EVENTS = 10
BEFORE, AFTER, SETTLING = 2, 20, 0.85
"""An event's rows have errors of their own, as the network settles; their spread falls by this factor."""
RAMP, CHANCE = 16, 3.0
"""A signal's gain in log likelihood counts towards an event as far as it is above chance."""
TOGETHER = 6
"""Steps within this many rows of each other are one event."""

Event = tuple[int, int]
"""The first and the last row at which a signal steps."""


def trends(ticks: np.ndarray) -> list[Source]:
    """A straight line, a smooth curve, and the slowest terms of a random walk."""
    share = (ticks - ticks.min()) / max(np.ptp(ticks), 1.0)
    sources = [Source("trend", "line", (2 * share - 1)[:, None], LOG_ODDS)]
    terms = np.arange(1, min(DRIFT_TERMS, int(min(len(ticks), np.ptp(ticks))) // ROWS_A_TERM) + 1)
    if len(terms) >= 4:
        curve = np.polynomial.legendre.legvander(2 * share - 1, 6)[:, 2:] * 0.25 ** np.arange(5)
        walk = np.cos(np.pi * share[:, None] * terms) / terms
        sources += [Source("trend", "curve", curve, LOG_ODDS), Source("trend", "drift", walk, LOG_ODDS)]
    return sources


def record_levels(record: np.ndarray, first_rows: np.ndarray, values: np.ndarray) -> list[Source]:
    """Each record's own level: as far as its first rows foretell it, and for the rest.

    No equation is fitted to those rows, so links would else be the only way to read a level from them.
    """
    count = record.max() + 1
    if count < 2:
        return []
    sums = np.zeros((count, values.shape[1]))
    np.add.at(sums, record[first_rows], values[first_rows])
    starts = sums / np.maximum(np.bincount(record[first_rows], minlength=count), 1)[:, None]
    sources = [Source("record level", "start", starts[record], LOG_ODDS, by_signal=True)]
    if count <= MOST_RECORDS:
        sources.append(
            Source("record level", "own", sparse.eye_array(count, format="csr")[record], LOG_ODDS / 2)
        )
    return sources


def rows_of(event: Any) -> slice:
    """Those that have a pulse."""
    return slice(max(event[0] - BEFORE, 0), event[1] + AFTER)


def event_source(event: Event, record: np.ndarray) -> Source:
    """A step to the end of the record, and a pulse in each row around it. It might have come in any row."""
    first, last = event
    pulses = (rows := np.arange(len(record)))[rows_of(event)]
    step = np.flatnonzero((rows >= first) & (record == record[first]))
    values = np.append(np.ones(len(step)), SETTLING ** np.maximum(pulses - last - 2, 0))
    places = np.append(step, pulses), np.append(0 * step, 1 + np.arange(len(pulses)))
    columns = sparse.csr_array((values, places), shape=(len(rows), 1 + len(pulses)))
    return Source("event", event, columns, LOG_ODDS / 2 - np.log(len(rows)))


def find_events(errors: np.ndarray, own_taps: np.ndarray, known: list[Event]) -> list[Event]:
    """The known events, and the rows at which a step or a ramp would explain much of the signals' errors.

    `errors` are in noise deviations, and zero where there is none; `own_taps` are (signals, lags + 1).
    """
    left, events = np.ascontiguousarray((errors - errors.mean(axis=0)).T), list(known)
    steps = np.pad(1 - own_taps.cumsum(axis=1), ((0, 0), (0, RAMP)), "edge")
    sums = np.pad(steps.cumsum(axis=1), ((0, 0), (RAMP, 0)))
    shapes = np.stack([steps, (sums[:, RAMP:] - sums[:, :-RAMP]) / RAMP], axis=1)
    # [signal, step or ramp, gain or size, row]
    fits = np.array(
        [[_fit_shape(signal, shape) for shape in both] for signal, both in zip(left, shapes, strict=True)]
    )
    for _ in range(2 * MOST_EVENTS):
        nearby = maximum_filter1d(fits[:, :, 0], TOGETHER + 1, origin=-TOGETHER // 2)
        pooled = np.maximum(nearby - CHANCE, 0.0).sum(axis=0)
        kind, row = np.unravel_index(pooled.argmax(), pooled.shape)
        if len(events) >= MOST_EVENTS or pooled[kind, row] < np.log(errors.size) - 1 + len(left) / 5:
            break
        starts = []
        for signal in np.flatnonzero(nearby[:, kind, row] > CHANCE):
            starts.append(start := row + fits[signal, kind, 0, row : row + TOGETHER + 1].argmax())
            shape = np.pad(shapes[signal, kind], (0, len(errors)), "edge")[: len(errors) - start]
            left[signal, start:] -= fits[signal, kind, 1, start] * shape
            left[signal] -= left[signal].mean()
            fits[signal] = [_fit_shape(left[signal], shape) for shape in shapes[signal]]
        first, last = int(min(starts)), int(max(starts) + kind * RAMP)
        if not any(earlier - BEFORE <= first and last <= later + AFTER // 2 for earlier, later in events):
            events.append((first, last))
    return sorted(events)


@compiled(fastmath=True)
def _fit_shape(errors: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """For each row, the gain in log likelihood and the size of `shape`, with shape[-1] for good after it."""
    rows, tail, fits = len(errors), shape[-1], np.zeros((2, len(errors)))
    later, head, head_squares = 0.0, shape.sum(), (shape**2).sum()
    for t in range(rows - len(shape), len(shape), -1):
        rest, product, here = rows - t - len(shape), tail * later, errors[t : t + len(shape)]
        for lag in range(len(shape)):
            product += shape[lag] * here[lag]
        energy = head_squares + tail**2 * rest - (head + tail * rest) ** 2 / rows
        fits[0, t], fits[1, t] = product**2 / energy / 2, product / energy
        later += here[-1]
    return fits
