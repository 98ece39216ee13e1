"""Weighted products of lagged signals, one source's row at a time: a sparse search needs only a few."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from estimators.data import gram
from estimators.data.sharing import Memo

JITTER = 1e-11
"""Variance added to every column, well above rounding error, so that exact fits stay definite."""
KEPT_VALUES = 1 << 24


class Windows:
    """Each row with the rows before it, as [row, signal, lag]. What came before a record is 0."""

    def __init__(self, values: np.ndarray, age: np.ndarray, lags: int) -> None:
        self.values, self.width, self._age = values, lags + 1, age
        self._once = Memo().get

    def at(self, rows: np.ndarray) -> np.ndarray:
        past = gram.windows(self.values, rows, self.width).reshape(
            len(rows), self.values.shape[1], self.width
        )
        return past * (np.arange(self.width) <= self._age[rows, None, None])

    @property
    def all(self) -> np.ndarray:
        return self._once("all", lambda: self._between(0, len(self.values)))

    def chunks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Rows, and their flattened windows. Those of a long log are written out a few at a time."""
        rows, size = len(self.values), self.values.shape[1] * self.width
        if rows * size <= KEPT_VALUES:
            yield slice(None), self.all.reshape(rows, size)
            return
        for start in range(0, rows, step := max(256, gram.CHUNK_VALUES // size)):
            stop = min(start + step, rows)
            yield slice(start, stop), self._between(start, stop).reshape(-1, size)

    def _between(self, start: int, stop: int) -> np.ndarray:
        first = start - self.width + 1
        padded = np.pad(self.values[max(first, 0) : stop], ((max(-first, 0), 0), (0, 0)))
        windows = sliding_window_view(padded, self.width, axis=0)[:, :, ::-1].copy()
        early = np.flatnonzero(self._age[start:stop] < self.width - 1)
        windows[early] *= np.arange(self.width) <= self._age[start + early, None, None]
        return windows


class Lagged:
    """G[i, k, j, l] = sum over t of weights[t] values[t - k, i] values[t - l, j].

    Only the blocks with k = 0 take a pass over the data. Raising both lags by one adds a term at each row
    where the weights change. The weights must be zero where a window is not whole.
    """

    def __init__(self, windows: Windows, weights: np.ndarray) -> None:
        self.windows, self.weights, self.width = windows, weights, windows.width
        self.kept = Memo().get
        """For what other fits with these weights will ask for too."""
        changes = np.diff(weights, append=0.0)
        edges = np.flatnonzero(changes)
        self._is_written_out = 4 * len(edges) > len(weights)
        self._changes = changes[:, None] if self._is_written_out else changes[edges, None]
        self._edges = windows.all if self._is_written_out else windows.at(edges)
        self._rows: dict[int, np.ndarray] = {}
        self.present = self.against(windows.values)
        """G[:, 0]."""

    def against(self, columns: Any) -> np.ndarray:
        """[column, signal, lag] weighted products of dense or sparse columns with the lagged signals."""
        values, is_sparse = self.windows.values, sparse.issparse(columns)
        weighted = (
            sparse.diags_array(self.weights) @ columns if is_sparse else columns * self.weights[:, None]
        )
        if not (is_sparse or self._is_written_out) and columns.shape[1] <= values.shape[1]:
            rows = len(values) - self.width + 1
            shifted = sliding_window_view(values, rows, axis=0)[::-1].swapaxes(1, 2)
            return np.ascontiguousarray((weighted[-rows:].T @ shifted).transpose(1, 2, 0))
        total = sum(weighted[rows].T @ chunk for rows, chunk in self.windows.chunks())
        return np.reshape(total, (-1, values.shape[1], self.width))

    @cached_property
    def diagonal(self) -> np.ndarray:
        """[signal, lag, lag]."""
        own = np.einsum("iik->ik", self.present)
        blocks = np.empty((len(own), self.width, self.width))
        blocks[:, 0] = blocks[:, :, 0] = own
        for block, edges in zip(blocks, self._edges.swapaxes(0, 1)[:, :, :-1], strict=True):
            block[1:, 1:] = (edges * self._changes).T @ edges
        for lag in range(1, self.width):
            blocks[:, lag, 1:] += blocks[:, lag - 1, :-1]
        return blocks + JITTER * self.weights.sum() * np.eye(self.width)

    def row(self, source: int) -> np.ndarray:
        """[lag, signal, lag]."""
        if source in self._rows:
            return self._rows[source]
        edges, count = self._edges, len(self.present)
        row = np.empty((self.width, count, self.width))
        row[0], row[:, :, 0] = self.present[source], self.present[:, source].T
        steps = (edges[:, source, :-1] * self._changes).T @ edges.reshape(len(edges), count * self.width)
        row[1:, :, 1:] = steps.reshape(self.width - 1, count, -1)[:, :, :-1]
        for lag in range(1, self.width):
            row[lag, :, 1:] += row[lag - 1, :, :-1]
        row[:, source] = self.diagonal[source]
        self._rows[source] = row
        return row
