"""Put a log's rows in order of time, with a new record wherever time restarts."""

from dataclasses import replace

import numpy as np

from generators.files.log import SHORTEST_RECORD, Log
from generators.files.table import counted
from generators.files.time.dates import to_datetimes


def put_in_order(log: Log, allow_repeats: bool) -> Log:
    """Afterwards the records follow each other, and time rises within each (unless repeats are allowed)."""
    if (np.diff(log.record) < 0).any():
        log = log.take(np.argsort(log.record, kind="stable"))
    if log.time is None:
        return log
    if (unstamped := np.isnan(log.time)).any():
        if len(lost := log.rows[unstamped & ~np.isnan(log.values).all(axis=1)]):
            log.notes.append(f"left out {counted(len(lost), 'row')} without a time, from row {lost[0]}.")
        log = log.take(np.flatnonzero(~unstamped))
    steps = _steps(log)
    if np.count_nonzero(steps < 0) > 3 * np.count_nonzero(steps > 0):
        log = log.take(np.lexsort((-np.arange(len(log.rows)), log.record)))
        log.notes.append("the newest row came first; reversed the rows.")
    if (_steps(log) <= 0).any():
        log = _untangle(log)
    if not allow_repeats:
        _refuse_repeats(log)
    return log


def _steps(log: Log) -> np.ndarray:
    """From each row to the next; NaN between records."""
    assert log.time is not None
    return np.where(np.diff(log.record) == 0, np.diff(log.time), np.nan)


def _untangle(log: Log) -> Log:
    """Time that steps back is disorder if the sorted rows fit together, and a restart if they collide."""
    assert log.time is not None
    steps = _steps(log)
    restarts = (steps < 0) | _clock_set_back(log, steps)
    ordered = _without_copies(log.take(np.lexsort((log.time, log.record))))
    long_runs = SHORTEST_RECORD * np.count_nonzero(restarts) < len(log.rows)
    step = np.median(steps[steps > 0]) if (steps > 0).any() else 0.0
    if restarts.any() and long_runs and (_steps(ordered) < 0.6 * step).any():
        first = log.rows[1:][restarts][0]
        cause = " (daylight saving? --time-zone mends that)" if _clock_set_back(log, steps).any() else ""
        times = counted(int(restarts.sum()), "time")
        log.notes.append(f"time restarts {times}, first in row {first}{cause}; each restart begins a record.")
        ordered = _without_copies(replace(log, record=np.r_[0, np.cumsum(restarts | np.isnan(steps))]))
    elif (steps < 0).any():
        log.notes.append("sorted the rows by time.")
    if copies := len(log.rows) - len(ordered.rows):
        log.notes.append(f"left out {counted(copies, 'row')} with the same time and values as another.")
    return ordered


def _without_copies(log: Log) -> Log:
    repeats = np.flatnonzero(_steps(log) == 0) + 1
    here, before = log.values[repeats], log.values[repeats - 1]
    copies = repeats[((here == before) | (np.isnan(here) & np.isnan(before))).all(axis=1)]
    return log.take(np.delete(np.arange(len(log.rows)), copies)) if len(copies) else log


def _clock_set_back(log: Log, steps: np.ndarray) -> np.ndarray:
    """Where local time repeats an hour early on a Sunday in spring or autumn, as daylight saving ends."""
    assert log.time is not None and log.clock and log.clock.stamps
    found = np.zeros(len(steps), dtype=bool)
    stamps = log.clock.stamps
    if stamps.origin is not None and not stamps.utc and (steps > 0).any():
        step = np.median(steps[steps > 0])
        places = np.flatnonzero((steps <= 0) & (np.abs(steps + 3600 - step) < step / 2))
        times = to_datetimes(log.time[places + 1], stamps.origin)
        found[places] = (times.day_of_week == 6) & (times.hour <= 3) & times.month.isin([3, 4, 9, 10, 11])
    return found


def _refuse_repeats(log: Log) -> None:
    assert log.clock
    if len(repeats := np.flatnonzero(_steps(log) == 0)):
        first, second = log.rows[repeats[0] : repeats[0] + 2]
        more = f", as do {len(repeats) - 1:,} more" if len(repeats) > 1 else ""
        raise ValueError(
            f"rows {first} and {second} have the same time in {log.clock.name} but different values{more}. "
            "Pass --resample STEP to average them, --time none if the stamps are only rounded, or "
            "--record-column if a column tells records apart. Each signal needs a column of its own."
        )
