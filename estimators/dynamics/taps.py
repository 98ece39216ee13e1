"""A network's taps, held link by link: a dense array would grow with the square of the signals."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

MOST_DENSE = 150
"""Signals. For more, sparse factors are quicker than dense ones."""


@dataclass(frozen=True, eq=False)
class Taps:
    """Stands for the array [target, source, lag], and can be indexed by its first two axes."""

    places: np.ndarray
    """[target, source]: the link's line in `weights`; 0 where there is none."""
    weights: np.ndarray
    """(1 + links, lags + 1); line 0 is all zero."""

    @classmethod
    def of(cls, count: int, rows: Mapping[int, tuple[np.ndarray, np.ndarray]]) -> Taps:
        """`rows[target]` are its sources, and their (sources, its lags + 1) taps."""
        return cls(np.zeros((count, count), np.int32), np.zeros((1, 1))).with_rows(rows)

    def with_rows(self, rows: Mapping[int, tuple[np.ndarray, np.ndarray]]) -> Taps:
        """With these links added. Lines that are all zero are no links."""
        places, pieces, first = self.places.copy(), [self.weights], len(self.weights)
        for target, (sources, taps) in rows.items():
            pieces.append(taps[used := taps.any(axis=1)])
            places[target, sources[used]] = first + np.arange(len(pieces[-1]))
            first += len(pieces[-1])
        weights, first = np.zeros((first, max(piece.shape[1] for piece in pieces))), 0
        for piece in pieces:
            weights[first : first + len(piece), : piece.shape[1]] = piece
            first += len(piece)
        return Taps(places, weights)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, key: Any) -> np.ndarray:
        return np.asarray(self.weights[self.places[key]])

    @property
    def lags(self) -> int:
        return self.weights.shape[1] - 1

    @cached_property
    def linked(self) -> np.ndarray:
        return self.places > 0

    def into(self, target: int) -> tuple[np.ndarray, np.ndarray]:
        """The sources of `target`, and their taps."""
        sources = np.flatnonzero(self.places[target])
        return sources, self[target, sources]

    def among(self, signals: np.ndarray) -> Taps:
        return Taps(self.places[np.ix_(signals, signals)], self.weights)

    def solve(self, gains: np.ndarray, drives: np.ndarray) -> np.ndarray:
        """x = G x + drive, for each line of the (draws, 1 + links) `gains` and (draws, signals) `drives`."""
        if len(self) <= MOST_DENSE:
            return np.linalg.solve(np.eye(len(self)) - gains[:, self.places], drives[..., None])[..., 0]
        return np.array([self._factor(g).solve(drive) for g, drive in zip(gains, drives, strict=True)])

    def determinants(self, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The signs and the logarithms of det(I - G), for each line of the (draws, 1 + links) `gains`."""
        if len(self) <= MOST_DENSE:
            return np.linalg.slogdet(np.eye(len(self)) - gains[:, self.places])
        signs, logs = np.zeros(len(gains)), np.full(len(gains), -np.inf)
        for draw, line in enumerate(gains):
            try:
                factor = self._factor(line)
            except RuntimeError:  # exactly singular
                continue
            pivots = factor.U.diagonal()
            swaps = _swaps(factor.perm_r[np.argsort(factor.perm_c)])
            signs[draw], logs[draw] = (-1) ** swaps * np.sign(pivots).prod(), np.log(np.abs(pivots)).sum()
        return signs, logs

    @cached_property
    def _pattern(self) -> tuple[Any, np.ndarray, np.ndarray]:
        """That of I - G; for each of its entries, the line of the link, and whether it is on the diagonal."""
        from scipy.sparse import csc_array

        pattern = csc_array(self.linked | np.eye(len(self), dtype=bool), dtype=float)
        columns = np.repeat(np.arange(len(self)), np.diff(pattern.indptr))
        return pattern, self.places[pattern.indices, columns], pattern.indices == columns

    def _factor(self, gains: np.ndarray) -> Any:
        from scipy.sparse import csc_array
        from scipy.sparse.linalg import splu

        pattern, lines, diagonal = self._pattern
        matrix = csc_array((diagonal - gains[lines], pattern.indices, pattern.indptr), pattern.shape)
        return splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0.1)


def _swaps(order: np.ndarray) -> int:
    """That make up a permutation: one fewer than its length for each cycle."""
    from scipy.sparse import csgraph, csr_array

    steps = csr_array((np.ones(len(order)), order, np.arange(len(order) + 1)))
    return len(order) - int(csgraph.connected_components(steps, directed=False)[0])
