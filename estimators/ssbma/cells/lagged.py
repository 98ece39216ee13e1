"""Weighted products of lagged signals, one source's row at a time: a sparse search needs only a few."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from estimators.data.gram import CHUNK_VALUES, windows
from estimators.data.sharing import Memo

JITTER = 1e-11
"""Variance added to every column, well above rounding error, so that exact fits stay definite."""
KEPT_VALUES = 1 << 24


class Lagged:
    """G[i, k, j, l] = sum over t of weights[t] values[t - k, i] values[t - l, j].

    Only the blocks with k = 0 take a pass over the data. Raising both lags by one adds a term at each row
    where the weights change. The weights must be zero where a window is not whole.
    """

    def __init__(self, values: np.ndarray, weights: np.ndarray, lags: int) -> None:
        self.weights, self.width, self._jitter = weights, lags + 1, JITTER * weights.sum()
        self._values = values
        self.kept = Memo().get
        """For what other targets with these weights will ask for too."""
        self.present = self.against(values)
        """G[:, 0]."""
        changes = np.diff(weights, append=0.0)
        edges = np.flatnonzero(changes)
        self._changes = changes[edges, None]
        self._edges = windows(values, edges, lags).reshape(len(edges), values.shape[1], lags)
        self._rows: dict[int, np.ndarray] = {}

    def against(self, columns: Any) -> np.ndarray:
        """[column, signal, lag] weighted products of dense or sparse columns with the lagged signals."""
        values, rows = self._values, len(self._values) - self.width + 1
        weighted = (
            (sparse.diags_array(self.weights) @ columns)[-rows:]
            if sparse.issparse(columns)
            else (columns * self.weights[:, None])[-rows:]
        )
        if not sparse.issparse(columns) and columns.shape[1] <= values.shape[1]:
            shifted = sliding_window_view(values, rows, axis=0)[::-1].swapaxes(1, 2)
            return np.ascontiguousarray((weighted.T @ shifted).transpose(1, 2, 0))
        # Many columns are better read once, against windows that are written out a few at a time.
        every, step = (
            sliding_window_view(values, self.width, axis=0),
            max(256, CHUNK_VALUES // self.width // values.shape[1]),
        )
        chunks = (slice(start, start + step) for start in range(0, rows, step))
        total = sum(weighted[at].T @ every[at].reshape(len(every[at]), -1) for at in chunks)
        return np.reshape(total, (-1, values.shape[1], self.width))[:, :, ::-1].copy()

    @cached_property
    def diagonal(self) -> np.ndarray:
        """[signal, lag, lag]."""
        own, edges = np.einsum("iik->ik", self.present), self._edges.swapaxes(0, 1)
        blocks = np.empty((len(own), self.width, self.width))
        blocks[:, 0] = blocks[:, :, 0] = own
        blocks[:, 1:, 1:] = (edges * self._changes).swapaxes(1, 2) @ edges
        for lag in range(1, self.width):
            blocks[:, lag, 1:] += blocks[:, lag - 1, :-1]
        return blocks + self._jitter * np.eye(self.width)

    def row(self, source: int) -> np.ndarray:
        """[lag, signal, lag]."""
        if source in self._rows:
            return self._rows[source]
        edges, count = self._edges, len(self.present)
        row = np.empty((self.width, count, self.width))
        row[0], row[:, :, 0] = self.present[source], self.present[:, source].T
        steps = (edges[:, source] * self._changes).T @ edges.reshape(len(edges), count * (self.width - 1))
        row[1:, :, 1:] = steps.reshape(self.width - 1, count, -1)
        for lag in range(1, self.width):
            row[lag, :, 1:] += row[lag - 1, :, :-1]
        row[:, source] = self.diagonal[source]
        if len(self._rows) * row.size < KEPT_VALUES:
            self._rows[source] = row
        return row
