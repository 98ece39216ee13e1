"""Sparse random ARMAX systems, as in section 7 of Chiuso and Pillonetto (2012)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from generators.draw import Draw
from generators.synthetic.checks import check_between, check_ordered
from generators.synthetic.excitation import Excited
from generators.synthetic.simulated import Disturb
from generators.systems.random_systems import RandomSystems, modal_matrix, orthogonal_bases, partners
from generators.systems.state_space import InnovationsForm, spectral_radius

BATCH = 512
MAX_INPUTS = 2000
MAX_ORDER = 100
MAX_FULL_CHECKS = 5000
"""With `max_attempts`, this ends a hopeless recipe within seconds."""


@dataclass(frozen=True, kw_only=True)
class RandomARMAX(Excited, RandomSystems):
    """x' = Ax + Bu + Ke, y = Cx + e, with only some inputs active. The output is the last column."""

    n_inputs: int = 15
    """Number of inputs, active or not."""
    min_active: int = 1
    max_active: int = 10
    """Active inputs are drawn evenly from this range, cut at `n_inputs`."""
    min_order: int = 1
    max_order: int = 30
    """Range of the number of states."""
    max_radius: float = 0.95
    """Bound on the poles of the system and of its predictor."""
    max_norm: float = 10.0
    """Bound on the norm of each predictor response."""
    max_dead_time: int = 0
    """Each input is delayed by 0 to this many samples."""
    response_lags: int = 200
    """Length of the true responses, before their dead times."""
    max_attempts: int = 2_000_000
    """Redraws after which the settings are refused."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_shares()
        check_between(self, 1, MAX_INPUTS, "n_inputs", whole=True)
        check_between(self, 1, math.inf, "response_lags", "max_attempts", whole=True)
        check_between(self, 0, math.inf, "min_active", "max_active", "max_dead_time", whole=True)
        check_between(self, 1, MAX_ORDER, "min_order", "max_order", whole=True)
        check_between(self, 0, 1, "max_radius")
        check_between(self, 0, math.inf, "max_norm")
        check_ordered(self, "min_active", "max_active")
        check_ordered(self, "min_active", "n_inputs")
        check_ordered(self, "min_order", "max_order")

    def draw(self, rng: np.random.Generator, disturb: Disturb | None = None) -> Draw:
        """One run, which depends on `rng` alone. `disturb` is how `Faulty` reaches into the simulation."""
        n_active = rng.integers(self.min_active, min(self.max_active, self.n_inputs), endpoint=True)
        order = rng.integers(self.min_order, self.max_order, endpoint=True)
        active = rng.choice(self.n_inputs, n_active, replace=False)
        system = self.system(rng, int(order), int(n_active))
        delays = rng.integers(self.max_dead_time, size=n_active, endpoint=True)

        def respond(inputs: np.ndarray, innovations: np.ndarray) -> np.ndarray:
            padded = np.pad(inputs, ((self.max_dead_time, 0), (0, 0)))
            rows = np.arange(len(inputs))[:, None] + self.max_dead_time - delays
            return system.simulate(padded[rows, active], innovations)

        fit, test, innovations = self.records(rng, respond, self.n_inputs, 1, disturb)
        taps = np.zeros((self.n_inputs + 1, self.response_lags + self.max_dead_time + 1))
        responses = system.predictor(self.response_lags)[0]
        for signal, delay, response in zip([*active, -1], [*delays, 0], responses, strict=True):
            taps[signal, delay : delay + len(response)] = response
        return Draw(
            fit,
            test,
            support=np.abs(taps).max(axis=1) > 0,
            impulse_responses=taps,
            innovations=innovations[:, 0],
            warmup=self.warmup,
            names=(*(f"u{i + 1}" for i in range(self.n_inputs)), "y"),
        )

    def system(self, rng: np.random.Generator, order: int, n_active: int) -> InnovationsForm:
        """Redraw everything but the order and the number of inputs until the bounds hold."""
        for basis, poles, K, C in islice(self._candidates(rng, order), MAX_FULL_CHECKS):
            B = basis @ self.thinned(rng, rng.random((n_active, order))).T
            system = InnovationsForm(modal_matrix(poles), B, K[:, None], C[None])
            if spectral_radius(system.predictor_matrix) >= self.max_radius:
                continue
            if np.linalg.norm(system.predictor(self.response_lags), axis=2).max() <= self.max_norm:
                return system
        raise ValueError(
            f"no system of order {order} met max_radius={self.max_radius} and max_norm={self.max_norm} in "
            "the attempts allowed; loosen them, or lower max_order"
        )

    def _candidates(self, rng: np.random.Generator, order: int) -> Iterator[tuple[np.ndarray, ...]]:
        """Draws of (basis, poles, K, C) that pass the cheap conditions, in modal coordinates.

        At high orders very few do, so a batch shares its basis, which is the one costly draw.
        """
        for done in range(0, self.max_attempts, BATCH):
            basis = orthogonal_bases(rng, 1, order)[0]
            poles = self.poles(rng, min(BATCH, self.max_attempts - done), order)
            poles = poles[np.abs(poles).max(axis=1) < self.max_radius]
            K, C = (self.thinned(rng, rng.random(poles.shape)) @ basis.T for _ in range(2))
            for index in _may_be_minimum_phase(poles, K, C, self.max_radius):
                yield basis, poles[index], K[index], C[index]


def _may_be_minimum_phase(poles: np.ndarray, K: np.ndarray, C: np.ndarray, radius: float) -> np.ndarray:
    """Rows where H(z) = 1 + C (zI - A)^-1 K is positive at some real points outside the radius.

    H is 1 at infinity, so a negative value shows a zero of H, which is a predictor pole, further out.
    """
    rows = np.arange(len(poles))
    direct, crossed = C * K, C * K[:, partners(poles.shape[1])] * poles.imag
    for z in radius * np.array([-1.0, -1.5, -1.15, -2.0, -3.0, 1.0]):
        offset = z - poles.real[rows]
        terms = (offset * direct[rows] + crossed[rows]) / (offset**2 + poles.imag[rows] ** 2)
        rows = rows[terms.sum(axis=1) > -1]
    return rows
