"""A user's own python-control system as the truth."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from generators.draw import Draw
from generators.synthetic.checks import check_between
from generators.synthetic.excitation import Excited
from generators.synthetic.simulated import Disturb
from generators.systems.state_space import InnovationsForm, spectral_radius

ROUNDING = 1e-10


@dataclass(frozen=True, kw_only=True)
class ControlSystem(Excited):
    """y = G u + H e. The columns are the inputs and then the outputs; several outputs make a network."""

    system: Any = None
    """G: a stable, strictly proper, discrete-time `StateSpace` or `TransferFunction`; None for no inputs."""
    noise: Any = None
    """H: square, stable, monic and minimum phase; None for white noise on the outputs."""
    response_lags: int = 200
    """Length of the true responses."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between(self, 1, math.inf, "response_lags", whole=True)
        self._form()

    def draw(self, rng: np.random.Generator, disturb: Disturb | None = None) -> Draw:
        """One run, which depends on `rng` alone. `disturb` is how `Faulty` reaches into the simulation."""
        form = self._form()
        n_inputs, n_outputs = form.B.shape[1], len(form.C)
        fit, test, innovations = self.records(rng, form.simulate, n_inputs, n_outputs, disturb)
        # A response that is zero for as many lags as there are states is zero for ever.
        taps = form.predictor(max(self.response_lags, len(form.A)))
        shares = np.abs(taps).max(axis=2) * np.abs(test).max(axis=0)
        support = shares > ROUNDING * shares.max(axis=1, keepdims=True)
        taps *= support[:, :, None]
        names = self._names()
        if n_outputs == 1:
            return Draw(fit, test, -1, support[0], taps[0], innovations[:, 0], self.warmup, names)
        # Nothing predicts an input, so it has no links and is its own innovation.
        support, taps = (
            np.concatenate([np.zeros_like(x, shape=(n_inputs, *x.shape[1:])), x]) for x in (support, taps)
        )
        innovations = np.hstack([test[:, :n_inputs], innovations])
        return Draw(fit, test, None, support, taps, innovations, self.warmup, names, tuple(range(n_inputs)))

    def _names(self) -> tuple[str, ...]:
        if self.system is None:
            return tuple(self.noise.output_labels)
        return (*self.system.input_labels, *self.system.output_labels)

    def _form(self) -> InnovationsForm:
        if self.system is None and self.noise is None:
            raise ValueError("give a python-control system as `system`, as `noise`, or both")
        plant = None if self.system is None else _matrices(self.system, "system")
        noise = None if self.noise is None else _matrices(self.noise, "noise")
        n_outputs = (self.noise if plant is None else self.system).noutputs
        A, B, C, D = plant or _static(np.zeros((n_outputs, 0)))
        F, K, G, lead = noise or _static(np.eye(n_outputs))
        if D.any():
            raise ValueError("system must be strictly proper (D = 0); delay it by one sample")
        if lead.shape != (n_outputs, n_outputs) or not np.allclose(lead, np.eye(n_outputs)):
            raise ValueError(f"noise must be monic (D = I) with {n_outputs} inputs and outputs")
        if spectral_radius(F - K @ G) >= 1:
            raise ValueError("noise must be minimum phase, or the system has no stable predictor")
        B, K = np.hsplit(block_diag(B, K), [B.shape[1]])
        return InnovationsForm(block_diag(A, F), B, K, np.hstack([C, G]))


def _static(D: np.ndarray) -> tuple[np.ndarray, ...]:
    return np.zeros((0, 0)), np.zeros((0, D.shape[1])), np.zeros((len(D), 0)), D


def _matrices(system: Any, name: str) -> tuple[np.ndarray, ...]:
    import control

    if not isinstance(system, control.StateSpace | control.TransferFunction):
        raise ValueError(f"{name} must be a StateSpace or a TransferFunction, not {type(system).__name__}")
    if not system.isdtime():
        raise ValueError(f"{name} is in continuous time; sample it first, with {name}.sample(sample_time)")
    if isinstance(system, control.TransferFunction):
        # Entry by entry, because python-control needs Slycot to convert a whole transfer matrix.
        entries = control.append(*(control.ss(system[index]) for index in np.ndindex(system.shape)))
        summed = np.repeat(np.eye(system.noutputs), system.ninputs, axis=1)
        spread = np.tile(np.eye(system.ninputs), (system.noutputs, 1))
        system = control.ss(entries.A, entries.B @ spread, summed @ entries.C, summed @ entries.D @ spread)
    if spectral_radius(system.A) >= 1:
        raise ValueError(f"{name} must be stable; it has a pole of modulus {spectral_radius(system.A):.4g}")
    return system.A, system.B, system.C, system.D
