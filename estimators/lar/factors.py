"""The block Cholesky factor of a group LAR path, G + ridge I = U'U with z = U^-T A'y, a group at a time."""

from typing import Protocol

import numpy as np
from scipy.linalg import blas

from estimators.numerics.compiled import IN_PLACE, compiled, index

from .scratch import Scratch

# A column depends on the earlier ones when they leave less than this share of its energy.
DEPENDENT = 1e-10


class Factor(Protocol):
    def enter(self, entered: int, place: int, order: np.ndarray, fitted: np.ndarray) -> None:
        """Take in group `order[entered]`, which has just changed places with `order[place]`.

        `fitted` holds the waiting groups' correlations with the least-squares residual, and is updated.
        """

    def solve(self, weights: np.ndarray) -> np.ndarray:
        """U^-1 (w z) as (models, entered, width), for (models, entered) weights."""


class GramFactor:
    """From a Gram matrix of (groups, columns, groups, columns), on the first `width` columns of each."""

    def __init__(self, gram: np.ndarray, width: int, ridge: float, scratch: Scratch) -> None:
        self._gram, self._width, self._ridge = gram, width, float(ridge)
        size = len(gram) * width
        # [U, z], with the groups in the order that they enter
        self._upper, self._floors = scratch.empty("factor", size + 1, size + 1), np.empty(width)

    def enter(self, entered: int, place: int, order: np.ndarray, fitted: np.ndarray) -> None:
        upper, start = self._upper, entered * self._width
        block = slice(start, start + self._width)
        if start:
            _swap(upper, start, place * self._width, self._width)
        np.matmul(upper[:start, block].T, upper[:start, start:-1], out=upper[block, start:-1])
        _subtract_from_gram(entered, order, fitted, self._gram, self._ridge, upper, self._floors)
        _eliminate(upper, start, self._floors)
        _update_waiting(entered, order, fitted, upper)

    def solve(self, weights: np.ndarray) -> np.ndarray:
        upper, used = self._upper, weights.shape[1] * self._width
        upper[used, used] = 1  # One more row, of the identity, saves copying a whole path's U.
        moved = np.zeros((len(weights), used + 1))
        moved[:, :used] = np.repeat(weights, self._width, axis=1) * upper[:used, -1]
        solved = blas.dtrsm(1.0, upper[: used + 1, : used + 1].T, moved.T, lower=1, trans_a=1, overwrite_b=1)
        return solved.T[:, :used].reshape(*weights.shape, self._width)


class DesignFactor:
    """From A itself, as (width, groups, rows). A step costs the same, however many groups have entered.

    With Q = A U^-1 on the active columns, U's blocks above the diagonal are Q_i' A_j, so they need not be
    kept; and I - QQ' turns a new group into what the active ones leave of it.
    """

    def __init__(self, columns: np.ndarray, ridge: float) -> None:
        self._columns, self._ridge = columns, ridge * np.eye(len(columns))
        self._leaves = np.eye(columns.shape[2], order="F")  # I - QQ', in its upper triangle
        self._panels: list[tuple[np.ndarray, np.ndarray]] = []

    def enter(self, entered: int, place: int, order: np.ndarray, fitted: np.ndarray) -> None:
        width, groups, rows = self._columns.shape
        own = np.ascontiguousarray(self._columns[:, order[entered]])
        left = blas.dsymm(1.0, self._leaves, own.T).T
        panel = np.hstack([left @ own.T + self._ridge, fitted[order[entered], :, None], left])
        _eliminate(panel, 0, DEPENDENT * np.vecdot(own, own))  # into [U_jj, z_j, Q_j']
        z, directions = panel[:, width], panel[:, width + 1 :]
        self._leaves = blas.dsyrk(-1.0, directions.T, 1.0, self._leaves, overwrite_c=1)
        fitted -= (self._columns.reshape(-1, rows) @ (z @ directions)).reshape(width, groups).T
        self._panels.append((own, panel))

    def solve(self, weights: np.ndarray) -> np.ndarray:
        width, _, rows = self._columns.shape
        solved, fits = np.zeros((*weights.shape, width)), np.zeros((len(weights), rows))
        for entered, (own, panel) in reversed(list(enumerate(self._panels))):
            live = slice(np.count_nonzero(weights[:, entered] == 0), None)  # the models that hold the group
            right = np.outer(weights[live, entered], panel[:, width]) - fits[live] @ panel[:, width + 1 :].T
            solved[live, entered] = part = blas.dtrsm(1.0, panel[:, :width], right.T).T
            fits[live] += part @ own
        return solved


def whiteners(own_products: np.ndarray) -> np.ndarray:
    """For each group's G a triangular T with T' G T = I, but for zero columns where a column is dependent.

    The leading block of T whitens the leading columns of the group, so one T serves every ARX order.
    """
    width = own_products.shape[1]
    result = np.empty(own_products.shape)
    for group, own in enumerate(own_products):
        panel = np.hstack([own, np.eye(width)])
        _eliminate(panel, 0, DEPENDENT * own.diagonal())
        result[group] = panel[:, width:].T
    return result


@compiled(fastmath=True, **IN_PLACE)
def _eliminate(upper: np.ndarray, start: int, floors: np.ndarray) -> None:
    """Cholesky on the rows from `start`, one for each floor. A dependent column gets a unit row."""
    end = index(upper.shape[1])
    for row in range(start, start + len(floors)):
        i, odd = index(row), start + ((row - start) & 3)
        for earlier in range(odd, row, 4):  # Four rows at a time keep the sum in registers.
            p, q, r, s = index(earlier), index(earlier + 1), index(earlier + 2), index(earlier + 3)
            a, b, c, d = upper[p, i], upper[q, i], upper[r, i], upper[s, i]
            for j in range(i, end):
                upper[i, j] -= a * upper[p, j] + b * upper[q, j] + c * upper[r, j] + d * upper[s, j]
        for above in range(index(start), index(odd)):
            a = upper[above, i]
            for j in range(i, end):
                upper[i, j] -= a * upper[above, j]
        scale = upper[i, i] ** -0.5 if upper[i, i] > floors[row - start] else 0.0
        for j in range(i, end):
            upper[i, j] *= scale
        if scale == 0:
            upper[i, i] = 1.0


@compiled(**IN_PLACE)
def _swap(upper: np.ndarray, start: int, other: int, width: int) -> None:
    """Two blocks of columns, in the rows above `start`."""
    for row in range(start):
        for k in range(width):
            here, there = index(start + k), index(other + k)
            upper[row, here], upper[row, there] = upper[row, there], upper[row, here]


@compiled(**IN_PLACE)
def _subtract_from_gram(
    entered: int,
    order: np.ndarray,
    fitted: np.ndarray,
    gram: np.ndarray,
    ridge: float,
    upper: np.ndarray,
    floors: np.ndarray,
) -> None:
    """The group's rows of [U, z] hold the product of the rows above. Make them ready for `_eliminate`."""
    group, width = order[entered], fitted.shape[1]
    start = entered * width
    for k in range(width):
        for place in range(entered, len(order)):
            row, first, other = index(start + k), index(place * width), order[place]
            for j in range(index(width)):
                upper[row, first + j] = gram[group, k, other, j] - upper[row, first + j]
        upper[start + k, start + k] += ridge
        upper[start + k, -1] = fitted[group, k]
        floors[k] = DEPENDENT * gram[group, k, group, k]


@compiled(**IN_PLACE)
def _update_waiting(entered: int, order: np.ndarray, fitted: np.ndarray, upper: np.ndarray) -> None:
    width = fitted.shape[1]
    for row in range(entered * width, (entered + 1) * width):
        z = upper[row, -1]
        for place in range(entered + 1, len(order)):
            first, group = index(place * width), order[place]
            for j in range(index(width)):
                fitted[group, j] -= z * upper[row, first + j]
