"""One target's regression on the lagged signals and the unmeasured sources, in the metric of its rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from .cells.lagged import JITTER, Lagged
from .cells.unknown import Loss
from .cells.view import View
from .links.kernel import Links
from .links.products import Products
from .sources.source import Contest, Key, Source, dense

PROBES = 4
DAMPING, DAMPING_IF_SPARSE = 0.02, 0.1
"""This share of what the unknown cells would tell is left in the metric. That moves no solution, and keeps
the steps towards it from overshooting where the cells take all that some rows hold."""


class Regression:
    """On the lags of `signals`, which include the target. The products number them by their place there.

    `early` are weights for the rows whose window is not whole, which otherwise do not count.

    A free constant and the unknown cells are integrated out of `contest.bare`. The columns beside the
    lagged signals are the constant, the sources that all targets share, this target's own, and the target.
    """

    def __init__(
        self,
        view: View,
        target: int,
        lags: int,
        signals: np.ndarray,
        sources: Sequence[Source],
        early: np.ndarray | None = None,
    ) -> None:
        self.view, self.target, self.lags, self.signals = view, target, lags, signals
        self.places = {signal: place for place, signal in enumerate(signals.tolist())}
        base, unknown = view.lagged(target, lags, signals), view.unknown
        weights = base.weights * view.trust[:, target]
        loss, rows = unknown and unknown.loss(target, weights), float(np.count_nonzero(weights))
        if early is not None:
            weights, rows = weights + early * view.weights[:, target], rows + early.sum()
        self.weights = weights
        self.known_parts: dict[Key, np.ndarray] = {}
        """What adds to each row without being fitted here."""

        sources = [source.among(self.places) for source in sources]
        sources = sorted(sources, key=lambda source: (not source.is_shared, sparse.issparse(source.columns)))
        shared = [source for source in sources if source.is_shared]
        keys = tuple(source.key for source in shared)
        blocks = view.memo.get(keys, lambda: _blocks(shared, len(weights)))
        lagged, gram = base.kept(keys, lambda: _products(base, blocks))
        own = np.column_stack([*(s.columns for s in sources if not s.is_shared), view.filled[:, target]])
        if unknown and loss:
            own[:, -1] += unknown.effects[:, target]
            lagged = np.concatenate([lagged, base.against(own)])
        else:
            lagged = np.concatenate(
                [lagged, base.against(own[:, :-1]), base.present[self.places[target], None]]
            )
        weighted = own * base.weights[:, None]
        between = np.vstack([block.T @ weighted for block in blocks])
        gram = np.block([[gram, between], [between.T, own.T @ weighted]])

        # What sets this target's metric apart comes as extra rows: of the signals, and beside them.
        changed = np.flatnonzero(weights != base.weights)
        kept = 1 - (DAMPING_IF_SPARSE if view.log.is_sparse.any() else DAMPING)
        extra, signs = base.windows.at(changed), (weights - base.weights)[changed]
        beside = np.hstack([dense(block[changed]) for block in (*blocks, own)])
        if unknown and loss:
            # The cells' means already account for the target's errors, so only its fitted part loses.
            own[:, -1] -= unknown.errors[:, target]
            extra = np.concatenate([extra, loss.of(base.windows.all)])
            beside = np.vstack([beside, np.hstack([loss.of(block) for block in (*blocks, own)])])
            signs = np.append(signs, np.full(len(extra) - len(signs), -kept))
            rows, gram[-1, -1] = _rows_left(
                unknown.errors[:, target], weights, loss, kept, rows, gram[-1, -1]
            )
        lagged += (beside.T * signs @ extra.reshape(len(extra), lagged[0].size)).reshape(lagged.shape)
        gram += beside[: len(changed)].T * signs[: len(changed)] @ beside[: len(changed)]
        gram -= kept * (beside[len(changed) :].T @ beside[len(changed) :])

        # Unknown cells may take all that the rows hold, and leave only rounding error.
        count = max(gram[0, 0], 1e-6 * weights.sum(), 1e-300)
        self._means, self._lagged_means = gram[0] / count, lagged[0] / count
        extra, signs = np.concatenate([extra, lagged[:1]]), np.append(signs, -1 / count)
        lagged, gram = lagged - self._means[:, None, None] * lagged[0], gram - np.outer(self._means, gram[0])
        energy, rows = max(gram[-1, -1], 0.0) + JITTER * len(own), max(rows - 1, 1.0)
        bare = Products(base, extra, signs, lagged[-1], energy, rows, self.places[target])
        self.contest = Contest(bare, sources, lagged[1:-1], gram[1:-1, 1:-1], gram[-1, 1:-1])

    def placed(self, links: Links) -> Links:
        """Those that this regression can hold, by their places."""
        return {self.places[s]: k for s, k in links.items() if s in self.places and k.onset <= self.lags}

    def constant(self, taps: np.ndarray, coefficients: dict[Key, np.ndarray]) -> float:
        known = self.contest.spread(coefficients)
        return float(self._means[-1] - (self._lagged_means * taps).sum() - self._means[1:-1] @ known)


def _blocks(sources: list[Source], rows: int) -> list[Any]:
    """The constant with the dense columns; and the sparse ones, if there are any."""
    full, thin = (
        [s.columns for s in sources if sparse.issparse(s.columns) == kind] for kind in (False, True)
    )
    return [np.column_stack([np.ones(rows), *full]), *([sparse.hstack(thin, "csr")] if thin else [])]


def _products(base: Lagged, blocks: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """With the lagged signals, and with each other."""
    roots = np.sqrt(base.weights)
    full = blocks[0] * roots[:, None]
    gram = full.T @ full
    if len(blocks) > 1:
        thin = sparse.diags_array(roots) @ blocks[1]
        between = thin.T @ full
        gram = np.block([[gram, between.T], [between, dense(thin.T @ thin)]])
    return np.concatenate([base.against(block) for block in blocks]), gram


def _rows_left(
    errors: np.ndarray, weights: np.ndarray, loss: Loss, kept: float, rows: float, energy: float
) -> tuple[float, float]:
    """The trace of the metric, by random signs; and rows of plain noise as a margin.

    The margin covers the trace's error, and a gain in other equations that could exceed this one's errors.
    """
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (len(weights), PROBES))
    lost = (loss.of(signs / np.sqrt(np.where(weights > 0, weights, np.inf))[:, None]) ** 2).sum() / PROBES
    noise = errors**2 @ weights / max(rows - lost, 1.0) + 1e-300
    margin = max(3 * np.sqrt(lost), min(loss.at_stake(errors, kept) / noise - (rows - lost) / 4, rows))
    return rows - lost + margin, energy + margin * noise
