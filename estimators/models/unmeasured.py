"""What a fit found beside the links: in words for people, and in numbers for prediction."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from .compact import mostly_zero

Kind = Literal[
    "cycle",
    "trend",
    "event",
    "record level",
    "hidden driver",
    "missing",
    "wild",
    "held",
    "interpolated",
    "changing noise",
    "sensor noise",
    "logarithm",
]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    description: str
    """Such as "a 24 h cycle in a, b and c"."""
    signals: tuple[str, ...]
    spans: tuple[tuple[int, int], ...] = ()
    """[start, stop) rows of events and bad cells, counted from 0 through all the records in turn."""


def findings_table(findings: Iterable[Finding]) -> Any:
    import pandas as pd

    rows = [(finding.kind, finding.description, finding.signals) for finding in findings]
    return pd.DataFrame(rows, columns=["kind", "description", "signals"])


@mostly_zero("hidden_responses")
@dataclass(frozen=True, eq=False)
class Surroundings:
    """The rest of one signal's equation:

        z_target(t) = sum of impulse_responses * z(t - k) + sum of hidden_responses * z(t - k)
                      + level(t) + sum of a cos(2 pi t / period) + b sin(2 pi t / period) + e(t).

    z is x - mean, or c log(x / c) - (mean - c) for a signal with a log centre c. Its slope at c is 1, so
    `impulse_responses` are in the user's units for small changes. t is in the ticks of a `Record`.
    """

    log_centres: np.ndarray
    """(signals,); 0 for a signal that is modelled as it stands."""
    timed: bool = False
    """Whether the data had a clock. If not, t counts the rows from 0, through all the records in turn."""
    periods: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """(sinusoids,) in samples; a cycle's harmonics are listed one by one."""
    amplitudes: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    """(sinusoids, 2): a and b."""
    levels: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    """(knots, 2): t and level(t), which is linear between them: trends, drift and events. Empty if level."""
    slope: float = 0.0
    """The rise of level(t) in each sample, from a straight trend alone: the part that may be carried on."""
    record_spread: float = 0.0
    """The standard deviation of a constant that each record adds to level(t)."""
    hidden_responses: np.ndarray | None = None
    """(signals, lags + 1): what each signal's past tells of the hidden drivers. These are not links."""
    codes: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    """(codes, 2): a column, and a value in it that stands for no reading."""

    def cycles(self, ticks: np.ndarray) -> np.ndarray:
        angles = 2 * np.pi * (ticks[:, None] / self.periods % 1)
        return np.cos(angles) @ self.amplitudes[:, 0] + np.sin(angles) @ self.amplitudes[:, 1]

    def level(self, ticks: np.ndarray) -> np.ndarray:
        """level(t), with the straight trend carried on beyond the knots."""
        if not len(self.levels):
            return np.zeros(len(ticks))
        times, levels = self.levels.T
        return np.interp(ticks, times, levels) + self.slope * (ticks - ticks.clip(times[0], times[-1]))
