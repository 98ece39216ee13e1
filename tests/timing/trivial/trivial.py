"""Tasks that cost next to nothing, or a fixed amount of work, so that the harness itself is what is timed."""

from dataclasses import dataclass

import numpy as np

from estimators import Model
from generators import Draw


@dataclass(frozen=True)
class Noise:
    n_samples: int

    def draw(self, rng: np.random.Generator) -> Draw:
        return Draw(rng.standard_normal((self.n_samples, 2)), rng.standard_normal((100, 2)))


@dataclass(frozen=True)
class Mean:
    work: int = 0
    variant: int = 0
    """Makes several estimators of one."""

    def fit(self, data: np.ndarray, target: int) -> Model:
        sum(range(self.work))
        return Model(np.zeros((2, 2)), target, data.mean(axis=0))
