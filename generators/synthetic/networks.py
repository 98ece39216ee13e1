"""Random dynamic networks, as in section 4 of Venkitaraman, Hjalmarsson and Wahlberg (2020)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from generators.draw import Draw
from generators.synthetic.checks import check_between, check_ordered
from generators.synthetic.simulated import Disturb, Simulated
from generators.systems.dynamic_network import DynamicNetwork, Loop
from generators.systems.modules import Modules, monic_coefficients
from generators.systems.random_systems import RandomSystems, orthogonal_bases

MAX_NODES = 1000
MAX_ORDER = 20
MAX_REDRAWN_STATES = 400
"""Each redraw takes the eigenvalues of the closed loop, which bounds its size."""
LOOPS_A_BATCH = 16


@dataclass(frozen=True, kw_only=True)
class RandomNetwork(Simulated, RandomSystems):
    """w = G w + H e on a random graph. The defaults are the paper's first experiment."""

    n_nodes: int = 8
    """Number of signals."""
    density: float = 0.25
    """Share of the n (n - 1) possible edges that are there."""
    modules: str = "fir"
    """`fir`, or `rational` for `drss` modules."""
    n_taps: int = 3
    """Length of each `fir` module."""
    min_tap: float = 0.0
    max_tap: float = 1.0
    """Range of those taps."""
    min_order: int = 1
    max_order: int = 5
    """Range of the orders of `rational` modules."""
    pole_radius: float = 1.0
    """Shrinks the poles of rational modules into this circle."""
    min_gain: float = 0.0
    max_gain: float | None = None
    """If given, each module is scaled to a response norm drawn evenly from this range."""
    min_variance: float = 0.0
    max_variance: float = 1.0
    """Range of the nodes' noise variances."""
    noise_order: int = 0
    """Poles, and zeros, of each H_i; 0 is white noise."""
    noise_radius: float = 0.8
    """Bound on those poles and zeros."""
    max_radius: float = 1.0
    """Redraw graph and modules until the closed loop's poles lie inside this circle."""
    max_attempts: int = 5000
    """Redraws after which the settings are refused."""
    scale_from: int = 10
    """Networks of this many nodes or more are not redrawn: their gains are scaled."""
    loop_gain: float = 0.9
    """When scaling, the most that the peak gains into a node may sum to."""
    presample: int = 3
    """Rows before the `n_samples` to fit, since the paper's N counts regression rows."""
    response_lags: int = 40
    """Length of the true responses that do not end by themselves."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_shares()
        if self.modules not in ("fir", "rational"):
            raise ValueError(f"modules must be 'fir' or 'rational', not {self.modules!r}")
        check_between(self, 2, MAX_NODES, "n_nodes", whole=True)
        check_between(self, 1, MAX_ORDER, "n_taps", "min_order", "max_order", whole=True)
        check_between(self, 0, MAX_ORDER, "noise_order", whole=True)
        check_between(self, 1, math.inf, "max_attempts", "response_lags", whole=True)
        check_between(self, 0, math.inf, "presample", "scale_from", whole=True)
        check_between(self, 0, 1, "density", "pole_radius", "noise_radius")
        check_between(self, 0.01, 1, "max_radius")
        check_between(self, 0.01, 0.95, "loop_gain")
        check_between(self, -1e6, 1e6, "min_tap", "max_tap")
        check_between(self, 0, math.inf, "min_variance", "min_gain")
        check_between(self, 1e-12, math.inf, "max_variance")
        for bound in ("tap", "order", "variance"):
            check_ordered(self, f"min_{bound}", f"max_{bound}")
        if self.min_tap == self.max_tap == 0:
            raise ValueError("min_tap and max_tap are both 0; for a network without edges set density=0")
        if self.max_gain is not None:
            check_between(self, 1e-12, math.inf, "max_gain")
            check_ordered(self, "min_gain", "max_gain")
        if self.n_nodes < self.scale_from and max(self._states, self.n_nodes) > MAX_REDRAWN_STATES:
            raise ValueError(
                f"{self.n_nodes} nodes with {self._states} states are too many to redraw until stable "
                f"(at most {MAX_REDRAWN_STATES} of each); set scale_from={self.n_nodes} to scale the gains"
            )

    @property
    def n_edges(self) -> int:
        return round(self.density * self.n_nodes * (self.n_nodes - 1))

    @property
    def _states(self) -> int:
        return self.n_edges * (self.n_taps if self.modules == "fir" else self.max_order)

    def draw(self, rng: np.random.Generator, disturb: Disturb | None = None) -> Draw:
        """One run, which depends on `rng` alone. `disturb` is how `Faulty` reaches into the simulation."""
        network, deviations = self.system(rng)
        tested, fitted = (
            deviations * rng.standard_normal((self.burn_in + rows, self.n_nodes))
            for rows in (self.warmup + self.n_test, self.presample + self.n_samples)
        )
        innovations = tested[self.burn_in :]
        if disturb:
            disturb(fitted[self.burn_in :], innovations)
        fit, test = (network.simulate(noise)[self.burn_in :] for noise in (fitted, tested))
        finite = self.modules == "fir" and not self.noise_order
        taps = network.predictor(self.n_taps if finite else self.response_lags)
        return Draw(fit, test, None, network.support(), taps, innovations, self.warmup, self.names)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"w{node + 1}" for node in range(self.n_nodes))

    def system(self, rng: np.random.Generator) -> tuple[DynamicNetwork, np.ndarray]:
        """A stable network, and the standard deviation of each node's noise."""
        loop = self._stable_loop(rng)
        deviations = np.sqrt(rng.uniform(self.min_variance, self.max_variance, self.n_nodes))
        poles, zeros = (self.noise_radius * self.poles(rng, self.n_nodes, self.noise_order) for _ in range(2))
        d, c = monic_coefficients(poles), monic_coefficients(zeros)
        return DynamicNetwork(loop, Modules(c - d, d, poles), Modules(d - c, c, zeros)), deviations

    def _stable_loop(self, rng: np.random.Generator) -> Loop:
        if self.n_nodes >= self.scale_from:
            return next(self.loops(rng, 1)).with_gain_at_most(self.loop_gain)
        for _ in range(0, self.max_attempts, LOOPS_A_BATCH):
            for loop in self.loops(rng, LOOPS_A_BATCH):
                if loop.is_stable(self.max_radius):
                    return loop
        raise ValueError(
            f"no stable network of {self.n_nodes} nodes and {self.n_edges} edges in {self.max_attempts} "
            f"attempts; lower the density, or set scale_from={self.n_nodes} to scale the gains"
        )

    def loops(self, rng: np.random.Generator, count: int) -> Iterator[Loop]:
        """Random graphs with random modules, stable or not."""
        modules, others = self._modules(rng, count * self.n_edges), self.n_nodes - 1
        for index in range(count):
            edges = np.sort(rng.choice(self.n_nodes * others, self.n_edges, replace=False))
            targets, sources = np.divmod(edges, others)
            own = modules[index * self.n_edges : (index + 1) * self.n_edges]
            yield Loop(self.n_nodes, sources + (sources >= targets), targets, own)

    def _modules(self, rng: np.random.Generator, count: int) -> Modules:
        if self.modules == "fir":
            taps = rng.uniform(self.min_tap, self.max_tap, (count, self.n_taps))
            modules = Modules(taps, np.zeros(taps.shape), np.zeros(taps.shape))
        else:
            modules = self._rational_modules(rng, count)
        if self.max_gain is None:
            return modules
        norms = np.linalg.norm(modules.impulse_responses(self.response_lags), axis=0)
        return modules.scaled(rng.uniform(self.min_gain, self.max_gain, count) / norms)

    def _rational_modules(self, rng: np.random.Generator, count: int) -> Modules:
        orders = rng.integers(self.min_order, self.max_order, count, endpoint=True)
        shape = (count, self.max_order)
        poles, B, C = np.zeros(shape, dtype=complex), np.zeros(shape), np.zeros(shape)
        for order in range(self.min_order, self.max_order + 1):
            rows = np.flatnonzero(orders == order)
            poles[rows, :order] = self.pole_radius * self.poles(rng, len(rows), order)
            bases = orthogonal_bases(rng, len(rows), order)
            for modal in (B, C):
                entries = self.thinned(rng, rng.standard_normal((len(rows), order)))
                modal[rows, :order] = np.einsum("mij,mj->mi", bases, entries)
        return Modules.from_modal(poles, B, C)
