"""Find the sample time of ordered rows, and lay them on an even grid with their gaps."""

from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_low

import numpy as np
import pandas as pd

from ..log import Log
from ..table import counted
from .dates import DAY, to_datetimes
from .kinds import Kind

SECONDS = {"day": DAY, "h": 3600.0, "min": 60.0, "s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
SECONDS |= {"business day": DAY, "week": 7 * DAY, "month": 365.2425 * DAY / 12, "year": 365.2425 * DAY}
CLOCK_WANDER = 0.1  # of a step: by this much each step may differ from the usual one
JITTER = 0.35  # of a step: this far each stamp may lie from an even grid
ODD_SHARE = 0.01  # this share of the steps may fit neither rule; they become gaps


@dataclass(frozen=True)
class Grid:
    """Even steps of time. Dates step in seconds, business days, months or years."""

    step: float
    unit: str | None
    dated: bool = False

    def __str__(self) -> str:
        return f"{self.step:g} {self.unit or ''}".strip()

    @property
    def sample_time(self) -> float:
        """In seconds, if the unit is known."""
        return float(f"{self.step * SECONDS.get(self.unit or 's', 1):.12g}")

    def position(self, time: np.ndarray) -> np.ndarray:
        """Stamps in the grid's unit, from 1970 or from their own zero."""
        if not self.dated or self.unit == "s":
            return time
        days = (time // DAY).astype("datetime64[D]")
        if self.unit == "business day":
            return np.busday_count(np.datetime64(0, "D"), days).astype(float)
        return days.astype("datetime64[M]").astype(float) // (12 if self.unit == "year" else 1)

    def later(self, time: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The stamps that lie so many steps on. The end of a month leads to the end of a month."""
        if not self.dated or self.unit == "s":
            return time + steps * self.step
        days, count = (time // DAY).astype("datetime64[D]"), np.round(steps * self.step).astype(int)
        if self.unit == "business day":
            return time + DAY * (np.busday_offset(days, count) - days).astype(float)
        month = days.astype("datetime64[M]")
        one_day, one_month = np.timedelta64(1, "D"), np.timedelta64(1, "M")
        target = month + count * (12 if self.unit == "year" else 1) * one_month
        day = np.where(days + one_day == month + one_month, 31 * one_day, days - month)
        return time + DAY * ((np.minimum(target + day, target + one_month - one_day) - days) / one_day)


def lay_out(log: Log, like: float | None = None) -> tuple[Grid | None, list[tuple[Log, np.ndarray]]]:
    """The grid, and each record with rows of NaN (numbered -1) in its gaps and with its rows' ticks.

    Ticks count steps from the grid's origin. A sample time that is nearly `like` is taken to be that.
    """
    grid, skipped = None, np.zeros(len(log.rows) - 1, np.int64)
    if log.clock and (log.steps > 0).any():
        grid, skipped = _find_grid(log)
        if like and abs(like / grid.sample_time - 1) < 0.01:
            grid = replace(grid, step=grid.step * (like / grid.sample_time))
    ticks = np.r_[0, np.cumsum(skipped + 1)]
    if grid and skipped.any():
        log, ticks = _fill_gaps(log, grid, skipped, ticks)
    records = []
    for start, stop in pairwise([0, *np.flatnonzero(np.diff(log.record)) + 1, len(ticks)]):
        # Not rounded at a half, where stamps in the middle of their steps would fall either way.
        origin = np.floor(grid.position(log.time[start : start + 1])[0] / grid.step + 0.45) if grid else 0
        records.append((log.take(slice(start, stop)), ticks[start:stop] - ticks[start] + int(origin)))
    return grid, records


def _fill_gaps(log: Log, grid: Grid, skipped: np.ndarray, ticks: np.ndarray) -> tuple[Log, np.ndarray]:
    first = log.rows[1:][skipped > 0][0]
    gaps = f"{counted(np.count_nonzero(skipped), 'gap')} ({counted(skipped.sum(), 'sample')})"
    log.notes.append(f"time has {gaps}, the first before row {first}.")
    empty, added = np.isnan(log.values).all(axis=1), skipped
    if skipped.sum() + empty.sum() > (~empty).sum() + 1000:  # one row marks a gap as well as a billion would
        added = (skipped > 0) & ~empty[:-1]
    source = np.repeat(np.arange(len(ticks)), np.r_[added, 0] + 1)
    beyond = np.arange(len(source)) - np.searchsorted(source, source)
    time, following = grid.later(log.time[source], beyond), np.r_[log.time[1:], np.inf][source]
    filled = log.take(
        source, np.where((beyond > 0) & (time >= following), (log.time[source] + following) / 2, time)
    )
    filled.values[beyond > 0], filled.rows[beyond > 0] = np.nan, -1
    return filled, ticks[source] + beyond


def _find_grid(log: Log) -> tuple[Grid, np.ndarray]:
    """The grid, and how many samples are missing after each row."""
    grid, within = _calendar(log), log.steps > 0
    steps = np.diff(grid.position(log.time))
    # The stamp of an empty row is not held against a table, so what this module returns is always regular.
    filled = ~np.isnan(log.values).all(axis=1)
    judged = within & filled[1:] & filled[:-1] if (within & filled[1:] & filled[:-1]).any() else within
    step = float(np.quantile(steps[judged], 0.4, method="lower"))
    for _ in range(2):  # the mean of the short steps, since gaps are longer and rounding errs both ways
        step = float(steps[judged & (np.abs(steps - step) <= 0.55 * step)].mean())
    single = _single_steps(np.where(judged, steps, np.inf), step)
    _refuse_irregular(
        log, steps[judged] / step, single[judged], log.rows[1:][judged], replace(grid, step=step)
    )
    # The shortest decimal that the stamps cannot tell from their mean step.
    step, doubt = steps[single].mean(), max(np.ptp(steps[single]) / single.sum(), 1e-9 * step)
    step = next(short for digits in range(12) if abs((short := float(f"{step:.{digits}e}")) - step) <= doubt)
    if (wander := np.abs(steps[single] / step - 1).max()) > CLOCK_WANDER:
        log.notes.append(f"steps of time differ by up to {wander:.0%}, but keep to an even grid.")
    skipped = np.clip(np.round(steps / step) - 1, judged, 2**40) * (within & ~single)
    return replace(grid, step=step), skipped.astype(np.int64)


def _calendar(log: Log) -> Grid:
    """The unit that makes time even: months differ in length, and business days skip weekends."""
    within = log.steps > 0
    if log.stamps.dated and (steps := log.steps[within]).min() >= 0.9 * DAY:
        whole_weeks_or_fixed = not (steps % (7 * DAY)).any() or (len(steps) > 2 and not np.ptp(steps))
        new_month = np.diff(Grid(1, "month", True).position(log.time))[within].all()
        if steps.min() >= 26 * DAY and new_month and (not whole_weeks_or_fixed or steps.min() == 365 * DAY):
            return Grid(1, "year" if steps.min() >= 360 * DAY else "month", True)
        if np.median(steps) < 1.1 * DAY < steps.max() / 2 and (to_datetimes(log.time).day_of_week < 5).all():
            log.notes.append("no row falls on a weekend, so Monday follows Friday; holidays are gaps.")
            return Grid(1, "business day", True)
    return Grid(1, log.stamps.unit, log.stamps.dated)


def _single_steps(steps: np.ndarray, step: float) -> np.ndarray:
    """Which steps lead to the next sample: those near the usual one, or more if they keep to an even grid."""
    close = np.abs(steps - step) <= CLOCK_WANDER * step
    for reach in (2 * JITTER, 0.5):  # the wider reach may mistake a gap for a step
        if np.array_equal(near := np.abs(steps - step) <= reach * step, close):
            break
        # Stamps against their counts, each stretch between gaps about its own mean.
        points = pd.DataFrame({"time": np.cumsum(steps[near]), "count": np.arange(near.sum())})
        time, count = (points - points.groupby(np.cumsum(~near)[near]).transform("mean")).to_numpy().T
        if np.abs(time - count * (time @ count) / (count @ count or 1)).max() <= JITTER * step:
            return near
    return close


def _refuse_irregular(log: Log, steps: np.ndarray, single: np.ndarray, rows: np.ndarray, grid: Grid) -> None:
    """`steps` are in units of the usual one."""
    assert log.clock
    whole = np.abs(steps - np.round(steps)) <= np.abs(steps[single] - 1).max(initial=0.25)
    odd = ~single & ~((steps > 1.5) & (whole | (steps > 3.5)))
    slower = np.convolve(~single, np.ones(10), "same")[: len(steps)] == 10  # many gaps on end
    cause = ""
    if slower.any() or single.mean() < 0.5 or odd.sum() > max(ODD_SHARE * len(steps), 2 * (len(steps) > 20)):
        place = np.argmax(slower if slower.any() else odd if odd.any() else ~single)
        other = replace(grid, step=steps[place] * grid.step)
        cause = f"{log.clock.name} usually steps by {grid}, but by {other}"
        cause += f" before row {rows[place]}, and {counted((~single).sum(), 'step')} in all differ"
    for name, values in zip(log.names, log.values.T, strict=True) if log.was_long and not cause else ():
        waits = np.diff(np.flatnonzero(~np.isnan(values)))
        seldom = len(waits) > 2 and waits.mean() > 2
        if seldom and np.mean(np.abs(waits - np.median(waits)) < 0.15 * waits) < 0.7:
            cause = f"'{name}' comes seldom and unevenly, as if logged on change"
    if cause:
        # A step in which a typical signal is nearly always logged anew.
        spans = [np.diff(log.time[~np.isnan(values)]) for values in log.values.T]
        safe = median_low([np.quantile(span[span > 0], 0.9) for span in spans if (span > 0).any()] or [1])
        guess = f", and --columns to keep {log.clock.name} if it is a signal" * (log.clock.kind > Kind.NAMED)
        raise ValueError(
            f"the sampling is irregular: {cause}. Pass --hold {float(f'{safe:.2g}'):g} to take each signal's "
            "last value at even steps (--resample averages, which can add false links), or --time none to "
            f"take the rows as evenly spaced{guess}."
        )
