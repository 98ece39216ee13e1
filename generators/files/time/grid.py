"""Find the sample time of ordered rows, and the gaps between them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from generators.files.log import Log
from generators.files.table import counted
from generators.files.time.dates import DAY, to_datetimes
from generators.files.time.kinds import Kind

SECONDS = {"day": DAY, "h": 3600.0, "min": 60.0, "s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
CLOCK_WANDER = 0.1  # of a step: by this much each step may differ from the usual one
JITTER = 0.35  # of a step: this far each stamp may lie from an even grid
ODD_SHARE = 0.01  # this share of the steps may fit neither rule; they become gaps


@dataclass
class Grid:
    skipped: np.ndarray
    """How many samples are missing before each row."""
    step: float | None
    unit: str | None = None


def find_grid(log: Log) -> Grid:
    skipped = np.zeros(len(log.rows), dtype=np.int64)
    within = np.diff(log.record) == 0
    if log.time is None or log.clock is None or not within.any():
        return Grid(skipped, log.sample_time, "s" if log.sample_time else None)
    ticks, unit = _calendar_ticks(log, within)
    steps = np.diff(ticks)[within]
    step = _usual_step(steps)
    single = _single_steps(steps, step)
    _refuse_irregular(log, steps, step, single, unit)
    step = _round_step(float(steps[single].mean()), steps[single])
    skipped[1:][within] = np.where(single, 0, np.clip(np.round(steps / step) - 1, 1, 2**40))
    if (wander := np.abs(steps[single] / step - 1).max()) > CLOCK_WANDER:
        log.notes.append(f"steps of time differ by up to {wander:.0%}, but keep to an even grid.")
    if gaps := int(np.count_nonzero(skipped)):
        first, missing = log.rows[np.argmax(skipped > 0)], counted(int(skipped.sum()), "sample")
        log.notes.append(f"time has {counted(gaps, 'gap')} ({missing}), the first before row {first}.")
    if log.clock.kind is Kind.COUNTER:
        return Grid(skipped, log.sample_time, "s" if log.sample_time else None)
    if log.clock.stamps and log.clock.stamps.origin is not None and unit == "s":
        unit = next((name for name in ("day", "h", "min") if step % SECONDS[name] == 0), "s")
        step /= SECONDS[unit]
    return Grid(skipped, step, unit)


def to_frames(log: Log, grid: Grid) -> list[pd.DataFrame]:
    """One frame a record, indexed by time, with rows of NaN in the gaps."""
    skipped = grid.skipped
    if skipped.sum() > len(skipped) + 1000:  # one row marks a gap as well as a billion would
        skipped = np.minimum(skipped, 1)
    places = np.arange(len(skipped)) + np.cumsum(skipped)
    values = log.values
    if skipped.any():
        values = np.full((places[-1] + 1, len(log.names)), np.nan)
        values[places] = log.values
    index = pd.RangeIndex(len(values))
    if log.time is not None and log.clock and log.clock.stamps:
        time, stamps = np.interp(index, places, log.time), log.clock.stamps
        index = pd.Index(time) if stamps.origin is None else to_datetimes(time, stamps.origin)
        index = index.tz_localize("UTC") if stamps.utc else index
    whole = pd.DataFrame(values, index=index, columns=log.names, copy=False)
    starts = places[np.r_[0, np.flatnonzero(np.diff(log.record)) + 1]]
    return [whole.iloc[start:stop] for start, stop in zip(starts, [*starts[1:], len(whole)], strict=True)]


def resample(log: Log, step: str | float) -> Log:
    """The mean of each signal over each step that holds a row."""
    if log.time is None or log.clock is None:
        raise ValueError("has no time column, which --resample needs. Name one with --time.")
    width = _step_width(step, log.clock.unit)
    bins = np.floor(log.time / width + 1e-6)
    starts = np.flatnonzero(np.r_[True, (np.diff(bins) != 0) | (np.diff(log.record) != 0)])
    known = ~np.isnan(log.values)
    counts = np.add.reduceat(known, starts, dtype=np.int64)
    means = np.add.reduceat(np.where(known, log.values, 0), starts) / np.where(counts, counts, np.nan)
    if 2 * np.count_nonzero(np.diff(bins[starts]) > 1) > len(starts):
        raise ValueError(f"most steps of --resample {step} hold no row. Choose a longer step.")
    log.notes.append(f"averaged {counted(len(bins), 'row')} over {counted(len(starts), 'step')} of {step}.")
    return replace(log.take(starts), values=means, time=bins[starts] * width)


def _step_width(step: str | float, unit: str | None) -> float:
    """In the time column's own unit."""
    try:
        width = float(step)
    except ValueError:
        if unit not in SECONDS:
            raise ValueError(
                f"its time has no known unit: give --resample as a number, not '{step}'."
            ) from None
        try:
            width = (
                pd.Timedelta(str(step).replace("d", "D").replace("Day", "day")).total_seconds()
                / SECONDS[unit]
            )
        except ValueError:
            width = 0.0
    if not 0 < width < np.inf:
        raise ValueError(f"--resample must be a positive step such as 0.5, 10s, 5min or 1h, not '{step}'.")
    return width


def _calendar_ticks(log: Log, within: np.ndarray) -> tuple[np.ndarray, str | None]:
    """Time in the unit that makes it even: months differ in length, and business days skip weekends."""
    assert log.time is not None and log.clock and log.clock.stamps
    origin, steps = log.clock.stamps.origin, np.diff(log.time)[within]
    if origin is None or steps.min() < 0.9 * DAY:
        return log.time, log.clock.unit
    days = to_datetimes(log.time, origin).to_numpy().astype("datetime64[D]")
    months = days.astype("datetime64[M]").astype(float)
    whole_weeks_or_fixed = not (steps % (7 * DAY)).any() or (len(steps) > 2 and not np.ptp(steps))
    if steps.min() >= 26 * DAY and np.diff(months)[within].all() and not whole_weeks_or_fixed:
        return (months // 12, "year") if steps.min() >= 360 * DAY else (months, "month")
    if np.median(steps) < 1.1 * DAY and np.is_busday(days).all() and (steps > 2.5 * DAY).any():
        log.notes.append("no row falls on a weekend, so Monday follows Friday; holidays are gaps.")
        return np.busday_count(days[0], days).astype(float), "business day"
    return log.time, log.clock.unit


def _usual_step(steps: np.ndarray) -> float:
    """The mean of the short steps, since gaps are longer and rounding errs both ways."""
    step = float(np.quantile(steps, 0.4, method="lower"))
    for _ in range(2):
        step = float(steps[np.abs(steps - step) <= 0.55 * step].mean())
    return step


def _single_steps(steps: np.ndarray, step: float) -> np.ndarray:
    """Which steps lead to the next sample: those near the usual one, or more if they keep to an even grid."""
    near = np.abs(steps - step) <= 2 * JITTER * step
    # Offsets from an even grid, each stretch of near steps about its own mean.
    stretch = np.cumsum(~near)[near]
    offsets = pd.Series(np.cumsum(steps[near] - steps[near].mean()))
    offsets -= offsets.groupby(stretch).transform("mean")
    if offsets.abs().max() <= JITTER * step:
        return near
    return np.abs(steps - step) <= CLOCK_WANDER * step


def _refuse_irregular(log: Log, steps: np.ndarray, step: float, single: np.ndarray, unit: str | None) -> None:
    assert log.clock
    multiples = np.round(steps / step)
    gaps = (multiples > 1) & ((np.abs(steps / step - multiples) <= 0.25) | (multiples > 3))
    odd = ~single & ~gaps
    # Many equal gaps on end are a slower rate.
    slower = np.convolve(~single, np.ones(10), "same")[: len(steps)] == 10
    if (
        odd.sum() <= max(ODD_SHARE * len(steps), 2 * (len(steps) > 20))
        and not slower.any()
        and single.mean() >= 0.5
    ):
        return
    place = np.argmax(slower if slower.any() else odd if odd.any() else ~single)
    row, unit = log.rows[1:][np.diff(log.record) == 0][place], f" {unit}" if unit else ""
    guess = (
        f", and --columns to keep {log.clock.name} if it is a signal" if log.clock.kind > Kind.NAMED else ""
    )
    raise ValueError(
        f"the sampling is irregular: {log.clock.name} usually steps by {step:.4g}{unit}, but by "
        f"{steps[place]:.4g}{unit} before row {row}, and {counted(int((~single).sum()), 'step')} in all "
        f"differ. Pass --resample {np.quantile(steps, 0.95):.3g} to average onto even steps, or --time none "
        f"to take the rows as evenly spaced{guess}."
    )


def _round_step(step: float, steps: np.ndarray) -> float:
    """The shortest decimal that the stamps cannot tell from their mean step."""
    doubt = max(np.ptp(steps) / len(steps), 1e-9 * step)
    return next(short for digits in range(12) if abs((short := float(f"{step:.{digits}e}")) - step) <= doubt)
