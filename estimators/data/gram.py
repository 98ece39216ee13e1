"""Sums and Gram matrices of lagged signals, without forming the lagged columns."""

import numpy as np

CHUNK_VALUES = 1 << 19


def lagged_gram(values: np.ndarray, rows: np.ndarray, lags: int) -> np.ndarray:
    """G[i, k, j, l] = sum over t in `rows` of values[t - k, i] * values[t - l, j], for k, l in 0..lags.

    Only the blocks with k = 0 take a pass over the data. Raising both lags by one moves each run of
    consecutive rows back by one, so G[k + 1, l + 1] is G[k, l] plus a term at each run's start, less one
    at its end. The cost is linear in the rows and in the lags.
    """
    signals = values.shape[1]
    gram = np.zeros((signals, lags + 1, signals, lags + 1))
    if len(rows) == 0:
        return gram
    first_blocks = _products_with_present(values, rows, lags)
    gram[:, 0] = first_blocks.transpose(1, 2, 0)
    gram[:, 1:, :, 0] = first_blocks[1:].transpose(2, 0, 1)
    if lags == 0:
        return gram
    before_starts, ends = _runs(rows)
    step = max(256, CHUNK_VALUES // (signals * lags))
    for start in range(0, len(ends), step):
        gained = windows(values, before_starts[start : start + step], lags)
        lost = windows(values, ends[start : start + step], lags)
        change = np.vstack([gained, lost]).T @ np.vstack([gained, -lost])
        gram[:, 1:, :, 1:] += change.reshape(signals, lags, signals, lags)
    for lag in range(lags):
        gram[:, lag + 1, :, 1:] += gram[:, lag, :, :-1]
    return gram


def lagged_sums(values: np.ndarray, rows: np.ndarray, lags: int) -> np.ndarray:
    """S[i, k] = sum over t in `rows` of values[t - k, i]. As above, each lag changes only the runs' ends."""
    chosen = np.zeros(len(values))
    chosen[rows] = 1.0
    before_starts, ends = _runs(rows)
    changes = [(values[before_starts - lag] - values[ends - lag]).sum(axis=0) for lag in range(lags)]
    return np.cumsum([chosen @ values, *changes], axis=0).T.copy()


def windows(values: np.ndarray, rows: np.ndarray, width: int) -> np.ndarray:
    """One line for each t in `rows`: every signal in turn at t, t - 1, ..., t - width + 1."""
    return (
        values[rows[:, None] - np.arange(width)]
        .transpose(0, 2, 1)
        .reshape(len(rows), values.shape[1] * width)
    )


def _runs(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each run of consecutive rows, the row before its first, and its last."""
    breaks = np.flatnonzero(np.diff(rows) > 1)
    return np.append(rows[:1], rows[breaks + 1]) - 1, np.append(rows[breaks], rows[-1:])


def _products_with_present(values: np.ndarray, rows: np.ndarray, lags: int) -> np.ndarray:
    """[l, i, j] = sum over t in `rows` of values[t, i] * values[t - l, j], in chunks that stay in cache."""
    signals = values.shape[1]
    products = np.zeros((lags + 1, signals, signals))
    step = max(1024, CHUNK_VALUES // (16 * signals))
    for chunk in np.split(rows, range(step, len(rows), step)):
        start, stop = chunk[0], chunk[-1] + 1
        present = np.zeros((stop - start, signals))
        present[chunk - start] = values[chunk]
        for lag in range(lags + 1):
            products[lag] += present.T @ values[start - lag : stop - lag]
    return products
