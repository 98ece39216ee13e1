"""Faults that move the signals' levels: cycles, trends, drift, steps, and records that do not line up."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from generators.synthetic.checks import check_between

from .fault import Disturbance, Fault, Rows, Stage, check_choice, log_uniform, signed, wandering

WAVES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "sine": lambda phase: np.sin(2 * np.pi * phase),
    "daylight": lambda phase: np.maximum(np.sin(2 * np.pi * phase), 0),
    "rush_hours": lambda phase: np.exp(8 * np.cos(2 * np.pi * (phase[..., None] - [0, 0.4]))).sum(axis=-1),
    "shifts": lambda phase: (phase < 0.375).astype(float),
    "sawtooth": lambda phase: phase,
}
"""One period, for a phase from 0 to 1."""

CURVES: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "line": lambda time, knee: time,
    "growth": lambda time, knee: time ** (1 + 2 * knee),
    "settling": lambda time, knee: -np.expm1(-2 * time / knee),
    "bend": lambda time, knee: np.maximum(time - knee, 0) / (1 - knee),
    "s_curve": lambda time, knee: np.tanh(8 * (time - knee)) / 2,
}
"""Each rises by about 1 as time goes from 0 to 1."""


@dataclass(frozen=True, kw_only=True)
class Cycle(Disturbance):
    """A wave of 0.5 to 1.5 standard deviations, times the severity, with a phase for each signal."""

    period: float | None = None
    """In samples. By default from 6 to an eighth of the fitted rows, and seldom whole."""
    shape: str | None = None
    """One of `WAVES`; by default any."""
    variation: float = 0.0
    """The relative standard deviation of a strength that wanders over a few periods."""
    weekend: float = 0.0
    """The share of its height that the wave loses in two periods of every seven."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "shape", (None, *WAVES))
        check_between(self, 0, 1, "variation", "weekend")
        if self.period is not None:
            check_between(self, 2, math.inf, "period")

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        period = self.period or log_uniform(rng, 6, max(rows.fitted / 8, 6))
        wave, count = WAVES[self.shape or str(rng.choice(list(WAVES)))], values.shape[1]
        turns = np.arange(len(values))[:, None] / period + rng.uniform(0, 7) + rng.uniform(0, 0.3, count)
        heights = self.severity * rows.size * signed(rng, 0.5, 1.5, count)
        strength = 1 + self.variation * wandering(rng, (len(values), 1), np.exp(-0.5 / period))
        strength = strength * (1 - self.weekend * (turns % 7 >= 5))
        return values + heights * strength * wave(turns % 1) / wave(np.arange(1000) / 1000).std()


@dataclass(frozen=True, kw_only=True)
class Trend(Disturbance):
    """A rise or fall of 2 to 8 standard deviations over the fitted rows, times the severity."""

    shape: str | None = None
    """One of `CURVES`; by default any."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "shape", (None, *CURVES))

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        curve = CURVES[self.shape or str(rng.choice(list(CURVES)))]
        level = curve(np.arange(len(values))[:, None] / rows.fitted, rng.uniform(0.2, 0.7))
        return values + self.severity * rows.size * signed(rng, 2, 8, values.shape[1]) * level


@dataclass(frozen=True, kw_only=True)
class Drift(Disturbance):
    """A random walk that goes 2 to 5 standard deviations over the fitted rows, times the severity."""

    shared: bool = True
    """One walk for all the signals, or one each."""

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        reach = self.severity * rows.size * signed(rng, 2, 5, values.shape[1])
        steps = rng.standard_normal((len(values), 1) if self.shared else values.shape)
        return values + reach * steps.cumsum(axis=0) / np.sqrt(rows.fitted)


@dataclass(frozen=True, kw_only=True)
class Steps(Disturbance):
    """Shifts of 2 to 7 standard deviations, times the severity, each in most of the signals within 5 rows.

    A third of them come as a ramp of up to 20 rows, and a third are undone later.
    """

    count: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between(self, 1, 1000, "count", whole=True)

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        time, count = np.arange(len(values))[:, None], values.shape[1]
        for start in rng.uniform(0.05, 0.95, self.count) * rows.fitted:
            since = time - int(start) - rng.integers(0, 6, count)
            ramp = rng.integers(2, 21) if rng.random() < 1 / 3 else 1
            length = int(rng.uniform(0.02, 0.2) * rows.fitted) + 1 if rng.random() < 1 / 3 else np.inf
            heights = rows.size * signed(rng, 2, 7, count) * (rng.permutation(count) < 0.75 * count)
            values += self.severity * heights * (np.clip(since / ramp, 0, 1) - (since > length + ramp))
        return values


@dataclass(frozen=True, kw_only=True)
class RecordLevels(Fault):
    """The log is cut into records, whose levels differ by 3 standard deviations times the severity."""

    share: float = 1.0
    records: int = 8
    stage = Stage.LEVEL

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between(self, 2, 1000, "records", whole=True)

    def cuts(self, rows: int) -> Sequence[int]:
        return [rows * record // self.records for record in range(1, self.records)]

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        record = np.searchsorted([*self.cuts(rows.fitted), rows.fitted], np.arange(len(values)), "right")
        levels = rng.standard_normal((self.records + 1, values.shape[1]))
        return values + 3 * self.severity * rows.size * levels[record]
