"""Sensor noise, as the errors of all equations show it.

If the signals are read as x = z + n, the errors (I - G) x hold (I - G) n. So each sensor's noise is a hidden
driver whose loadings follow from the links. It is white noise plus a random walk.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .spectra import Spectra

LEAST = 1e-9
COST = 2.0
"""What one variance that the data determine takes from the log evidence."""


@dataclass(frozen=True, eq=False)
class Sensors:
    signals: np.ndarray
    variances: np.ndarray
    """(2, sensors): of the white noise, and of the walk's steps."""
    responses: np.ndarray
    """[lag, signal, sensor]: the taps of I - G."""

    @classmethod
    def none(cls, count: int) -> "Sensors":
        return cls(np.zeros(0, int), np.zeros((2, 0)), np.zeros((1, count, 0)))

    def __len__(self) -> int:
        return len(self.signals)

    def behind(self, taps: Sequence[np.ndarray], silent: Sequence[int]) -> "Sensors":
        """With each equation's (signals, lags + 1) taps. The errors of the `silent` signals are not used."""
        responses = np.zeros((max(each.shape[1] for each in taps), len(taps), len(self)))
        for target, each in enumerate(taps):
            responses[: each.shape[1], target] = -each[self.signals].T
        responses[0, self.signals, np.arange(len(self))] += 1.0
        responses[:, list(silent)] = 0.0
        return replace(self, responses=responses)

    def gains(self, spectra: Spectra) -> np.ndarray:
        """[band, signal, sensor]."""
        turns = np.exp(-1j * np.outer(spectra.angles, np.arange(len(self.responses))))
        return np.tensordot(turns, self.responses / spectra.scales[:, None], 1)

    def powers(self, spectra: Spectra) -> np.ndarray:
        """[band, sensor]."""
        return colours(spectra).T @ self.variances

    def updated(self, spectra: Spectra, squares: np.ndarray, doubts: np.ndarray) -> "Sensors":
        """MacKay's step, from the [band, sensor] sums of the noises' squared means, and their variances."""
        powers, shapes = self.powers(spectra), colours(spectra)
        shown = shapes @ (spectra.counts[:, None] * np.maximum(powers - doubts, 1e-12 * powers) / powers**2)
        factors = (shapes @ (squares / powers**2) / shown).clip(0.3, 3)
        return replace(self, variances=np.maximum(self.variances * factors, LEAST))

    def occam(self, spectra: Spectra, doubts: np.ndarray) -> float:
        """From the information on the logarithm of each variance."""
        powers = self.powers(spectra)
        shares = colours(spectra)[:, :, None] * self.variances[:, None] * (powers - doubts) / powers**2
        return float(np.log1p(COST * spectra.counts @ shares**2).sum() / 2)


def colours(spectra: Spectra) -> np.ndarray:
    """(2, bands): the spectra of white noise and of its sum."""
    return np.array([np.ones(len(spectra.angles)), 0.25 / np.sin(spectra.angles / 2) ** 2])
