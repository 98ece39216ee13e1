"""A worked example of a generator: the output mixes the first two of several white inputs."""

from dataclasses import dataclass

import numpy as np

from generators import Draw


@dataclass(frozen=True)
class Mixer:
    n_samples: int = 200
    n_inputs: int = 5
    noise: float = 0.3

    def draw(self, rng: np.random.Generator) -> Draw:
        taps = np.zeros((self.n_inputs + 1, 2))
        taps[:2, 1] = rng.uniform(0.5, 1, 2)

        def record(rows: int) -> tuple[np.ndarray, np.ndarray]:
            inputs = rng.standard_normal((rows + 1, self.n_inputs))
            innovations = self.noise * rng.standard_normal(rows)
            return np.column_stack([inputs[1:], inputs[:-1] @ taps[:-1, 1] + innovations]), innovations

        test, innovations = record(500)
        fit, _ = record(self.n_samples)
        return Draw(
            fit, test, support=taps.any(axis=1), impulse_responses=taps, innovations=innovations, warmup=20
        )
