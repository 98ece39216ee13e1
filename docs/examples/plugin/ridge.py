"""A worked example of an estimator: ARX by ridge regression, with weak links dropped."""

from dataclasses import dataclass

import numpy as np

from estimators import Model


@dataclass(frozen=True)
class Ridge:
    lags: int = 10
    penalty: float = 1.0
    cut: float = 0.1

    def fit(self, data: np.ndarray, target: int) -> Model:
        means = data.mean(axis=0)
        centred = data - means
        past = np.stack([centred[self.lags - k : -k] for k in range(1, self.lags + 1)], axis=2)
        A, y = past.reshape(len(past), -1), centred[self.lags :, target]
        taps = np.linalg.solve(A.T @ A + self.penalty * np.eye(A.shape[1]), A.T @ y).reshape(-1, self.lags)
        sizes = np.linalg.norm(taps, axis=1)
        taps[sizes < self.cut * sizes.max()] = 0
        return Model(np.pad(taps, [(0, 0), (1, 0)]), target, means, scores=sizes)  # column 0 is lag 0
