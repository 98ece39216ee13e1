"""Faults in the noise: shared, changing, heavy-tailed, or added by the sensors."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from generators.synthetic.checks import check_between

from .fault import Disturbance, Fault, Rows, Stage, check_choice, log_uniform, signed, wandering

PATTERNS = ("wandering", "spells", "growing")


@dataclass(frozen=True, kw_only=True)
class HiddenDrivers(Disturbance):
    """Unmeasured signals, of 0.5 to 1.2 standard deviations times the severity. One in three oscillates."""

    enters: Literal["sensors", "network"] = "network"
    share: float = 0.8
    count: int = 2
    max_pole: float = 0.95
    """Each driver's pole has a modulus from half of this to this; 0 makes it white."""
    max_delay: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between(self, 1, 100, "count", whole=True)
        check_between(self, 0, 1000, "max_delay", whole=True)
        check_between(self, 0, 0.9999, "max_pole")

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        time, count = np.arange(len(values))[:, None], values.shape[1]
        for _ in range(self.count):
            angle = rng.uniform(0.2, 1.2) * (rng.random() < 1 / 3)
            pole = self.max_pole * rng.uniform(0.5, 1) * np.exp(1j * angle)
            loadings = rows.size * signed(rng, 0.5, 1.2, count) * (rng.permutation(count) < 0.75 * count)
            arrivals = time + rng.integers(0, self.max_delay + 1, count)
            driver = wandering(rng, (len(values) + self.max_delay, 1), pole)[:, 0]
            values += self.severity * loadings * driver[arrivals]
        return values


@dataclass(frozen=True, kw_only=True)
class Volatility(Disturbance):
    """The noise's size changes. Its logarithm has a standard deviation of 0.7 sqrt(severity)."""

    enters: Literal["sensors", "network"] = "network"
    share: float = 1.0
    pattern: str | None = None
    """One of `PATTERNS`; by default any."""
    shared: bool = True
    """One pattern for all the signals, or one each."""
    stage = Stage.NOISE

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "pattern", (None, *PATTERNS))

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        pattern = self.pattern or rng.choice(PATTERNS)
        shape = (len(values), 1 if self.shared else values.shape[1])
        level = wandering(rng, shape, np.exp(-1 / log_uniform(rng, 10, 200)))
        if pattern == "spells":
            level = (level > np.quantile(level[: rows.fitted], 0.85, axis=0)).astype(float)
        elif pattern == "growing":
            level = np.minimum(np.arange(len(values)), rows.fitted)[:, None] * np.sign(level[0])
        level = (level - level[: rows.fitted].mean(axis=0)) / (level[: rows.fitted].std(axis=0) + 1e-12)
        return rows.mean + (values - rows.mean) * np.exp(0.7 * np.sqrt(self.severity) * level)


@dataclass(frozen=True, kw_only=True)
class Shocks(Disturbance):
    """Kicks of 5 to 15 standard deviations, in 0.3% of the cells times the severity."""

    enters: Literal["sensors", "network"] = "network"
    share: float = 1.0

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        hit = rng.random(values.shape) < 0.003 * self.severity
        return values + hit * rows.size * signed(rng, 5, 15, values.shape)


@dataclass(frozen=True, kw_only=True)
class SensorNoise(Fault):
    """White noise of 0.1 to 0.5 standard deviations, times the severity, which the network never sees."""

    share: float = 1.0
    stage = Stage.LEVEL

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        sizes = self.severity * rows.size * rng.uniform(0.1, 0.5, values.shape[1])
        return values + sizes * rng.standard_normal(values.shape)
