"""The record lengths that every synthetic generator has."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from generators.synthetic.checks import check_between

Disturb = Callable[[np.ndarray, np.ndarray], None]
"""Changes, in place, the (time, signals) noise that drives the record to fit, and that of the test record."""


@dataclass(frozen=True, kw_only=True)
class Simulated:
    """Subclasses draw the system, then the test record, then the record to fit.

    In that order, one seed gives the same system and test record for every `n_samples`.
    """

    n_samples: int = 500
    """Rows to fit."""
    n_test: int = 1000
    """Scored rows of the test record."""
    warmup: int = 300
    """Rows before those, which let a predictor forget its start."""
    burn_in: int = 300
    """Rows simulated from rest, and dropped, before each record."""

    def __post_init__(self) -> None:
        check_between(self, 1, math.inf, "n_samples", "n_test", whole=True)
        check_between(self, 0, math.inf, "warmup", "burn_in", whole=True)
