"""Unknown cells, integrated out of each equation.

Let r = r0 + A d be the errors of all equations, with precisions W, where d is how far the unknown cells are
from their fills. Given the network, d is Gaussian with the banded precision Q = A'WA. What is left of an
equation's rows has the metric W - W A Q^-1 A'W. The fills depend on the past alone, so a regression on
them in that metric is unbiased, and counts no information that the readings do not hold.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.linalg.lapack import dtbtrs

from estimators.numerics.compiled import compiled

from .replay import Dynamics

VAGUE = 1e-2
"""The precision of a cell about its fill before any equation speaks, in its signal's variances."""


class Unknown:
    def __init__(
        self,
        dynamics: Dynamics,
        cells: np.ndarray,
        age: np.ndarray,
        errors: np.ndarray,
        precisions: np.ndarray,
    ) -> None:
        """`errors` are those of the filled log, and `precisions` theirs; all arrays are (rows, signals)."""
        self.cells, self._precisions = cells, precisions
        self._rows, self._signals = np.nonzero(cells)
        self._parts = [self._effect(dynamics, age, i) for i in range(cells.shape[1])]
        self._all = sparse.vstack(self._parts, format="csr")
        weighted = sparse.diags_array(precisions.T.ravel()) @ self._all
        self._precision = (self._all.T @ weighted).tocsr()
        self._factor = _banded_factor(self._precision)
        self.shifts = -cho_solve_banded((self._factor, True), weighted.T @ errors.T.ravel())
        self.effects = (self._all @ self.shifts).reshape(cells.shape[::-1]).T
        self.errors = errors + self.effects
        """The errors with each unknown cell at its mean, given all the readings."""

    def _effect(self, dynamics: Dynamics, age: np.ndarray, i: int) -> sparse.csr_array:
        """Equation i's part of A."""
        links = range(dynamics.starts[i], dynamics.starts[i + 1])
        terms = [(i, np.ones(1)), *((dynamics.sources[link], -dynamics.taps[link]) for link in links)]
        entries = []
        for source, taps in terms:
            cells, lags = np.flatnonzero(self._signals == source), np.flatnonzero(taps)
            rows = self._rows[cells, None] + lags
            cell, lag = np.nonzero((rows < len(age)) & (age[np.minimum(rows, len(age) - 1)] >= lags))
            entries.append((taps[lags[lag]], rows[cell, lag], cells[cell]))
        values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
        return sparse.csr_array((values, (rows, columns)), shape=(len(age), len(self._rows)))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Shifts from the fills, drawn given all the readings."""
        return self.shifts + dtbtrs(self._factor, rng.standard_normal(len(self.shifts)), "L", "T")[0]

    def loss(self, i: int, weights: np.ndarray) -> Loss | None:
        """What equation i loses, with these weights on its rows; None if it meets no unknown cell.

        The cells outside the equation are taken as settled, so the cost is that of its own few signals.
        """
        effect, precisions = self._parts[i], self._precisions[:, i]
        met = np.unique(effect[weights > 0].indices)
        if not len(met):
            return None
        own = (sparse.diags_array(np.sqrt(precisions * (weights > 0))) @ effect[:, met]).T.tocsr()
        return Loss(own, np.sqrt(weights), self._precision[met][:, met])


class Loss:
    """U with metric = diag(weights) - U U'. This equation's part of `precision` is own @ own.T."""

    def __init__(self, own: sparse.csr_array, roots: np.ndarray, precision: sparse.csr_array) -> None:
        self._own, self._pull, self._precision = own, own @ sparse.diags_array(roots), precision
        # The margin keeps the metric definite where the cells take all that an equation's rows hold.
        self._factor = np.ascontiguousarray(_banded_factor(precision, margin=1e-7))

    def at_stake(self, errors: np.ndarray, kept: float) -> float:
        """The most that the other equations could gain, in this one's metric, if it let go of the cells."""
        others = _banded_factor(self._precision - kept * (self._own @ self._own.T), margin=1e-7)
        return float((dtbtrs(others, self._pull @ errors, "L")[0] ** 2).sum())

    def of(self, columns: Any) -> np.ndarray:
        """U' columns, for a sparse matrix or an array whose first axis is the rows."""
        if sparse.issparse(columns):
            return _solved(self._factor, (self._pull @ columns).toarray("C"))
        pulled = self._pull @ columns.reshape(len(columns), -1)
        return _solved(self._factor, pulled).reshape(-1, *columns.shape[1:])


def _banded_factor(precision: sparse.csr_array, margin: float = 1e-10) -> np.ndarray:
    entries = sparse.tril(precision, format="coo")
    band = np.zeros(((entries.row - entries.col).max(initial=0) + 1, precision.shape[0]))
    band[entries.row - entries.col, entries.col] = entries.data
    band[0] = band[0] * (1 + margin) + VAGUE
    return cholesky_banded(band, lower=True, check_finite=False)


@compiled(fastmath=True)
def _solved(factor: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """factor^-1 columns, in place. LAPACK's banded solver takes one column at a time."""
    for cell in range(len(columns)):
        line = columns[cell]
        for back in range(1, min(cell + 1, len(factor))):
            value, earlier = factor[back, cell - back], columns[cell - back]
            if abs(value) > 1e-9 * factor[0, cell - back]:
                for k in range(len(line)):
                    line[k] -= value * earlier[k]
        line /= factor[0, cell]
    return columns
