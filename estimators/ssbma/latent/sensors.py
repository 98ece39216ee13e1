"""Sensor noise, as the errors of all equations show it.

If the signals are read as x = z + n, the errors (I - G) x hold (I - G) n. So each sensor's noise is a hidden
driver whose loadings follow from the links. It is white noise plus a random walk.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .spectra import Spectra

FIRST_SHARES, LEAST = (0.6, 1e-4), 1e-12
"""Of a signal's one-step error: the white noise, and the walk's steps."""
SPREAD = 1.4
"""Of the prior on the logarithm of a variance."""


@dataclass(frozen=True, eq=False)
class Sensors:
    signals: np.ndarray
    variances: np.ndarray
    """(2, sensors): of the white noise, and of the walk's steps."""
    responses: np.ndarray
    """[lag, signal, sensor]: the taps of I - G."""

    @classmethod
    def none(cls, count: int) -> Sensors:
        return cls(np.zeros(0, int), np.zeros((2, 0)), np.zeros((1, count, 0)))

    @classmethod
    def guessed(cls, spectra: Spectra, signals: np.ndarray) -> Sensors:
        """Too much noise is the better start: links that stand in for it go, and true ones stay."""
        variances = np.outer(FIRST_SHARES, (spectra.news * spectra.scales**2)[signals])
        return cls(signals, variances, np.zeros((1, len(spectra.scales), len(signals))))

    def among(self, kept: np.ndarray) -> Sensors:
        return Sensors(self.signals[kept], self.variances[:, kept], self.responses[..., kept])

    def __len__(self) -> int:
        return len(self.signals)

    def behind(self, taps: Sequence[np.ndarray], silent: Sequence[int]) -> Sensors:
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
        return _colours(spectra).T @ self.variances

    def updated(self, spectra: Spectra, squares: np.ndarray, doubts: np.ndarray) -> Sensors:
        """MacKay's step, from the [band, sensor] sums of the noises' squared means, and their variances."""
        powers, shapes = self.powers(spectra), _colours(spectra)
        shown = shapes @ (spectra.counts[:, None] * np.maximum(powers - doubts, 1e-12 * powers) / powers**2)
        factors = (shapes @ (squares / powers**2) / shown).clip(0.3, 3)
        return replace(self, variances=np.maximum(self.variances * factors, LEAST))

    def information(self, spectra: Spectra, doubts: np.ndarray) -> np.ndarray:
        """(2, sensors): Fisher's, on the logarithm of each variance."""
        powers = self.powers(spectra)
        shares = _colours(spectra)[:, :, None] * self.variances[:, None] * (powers - doubts) / powers**2
        return spectra.counts @ shares**2

    def occam(self, spectra: Spectra, doubts: np.ndarray) -> float:
        return float(np.log1p(SPREAD**2 * self.information(spectra, doubts)).sum() / 2)


def _colours(spectra: Spectra) -> np.ndarray:
    """(2, bands): the spectra of white noise and of its sum."""
    return np.array([np.ones(len(spectra.angles)), 0.25 / np.sin(spectra.angles / 2) ** 2])
