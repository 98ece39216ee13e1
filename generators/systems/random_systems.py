"""The distribution of MATLAB's `drmodel` and `drss`, drawn many systems at a time.

Systems are kept in modal coordinates. There A is block diagonal and a row of poles describes it:
A[i, i] = Re p_i, and A[i, partner of i] = Im p_i for the neighbours (0, 1), (2, 3), ...
"""

from dataclasses import dataclass

import numpy as np

from generators.synthetic.checks import check_between


@dataclass(frozen=True, kw_only=True)
class RandomSystems:
    repeated_share: float = 0.05
    """Chance that a pole is counted towards the repeated real pairs."""
    complex_share: float = 0.5
    """Chance that one of the others is counted towards the complex pairs."""
    kept_share: float = 0.75
    """Chance that an entry of B or C is not zero."""

    def check_shares(self) -> None:
        check_between(self, 0, 1, "repeated_share", "complex_share")
        check_between(self, 0.01, 1, "kept_share")

    def poles(self, rng: np.random.Generator, count: int, order: int) -> np.ndarray:
        """(count, order): complex pairs, then repeated real pairs, then single real poles."""
        repeated = rng.binomial(order, self.repeated_share, (count, 1)) // 2
        oscillating = rng.binomial(order - 2 * repeated, self.complex_share) // 2
        poles = rng.uniform(-1, 1, (count, order)).astype(complex)
        pair = np.arange(order // 2)
        first, second = poles[:, : 2 * len(pair) : 2], poles[:, 1::2]
        is_complex = pair < oscillating
        moduli = np.abs(first[is_complex])
        first[is_complex] = moduli * np.exp(1j * rng.uniform(0, np.pi, len(moduli)))
        np.copyto(second, first.conj(), where=pair < oscillating + repeated)
        return poles

    def thinned(self, rng: np.random.Generator, vectors: np.ndarray) -> np.ndarray:
        """Zero some entries of each row; a row that would lose them all stays whole."""
        kept = rng.random(vectors.shape) < self.kept_share
        return vectors * (kept | ~kept.any(axis=1, keepdims=True))


def orthogonal_bases(rng: np.random.Generator, count: int, order: int) -> np.ndarray:
    """`orth(rand(order))`, `count` times. T takes a system's B and C' to modal coordinates."""
    return np.linalg.svd(rng.random((count, order, order))).U


def partners(order: int) -> np.ndarray:
    """Each state's neighbour; the last of an odd number is its own."""
    return np.minimum(np.arange(order) ^ 1, order - 1)


def modal_matrix(poles: np.ndarray) -> np.ndarray:
    return np.diag(poles.real) + np.diag(poles.imag)[:, partners(len(poles))]
