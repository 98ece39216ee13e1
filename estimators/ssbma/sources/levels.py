"""Sources that move a signal's level: a trend, slow drift, each record's own level, and events."""

import numpy as np

from estimators.numerics.compiled import compiled

from .source import Source

LOG_ODDS = -5.0
DRIFT_TERMS, ROWS_A_TERM = 16, 12
MOST_RECORDS = 300
MOST_EVENTS, EVENTS_A_SIGNAL = 16, 4
BEFORE, AFTER, SETTLING = 1, 20, 0.85
"""An event's rows have errors of their own, as the network settles; their spread falls by this factor."""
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
    sources = [Source("record level", "start", starts[record], LOG_ODDS)]
    if count <= MOST_RECORDS:
        sources.append(Source("record level", "own", np.eye(count)[record], LOG_ODDS / 2))
    return sources


def event_source(event: Event, record: np.ndarray) -> Source:
    """A step to the end of the record, and a pulse in each row around it."""
    first, last = event
    rows, pulses = np.arange(len(record)), np.arange(max(first - BEFORE, 0), min(last + AFTER, len(record)))
    columns = np.zeros((len(rows), 1 + len(pulses)))
    columns[:, 0] = (rows >= first) & (record == record[first])
    columns[pulses, 1 + np.arange(len(pulses))] = SETTLING ** np.maximum(pulses - last - 2, 0)
    return Source("event", event, columns, LOG_ODDS / 2)


def find_events(errors: np.ndarray, own_taps: np.ndarray, known: list[Event]) -> list[Event]:
    """The known events, and the rows at which a step in a signal would explain much of its errors.

    `errors` are in noise deviations, and zero where there is none; `own_taps` are (signals, lags + 1).
    """
    found = []
    for signal, taps in zip(errors.T, own_taps, strict=True):
        shape, left = 1 - taps.cumsum(), signal - signal.mean()
        for _ in range(EVENTS_A_SIGNAL):
            row, gain = _remove_step(left, shape)
            if gain < np.log(errors.size) + 2:
                break
            found.append((gain, row))
    events = list(known)
    for _, row in sorted(found, reverse=True):
        near = [
            e for e in events if max(e[1], row) - min(e[0], row) <= TOGETHER or e[0] <= row <= e[1] + TOGETHER
        ]
        if not near and len(events) < MOST_EVENTS:
            events.append((row, row))
        elif near and near[0] not in known and row <= near[0][0] + TOGETHER:
            events[events.index(near[0])] = (min(near[0][0], row), max(near[0][1], row))
    return sorted(events)


@compiled(fastmath=True)
def _remove_step(errors: np.ndarray, shape: np.ndarray) -> tuple[int, float]:
    """Take out the step that explains most. It adds `shape` to the errors, and then shape[-1] for good."""
    rows, tail = len(errors), shape[-1]
    best, gain, size = 0, 0.0, 0.0
    later, head, head_squares = 0.0, shape.sum(), (shape**2).sum()
    for t in range(rows - len(shape), len(shape), -1):
        rest = rows - t - len(shape)
        product = tail * later
        for lag in range(len(shape)):
            product += shape[lag] * errors[t + lag]
        energy = head_squares + tail**2 * rest - (head + tail * rest) ** 2 / rows
        if product**2 / energy / 2 > gain:
            best, gain, size = t, product**2 / energy / 2, product / energy
        later += errors[t + len(shape) - 1]
    if best:
        errors[best : best + len(shape)] -= size * shape
        errors[best + len(shape) :] -= size * tail
        errors -= errors.mean()
    return best, gain
