"""The ARMAX predictor on given data: its errors, its normal equations and its impulse responses."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from estimators.numerics.polynomials import all_pole

from . import loops

TAIL = 1e-7
"""Impulse responses end where all that follows adds up to less than this, on signals of unit variance."""


class Predictor:
    """p(t) = sum over sources j of B_j(q) x_j(t) - c_1 p(t-1) - ... - c_n p(t-n), for a target y.

    With the target's own past among the sources this is the predictor of A y = sum B_j u_j + C e, where
    A = C - B_y; without it, that of the output-error model. B_j has lags 1..n, or 0..n for a direct source.
    The parameters are each source's taps in turn, and last c_1..c_n.

    Only `rows` are predicted. The n rows before each run of them start the recursion, with p = y there.
    """

    def __init__(
        self,
        values: np.ndarray,
        rows: np.ndarray,
        sources: np.ndarray,
        target: int,
        direct: np.ndarray,
        order: int,
    ) -> None:
        self.order, self.rows = order, rows
        # One channel a source, then -p, which stands in the regression like any source, then y.
        self._signals = np.ascontiguousarray(values.T[[*sources, target, target]])
        self._signals[-2] *= -1
        breaks = np.flatnonzero(np.diff(rows) > 1)
        self._spans = np.column_stack([rows[np.append(0, breaks + 1)], rows[np.append(breaks, -1)] + 1])
        self.sizes = np.append(order + direct, order)
        self._heads = np.cumsum(self.sizes) - self.sizes
        channel = np.repeat(np.arange(len(self.sizes)), self.sizes)
        lag = np.arange(len(channel)) - (self._heads + self.sizes - order - 1)[channel]
        self._columns = np.column_stack([channel, lag])
        # The loops take the channels, and three more, in fours.
        self._work = np.zeros(((len(self.sizes) + 6) // 4 * 4, order + np.diff(self._spans).max()))

    def run(self, parameters: np.ndarray) -> float:
        """Predict with these parameters, and return the mean squared error."""
        self._noise = parameters[-self.order :]
        return loops.predict(self._signals, self._spans, self._columns, parameters, self.order) / len(
            self.rows
        )

    def errors(self, rows: np.ndarray) -> np.ndarray:
        """y - p in the last run."""
        return self._signals[-1, rows] + self._signals[-2, rows]

    def normal_equations(self) -> tuple[np.ndarray, np.ndarray]:
        """P'P (its upper triangle) and P'e in the last run, where P is the Jacobian of the predictions."""
        count, columns, heads = len(self._columns), self._columns, self._heads
        gram, products = np.zeros((count, count)), np.zeros((len(self._work) + 1, count))
        loops.accumulate(self._signals, self._spans, columns, heads, self._noise, self._work, products, gram)
        loops.fill_gram(columns, heads, products, gram)
        return gram, products[len(heads)]


def impulse_responses(numerators: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Each row of `numerators` divided by a stable C = 1 + noise[0] / q + ..., until it has died away."""
    width = numerators.shape[1]
    length = 32 * width
    while True:
        echo = all_pole(np.append(1.0, noise), np.eye(1, length, width - 1)[0])
        responses = numerators[:, ::-1] @ np.ascontiguousarray(sliding_window_view(echo, width)).T
        tails = np.cumsum(np.abs(responses).max(axis=0)[::-1])
        needed = max(np.count_nonzero(tails > TAIL), width)
        if needed <= 3 * length // 4:
            return responses[:, :needed]
        length *= 4
