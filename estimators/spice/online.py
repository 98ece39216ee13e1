"""SPICE on a stream, in constant memory (after Zachariah and Stoica, 2015)."""

from dataclasses import replace
from typing import Any

import numpy as np

from estimators.data.checks import check_memory
from estimators.data.forms import is_frame
from estimators.data.gram import lagged_gram
from estimators.data.records import Data, Record, default_names, is_several, read_records
from estimators.data.signals import MIN_ROWS
from estimators.models.network import Network
from estimators.numerics.threads import one_blas_thread

from .batch import SHORTEST, SPICE
from .node import Moments, Node

TIMES_KEPT = 16
"""Enough time stamps to tell the sample time from a gap."""


class OnlineSPICE:
    """After each `update`, the network that `SPICE` would find on all the rows so far.

    It keeps sums of products and the last few rows, and starts each solve from the previous optimum.
    """

    def __init__(self, lags: int = SHORTEST, threshold: float | None = None, level: float = 0.05) -> None:
        """`lags` is the memory, which stays fixed. `threshold` and `level` are as for `SPICE`."""
        self.rule = SPICE(lags, threshold, level)
        self.lags = self.rule.lags or SHORTEST
        self._sums: RunningSums | None = None
        self._optima: dict[int, np.ndarray] = {}
        self._times: Any = None

    def update(self, rows: Data) -> Network:
        """Add `rows`: one sample, or a (time, signals) block that continues the stream. NaN marks a gap.

        The network has no links until there are enough rows. Rows that are refused change nothing.
        """
        record = self._read(rows)
        with one_blas_thread():
            self._sums = self._sums or RunningSums(record, self.lags)
            self._sums.add(record)
            moments, models = self._sums.moments(), []
            varying = int(np.count_nonzero(moments.gram[:, 0, :, 0].diagonal() > 0))
            level = self.rule.level / max(varying * (varying - 1), 1)
            for target in range(len(moments.names)):
                live = np.zeros((len(moments.names), self.lags + 1), bool)
                live[:, 1:] = moments.rows >= MIN_ROWS and moments.gram[target, 0, target, 0] > 0
                node = Node(moments, target, live, np.zeros(len(live), bool))
                tested, start = self.rule.threshold is None, self._optima.get(target)
                optimum = node.optimum(tested, start) if live.any() else np.zeros(live.shape)
                self._optima[target] = optimum
                models.append(node.model(optimum, self.rule.threshold, level))
        return Network(models)

    def _read(self, rows: Data) -> Record:
        if is_several(rows):
            raise ValueError("update takes one sample or one block; put a row of NaN between records")
        if getattr(rows, "ndim", 2 if is_frame(rows) else np.ndim(rows)) == 1:
            rows = rows.to_frame().T if hasattr(rows, "iloc") else np.asanyarray(rows)[None]
        timed = hasattr(rows, "iloc") and rows.index.dtype.kind in "mM"
        named = self._sums.names if self._sums else None
        record, *others = read_records(rows.reset_index(drop=True) if timed else rows, named)
        if others:
            raise ValueError(f"update takes one block of a stream, and this holds {len(others) + 1} records")
        if self._sums and record.values.shape[1] != len(self._sums.totals):
            raise ValueError(f"the stream has {len(self._sums.totals)} signals, not {record.values.shape[1]}")
        return self._with_times(record, rows.index) if timed else record

    def _with_times(self, record: Record, index: Any) -> Record:
        """Read the time index together with the last stamps, so that a gap between blocks is seen too."""
        times = index if self._times is None else self._times.append(index)
        if not (times.is_monotonic_increasing and times.is_unique):
            raise ValueError(
                f"the time index does not rise in the rows from {index[0]}; a stream is in order"
            )
        clock = read_records(times.to_series(name="x").notna())[0]
        self._times = times[-TIMES_KEPT:]
        if clock.ticks is None or clock.origin is None:
            return record
        ticks = clock.ticks[clock.origin.rows >= 0]
        jumps = np.flatnonzero(np.diff(ticks, prepend=ticks[0])[-len(index) :] > 1)
        return replace(record, sample_time=clock.sample_time, time_unit=clock.time_unit, jumps=jumps)


class RunningSums:
    """Lagged products of the signals and of a constant, from which those about today's means follow."""

    def __init__(self, first: Record, lags: int) -> None:
        count = first.values.shape[1]
        check_memory(count + 1, lags)
        self.lags, self.names, self.sampling = lags, first.names, (first.sample_time, first.time_unit)
        self.origin = np.full(count, np.nan)
        self.totals, self.counts = np.zeros(count), np.zeros(count)
        self.products = np.zeros((count + 1, lags + 1, count + 1, lags + 1))
        self.tail = np.zeros((0, count))

    def add(self, record: Record) -> None:
        # Sums are taken about each signal's first value, so that a large offset costs no digits.
        known = ~np.isnan(record.values)
        firsts = record.values[known.argmax(axis=0), np.arange(len(self.origin))]
        self.origin = np.where(np.isnan(self.origin), firsts, self.origin)
        shifted = record.values - self.origin
        self.totals += np.nansum(shifted, axis=0)
        self.counts += known.sum(axis=0)
        self.sampling = self.sampling if self.sampling[0] else (record.sample_time, record.time_unit)

        values = np.vstack([self.tail, shifted])
        complete = ~np.isnan(values.sum(axis=1))
        jumps = None if record.jumps is None else record.jumps + len(self.tail)
        ages = Record(values, jumps=jumps).ages(complete)
        with_constant = np.column_stack([values[complete], np.ones(len(ages))])
        self.products += lagged_gram(with_constant, np.flatnonzero(ages >= self.lags), self.lags)
        unbroken = min(ages[-1] + 1, self.lags) if complete[-1] else 0
        self.tail = values[len(values) - unbroken :].copy()

    def moments(self) -> Moments:
        """Unscaled signals would do in exact arithmetic; scaling keeps the tolerances unit-free."""
        count, rows = len(self.totals), round(self.products[-1, 0, -1, 0])
        means = self.totals / np.maximum(self.counts, 1)
        sums, levels = self.products[:-1, :, -1, 0], np.repeat(means[:, None], self.lags + 1, axis=1)
        half = np.multiply.outer(sums - rows * levels / 2, levels)
        gram = self.products[:-1, :, :-1] - (half + half.transpose(2, 3, 0, 1))
        energies = np.einsum("ikik->ik", gram).max(axis=1)
        scales = np.sqrt(np.where(energies > 0, energies / max(rows, 1), 1.0))
        gram /= np.outer(scales, scales)[:, None, :, None]
        gram.flags.writeable = False
        names = self.names or default_names(count)
        centred = (sums - rows * levels) / scales[:, None]
        return Moments(gram, centred, rows, np.nan_to_num(self.origin) + means, scales, names, *self.sampling)
