"""Rows at any times, onto even steps."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from estimators.data.memory import require_memory

from ..log import Log
from ..table import BYTES_PER_NUMBER, counted
from .grid import SECONDS

OUTAGE = 20  # a silence of this many usual ones is a gap, and no value is held through it


def resample(log: Log, step: str | float, hold: bool) -> Log:
    """Each signal's mean over each step, or with `hold` its last value up to each step."""
    flag = "--hold" if hold else "--resample"
    if log.clock is None:
        raise ValueError(f"has no time column, which {flag} needs. Name one with --time.")
    width = _width(step, log.stamps.unit, flag)
    rounding = 1e-6 + 4 * np.spacing(np.abs(log.time).max()) / width
    bins = np.ceil(log.time / width - rounding) if hold else np.floor(log.time / width + rounding)
    new = np.r_[True, (np.diff(bins) != 0) | (np.diff(log.record) != 0)]
    groups, even = pd.DataFrame(log.values).groupby(np.cumsum(new)), log.take(new, bins[new] * width)
    waits = np.nan_to_num(np.r_[np.round(even.steps / width), 1], nan=1)
    if hold:
        even.values = groups.last().groupby(even.record).ffill().to_numpy()
        waits[waits > OUTAGE * np.quantile(waits, 0.9, method="lower")] = 1
        require_memory(
            BYTES_PER_NUMBER * waits.sum() * (len(log.names) + 2), f"{waits.sum():,.0f} steps of {step}"
        )
        source = np.repeat(np.arange(len(waits)), waits.astype(int))
        even = even.take(
            source, even.time[source] + width * (np.arange(len(source)) - np.searchsorted(source, source))
        )
    elif np.mean(waits > 1) > 0.5:
        raise ValueError(f"most steps of --resample {step} hold no row. Choose a longer step.")
    else:
        even.values = groups.mean().to_numpy()
    done = (
        f"{'held' if hold else 'averaged'} {counted(len(bins), 'row')} over {counted(len(even.rows), 'step')}"
    )
    return replace(even, was_long=False, notes=[*log.notes, f"{done} of {step}."])


def _width(step: str | float, unit: str | None, flag: str) -> float:
    """In the time column's own unit."""
    width = pd.to_numeric(step, errors="coerce")
    if np.isnan(width):
        if unit is None:
            raise ValueError(f"its time has no known unit: give {flag} as a number, not '{step}'.")
        with suppress(ValueError):
            width = (
                pd.Timedelta(str(step).replace("d", "D").replace("Day", "day")).total_seconds()
                / SECONDS[unit]
            )
    if not 0 < width < np.inf:
        raise ValueError(f"{flag} must be a positive step such as 0.5, 10s, 5min or 1h, not '{step}'.")
    return float(width)
