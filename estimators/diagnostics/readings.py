"""The log cell by cell, with what was found to be wrong in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from estimators.data.records import Data, Record, is_several
from estimators.dynamics.noise import BAD_CELLS
from estimators.models.unmeasured import Finding

LEVELS = ("trend", "event", "record level")


@dataclass(frozen=True, eq=False)
class Readings:
    """Rows are counted through all the records in turn, as a `Finding` counts them."""

    records: Sequence[Record]
    names: tuple[str, ...]
    findings: tuple[Finding, ...]
    indexes: Sequence[Any] = ()
    """The index of each table that the records were read from, or None."""

    @classmethod
    def of(
        cls, data: Data, records: Sequence[Record], names: tuple[str, ...], findings: Sequence[Finding]
    ) -> Readings:
        tables = data if is_several(data) else [data]
        return cls(records, names, tuple(findings), [getattr(table, "index", None) for table in tables])

    @cached_property
    def values(self) -> np.ndarray:
        parts = [record.values for record in self.records]
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    @cached_property
    def starts(self) -> np.ndarray:
        """The first row of each record."""
        return np.cumsum([0, *(len(record.values) for record in self.records[:-1])])

    @cached_property
    def good(self) -> np.ndarray:
        """`values`, with NaN in the cells that are no true readings."""
        return (
            np.where(self.cells(*BAD_CELLS), np.nan, self.values) if self.having(*BAD_CELLS) else self.values
        )

    def cells(self, *kinds: str) -> np.ndarray:
        """(rows, signals): the cells that findings of these kinds point to."""
        marked = np.zeros(self.values.shape, bool)
        for finding in (finding for finding in self.findings if finding.kind in kinds and finding.spans):
            edges, (starts, stops) = np.zeros(len(marked) + 1, int), np.transpose(finding.spans)
            np.add.at(edges, starts, 1)
            np.add.at(edges, stops, -1)
            marked[:, [self.names.index(name) for name in finding.signals]] |= edges.cumsum()[:-1, None] > 0
        return marked

    def having(self, *kinds: str) -> set[str]:
        """The signals with a finding of one of these kinds."""
        return {name for finding in self.findings if finding.kind in kinds for name in finding.signals}

    def time(self, row: int) -> str:
        """Its date, or empty."""
        number = int(np.searchsorted(self.starts, row, "right")) - 1
        if (origin := self.records[number].origin) is None or origin.table >= len(self.indexes):
            return ""
        index, place = self.indexes[origin.table], origin.rows[row - self.starts[number]]
        dated = isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)
        return str(index[place]).removesuffix(" 00:00:00") if dated and place >= 0 else ""

    def axis(self) -> pd.Index:
        """Each row's date or time, if those rise through all the records; or else its number from 1."""
        numbers = pd.RangeIndex(1, len(self.values) + 1, name="row")
        if any(record.ticks is None for record in self.records):
            return numbers
        ticks, first = np.concatenate([np.asarray(r.ticks) for r in self.records]), self.records[0]
        if (np.diff(ticks) <= 0).any():
            return numbers
        if not self.indexes or not all(isinstance(index, pd.DatetimeIndex) for index in self.indexes):
            return pd.Index(ticks * (first.sample_time or 1), name="time (s)" if first.time_unit else "time")
        stamps = pd.Series(np.nan, numbers)
        for record, start in zip(self.records, self.starts, strict=True):
            table, _, rows = record.origin or (0, 0, np.zeros(0, int))
            clock = self.indexes[table].tz_localize(None).as_unit("us").asi8
            stamps.iloc[start + np.flatnonzero(rows >= 0)] = clock[rows[rows >= 0]]
        return pd.DatetimeIndex(stamps.interpolate(limit_direction="both").to_numpy("int64").view("M8[us]"))
