"""The log seen through the current equations: every cell filled, and every row weighed."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import minimum_filter1d

from estimators.data.sharing import Memo
from estimators.data.whitening import whitened

from .lagged import Lagged, Windows
from .log import Log
from .noise import SHOCK, noise_levels, shock_weights
from .repeats import LONGEST_BRIDGE
from .replay import Dynamics, replay
from .unknown import Unknown

MOST_ROWS = 16_000
"""Of a long log, only these first rows are searched for late effects."""
OWN_LAGS = 5


@dataclass(frozen=True, eq=False)
class View:
    """All arrays but `changing` are (rows, signals)."""

    log: Log
    filled: np.ndarray
    errors: np.ndarray
    """One-step errors in noise deviations; zero in unknown cells."""
    variances: np.ndarray
    changing: np.ndarray
    """The signals whose noise variance changes."""
    trust: np.ndarray
    """The share of its weight that a row keeps in a signal's own equation: less for a shock, none if held."""
    wild: np.ndarray
    unknown: Unknown | None = None
    memo: Memo = field(default_factory=Memo, init=False)
    """For what several fits to this view have in common."""

    @classmethod
    def of(
        cls,
        log: Log,
        dynamics: Dynamics,
        noise: np.ndarray,
        wild: np.ndarray | None,
        blind: np.ndarray | float = 0.0,
        fitted: np.ndarray | bool = False,
    ) -> View:
        """`noise` is each equation's variance, and `wild` the cells set aside so far; None to judge none.

        `fitted` cells have a parameter each, so their errors say nothing of the noise.
        """
        known = log.values if wild is None else np.where(wild, np.nan, log.values)
        seen = replay(dynamics, known, log.age, np.tile(noise, (len(known), 1)), blind=blind)
        news = ~(log.held & ~np.isnan(log.values))
        fair = seen.errors * np.sqrt(noise / (noise + seen.unseen + seen.doubts))
        variances, changing, calm = noise_levels(
            np.where(news & (seen.doubts < noise / 4) & ~np.asarray(fitted), fair, np.nan), log.floors
        )
        # Beside many unknown cells, only the equation's own fit can tell its noise from the fills' errors.
        clouded = (seen.doubts >= noise / 4).mean(axis=0) > 0.25
        factors = np.where(clouded, np.maximum(noise, log.floors) / variances.mean(axis=0), 1.0)
        variances, calm = variances * factors, calm * factors
        if wild is not None and (wild.any() or (seen.errors**2 > SHOCK**2 * calm).any()):
            seen = replay(dynamics, log.values, log.age, calm, judge=True, blind=blind)
        errors = np.nan_to_num(seen.errors)
        scaled = errors * news / np.sqrt(variances + seen.unseen + seen.doubts)
        trust, unknown = shock_weights(scaled**2) * news, None
        if (cells := np.isnan(seen.errors)).any():
            unknown = Unknown(dynamics, cells, log.age, errors, trust / (variances + seen.unseen))
        return cls(log, seen.filled, scaled, variances, changing, trust, seen.wild, unknown)

    @classmethod
    def as_read(cls, log: Log) -> View:
        """Of a log with no unknown cell and steady noise; the errors are those of each signal's own past."""
        ones, steady = np.broadcast_to(1.0, log.values.shape), np.zeros(log.values.shape[1], bool)
        errors, rows = ones.astype(np.float32), np.flatnonzero(log.age[:MOST_ROWS] >= OWN_LAGS)
        errors[:MOST_ROWS] = whitened(log.values[:MOST_ROWS], rows, OWN_LAGS)
        return cls(log, log.values, errors, ones, steady, ones, np.broadcast_to(False, ones.shape))

    @cached_property
    def weights(self) -> np.ndarray:
        """Of the rows, by their noise level; with a mean of 1."""
        if not self.changing.any():
            return np.broadcast_to(1.0, self.variances.shape)
        weights = np.ones(self.variances.shape)
        precisions = 1 / self.variances[:, self.changing]
        weights[:, self.changing] = precisions / precisions.mean(axis=0)
        return weights

    @cached_property
    def row_sizes(self) -> np.ndarray:
        """The size of each row's noise, over all signals."""
        return np.exp(-np.log(self.weights).mean(axis=1) / 2)

    @cached_property
    def news(self) -> np.ndarray:
        """What each signal's own past leaves of it, in the first rows."""
        rows = np.flatnonzero(self.log.age[:MOST_ROWS] >= min(OWN_LAGS, self.log.age.max()))
        return whitened(self.filled[:MOST_ROWS], rows, min(OWN_LAGS, self.log.age.max())).astype(np.float32)

    def lagged(self, target: int, lags: int, signals: np.ndarray) -> Lagged:
        """Of these signals, over the rows with a whole window. Those of all signals are kept."""
        age = self.log.age
        weights = self.weights[:, target] * (age >= lags) * ~self._long_gaps[:, target]
        if len(signals) < self.filled.shape[1]:
            return Lagged(Windows(self.filled.take(signals, axis=1), age, lags), weights)
        windows = self.memo.get(lags, lambda: Windows(self.filled, age, lags))
        own = self.changing[target] or self._long_gaps[:, target].any()
        return self.memo.get((lags, own and weights.tobytes()), lambda: Lagged(windows, weights))

    @cached_property
    def _long_gaps(self) -> np.ndarray:
        """Cells deep in a gap. Their rows say nothing of their own signal's equation."""
        if self.unknown is None:
            return np.broadcast_to(False, self.filled.shape)
        return minimum_filter1d(self.unknown.cells, 2 * LONGEST_BRIDGE + 1, axis=0)

    def completed(self) -> View:
        """With one draw of the unknown cells, taken as read."""
        if self.unknown is None:
            return self
        filled = self.filled.copy()
        filled[self.unknown.cells] += self.unknown.draw(np.random.default_rng(0))
        return replace(self, filled=filled, unknown=None)
