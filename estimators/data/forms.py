"""The forms that data come in, and the one that estimators get: a `Record`. Nothing here loads pandas."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Origin(NamedTuple):
    """Where a record's rows stand in the user's data."""

    table: int
    """Its place in the list of tables."""
    length: int
    """That table's number of rows."""
    rows: np.ndarray
    """For each row of the record, the table's row; -1 for a row that fills a gap."""


@dataclass(frozen=True)
class Record:
    """Rows in order of time. Samples that a frame's time shows to be absent are rows of NaN."""

    values: np.ndarray
    names: tuple[str, ...] | None = None
    sample_time: float | None = None
    jumps: np.ndarray | None = None
    """Rows that do not follow the row above by one sample: after gaps that were too long to fill."""
    ticks: np.ndarray | None = None
    """Each row's time in whole samples, from 1970 for dates and else from zero. None without a time.

    It rises by 1 from row to row, over weekends too for business days, and by more only at `jumps`.
    """
    time_unit: str | None = None
    """'s' if `sample_time` is in seconds."""
    origin: Origin | None = None
    """None for an array, whose rows are the record's."""
    cautions: tuple[str, ...] = ()
    """What was guessed or left out in reading."""
    times: Callable[[np.ndarray], Any] | None = None
    """From rows, which may lie past the last, to a pandas index of their times. None without a time."""

    def next_times(self, count: int) -> Any:
        """The times of the `count` samples after the last row, as a pandas index; None without a time."""
        return self.times and self.times(len(self.values) + np.arange(count))

    def ages(self, complete: np.ndarray) -> np.ndarray:
        """For each complete row, how many complete rows lead up to it without a break."""
        rows = np.arange(len(complete))
        first = np.ones(len(complete), bool)
        first[1:] = ~complete[:-1]
        if self.jumps is not None:
            first[self.jumps] = True
        return (rows - np.maximum.accumulate(np.where(first, rows, 0)))[complete]


def default_names(count: int) -> tuple[str, ...]:
    return tuple(f"x{column + 1}" for column in range(count))


def is_frame(data: Any) -> bool:
    """A table with named columns: of pandas, polars, pyarrow, or any other that narwhals reads."""
    return hasattr(data, "iloc") or hasattr(data, "collect_schema") or hasattr(data, "column_names")


def holds_trials(shape: tuple[int, ...]) -> bool:
    """Whether an array is plainly (records, time, signals), with time as its longest axis."""
    return len(shape) == 3 and shape[1] > max(shape[0], shape[2])


def is_several(data: Any) -> bool:
    """Whether `data` holds several records, and not one record written as nested lists."""
    if not isinstance(data, list | tuple) or not data:
        return getattr(data, "ndim", 0) == 3
    return is_frame(data[0]) or np.ndim(data[0]) >= (2 if isinstance(data[0], list | tuple) else 1)
