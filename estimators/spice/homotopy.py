"""The square-root lasso by following the lasso's path: slower than descent, but exact at any rank."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtrs

INTERPOLATED = 1e-13
"""A residual sum of squares under this share of the target's is rounding."""
DEPENDENT = 1e-11
"""A column with less than this share of its energy outside the active ones adds nothing to them."""


class Segment:
    """The lasso solutions with given nonzero taps and signs: x = fit - sigma * slope at thresholds sigma * w.

    Along it RSS = RSS_fit + sigma^2 * (w s)' slope. The square-root lasso's optimum is where sigma^2 = RSS,
    and `root` is that sigma.
    """

    def __init__(self, factor: np.ndarray, cross: np.ndarray, pull: np.ndarray, energy: float) -> None:
        self.fit, self.slope = dpotrs(factor, np.array([cross, pull]).T, lower=True)[0].T
        least, room = energy - cross @ self.fit, 1 - pull @ self.slope
        self.interpolates = least <= INTERPOLATED * energy
        self.root = 0.0 if self.interpolates else float(np.sqrt(least / room)) if room > 0 else np.inf

    def at(self, sigma: float) -> np.ndarray:
        return self.fit - sigma * self.slope


class ActiveSet:
    """The nonzero taps, with their signs, their rows of the Gram matrix and its Cholesky factor on them."""

    def __init__(self, gram: np.ndarray) -> None:
        self.gram = gram
        self.columns: list[int] = []
        self.signs: list[float] = []
        self.rows = np.empty((16, len(gram)))
        self.factor = np.zeros((0, 0))

    def add(self, column: int, sign: float) -> bool:
        size, energy = len(self.columns), self.gram[column, column]
        inside = dtrtrs(self.factor, self.rows[:size, column], lower=True)[0] if size else np.zeros(0)
        outside = energy - inside @ inside
        if outside <= DEPENDENT * energy:
            return False
        factor = np.zeros((size + 1, size + 1), order="F")
        factor[:size, :size], factor[size, :size], factor[size, size] = self.factor, inside, np.sqrt(outside)
        if size == len(self.rows):
            self.rows = np.vstack([self.rows, np.empty_like(self.rows)])
        self.factor, self.rows[size] = factor, self.gram[column]
        self.columns.append(column)
        self.signs.append(sign)
        return True

    def remove(self, position: int) -> None:
        del self.columns[position], self.signs[position]
        size = len(self.columns)
        self.rows[position:size] = self.rows[position + 1 : size + 1]
        self.factor = dpotrf(self.rows[:size, self.columns], lower=True)[0]


def follow_path(gram: np.ndarray, target: int, weights: np.ndarray, most: float = np.inf) -> np.ndarray:
    """Lower sigma from where the first tap enters until it meets the residual norm. See `sqrt_lasso`."""
    cross, energy, x = gram[target], gram[target, target], np.zeros(len(gram))
    first = int((np.abs(cross) / weights).argmax())
    sigma = abs(cross[first]) / weights[first]
    if sigma**2 <= energy:
        return x
    active, floor = ActiveSet(gram), 1e-10 * sigma
    active.add(first, np.sign(cross[first]))
    waiting, dependent = np.isfinite(weights), np.zeros(len(gram), bool)
    waiting[first] = False
    for _ in range(100 + 50 * len(gram)):
        columns, signs = np.array(active.columns), np.array(active.signs)
        segment = Segment(active.factor, cross[columns], weights[columns] * signs, energy)
        # Correlations with the residual are base + sigma * drift; a tap joins when its own reaches sigma * w.
        explained, drift = np.array([segment.fit, segment.slope]) @ active.rows[: len(columns)]
        base = cross - explained
        slack = weights - np.sign(base) * drift
        may_join = waiting & ~dependent & (slack > 1e-9 * weights) & (not segment.interpolates)
        joins = np.divide(np.abs(base), slack, out=np.zeros(len(gram)), where=may_join)
        shrinking = segment.slope * signs < 0
        leaves = np.divide(segment.fit, segment.slope, out=np.zeros(len(columns)), where=shrinking)
        joiner, leaver = int(joins.argmax()), int(leaves.argmax())
        event = min(max(joins[joiner], leaves[leaver]), sigma)
        ended, full = event <= max(segment.root, floor), len(columns) >= most
        if ended or (full and leaves[leaver] <= joins[joiner]):
            taps = segment.at(min(segment.root, sigma) if ended else event)
            x[columns] = taps * (taps * signs * weights[columns] > 1e-12 * np.sqrt(energy))
            return x
        if leaves[leaver] > joins[joiner]:
            active.remove(leaver)
            sigma, waiting[columns[leaver]], dependent[:] = event, True, False
        elif active.add(joiner, np.sign(base[joiner])):
            sigma, waiting[joiner] = event, False
        else:
            dependent[joiner] = True
    raise np.linalg.LinAlgError("the lasso path does not end; some signals are nearly exact copies")
