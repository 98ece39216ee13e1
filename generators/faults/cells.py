"""Faults in single cells and short runs of them: wrong, or not there."""

import math
from dataclasses import dataclass

import numpy as np

from generators.synthetic.checks import check_between

from .fault import Fault, Rows, Stage, signed

MOST_LOST = 0.9


@dataclass(frozen=True, kw_only=True)
class Spikes(Fault):
    """Readings 5 to 50 standard deviations out, in 0.4% of the cells times the severity. Some last 2 rows."""

    stage = Stage.WILD

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        errors = signed(rng, 1, 1, values.shape) * 5 * 10 ** rng.random(values.shape)
        errors *= rng.random(values.shape) < 0.004 * self.severity
        errors[1:] += errors[:-1] * (rng.random(errors[1:].shape) < 0.2)
        return values + rows.size * errors


@dataclass(frozen=True, kw_only=True)
class ErrorCode(Fault):
    """A fixed number stands for 1% of the readings, times the severity, in runs of up to 8 rows."""

    share: float = 0.3
    code: float = -999.0
    stage = Stage.WILD

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between(self, -math.inf, math.inf, "code")

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        for column in values.T:
            column[runs(rng, len(column), 0.01 * self.severity, longest=8)] = self.code
        return values


@dataclass(frozen=True, kw_only=True)
class Dropouts(Fault):
    """In 1% of the rows, times the severity, the signals all read 4 to 30 deviations below their means."""

    share: float = 1.0
    stage = Stage.WILD

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        floor = rows.mean - rows.size * rng.uniform(4, 30, values.shape[1])
        values[runs(rng, len(values), 0.01 * self.severity, longest=10)] = floor
        return values


@dataclass(frozen=True, kw_only=True)
class Stuck(Fault):
    """A sensor repeats its last reading for 8% of the rows, times the severity, in runs of up to 80."""

    share: float = 0.4

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        time = np.arange(len(values))
        for column in values.T:
            stuck = runs(rng, len(column), 0.08 * self.severity, longest=80)
            column[:] = column[np.maximum.accumulate(time * ~stuck)]
        return values


@dataclass(frozen=True, kw_only=True)
class Missing(Fault):
    """3% of the cells, times the severity, are empty."""

    share: float = 1.0
    stage = Stage.GAPS

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        return np.where(rng.random(values.shape) < min(0.03 * self.severity, MOST_LOST), np.nan, values)


@dataclass(frozen=True, kw_only=True)
class Outages(Fault):
    """Each sensor is off for 8% of the rows, times the severity, in runs of up to 60."""

    stage = Stage.GAPS

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        for column in values.T:
            column[runs(rng, len(column), 0.08 * self.severity, longest=60)] = np.nan
        return values


@dataclass(frozen=True, kw_only=True)
class PartTime(Fault):
    """Sensors are by turns installed late and removed early. Each misses about s / (s + 2) of the rows."""

    share: float = 0.25
    stage = Stage.GAPS

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        for turn, column in enumerate(values.T):
            lost = min(self.severity / (self.severity + 2) * rng.uniform(0.8, 1.2), MOST_LOST)
            (column[::-1] if turn % 2 else column)[: int(lost * len(column))] = np.nan
        return values


def runs(rng: np.random.Generator, rows: int, share: float, longest: int) -> np.ndarray:
    """A mask of this share of the rows, in runs. With the same `rng`, a larger share only adds to it."""
    stream, mask = rng.spawn(1)[0], np.zeros(rows, bool)
    left = int(np.ceil(min(share, MOST_LOST) * (rows - 1)))
    while left > 0:
        start = int(stream.integers(1, rows))
        run = mask[start : start + min(int(stream.integers(1, longest + 1)), left)]
        left -= int(np.count_nonzero(~run))
        run[:] = True
    return mask
