"""Banks of strictly proper filters: the modules of a dynamic network."""

from dataclasses import dataclass, replace

import numpy as np

from generators.systems.compiled import compiled
from generators.systems.random_systems import partners


@dataclass(frozen=True)
class Modules:
    """Row m is (b_1 q^-1 + ... + b_n q^-n) / (1 + a_1 q^-1 + ... + a_n q^-n); low orders end in zeros."""

    b: np.ndarray
    a: np.ndarray
    poles: np.ndarray

    @staticmethod
    def from_modal(poles: np.ndarray, B: np.ndarray, C: np.ndarray) -> Modules:
        """b is the denominator times the impulse response, which ends after n terms."""
        order = poles.shape[1]
        a, b = monic_coefficients(poles), np.zeros(poles.shape)
        for lag in range(order):
            tap = (C * B).sum(axis=1, keepdims=True)
            b[:, lag : lag + 1] += tap
            b[:, lag + 1 :] += tap * a[:, : order - lag - 1]
            B = poles.real * B + poles.imag * B[:, partners(order)]
        return Modules(b, a, poles)

    def __getitem__(self, rows: slice | np.ndarray) -> Modules:
        return Modules(self.b[rows], self.a[rows], self.poles[rows])

    def scaled(self, factors: np.ndarray) -> Modules:
        return replace(self, b=self.b * factors[:, None])

    def at(self, z: np.ndarray) -> np.ndarray:
        """Values (modules, points) at the points z: the same for all, or a row for each module."""
        numerator, denominator = np.zeros(1), np.ones(1)
        for b, a in zip(self.b.T, self.a.T, strict=True):
            numerator, denominator = numerator * z + b[:, None], denominator * z + a[:, None]
        return numerator / denominator

    def peak_gains(self) -> np.ndarray:
        """Largest gain over frequency, to a few percent: on a grid, and across each pole's resonance."""
        angles = [np.array([angle]) for angle in np.linspace(0, np.pi, 4 * self.b.shape[1] + 1)]
        if self.poles.any():
            centres, widths = np.angle(self.poles), 1 - np.abs(self.poles)
            angles += [centres - widths, centres, centres + widths]
        peaks = np.zeros(len(self.b))
        for angle in angles:
            peaks = np.maximum(peaks, np.abs(self.at(np.exp(1j * angle))).max(axis=1))
        return peaks

    def filter(self, signals: np.ndarray) -> np.ndarray:
        """Column m of (time, modules) through module m, from rest."""
        result, columns = np.zeros(signals.shape), np.arange(len(self.b))
        self.add_outputs(np.ascontiguousarray(signals), columns, result, columns)
        return result

    def impulse_responses(self, lags: int) -> np.ndarray:
        """(lags + 1, modules)."""
        return self.filter(np.eye(lags + 1, 1) * np.ones(len(self.b)))

    def add_outputs(
        self, inputs: np.ndarray, sources: np.ndarray, outputs: np.ndarray, targets: np.ndarray
    ) -> None:
        """Add module m of inputs[:, sources[m]] to outputs[:, targets[m]]. One array closes the loop."""
        memory = np.zeros((len(self.b), self.b.shape[1] + 1))
        _run(self.b, self.a, memory, inputs, sources, outputs, targets)


def monic_coefficients(roots: np.ndarray) -> np.ndarray:
    """For each row of roots, the coefficients of their polynomial after the leading 1."""
    coefficients = np.pad(np.ones((len(roots), 1), dtype=complex), ((0, 0), (0, roots.shape[1])))
    for root in roots.T:
        coefficients[:, 1:] -= root[:, None] * coefficients[:, :-1]
    return coefficients[:, 1:].real.copy()


@compiled
def _run(
    b: np.ndarray,
    a: np.ndarray,
    memory: np.ndarray,
    inputs: np.ndarray,
    sources: np.ndarray,
    outputs: np.ndarray,
    targets: np.ndarray,
) -> None:
    """Transposed direct form II. Every output at time t is known before any input at t is read."""
    for t in range(inputs.shape[0]):
        for m in range(b.shape[0]):
            outputs[t, targets[m]] += memory[m, 0]
        for m in range(b.shape[0]):
            given, produced = inputs[t, sources[m]], memory[m, 0]
            for k in range(b.shape[1]):
                memory[m, k] = memory[m, k + 1] + b[m, k] * given - a[m, k] * produced
