"""Faults in how a signal is read: on a bent scale, coarsely, within limits, or too seldom."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .fault import Fault, Rows, Stage, check_choice

MAX_EXPONENT = 100


@dataclass(frozen=True, kw_only=True)
class Skew(Fault):
    """Positive readings whose logarithm is the signal, with a deviation of 0.5 to 1.1 sqrt(severity)."""

    stage = Stage.SCALE

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        spread = np.sqrt(self.severity) * rng.uniform(0.5, 1.1, values.shape[1])
        fitted = values[: rows.fitted]
        standard = (values - np.nanmean(fitted, axis=0)) / np.maximum(np.nanstd(fitted, axis=0), rows.size)
        return rows.size / spread * np.exp(np.minimum(spread * standard, MAX_EXPONENT))


@dataclass(frozen=True, kw_only=True)
class Rounding(Fault):
    """Readings come in steps of 0.3 to 1 standard deviation, times the severity."""

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        step = self.severity * rows.size * rng.uniform(0.3, 1, values.shape[1])
        return step * np.round(values / step)


@dataclass(frozen=True, kw_only=True)
class Saturation(Fault):
    """The highest or the lowest 3% to 12% of the readings, times the severity, are at a limit."""

    share: float = 0.4

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        for column in values.T:
            sign, lost = rng.choice([-1, 1]), min(self.severity * rng.uniform(0.03, 0.12), 0.9)
            column[:] = sign * np.maximum(sign * column, np.nanquantile(sign * column, lost))
        return values


@dataclass(frozen=True, kw_only=True)
class Deadband(Fault):
    """A value stands until the signal is 0.2 to 0.6 standard deviations from it, times the severity."""

    share: float = 0.5

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        band = self.severity * rows.size * rng.uniform(0.2, 0.6, values.shape[1])
        for row in range(1, len(values)):
            np.copyto(values[row], values[row - 1], where=np.abs(values[row] - values[row - 1]) < band)
        return values


@dataclass(frozen=True, kw_only=True)
class SlowSensors(Fault):
    """A sensor skips 1 to 4 rows after each reading, times the severity."""

    share: float = 0.3
    between: Literal["missing", "held", "interpolated"] = "missing"
    """What the log has in the rows that were skipped."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "between", ("missing", "held", "interpolated"))

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        time = np.arange(len(values))
        for column in values.T:
            every = 1 + int(np.ceil(self.severity * rng.uniform(0.5, 4)))
            read = np.union1d(0, time[int(rng.random() * every) :: every])
            if self.between == "interpolated":
                column[:] = np.interp(time, read, column[read])
            else:
                latest = read[np.searchsorted(read, time, "right") - 1]
                column[:] = np.where((latest == time) | (self.between == "held"), column[latest], np.nan)
        return values
