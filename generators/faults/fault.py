"""What all faults share: a severity, a place between the plant and the log, and some of the signals."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar, Literal

import numpy as np
from scipy.signal import lfilter

from generators.synthetic.checks import check_between

MAX_SEVERITY = 100


class Stage(IntEnum):
    """Faults act in this order, however they are listed. Those before `LOGGER` go on in the test record."""

    NOISE = 0
    LEVEL = 1
    SCALE = 2
    LOGGER = 3
    WILD = 4
    GAPS = 5


@dataclass(frozen=True)
class Rows:
    """What a fault needs to know of the values that it is given."""

    fitted: int
    """The first this many rows are fitted. Any others follow them in time, and are the test."""
    mean: np.ndarray
    size: np.ndarray
    """Each signal's mean and standard deviation over the fitted rows, before any fault."""


@dataclass(frozen=True, kw_only=True)
class Fault:
    severity: float = 1.0
    """0 is no fault, 1 is what an ordinary log has, and 4 is a bad case."""
    share: float = 0.7
    """Of the signals that have the fault; at least one does."""
    stage: ClassVar[Stage] = Stage.LOGGER

    def __post_init__(self) -> None:
        check_between(self, 0, MAX_SEVERITY, "severity")
        check_between(self, 0, 1, "share")

    def spoil(self, values: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        """The (time, signals) values with the fault. It is given a copy, of only the signals that have it."""
        raise NotImplementedError

    def cuts(self, rows: int) -> Sequence[int]:
        """The rows, of those fitted, at which the fault starts a new record."""
        return ()


@dataclass(frozen=True, kw_only=True)
class Disturbance(Fault):
    """A fault that may be in the plant itself."""

    enters: Literal["sensors", "network"] = "sensors"
    """`network` puts it in the noise that drives the plant, if the generator allows that."""
    stage = Stage.LEVEL

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "enters", ("sensors", "network"))


def check_choice(fault: Fault, name: str, choices: Sequence[str | None]) -> None:
    if (value := getattr(fault, name)) not in choices:
        named = ", ".join(choice or "null" for choice in choices)
        raise ValueError(f"{name} must be one of {named}, not {value!r}")


def signed(rng: np.random.Generator, low: float, high: float, shape: int | tuple[int, ...]) -> np.ndarray:
    return rng.uniform(low, high, shape) * rng.choice([-1, 1], shape)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def wandering(rng: np.random.Generator, shape: tuple[int, int], pole: complex) -> np.ndarray:
    """Stationary columns of unit variance, with autocorrelation Re(pole ** lag)."""
    white = rng.standard_normal(shape) + 1j * rng.standard_normal(shape)
    white[1:] *= np.sqrt(1 - abs(pole) ** 2)
    return lfilter([1], [1, -pole], white, axis=0).real
