"""Which declared inputs may act within a sample, and which a controller sets from that same sample.

Both show as a correlation at lag 0. A controller pushes against the plant, so that correlation lacks the sign
of the plant's later response; and it leaves one of two traces. The input follows the output's past. Or, as
when a set point steps, only the direction from output to input splits their news into independent parts
(Hyvärinen and Smith 2013).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve
from scipy.special import chdtrc

from .data.gram import lagged_gram
from .data.records import Record, Signal
from .dynamics.noise import FittedRows, correlations_of, interpolated, largest
from .numerics.least_squares import EXACT, ridge_cholesky
from .numerics.polynomials import all_pole

MOST_LAGS, MOST_TAPS, ROWS_PER_TAP = 20, 600, 8
FEEDBACK_LEVEL = 0.001
TIGHT, OPPOSED = 0.75, 0.16
IF_TIGHT, IF_LOOSE = (0.01, 1.0), (0.035, 3.0)
"""The share of an input that the output's past must explain, or the `_direction` against lag 0. Less will do
where a controller taken for feedthrough would ruin the gain: above a correlation of `TIGHT`, or against a
later response of `OPPOSED` standard errors times the root of the rows."""
CLEAR = 2.0
"""Standard errors."""
CHANCE_RATIO, SMALL_RATIO = 1.1, 0.01


@dataclass(frozen=True)
class Weighed:
    """As `direct=`: let the evidence decide on lag 0 for these inputs, and not for the others."""

    inputs: Iterable[Signal]


def controlled_inputs(
    records: Sequence[Record], inputs: Sequence[int], outputs: Sequence[int]
) -> dict[int, int]:
    """The `inputs` that seem to be set from the same sample of an output, each with that output."""
    data = FittedRows.of(records, MOST_LAGS)
    count, read, places = data.values.shape[1], data.rows >= 0, np.arange(len(data.rows))
    values = interpolated(data.values / largest(data.values))[0]
    values -= values.mean(axis=0)
    values /= np.where(values.any(axis=0), values.std(axis=0), 1.0)
    age = places - np.maximum.accumulate(np.where(read, 0, places)) - 1
    affordable = min(read.sum() // ROWS_PER_TAP, MOST_TAPS) // count
    lags = max(1, int(min(affordable, MOST_LAGS, np.median(age[read]))))
    rows = np.flatnonzero(age >= lags)
    if len(rows) - count * lags < 2 * ROWS_PER_TAP:
        return {}
    fit, controlled = _Autoregression(values, rows, lags), {}
    measured = ~np.isnan(data.values[rows])
    for u in inputs:
        for y in sorted(outputs, key=lambda y: -abs(fit.correlations[u, y])):
            if abs(fit.correlations[u, y]) * fit.free**0.5 < CLEAR:
                break
            direction = _direction(*fit.news[measured[:, u] & measured[:, y]][:, [u, y]].T)
            if (agreement := fit.agreement(u, y)) > CLEAR:
                continue
            tight = abs(fit.correlations[u, y]) > TIGHT or agreement < -OPPOSED * fit.free**0.5
            share, decisive = IF_TIGHT if tight else IF_LOOSE
            follows = direction < 1 and fit.follows(u, y, FEEDBACK_LEVEL / len(outputs), share)
            if direction < -decisive or follows:
                controlled[u] = y
                break
    return controlled


class _Autoregression:
    """Of every signal on the past of all, by least squares. `taps` are [source, lag - 1, target]."""

    def __init__(self, values: np.ndarray, rows: np.ndarray, lags: int) -> None:
        count, gram = values.shape[1], lagged_gram(values, rows, lags)
        factor = ridge_cholesky(gram[:, 1:, :, 1:].reshape(count * lags, -1))
        inverse = cho_solve((factor, True), np.eye(count * lags))
        self.taps = (inverse @ gram[:, 1:, :, 0].reshape(-1, count)).reshape(count, lags, count)
        self.inverse, self.free = inverse.reshape(count, lags, count, lags), len(rows) - count * lags
        self.news = values[rows] - sum(values[rows - 1 - k] @ self.taps[:, k] for k in range(lags))
        covariance = self.news.T @ self.news / self.free + EXACT * np.eye(count)
        self.correlations, self.deviations = correlations_of(covariance)

    def follows(self, u: int, y: int, level: float, share: float) -> bool:
        """Wald's tests of the past of y in the equation of u: of its last value, or twice as much of all."""
        taps, block = self.taps[y, :, u] / self.deviations[u], self.inverse[y, :, y]
        last, every = taps[0] ** 2 / block[0, 0], taps @ np.linalg.solve(block, taps)
        tests = [(1, last, share), (len(taps), every, 2 * share)]
        return any(
            chdtrc(size, wald) < level and wald - size > least * self.free for size, wald, least in tests
        )

    def agreement(self, u: int, y: int) -> float:
        """The step response of y's equation to u, summed, in standard errors; positive if like lag 0."""
        weights = all_pole(np.r_[1.0, -self.taps[y, :, y]], np.arange(1.0, self.taps.shape[1] + 1))[::-1]
        error = self.deviations[y] * abs(weights @ self.inverse[u, :, u] @ weights) ** 0.5
        return float(np.sign(self.correlations[u, y]) * (weights @ self.taps[u, :, y]) / error)


def _direction(cause: np.ndarray, effect: np.ndarray) -> float:
    """The log likelihood ratio of this direction to the other, over what Gaussian news seldom gives."""
    if len(cause) < 2 * ROWS_PER_TAP:
        return 0.0

    def cost(first: np.ndarray, second: np.ndarray) -> float:
        return _entropy(first) + _entropy(second - first * (first @ second) / (first @ first + EXACT**2))

    return (cost(effect, cause) - cost(cause, effect)) / (CHANCE_RATIO / len(cause) ** 0.5 + SMALL_RATIO)


def _entropy(values: np.ndarray) -> float:
    """Up to a constant, from the spacings of the sorted values (Vasicek 1976)."""
    ordered = np.pad(np.sort(values), reach := int(len(values) ** 0.5), mode="edge")
    return float(np.log(ordered[2 * reach :] - ordered[: -2 * reach] + EXACT).mean())
