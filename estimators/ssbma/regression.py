"""One target's regression on the lagged signals and the unmeasured sources, in the metric of its rows."""

from collections.abc import Sequence

import numpy as np

from .cells.lagged import JITTER
from .cells.unknown import Loss
from .cells.view import View
from .links.products import Products
from .sources.source import Contest, Key, Source

PROBES = 4


class Regression:
    """`early` are weights for the rows whose window is not whole, which otherwise do not count.

    A free constant and the unknown cells are integrated out of `contest.bare`.
    """

    def __init__(
        self, view: View, target: int, lags: int, sources: Sequence[Source], early: np.ndarray | None = None
    ) -> None:
        self.view, self.target, self.lags = view, target, lags
        base, signal = view.lagged(target, lags), view.filled[:, target]
        weights = base.weights * view.trust[:, target]
        loss = view.unknown and view.unknown.loss(target, weights)
        rows = float(np.count_nonzero(weights))
        if early is not None:
            weights, rows = weights + early * view.weights[:, target], rows + early.sum()
        self.weights = weights

        # The last column is the target.
        columns = np.column_stack([np.ones(len(signal)), *(source.columns for source in sources), signal])
        if view.unknown and loss:
            columns[:, -1] += view.unknown.effects[:, target]
        lagged, gram = (
            np.concatenate(
                [
                    *(
                        base.against(s.columns)
                        if s.kind in ("hidden driver", "sensor noise")
                        else base.kept(s.key, s.columns)
                        for s in sources
                    ),
                    base.present[target : target + 1],
                ]
            ),
            columns.T * weights @ columns,
        )
        lagged = np.concatenate([base.kept(None, columns[:, :1]), lagged])
        if view.unknown and loss:
            lagged[-1] += base.against(view.unknown.effects[:, target, None])[0]
        changed = np.flatnonzero(weights != base.weights)
        extra, signs, beside = (
            view.windows(changed, lags),
            (weights - base.weights)[changed],
            columns[changed],
        )
        if view.unknown and loss:
            # The cells' means already account for the target's errors, so only its fitted part loses.
            columns[:, -1] -= view.unknown.errors[:, target]
            lost = loss.of(view.all_windows(lags))
            extra, beside = np.concatenate([extra, lost]), np.vstack([beside, loss.of(columns)])
            signs = np.append(signs, -np.ones(len(lost)))
            gram -= beside[len(changed) :].T @ beside[len(changed) :]
            rows, gram[-1, -1] = _rows_left(view.unknown.errors[:, target], weights, loss, rows, gram[-1, -1])
        lagged += np.tensordot(beside.T * signs, extra, 1)

        # Unknown cells may take all that the rows hold, and leave only rounding error.
        count = max(gram[0, 0], 1e-6 * weights.sum(), 1e-300)
        self._means, self._lagged_means = gram[0] / count, lagged[0] / count
        extra, signs = np.concatenate([extra, lagged[:1]]), np.append(signs, -1 / count)
        lagged, gram = lagged - self._means[:, None, None] * lagged[0], gram - np.outer(self._means, gram[0])
        energy, rows = max(gram[-1, -1], 0.0) + JITTER * len(signal), max(rows - 1, 1.0)
        bare = Products(base, extra, signs, lagged[-1], energy, rows, target)
        self.contest = Contest(bare, sources, lagged[1:-1], gram[1:-1, 1:-1], gram[-1, 1:-1])

    def constant(self, taps: np.ndarray, coefficients: dict[Key, np.ndarray]) -> float:
        known = self.contest.spread(coefficients)
        return float(self._means[-1] - (self._lagged_means * taps).sum() - self._means[1:-1] @ known)


def _rows_left(
    errors: np.ndarray, weights: np.ndarray, loss: Loss, rows: float, energy: float
) -> tuple[float, float]:
    """The trace of the metric, by random signs; and a few rows of plain noise as a margin for its error."""
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (len(weights), PROBES))
    lost = (loss.of(signs / np.sqrt(np.where(weights > 0, weights, np.inf))[:, None]) ** 2).sum() / PROBES
    margin = 3 * np.sqrt(lost)
    noise = errors**2 @ weights / max(rows - lost, 1.0)
    return rows - lost + margin, energy + margin * noise
