"""Records laid on an even grid of samples, and cut where nothing of the past is left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from estimators.data.records import Record


@dataclass(frozen=True, eq=False)
class Stretch:
    values: np.ndarray
    """(samples, signals); NaN where a reading or a whole row is missing."""
    places: np.ndarray
    """The samples that are rows of the data."""
    rows: np.ndarray
    """The numbers of those rows, from 0 through all the records in turn."""
    first_tick: float | None
    """The clock's time at the first sample, if there is a clock."""
    record: int


def stretches(records: Sequence[Record], longest_gap: int, join: bool = False) -> Iterator[Stretch]:
    """Rows that a clock skips are put back as NaN, unless there are more than `longest_gap` together.

    A gap of unknown length is a cut, or with `join` one row.
    """
    first_row = 0
    for number, record in enumerate(records):
        count, ticks = len(record.values), record.ticks
        steps = np.ones(count, int)
        if record.jumps is not None:
            unknown = 2 if join else longest_gap + 2
            steps[record.jumps] = unknown if ticks is None else np.diff(ticks)[record.jumps - 1]
        for rows in np.split(np.arange(count), np.flatnonzero(steps > longest_gap + 1)):
            places = np.r_[0, steps[rows[1:]].cumsum()]
            values = np.full((places[-1] + 1, record.values.shape[1]), np.nan)
            values[places] = record.values[rows]
            yield Stretch(values, places, first_row + rows, None if ticks is None else ticks[rows[0]], number)
        first_row += count
