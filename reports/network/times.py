"""Spans of time, and axes of time, in the data's own units."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

UNITS = (
    ("years", 31_557_600),
    ("days", 86_400),
    ("h", 3600),
    ("min", 60),
    ("s", 1),
    ("ms", 1e-3),
    ("µs", 1e-6),
)


def unit_for(span: float, result: Any) -> tuple[str, float]:
    """A unit that suits `span`, which is in the unit of `sample_time`; and its size in that unit."""
    if not result.sample_time:
        return "samples", 1.0
    if result.time_unit != "s":
        return result.time_unit or "time units", 1.0
    step = result.sample_time
    return next((unit for unit in UNITS if max(span, step) >= 3 * unit[1] or step % unit[1] == 0), UNITS[-1])


def label_time(axes: Axes, index: pd.Index, ticks: int) -> None:
    if isinstance(index, pd.DatetimeIndex):
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=ticks // 3 + 1, maxticks=ticks + 2))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=index.dtype.kind == "i"))
        axes.xaxis.set_major_formatter("{x:,.10g}")
        axes.set_xlabel(str(index.name or "time"))
