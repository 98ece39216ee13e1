"""Linear systems in innovations form: x' = Ax + Bu + Ke, y = Cx + e."""

from dataclasses import dataclass

import numpy as np

from generators.systems.compiled import compiled


@dataclass(frozen=True)
class InnovationsForm:
    A: np.ndarray
    B: np.ndarray
    K: np.ndarray
    C: np.ndarray

    @property
    def predictor_matrix(self) -> np.ndarray:
        return self.A - self.K @ self.C

    def simulate(self, inputs: np.ndarray, innovations: np.ndarray) -> np.ndarray:
        """Outputs (time, outputs), from rest."""
        return states(self.A, inputs @ self.B.T + innovations @ self.K.T) @ self.C.T + innovations

    def predictor(self, lags: int) -> np.ndarray:
        """One-step responses C (A - KC)^(k - 1) [B K], as [output, inputs then outputs, lag k]."""
        transposed, gains = self.predictor_matrix.T, np.hstack([self.B, self.K])
        impulse = np.eye(lags + 1, 1)
        return np.array([(states(transposed, impulse * row) @ gains).T for row in self.C])


def spectral_radius(matrix: np.ndarray) -> float:
    return float(np.abs(np.linalg.eigvals(matrix)).max(initial=0.0))


def states(transition: np.ndarray, drive: np.ndarray) -> np.ndarray:
    """x(t + 1) = transition x(t) + drive(t) from x(0) = 0, as (time, states)."""
    result = np.zeros(drive.shape)
    result[1:] = drive[:-1]
    _propagate(np.ascontiguousarray(transition.T, dtype=float), result)
    return result


@compiled
def _propagate(columns: np.ndarray, x: np.ndarray) -> None:
    for t in range(1, x.shape[0]):
        for j in range(x.shape[1]):
            previous = x[t - 1, j]
            for i in range(x.shape[1]):
                x[t, i] += columns[j, i] * previous
