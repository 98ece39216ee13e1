"""One signal's error given all the others'.

As the links are strictly proper, p(r_i | the other errors) is all that signal i's equation changes. So it is
offered the drivers and the sensors' noise as the *other* signals show them, before and after each row.
"""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solve_toeplitz

from estimators.numerics.compiled import compiled
from estimators.ssbma.sources.source import Source

from .drivers import HIGHEST_ORDER, TAPS, Drivers

FAINT = 0.02
"""An equation may use any tap of a loading, with at least this share of the largest one's variance."""


class Conditional:
    def __init__(self, drivers: Drivers, target: int) -> None:
        self.drivers, self.target, self.spectra = drivers, target, drivers.spectra
        (means, covariance), gains = drivers.posterior, drivers.gains[:, target]
        # This signal's evidence is taken out of the posterior again (Sherman and Morrison).
        spread, noise = (covariance @ gains.conj()[..., None])[..., 0], drivers.noise[target]
        own = np.maximum(1 - (gains * spread).sum(axis=1).real / noise, 1e-12)
        left = self.spectra.values[..., target] - (means @ gains[..., None])[..., 0]
        self._power, self._left = noise / own, (left / own[:, None])[..., None]
        self._means, self._spread = means - self._left * spread[:, None] / noise, spread / own[:, None]

    def sources(self, sizes: np.ndarray) -> list[Source]:
        """One for each driver, and then single columns. `sizes` undo a weighting of the rows."""
        spectra, count, sizes = self.spectra, len(self.drivers), sizes[:, None]
        padded = np.pad(spectra.signals(self._means[..., :count]).T, ((0, 0), (TAPS - 1, 0)))
        windows = sliding_window_view(padded, TAPS, axis=1)[..., ::-1] * sizes * self.shapes[:, None]
        sources = [Source("hidden driver", number, columns, 0.0) for number, columns in enumerate(windows)]
        if self.drivers.sensors:
            noise = self._means[..., count:] @ self.drivers.gains[:, self.target, count:, None]
            sources.append(Source("sensor noise", "seen", spectra.signals(noise) * sizes, 0.0))
        # What the others do not show colours the error. If the own past took that up, the errors would no
        # longer be those of this model.
        waves = np.cos(np.outer(np.arange(HIGHEST_ORDER + 1), spectra.angles))
        covariances = waves @ (self._power * spectra.counts)
        taps = np.append(0.0, solve_toeplitz(covariances[:-1], covariances[1:]))
        foreseen = np.convolve(spectra.signals(self._left)[:, 0], taps)[: len(sizes), None] * sizes
        return [*sources, Source("hidden driver" if count else "sensor noise", "colour", foreseen, 0.0)]

    @cached_property
    def shapes(self) -> np.ndarray:
        """[driver, tap] prior deviations of the loadings, up to a factor for each driver."""
        priors = self.drivers.priors[self.target]
        return np.sqrt(priors / priors.max(axis=1, keepdims=True) + FAINT)

    @cached_property
    def whitening(self) -> np.ndarray:
        """Of the error at each frequency, with a geometric mean of 1."""
        logs = np.log(self._power)[self.spectra.bands]
        return np.exp((logs.mean() - logs) / 2)

    @cached_property
    def errors(self) -> np.ndarray:
        """Whitened, at each frequency."""
        return self.spectra.unbanded(self._left, self.target)[0] * self.whitening

    def slopes(self, places: list[int], taps: int) -> np.ndarray:
        """[place, tap, frequency]: what a tap of a loading on these drivers or sensors takes from `errors`.

        It moves the error's mean, and its power.
        """
        spectra, turns = self.spectra, np.exp(-1j * np.outer(np.arange(taps), self.spectra.angles))
        powers = 2 * (self._spread.T[places, None] * turns).real / self._power
        means = spectra.unbanded(self._means[..., places], self.target) * self.whitening
        scale = spectra.scales[self.target]
        return _slopes(means, turns / scale, self.errors, spectra.causal(powers / scale), spectra.bands)


@compiled(fastmath=True)
def _slopes(
    means: np.ndarray, turns: np.ndarray, errors: np.ndarray, colours: np.ndarray, bands: np.ndarray
) -> np.ndarray:
    slopes = np.empty((len(means), len(turns), len(errors)), np.complex128)
    for place in range(len(means)):
        for tap in range(len(turns)):
            for f, band in enumerate(bands):
                slopes[place, tap, f] = (
                    means[place, f] * turns[tap, band] + errors[f] * colours[place, tap, band]
                )
    return slopes
