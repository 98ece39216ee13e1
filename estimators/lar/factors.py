"""The block Cholesky factor of a group LAR path, G + ridge I = U'U with z = U^-T A'y, a group at a time."""

from typing import Protocol

import numpy as np
from scipy.linalg import blas

from estimators.numerics.compiled import IN_PLACE, compiled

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
    for row in range(start, start + len(floors)):
        line = upper[row, row:]
        odd = start + (row - start) % 4
        for earlier in range(odd, row, 4):  # Four rows at a time keep the sum in registers.
            p, q = upper[earlier, row:], upper[earlier + 1, row:]
            r, s = upper[earlier + 2, row:], upper[earlier + 3, row:]
            a, b, c, d = p[0], q[0], r[0], s[0]
            for column in range(len(line)):
                line[column] -= a * p[column] + b * q[column] + c * r[column] + d * s[column]
        for earlier in range(start, odd):
            above = upper[earlier, row:]
            weight = above[0]
            for column in range(len(line)):
                line[column] -= weight * above[column]
        scale = 1 / np.sqrt(line[0]) if line[0] > floors[row - start] else 0.0
        for column in range(len(line)):
            line[column] *= scale
        if scale == 0:
            line[0] = 1.0


@compiled(**IN_PLACE)
def _swap(upper: np.ndarray, start: int, other: int, width: int) -> None:
    """Two blocks of columns, in the rows above `start`."""
    for row in range(start):
        here, there = upper[row, start:], upper[row, other:]
        for k in range(width):
            here[k], there[k] = there[k], here[k]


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
            line, products = upper[start + k, place * width :], gram[group, k, order[place]]
            for column in range(width):
                line[column] = products[column] - line[column]
        upper[start + k, start + k] += ridge
        upper[start + k, -1] = fitted[group, k]
        floors[k] = DEPENDENT * gram[group, k, group, k]


@compiled(**IN_PLACE)
def _update_waiting(entered: int, order: np.ndarray, fitted: np.ndarray, upper: np.ndarray) -> None:
    width = fitted.shape[1]
    for row in range(entered * width, (entered + 1) * width):
        z = upper[row, -1]
        for place in range(entered + 1, len(order)):
            line, left = upper[row, place * width :], fitted[order[place]]
            for column in range(width):
                left[column] -= z * line[column]
