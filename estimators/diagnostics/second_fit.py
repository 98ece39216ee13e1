"""The fit that never sees the held-out rows. It shares nothing with the fit to all rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from estimators.data.doubts import collecting_doubts
from estimators.data.records import Data, Record
from estimators.models.network import Network

MOST_ROWS = 100_000
"""The last before the held-out part. More would take time, and hardly change a score."""


class SecondFit(NamedTuple):
    network: Network
    rows: range
    """Those that it was fitted to. All later ones are held out."""


def fit_without_the_end(
    records: Sequence[Record], targets: np.ndarray, share: float, fit: Callable[[Data], Network]
) -> SecondFit:
    """Leaves out the last `share` of the rows that hold a reading of the `targets`, which are a mask."""
    read = np.flatnonzero(np.concatenate([(~np.isnan(r.values) & targets).any(axis=1) for r in records]))
    if not (kept := int(len(read) * (1 - share))):
        raise ValueError("no row is left to fit")
    rows = range(int(read[kept - MOST_ROWS]) if kept > MOST_ROWS else 0, int(read[kept]))
    with collecting_doubts():  # and dropping them: the fit to all rows raises them
        network = fit(rows_of(records, rows.start, rows.stop))
    # Scores need no draws, which are most of a network's memory.
    return SecondFit(replace(network, models=[replace(model, draws=None) for model in network.models]), rows)


def rows_of(records: Sequence[Record], start: int, stop: int) -> list[Record]:
    """Rows `start` to `stop`, counted through all the records."""
    parts = []
    for record in records:
        first, last = max(start, 0), min(stop, len(record.values))
        if first < last:
            jumps, ticks = record.jumps, record.ticks
            part = replace(
                record,
                values=record.values[first:last],
                jumps=None if jumps is None else jumps[(jumps > first) & (jumps < last)] - first,
                ticks=None if ticks is None else ticks[first:last],
                origin=None,
                times=None,
            )
            parts.append(part)
        start, stop = start - len(record.values), stop - len(record.values)
    return parts
