"""The data as every estimator sees it: checked, centred, scaled, and cut at the gaps."""

from collections.abc import Callable, Hashable
from typing import Literal

import numpy as np

from . import checks
from .doubts import raise_doubt
from .gram import lagged_gram, lagged_sums
from .records import Data, Signal, column_of, default_names, read_records
from .sharing import Memo, once_per_content

Part = Literal["all", "train", "validation"]

MIN_ROWS = 8
"""The fewest regression rows that any method is asked to work with."""


class Signals:
    """All records stacked, with zero mean and unit variance.

    `values` holds the complete rows only. `age[t]` counts the rows that lead up to row t without a gap or
    a change of record, so a window of n lags is whole where `age >= n`. Constant signals are all zero.
    """

    def __init__(self, data: Data) -> None:
        records = self.records = read_records(data)
        values = np.concatenate([record.values for record in records])
        checks.check_orientation(*values.shape)
        self.names = next((r.names for r in records if r.names), default_names(values.shape[1]))
        self.sample_time, self.time_unit = records[0].sample_time, records[0].time_unit
        checks.check_sizes(values, self.names)
        self.means, self.scales, self.constant = _standardise(values)
        checks.check_scales(self.scales, self.names)
        complete = ~np.isnan(values).any(axis=1)
        pieces = np.split(complete, np.cumsum([len(record.values) for record in records])[:-1])
        self.age = np.concatenate([r.ages(piece) for r, piece in zip(records, pieces, strict=True)])
        self.values = values if complete.all() else values[complete]
        self.values.flags.writeable = False
        self._memo = Memo()
        self._given_rows, self._missing = len(values), np.isnan(values).sum(axis=0)
        self._raise_doubts()

    @classmethod
    def of(cls, data: Data) -> Signals:
        """As the constructor, but inside `sharing.share()` equal data give the same object."""
        if isinstance(data, Signals):
            return data
        records = read_records(data)
        arrays = [array for r in records for array in (r.values, r.jumps, r.ticks) if array is not None]
        return once_per_content(
            arrays, tuple((r.names, r.sample_time, r.time_unit) for r in records), lambda: cls(records)
        )

    def __len__(self) -> int:
        return len(self.names)

    def index(self, signal: Signal) -> int:
        return column_of(signal, self.names)

    def shared[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, once for all the nodes and estimators that ask for `key` on this data."""
        return self._memo.get(key, compute)

    def rows(self, lags: int, part: Part = "all") -> np.ndarray:
        """The rows of `values` with `lags` whole lags. Validation is the last third of the data."""
        rows = np.flatnonzero(self.age >= lags)
        if part == "all":
            return rows
        # Records of very unequal length could leave a part empty, so each keeps a fifth of the rows.
        split = np.searchsorted(rows, 2 * len(self.age) // 3)
        split = np.clip(split, len(rows) // 5, len(rows) * 4 // 5)
        return rows[:split] if part == "train" else rows[split:]

    def gram(self, lags: int, part: Part = "all") -> np.ndarray:
        """Products of lagged signals over `rows(lags, part)`, as [signal, lag, signal, lag]."""

        def compute() -> np.ndarray:
            checks.check_memory(len(self), lags)
            gram = lagged_gram(self.values, self.rows(lags, part), lags)
            gram.flags.writeable = False
            return gram

        return self.shared(("gram", lags, part), compute)

    def sums(self, lags: int) -> np.ndarray:
        """[signal, lag] sums of the lagged signals over `rows(lags)`."""
        return self.shared(("sums", lags), lambda: lagged_sums(self.values, self.rows(lags), lags))

    def choose_lags(self, requested: int | None, default: int) -> int:
        """The requested memory, or the longest up to `default` that keeps three quarters of the rows."""
        return self.shared(("lags", requested, default), lambda: self._choose_lags(requested, default))

    def _choose_lags(self, requested: int | None, default: int) -> int:
        lags = requested
        if lags is None:
            ages = self.age if len(self.age) else np.zeros(1)
            lags = max(1, min(default, int(np.quantile(ages, 0.25, method="lower"))))
        if (usable := int((self.age >= lags).sum())) < MIN_ROWS:
            raise ValueError(
                f"too few rows: with lags={lags} the data give {usable} usable rows, and {MIN_ROWS} are "
                f"needed, which takes a record of {lags + MIN_ROWS} rows without gaps"
                + self._blame_gaps(lags)
            )
        checks.check_lags(lags, usable)
        return lags

    def _blame_gaps(self, lags: int) -> str:
        """The cause and the remedy, if the records would be long enough but for their missing cells."""
        whole = sum(max(len(record.values) - lags, 0) for record in self.records)
        if whole < MIN_ROWS or not self._missing.any():
            return ""
        remedy = "SSBMA fits such data; for this estimator, leave out the signals that are seldom read"
        return f". {self._rows_left_out()}. {remedy}"

    def _rows_left_out(self) -> str:
        counts, lost = self._missing, self._given_rows - len(self.values)
        worst = [f"{self.names[c]} ({counts[c]})" for c in np.argsort(-counts)[:5] if counts[c]]
        return f"{lost} of {self._given_rows} rows are left out for missing values in {', '.join(worst)}"

    def doubt_gaps(self) -> None:
        """For a method that sees only the complete rows."""
        if self._missing.any():
            names = (self.names[column] for column in np.flatnonzero(self._missing))
            raise_doubt("missing", f"{self._rows_left_out()}; no lag window crosses a gap", *names)
        if jumps := sum(len(record.jumps) for record in self.records if record.jumps is not None):
            raise_doubt("gaps", f"the time index has {jumps} gaps; no lag window crosses a gap")

    def _raise_doubts(self) -> None:
        for caution in dict.fromkeys(caution for record in self.records for caution in record.cautions):
            raise_doubt("reading", caution)
        for column in np.flatnonzero(self.constant):
            name = self.names[column]
            raise_doubt("constant", f"{name} is constant or empty, so it gets no links", name)
        checks.check_memory(len(self), 1)
        checks.doubt_copies(self.values, self.names)
        checks.doubt_weak_excitation(self.values, self.age, self.names)


def _standardise(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centre and scale in place, ignoring NaN. Returns the means, the scales and which are constant."""
    missing = np.isnan(values)
    counts = np.maximum(len(values) - missing.sum(axis=0), 1)
    low, high = np.nan_to_num(np.fmin.reduce(values)), np.nan_to_num(np.fmax.reduce(values))
    constant = high - low <= 4 * np.finfo(float).eps * np.maximum(abs(low), abs(high))
    # Going through [0, 1] keeps the squares from overflowing, whatever the units.
    span = np.where(constant, 1.0, high - low)
    values -= low
    values /= span
    values[missing] = 0.0
    centre = values.sum(axis=0) / counts
    values -= centre
    values[missing] = 0.0
    spread = np.where(constant, 1.0, np.sqrt(np.einsum("ti,ti->i", values, values) / counts))
    values /= spread
    values[missing] = np.nan
    values[:, constant] = 0.0
    return low + span * centre, span * spread, constant
