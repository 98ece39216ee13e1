"""Group least angle regression (Yuan and Lin, 2006) on a Gram matrix.

The active groups all have the same norm of correlation with the residual, the *level*. The estimate moves
toward their least-squares fit, which shrinks the level, until another group catches up. That is a block
Cholesky factorisation, G = U'U, which pivots on the group that enters. With z = U^-T A'y, the estimate at
level C is U^-1 (w z), where the block of a group that entered at level C_j has the weight w = 1 - C / C_j.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from estimators.numerics.compiled import compiled

from .scratch import Scratch

# A column depends on the earlier ones when they leave less than this share of its energy.
DEPENDENT = 1e-10
# A group never enters if least squares leaves it less than this share of the largest squared correlation.
EXPLAINED = 1e-18


@dataclass(frozen=True)
class Path:
    """Model k holds the first k groups to enter, and is where the next would enter, or at level 0.

    `coefficients` is (models, groups, width). `entry` is the level at which each group enters: infinite if
    it is required, and its last correlation if it never does. `freedom` counts 1 + w (size - 1) for each
    active group, which is Yuan and Lin's degrees of freedom where the groups are orthogonal.
    """

    coefficients: np.ndarray
    entry: np.ndarray
    freedom: np.ndarray


def group_lar(
    gram: np.ndarray,
    cross: np.ndarray,
    width: int,
    sizes: np.ndarray,
    required: np.ndarray,
    ridge: float,
    max_columns: int,
    scratch: Scratch | None = None,
) -> Path:
    """The path on the first `width` columns of each group, with `ridge` added to the diagonal of the Gram.

    `gram` is (groups, columns, groups, columns) and `cross` (groups, columns). A group's squared
    correlation is divided by its entry of `sizes`. `required` groups are in every model, unshrunk.
    The path ends early rather than take in more than `max_columns` other columns.
    """
    groups = len(cross)
    size = groups * width
    # [U, z], with the groups in the order that they enter
    upper = (scratch or Scratch()).empty("factor", size + 1, size + 1)
    order, levels, first = (
        (~required).argsort(kind="stable"),
        np.zeros(groups + 1),
        np.count_nonzero(required),
    )
    levels[:first] = np.inf
    # The correlations of each group with the path's residual, and with that of least squares.
    current, fitted = cross[:, :width].copy(), cross[:, :width].copy()
    sizes, floor = sizes.astype(float), EXPLAINED * np.vdot(fitted, fitted)

    entered, most = 0, first + max(1, max_columns // width)
    while entered < groups and _next_group(entered, order, levels, current, fitted, sizes, floor, upper):
        if entered >= most:
            break
        start = entered * width
        block = slice(start, start + width)
        np.matmul(upper[:start, block].T, upper[:start, start:-1], out=upper[block, start:-1])
        _enter(entered, order, fitted, gram, float(ridge), upper)
        entered += 1

    weights = np.maximum(1 - levels[first : entered + 1, None] / levels[:entered], 0)
    coefficients = np.zeros((len(weights), groups, width))
    coefficients[:, order[:entered]] = _back_substitute(upper, weights, width)
    entry = np.sqrt((current**2).sum(axis=1) / sizes)
    entry[order[:entered]] = levels[:entered]
    freedom = (weights > 0).sum(axis=1) + weights @ (sizes[order[:entered]] - 1)
    return Path(coefficients, entry, freedom)


def _back_substitute(upper: np.ndarray, weights: np.ndarray, width: int) -> np.ndarray:
    """U^-1 (w z) for each row of weights. One more row, of the identity, saves copying a whole path's U."""
    used = weights.shape[1] * width
    upper[used, used] = 1
    moved = np.zeros((len(weights), used + 1))
    moved[:, :used] = np.repeat(weights, width, axis=1) * upper[:used, -1]
    solved = blas.dtrsm(1.0, upper[: used + 1, : used + 1].T, moved.T, lower=1, trans_a=1, overwrite_b=1)
    return solved.T[:, :used].reshape(*weights.shape, width)


def whiteners(gram: np.ndarray) -> np.ndarray:
    """For each group a triangular T with T' G T = I, but for zero columns where a column is dependent.

    The leading block of T whitens the leading columns of the group, so one T serves every ARX order.
    """
    groups, width = gram.shape[:2]
    result = np.empty((groups, width, width))
    for group in range(groups):
        own = gram[group, :, group]
        panel = np.hstack([own, np.eye(width)])
        _eliminate(panel, 0, DEPENDENT * own.diagonal())
        result[group] = panel[:, width:].T
    return result


@compiled(fastmath=True)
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


@compiled()
def _next_group(
    entered: int,
    order: np.ndarray,
    levels: np.ndarray,
    current: np.ndarray,
    fitted: np.ndarray,
    sizes: np.ndarray,
    floor: float,
    upper: np.ndarray,
) -> bool:
    """Move to the level at which a group catches up, and put it next in `order`. False if none can."""
    if levels[entered] == np.inf:
        return True
    width, level = current.shape[1], levels[entered - 1] if entered else np.inf
    best = entered
    for place in range(entered, len(order)):
        group, cc, cf, ff = order[place], 0.0, 0.0, 0.0
        for k in range(width):
            c, f = current[group, k], fitted[group, k]
            cc, cf, ff = cc + c * c, cf + c * f, ff + f * f
        if ff <= floor:
            continue
        if level == np.inf:
            meets = np.sqrt(ff / sizes[group])
        else:  # The positive root s of |c + s f|^2 = size * level^2 is at level / (1 + s).
            slack = max(sizes[group] * level * level - cc, 0.0)
            meets = level * ff / (ff - cf + np.sqrt(cf * cf + ff * slack))
        if meets > levels[entered]:
            levels[entered], best = meets, place
    if levels[entered] == 0:
        return False

    kept = levels[entered] / level
    for group in order[entered:]:
        for k in range(width):
            current[group, k] = kept * current[group, k] + (1 - kept) * fitted[group, k]
    order[entered], order[best] = order[best], order[entered]
    for row in range(entered * width):
        here, there = upper[row, entered * width :], upper[row, best * width :]
        for k in range(width):
            here[k], there[k] = there[k], here[k]
    return True


@compiled()
def _enter(
    entered: int, order: np.ndarray, fitted: np.ndarray, gram: np.ndarray, ridge: float, upper: np.ndarray
) -> None:
    """Finish the group's rows of [U, z], which hold the product of the rows above, and update `fitted`."""
    group, width = order[entered], fitted.shape[1]
    start, floors = entered * width, np.empty(width)
    for k in range(width):
        for place in range(entered, len(order)):
            line, products = upper[start + k, place * width :], gram[group, k, order[place]]
            for column in range(width):
                line[column] = products[column] - line[column]
        upper[start + k, start + k] += ridge
        upper[start + k, -1] = fitted[group, k]
        floors[k] = DEPENDENT * gram[group, k, group, k]
    _eliminate(upper, start, floors)
    for row in range(start, start + width):
        z = upper[row, -1]
        for place in range(entered + 1, len(order)):
            line, left = upper[row, place * width :], fitted[order[place]]
            for column in range(width):
                left[column] -= z * line[column]
