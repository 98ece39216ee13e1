"""Put a log's rows in order of time, with a new record wherever time restarts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..labels import SHORTEST_RECORD
from ..log import Log, make_log
from ..options import TableOptions
from ..table import Caution, Table, counted
from .dates import to_datetimes
from .resample import resample


def ordered_log(table: Table, options: TableOptions) -> Log:
    """The table's signals, record after record, and with time rising within each."""
    log = _put_in_order(make_log(table, options))
    if log.clock:
        log.notes.append(f"the rows are timed by {log.clock.name}.")
    step = options.resample if options.hold is None else options.hold
    return _one_row_each(log) if step is None else resample(log, step, hold=options.hold is not None)


def _put_in_order(log: Log) -> Log:
    if (np.diff(log.record) < 0).any():
        log = log.take(np.argsort(log.record, kind="stable"))
    if (unstamped := np.isnan(log.time)).any():
        if len(lost := log.rows[unstamped & ~np.isnan(log.values).all(axis=1)]):
            log.notes.append(
                Caution(f"left out {counted(len(lost), 'row')} without a time, from row {lost[0]}.")
            )
        log = log.take(~unstamped)
    if np.count_nonzero(log.steps < 0) > 3 * np.count_nonzero(log.steps > 0):
        log = log.take(np.lexsort((-np.arange(len(log.rows)), log.record)))
        log.notes.append("the newest row came first; reversed the rows.")
    return _untangle(log) if (log.steps <= 0).any() else log


def _one_row_each(log: Log) -> Log:
    """Rows with the same time become one: if they agree, or are a simulator's before and after an event."""
    if not (log.steps == 0).any():
        return log
    starts, differ = _repeats(log)
    last = pd.DataFrame(log.values).groupby(np.cumsum(np.r_[True, log.steps != 0])).last()
    merged = replace(log.take(starts), values=last.to_numpy())
    if len(events := np.flatnonzero(differ.any(axis=1))):
        # A stamp that is only wrong leaves a gap beside it, and rows of different things share no value.
        beside = np.r_[np.nan, merged.steps, np.nan][[events, events + 1]]
        extra = len(events) < len(starts) / 2 and not (beside > 1.5 * np.nanmedian(merged.steps)).any()
        if log.stamps.dated or not extra or differ[events].all(axis=1).mean() > 0.5:
            first, second = log.rows[starts[events[0]] :][:2]
            raise ValueError(
                f"rows {first} and {second} have the same time but different values, as at "
                f"{counted(len(events), 'time')} in all. Pass --record-column or --tag-column if a column "
                "tells them apart, --hold STEP to keep the last, or --time none if stamps are only rounded."
            )
    log.notes.append(
        Caution(f"kept the last row at each time, and left out {len(log.rows) - len(starts):,}.")
    )
    return merged


def _repeats(log: Log) -> tuple[np.ndarray, np.ndarray]:
    """The first row at each time, and [time, signal] whether the rows there contradict each other."""
    starts = np.flatnonzero(np.r_[True, log.steps != 0])
    return starts, np.fmin.reduceat(log.values, starts) < np.fmax.reduceat(log.values, starts)


def _untangle(log: Log) -> Log:
    """Time that steps back is disorder if the sorted rows fit together, and a restart if they collide."""
    steps, ordered = log.steps, log.take(np.lexsort((log.time, log.record)))
    step = np.median(steps[steps > 0]) if (steps > 0).any() else 0.0
    set_back = _clock_set_back(log, step)
    restarts = (steps < 0) | set_back
    long_runs = 0 < SHORTEST_RECORD * np.count_nonzero(restarts) < len(log.rows)
    by_tag = log.was_long and (restarts & ~set_back).any()
    crowded = ((ordered.steps > 0) & (ordered.steps < 0.6 * step)).any()
    if long_runs and not by_tag and (crowded or _repeats(ordered)[1].any()):
        cause = " (daylight saving? --time-zone mends that)" if set_back.any() else ""
        where = f"{counted(restarts.sum(), 'time')}, first in row {log.rows[1:][restarts][0]}{cause}"
        log.notes.append(f"time restarts {where}; each restart begins a record.")
        return replace(log, record=np.r_[0, np.cumsum(restarts | np.isnan(steps))])
    if (steps < 0).any():
        log.notes.append("sorted the rows by time.")
    return ordered


def _clock_set_back(log: Log, step: float) -> np.ndarray:
    """Where local time repeats an hour early on a Sunday in spring or autumn, as daylight saving ends."""
    found = (
        (log.steps <= 0) & (np.abs(log.steps + 3600 - step) < step / 2) & (log.stamps.dated > log.stamps.utc)
    )
    times = to_datetimes(log.time[1:][found])
    found[found] = (times.day_of_week == 6) & (times.hour <= 3) & times.month.isin([3, 4, 9, 10, 11])
    return found
