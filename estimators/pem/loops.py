"""The inner loops of an ARMAX fit, on the arrays of a `Predictor`."""

from typing import Any

import numpy as np
from numba import njit

from estimators.numerics.compiled import IN_PLACE, compiled, index
from estimators.numerics.polynomials import is_stable

BLOCK = 2048
"""Rows handled at a time, to stay in cache."""
TINY = 1e-100
"""Stands for zero in a filter's input: a decaying response would end in slow subnormal numbers."""

_options: Any = {"nogil": True, "fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True} | IN_PLACE
outer = compiled(**_options)
inner = njit(**_options | {"no_cpython_wrapper": True})


@outer
def predict(
    signals: np.ndarray, spans: np.ndarray, columns: np.ndarray, parameters: np.ndarray, order: int
) -> float:
    """Write the negated one-step predictions over the spans into their channel, and return their RSS."""
    own, target = index(len(signals) - 2), index(len(signals) - 1)
    count, rss = len(parameters) - order, 0.0
    for span in range(len(spans)):
        start, end = spans[span, 0], spans[span, 1]
        while start < end:
            stop = end if end - start < BLOCK else start + BLOCK
            rows, first = index(stop - start), index(start)
            for t in range(rows):
                signals[own, first + t] = 0.0
            for c in range(count):
                channel, offset, weight = index(columns[c, 0]), index(start - columns[c, 1]), parameters[c]
                for t in range(rows):
                    signals[own, first + t] -= weight * signals[channel, offset + t]
            for t in range(first, first + rows):
                value = signals[own, t]
                for k in range(order, 0, -1):
                    value -= parameters[index(count + k - 1)] * signals[own, t - index(k)]
                signals[own, t] = value
                error = signals[target, t] + value
                rss += error * error
            start = stop
    return rss


step_down = outer(is_stable)


@inner
def _filter_and_reverse(work: np.ndarray, noise: np.ndarray, rows: int) -> None:
    """Pass `rows` values of each channel through 1 / C and reverse them. They follow len(noise) zeros."""
    order = len(noise)
    for i in range(0, len(work), 4):  # four independent recursions hide each other's latency
        for t in range(index(order), index(order + rows)):
            x0, x1, x2, x3 = work[i, t], work[i + 1, t], work[i + 2, t], work[i + 3, t]
            for k in range(order, 0, -1):
                c, past = noise[index(k - 1)], t - index(k)
                x0 -= c * work[i, past]
                x1 -= c * work[i + 1, past]
                x2 -= c * work[i + 2, past]
                x3 -= c * work[i + 3, past]
            work[i, t], work[i + 1, t], work[i + 2, t], work[i + 3, t] = x0, x1, x2, x3
    for i in range(len(work)):
        for k in range(rows >> 1):
            early, late = index(order + k), index(order + rows - 1 - k)
            work[i, early], work[i, late] = work[i, late], work[i, early]


@inner
def _correlate(
    work: np.ndarray,
    order: int,
    rows: int,
    signals: np.ndarray,
    start: int,
    columns: np.ndarray,
    products: np.ndarray,
) -> None:
    """Add to products[i, c] that of channel i of `work` with column c of the regression, over one span."""
    for done in range(0, rows, BLOCK):
        length, first = index(BLOCK if rows - done > BLOCK else rows - done), index(order + done)
        for i in range(0, len(work), 4):
            for c in range(0, len(columns), 2):  # four channels by two columns: six loads for eight products
                d = c + 1 if c + 1 < len(columns) else c
                channel, offset = index(columns[c, 0]), index(start + done - columns[c, 1])
                other, shift = index(columns[d, 0]), index(start + done - columns[d, 1])
                s0 = s1 = s2 = s3 = r0 = r1 = r2 = r3 = 0.0
                for t in range(length):
                    x, y, u = signals[channel, offset + t], signals[other, shift + t], first + t
                    w0, w1, w2, w3 = work[i, u], work[i + 1, u], work[i + 2, u], work[i + 3, u]
                    s0, s1, s2, s3 = s0 + x * w0, s1 + x * w1, s2 + x * w2, s3 + x * w3
                    r0, r1, r2, r3 = r0 + y * w0, r1 + y * w1, r2 + y * w2, r3 + y * w3
                for k in range(4):
                    products[i + k, c] += (s0, s1, s2, s3)[k]
                    products[i + k, d] += (r0, r1, r2, r3)[k] * (d - c)


@outer
def accumulate(
    signals: np.ndarray,
    spans: np.ndarray,
    columns: np.ndarray,
    heads: np.ndarray,
    noise: np.ndarray,
    work: np.ndarray,
    products: np.ndarray,
    gram: np.ndarray,
) -> None:
    """Sum over the spans what `fill_gram` needs, and the gradient. `products` and `gram` start at zero.

    In one span, let F be the filter 1 / C as a triangular matrix, X the regression and g the impulse
    response. The Jacobian is P = FX, and any product v'P is (F'v)'X, where F' filters backwards in time. So
    only the channels are filtered, not their lagged columns. With m channels, `products` gets as its rows:

        i < m   P_i'P, for the first column P_i of channel i
        m       e'P, for the prediction errors e
        m + 1   g'P, and m + 2: the last row of P, both for one span at a time

    A column of P is the one before it, delayed, plus g times its first entry a. Therefore `gram` gets
    G[r, c] - G[r-1, c-1] = a[r] v[c] + v[r] a[c] - last[r-1] last[c-1], with v = g'P - a g'g / 2.
    """
    count, order, m = len(columns), len(noise), len(heads)
    v, last, a = products[m + 1], products[m + 2], products[-1]
    for span in range(len(spans)):
        start, rows = spans[span, 0], spans[span, 1] - spans[span, 0]
        for i in range(len(work)):
            offset = start - columns[heads[i], 1] if i < m else 0
            for t in range(rows):
                work[i, order + t] = signals[i, offset + t] if i < m else TINY
        work[m + 1, order] = 1.0
        for backwards in range(2):
            if backwards:
                work[m + 2, order] = 1.0
                for t in range(rows):
                    work[m, order + rows - 1 - t] = signals[m, start + t] + signals[m - 1, start + t]
            _filter_and_reverse(work, noise, rows)
        _correlate(work, order, rows, signals, start, columns, products)
        for c in range(count):
            a[c] = signals[columns[c, 0], start - columns[c, 1]]
            v[c] -= 0.5 * a[c] * work[m + 1, order]
        for r in range(1, count):
            a_r, v_r, last_r = a[r], v[r], last[r - 1]
            for c in range(index(r), index(count)):
                gram[r, c] += a_r * v[c] + v_r * a[c] - last_r * last[c - index(1)]
        for c in range(count):
            v[c] = last[c] = 0.0


@outer
def fill_gram(columns: np.ndarray, heads: np.ndarray, products: np.ndarray, gram: np.ndarray) -> None:
    """The upper triangle of P'P: in each block, sum the differences down the diagonals from its edges."""
    count, one = index(len(columns)), index(1)
    for r in range(count):
        i = columns[r, 0]
        if r == heads[i]:
            for c in range(r, count):
                gram[r, c] = products[i, c]
        else:
            row, above = gram[r], gram[r - one]
            for c in range(r, count):
                row[c] += above[c - one]
            for j in range(i + 1, len(heads)):
                row[heads[j]] = products[j, r]
