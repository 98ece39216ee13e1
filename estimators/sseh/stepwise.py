"""Steps ii and ii' of SSEH: the change in J when one link is added or removed, by block elimination."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from .evidence import Evidence, diagonal_blocks

# With xi = 1 / lambda, a link that is kept costs xi * lambda.
LINK_COST = 1.0


class _Elimination:
    """The diagonal blocks and right-hand side of a positive definite system, as blocks are eliminated.

    On (M, c) eliminating a block adds its link to the model. On (M^-1, M^-1 c) it removes it.
    """

    def __init__(
        self, blocks: np.ndarray, block_row: Callable[[int], np.ndarray], vector: np.ndarray
    ) -> None:
        self._blocks, self._block_row, self._rank = blocks, block_row, blocks.shape[1]
        self._vector = vector.reshape(-1, self._rank).copy()
        self._factor, self._rows = np.empty((self._rank, vector.size)), 0

    def terms(self, source: int) -> tuple[float, float]:
        """Half the log determinant and half the quadratic form of one block."""
        whiten = self._whitener(source)
        whitened = whiten @ self._vector[source]
        return -np.log(whiten.diagonal()).sum(), 0.5 * whitened @ whitened

    def eliminate(self, source: int) -> None:
        span = slice(source * self._rank, (source + 1) * self._rank)
        whiten, done = self._whitener(source), self._factor[: self._rows]
        panel = whiten @ (self._block_row(source) - done[:, span].T @ done)
        if self._rows == len(self._factor):
            self._factor = np.vstack([done, np.empty_like(done)])
        self._factor[self._rows : self._rows + self._rank] = panel
        self._rows += self._rank
        self._vector -= (whiten @ self._vector[source] @ panel).reshape(-1, self._rank)
        pieces = panel.reshape(self._rank, -1, self._rank)
        self._blocks -= pieces.transpose(1, 2, 0) @ pieces.transpose(1, 0, 2)

    def _whitener(self, source: int) -> np.ndarray:
        return lapack.dtrtri(lapack.dpotrf(self._blocks[source], lower=1, clean=1)[0], lower=1)[0]


class _Adding(_Elimination):
    def __init__(self, evidence: Evidence, present: np.ndarray) -> None:
        super().__init__(evidence.own_blocks(), evidence.block_row, evidence.vector)
        for source in np.flatnonzero(present).tolist():
            self.eliminate(source)

    def worth(self, source: int) -> float:
        log_determinant, fit = self.terms(source)
        return fit - log_determinant


class _Removing(_Elimination):
    def __init__(self, evidence: Evidence) -> None:
        blocks = diagonal_blocks(evidence.covariance, evidence.rank)
        rows = evidence.covariance.reshape(len(blocks), evidence.rank, -1)
        super().__init__(blocks, rows.__getitem__, evidence.mean)

    def worth(self, source: int) -> float:
        return sum(self.terms(source))


def backward(evidence: Evidence, required: np.ndarray) -> np.ndarray:
    """Step ii: visit the links in turn, and remove each whose removal does not raise J."""
    kept, model = np.ones_like(required), _Removing(evidence)
    for source in np.flatnonzero(~required).tolist():
        if model.worth(source) <= LINK_COST:
            kept[source] = False
            model.eliminate(source)
    return kept


def forward(evidence: Evidence, required: np.ndarray) -> np.ndarray:
    """Step ii': add the link that lowers J most, for as long as one does."""
    kept, model = required.copy(), _Adding(evidence, required)
    while not kept.all():
        worth, best = max((model.worth(source), -source) for source in np.flatnonzero(~kept).tolist())
        if worth <= LINK_COST:
            break
        kept[-best] = True
        model.eliminate(-best)
    return kept


def worth_of_present(evidence: Evidence) -> np.ndarray:
    """The log Bayes factor of each link of a model, given all its others."""
    model = _Removing(evidence)
    return np.array([model.worth(source) for source in range(len(evidence.scales))])


def worth_of_absent(evidence: Evidence, present: np.ndarray) -> np.ndarray:
    """The log Bayes factor of each link that is not `present`, given those that are."""
    model = _Adding(evidence, present)
    return np.array([model.worth(source) for source in np.flatnonzero(~present).tolist()])
