"""Networks whose nodes are also driven by signals that nobody measures."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_discrete_are

from generators.draw import Draw
from generators.synthetic.checks import check_between, check_ordered
from generators.synthetic.networks import RandomNetwork
from generators.synthetic.simulated import Disturb
from generators.systems.state_space import states


@dataclass(frozen=True, kw_only=True)
class CommonDriverNetwork(RandomNetwork):
    """w = G w + H (e + L f), with hidden first-order signals f of unit variance.

    The true links are those of G. The best predictor also uses every other driven node, to estimate f,
    so no true responses are given. The innovations are that predictor's, from the Kalman filter.
    """

    n_hidden: int = 2
    """Number of hidden signals."""
    driven_share: float = 0.75
    """Chance that a hidden signal drives a given node."""
    min_loading: float = 0.5
    max_loading: float = 1.0
    """Size of an entry of L; its sign is random."""
    max_hidden_delay: int = 2
    """A hidden signal reaches each node after 0 to this many samples."""
    min_hidden_pole: float = 0.5
    max_hidden_pole: float = 0.9
    """Range of the hidden signals' poles."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between(self, 1, 20, "n_hidden", whole=True)
        check_between(self, 0, 20, "max_hidden_delay", whole=True)
        check_between(self, 0, 1, "driven_share")
        check_between(self, 0, math.inf, "min_loading", "max_loading")
        check_between(self, -0.999, 0.999, "min_hidden_pole", "max_hidden_pole")
        check_ordered(self, "min_loading", "max_loading")
        check_ordered(self, "min_hidden_pole", "max_hidden_pole")

    def draw(self, rng: np.random.Generator, disturb: Disturb | None = None) -> Draw:
        """One run, which depends on `rng` alone. `disturb` is how `Faulty` reaches into the simulation."""
        network, deviations = self.system(rng)
        A, B, C = self._drivers(rng)

        def disturbance(rows: int) -> np.ndarray:
            white = rng.standard_normal((self.burn_in + rows, self.n_hidden + self.n_nodes))
            return states(A, white[:, : self.n_hidden] @ B.T) @ C.T + deviations * white[:, self.n_hidden :]

        tested, fitted = disturbance(self.warmup + self.n_test), disturbance(self.presample + self.n_samples)
        if disturb:
            disturb(fitted[self.burn_in :], tested[self.burn_in :])
        # G is strictly proper and H monic and minimum phase, so w has the innovations of e + L f.
        noise = np.diag(deviations**2)
        P = solve_discrete_are(A.T, C.T, B @ B.T, noise)
        K = np.linalg.solve(C @ P @ C.T + noise, C @ P @ A.T).T
        innovations = tested - states(A - K @ C, tested @ K.T) @ C.T
        return Draw(
            network.simulate(fitted)[self.burn_in :],
            network.simulate(tested)[self.burn_in :],
            target=None,
            support=network.support(),
            innovations=innovations[self.burn_in :],
            warmup=self.warmup,
            names=self.names,
        )

    def _drivers(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """L f as a state-space system (A, B, C), whose states are each hidden signal at each delay."""
        depth, shape = self.max_hidden_delay + 1, (self.n_nodes, self.n_hidden)
        poles = rng.uniform(self.min_hidden_pole, self.max_hidden_pole, self.n_hidden)
        A = np.kron(np.eye(self.n_hidden), np.eye(depth, k=-1))
        A[::depth, ::depth] = np.diag(poles)
        B = np.kron(np.diag(np.sqrt(1 - poles**2)), np.eye(depth, 1))
        loadings = rng.uniform(self.min_loading, self.max_loading, shape) * rng.choice([-1, 1], shape)
        loadings *= rng.random(shape) < self.driven_share
        arrivals = np.eye(depth)[rng.integers(depth, size=shape)]
        return A, B, (loadings[:, :, None] * arrivals).reshape(self.n_nodes, -1)
