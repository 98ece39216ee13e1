"""The log as SSBMA reads it: every row on its clock, with NaN in each cell that is not a reading."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from estimators.data.records import Record
from estimators.data.signals import MIN_ROWS, Signals

from . import repeats

STRETCHES = 10
FEWEST_READINGS = 24


@dataclass(frozen=True, eq=False)
class Log:
    readings: np.ndarray
    """(rows, signals) in the user's units, or as c log(x / c) + c for a signal with a log centre c."""
    age: np.ndarray
    """How many rows lead up to each without a break."""
    ticks: np.ndarray
    record: np.ndarray
    origin: np.ndarray
    """Each row's number among those that were given; a row that the clock skipped has that of the next."""
    timed: bool
    missing: np.ndarray
    held: np.ndarray
    """Those that still have a reading are taken as true values, but not as news of their own signal."""
    interpolated: np.ndarray
    codes: np.ndarray
    """(codes, 2): a column, and a value in it that stands for no reading."""
    log_centres: np.ndarray
    scant: np.ndarray
    """The signals with too few readings to be modelled. They stand at their means."""

    @classmethod
    def of(cls, signals: Signals) -> Log:
        readings, age, ticks, record, origin = _on_the_clock(signals.records, ~signals.constant)
        missing, found = np.isnan(readings) & ~signals.constant, [np.zeros((0, 2))]
        held, interpolated = np.zeros((2, *readings.shape), bool)
        readings[:, signals.constant] = signals.means[signals.constant]
        for column in np.flatnonzero(~signals.constant):
            signal = readings[:, column]
            codes = repeats.codes_of(signal)
            signal[np.isin(signal, codes)] = np.nan
            found.append(np.column_stack([np.full(len(codes), column), codes]))
            on_line, same = repeats.interpolated_cells(signal, age), repeats.held_cells(signal, age)
            held[:, column] = same
            if same.any() and repeats.is_sporadic(same, signal):
                signal[same] = np.nan
            if on_line.any() and repeats.is_bridged(on_line):
                interpolated[:, column], signal[on_line] = on_line, np.nan
        scant = ~signals.constant & ((~np.isnan(readings)).sum(axis=0) < min(FEWEST_READINGS, len(age) / 4))
        readings[:, scant] = signals.means[scant]
        timed = all(part.ticks is not None for part in signals.records)
        centres = np.zeros(len(signals))
        return cls(
            readings,
            age,
            ticks,
            record,
            origin,
            timed,
            missing,
            held,
            interpolated,
            np.vstack(found),
            centres,
            scant,
        )

    @cached_property
    def _units(self) -> np.ndarray:
        return np.array([_centre_and_scale(signal) for signal in self.readings.T]).T

    @property
    def means(self) -> np.ndarray:
        return self._units[0]

    @property
    def scales(self) -> np.ndarray:
        return self._units[1]

    @cached_property
    def values(self) -> np.ndarray:
        """The readings with zero mean and unit variance."""
        values = np.subtract(self.readings, self.means, order="C")
        values /= self.scales
        return values

    @cached_property
    def floors(self) -> np.ndarray:
        return np.array([repeats.rounding_variance(signal) for signal in self.values.T])

    @cached_property
    def is_sparse(self) -> np.ndarray:
        """For each signal, whether few of its readings follow another directly."""
        known = ~np.isnan(self.readings)
        return 4 * (known[1:] & known[:-1]).sum(axis=0) < known.sum(axis=0)

    def with_logarithms(self, columns: np.ndarray) -> Log:
        """About each geometric mean, so that the Jacobian of the whole change is 1."""
        readings, centres = self.readings.copy(), self.log_centres.copy()
        logs = np.log(readings[:, columns])
        middle = np.nanmean(logs, axis=0)
        centres[columns], readings[:, columns] = np.exp(middle), np.exp(middle) * (logs - middle + 1)
        return replace(self, readings=readings, log_centres=centres)

    def without(self, cells: np.ndarray) -> Log:
        return replace(self, readings=np.where(cells, np.nan, self.readings))

    def at_most(self, count: int) -> Log:
        """Evenly spaced stretches of about `count` rows in all, from the first row to the last."""
        if len(self.age) <= count:
            return self
        within = np.arange(count // STRETCHES)
        rows = (np.linspace(0, len(self.age) - len(within), STRETCHES).astype(int)[:, None] + within).ravel()
        by_row = ("readings", "ticks", "record", "origin", "missing", "held", "interpolated")
        age = np.minimum(self.age[rows], np.tile(within, STRETCHES))
        return replace(self, age=age, **{name: getattr(self, name)[rows] for name in by_row})


def _centre_and_scale(signal: np.ndarray) -> tuple[float, float]:
    """The mean and standard deviation, with readings far outside the usual range drawn in."""
    known = signal[~np.isnan(signal)]
    levels = np.unique(known[:: len(known) // 20_000 + 1])
    if len(levels) < 2:
        levels = np.unique(known)
    if len(levels) < 2:
        return (levels[0] if len(levels) else 0.0), 1.0
    low, high = levels[len(levels) // 10], levels[-1 - len(levels) // 10]
    high = max(high, low + 1e-3 * (levels[-1] - levels[0]))  # a decay to zero has most of its levels near it
    shares = np.clip((known - low) / (high - low), -10, 11)  # as shares, the squares cannot overflow
    return low + (high - low) * shares.mean(), (high - low) * shares.std()


def _on_the_clock(records: list[Record], live: np.ndarray) -> tuple[np.ndarray, ...]:
    """Stack the records, with rows of NaN in short gaps and a break at each long one.

    Without a clock, an empty row may be all that parts two experiments. So it is a break, unless the
    stretches between such rows are too short to be experiments.
    """
    values = records[0].values if len(records) == 1 else np.concatenate([part.values for part in records])
    record = np.repeat(np.arange(len(records)), [len(part.values) for part in records])
    clocks = [part.ticks for part in records if part.ticks is not None]
    timed = len(clocks) == len(records)
    ticks = np.concatenate(clocks).astype(float) if timed else np.arange(len(values), dtype=float)
    jumps = np.concatenate([part.ages(np.ones(len(part.values), bool)) == 0 for part in records])
    origin = np.flatnonzero(~np.isnan(values)[:, live].all(axis=1))
    steps = np.rint(np.diff(ticks[origin], prepend=-np.inf))
    breaks = (steps < 1) | (steps > repeats.LONGEST_BRIDGE + 1) | (np.diff(record[origin], prepend=-1) != 0)
    if not timed:
        breaks |= np.diff(jumps.cumsum()[origin], prepend=0) > 0
        lengths = np.diff(np.flatnonzero(steps > 1), append=len(origin))
        if len(lengths) < 4 or np.quantile(lengths, 0.1) >= MIN_ROWS:
            breaks |= steps > 1
    pieces = np.unique(record[origin], return_inverse=True)[1] if timed else breaks.cumsum() - 1
    counts = np.where(breaks, 1, steps).astype(int)
    places, every = counts.cumsum() - 1, np.arange(counts.sum())
    readings = np.full((len(every), values.shape[1]), np.nan, order="F")
    for column, signal in enumerate(values.T):
        readings[places, column] = signal[origin]
    age = every - np.repeat(np.maximum.accumulate(np.where(breaks, places, 0)), counts)
    ticks = every + np.repeat(ticks[origin] - places, counts)
    return readings, age, ticks, np.repeat(pieces, counts), np.repeat(origin, counts)
