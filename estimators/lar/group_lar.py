"""Group least angle regression (Yuan and Lin, 2006).

The active groups all have the same norm of correlation with the residual, the *level*. The estimate moves
toward their least-squares fit, which shrinks the level, until another group catches up. That is a block
Cholesky factorisation, G = U'U, which pivots on the group that enters. With z = U^-T A'y, the estimate at
level C is U^-1 (w z), where the block of a group that entered at level C_j has the weight w = 1 - C / C_j.
"""

from dataclasses import dataclass

import numpy as np

from estimators.numerics.compiled import IN_PLACE, compiled

from .factors import Factor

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
    factor: Factor, cross: np.ndarray, sizes: np.ndarray, required: np.ndarray, max_columns: int
) -> Path:
    """The path from a fresh `factor` and the (groups, width) correlations `cross`.

    A group's squared correlation is divided by its entry of `sizes`. `required` groups are in every model,
    unshrunk. The path ends early rather than take in more than `max_columns` other columns.
    """
    groups, width = cross.shape
    order, levels, first = (
        (~required).argsort(kind="stable"),
        np.zeros(groups + 1),
        np.count_nonzero(required),
    )
    levels[:first] = np.inf
    # The correlations of each group with the path's residual, and with that of least squares.
    current, fitted = cross.copy(), cross.copy()
    sizes, floor = sizes.astype(float), EXPLAINED * np.vdot(fitted, fitted)

    entered, most = 0, first + max(1, max_columns // width)
    while entered < groups:
        place = _next_group(entered, order, levels, current, fitted, sizes, floor)
        if place < 0 or entered >= most:
            break
        factor.enter(entered, place, order, fitted)
        entered += 1

    weights = np.maximum(1 - levels[first : entered + 1, None] / levels[:entered], 0)
    coefficients = np.zeros((len(weights), groups, width))
    coefficients[:, order[:entered]] = factor.solve(weights)
    entry = np.sqrt((current**2).sum(axis=1) / sizes)
    entry[order[:entered]] = levels[:entered]
    freedom = (weights > 0).sum(axis=1) + weights @ (sizes[order[:entered]] - 1)
    return Path(coefficients, entry, freedom)


@compiled(**IN_PLACE)
def _next_group(
    entered: int,
    order: np.ndarray,
    levels: np.ndarray,
    current: np.ndarray,
    fitted: np.ndarray,
    sizes: np.ndarray,
    floor: float,
) -> int:
    """Move to the level at which a group catches up, and put it next in `order`. Its old place, or -1."""
    if levels[entered] == np.inf:
        return entered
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
        return -1

    kept = levels[entered] / level
    for place in range(entered, len(order)):
        group = order[place]
        for k in range(width):
            current[group, k] = kept * current[group, k] + (1 - kept) * fitted[group, k]
    order[entered], order[best] = order[best], order[entered]
    return best
