"""Hidden drivers: r_i = L_i(q) f + e_i, for the errors r that the links leave.

The drivers f are autoregressions, each L_i has a few taps, and e_i is white. EM fits them on Whittle's
likelihood. As the links are strictly proper, p(r_i | the other errors) is all that signal i's equation
changes. So it is offered the drivers as the *other* signals show them, at leads and lags.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_toeplitz

from .source import Source
from .spectra import Spectra

TAPS, MARGIN = 8, 2
"""A driver may reach signals this many samples apart; an equation may shift it by the margin more."""
HIGHEST_ORDER = 12
MOST_DRIVERS = 4
THIRD_SIGNAL = 10.0
"""The least that a driver must explain of a third signal, in noise variances over the whole log."""
STEPS = 10
POOLING = 0.1
"""The share of a tap's prior variance that it has in common with the other taps of its loading."""
FAINT = 0.05
"""An equation may also use a driver at the lags after its loading's, with this share of the variance."""
LEAST_OWN_NOISE = 0.02
"""A share of each error's variance. Without it, a driver could be one signal's own noise."""


@dataclass(frozen=True, eq=False)
class Drivers:
    """In the units of `spectra`, whose errors have unit variance."""

    spectra: Spectra
    loadings: np.ndarray
    """(signals, drivers, taps)."""
    priors: np.ndarray
    """The variance of each loading."""
    noise: np.ndarray
    colours: np.ndarray
    """(drivers, order + 1) whitening filters, which leave unit variance."""
    occam: float = 0.0

    @classmethod
    def none(cls, spectra: Spectra) -> "Drivers":
        empty = np.zeros((len(spectra.scales), 0, TAPS))
        return cls(spectra, empty, empty, spectra.power + 1e-150, np.zeros((0, HIGHEST_ORDER + 1)))

    def __len__(self) -> int:
        return len(self.colours)

    def fitted(self, spectra: Spectra, steps: int = STEPS) -> "Drivers":
        if not len(self):
            return Drivers.none(spectra)
        ratio = self.spectra.scales / spectra.scales
        loadings, priors = self.loadings * ratio[:, None, None], self.priors * ratio[:, None, None] ** 2
        drivers = replace(
            self, spectra=spectra, loadings=loadings, priors=priors, noise=self.noise * ratio**2
        )
        for _ in range(steps):
            drivers = drivers._maximised(*drivers._posterior)
        return drivers

    def resized(self, driven: int) -> "Drivers":
        """With as many drivers as the errors of this many signals bear out."""
        best, most = self, min(MOST_DRIVERS, (driven - 1) // 2)
        for move in (Drivers._fewer, lambda drivers: drivers._more() if len(drivers) < most else None):
            while (trial := move(best)) is not None and trial.cost < best.cost:
                best = trial
            if best is not self:
                break
        return best

    @cached_property
    def cost(self) -> float:
        """The negative log evidence of the errors, less that of taking them as white and unrelated."""
        spectra, (precision, evidence), means = self.spectra, self._information, self._posterior[0]
        determinants = np.linalg.slogdet(precision)[1] - np.log(self._whitening(spectra.angles)).sum(axis=1)
        ratios = (spectra.power + 1e-150) / self.noise
        fit = spectra.counts.sum() * (ratios - 1 - np.log(ratios)).sum() - np.vdot(evidence, means).real
        return float((fit + spectra.counts @ determinants) * spectra.rows / spectra.length + self.occam)

    def sources(self, target: int, sizes: np.ndarray) -> list[Source]:
        """The drivers as the other signals show them; `sizes` undo a weighting of the rows."""
        (precision, evidence), gains = self._information, self._gains[:, target]
        scaled = gains.conj() / self.noise[target]
        others = evidence - self.spectra.values[:, :, target, None] * scaled[:, None]
        covariance = np.linalg.inv(precision - scaled[..., None] * gains[:, None])
        means = others @ covariance.mT
        padded = np.pad(self.spectra.signals(means).T, ((0, 0), (TAPS + MARGIN, MARGIN)))
        priors = np.pad(self.priors[target], ((0, 0), (MARGIN, MARGIN)))
        priors = priors / priors.max(axis=1, keepdims=True)
        shapes = np.sqrt(priors + FAINT * np.maximum.accumulate(priors, axis=1) + FAINT**2)
        rows = np.arange(len(sizes))[:, None] + TAPS + MARGIN - np.arange(-MARGIN, TAPS + MARGIN)
        sources = [
            Source("hidden driver", number, signal[rows] * sizes[:, None] * shape, 0.0)
            for number, (signal, shape) in enumerate(zip(padded, shapes, strict=True))
        ]
        # What the others do not show of the drivers colours the error. If the own past took that up, the
        # errors would no longer be those of this model.
        spectra = self.spectra
        power = self.noise[target] + np.einsum("bk,bkl,bl->b", gains, covariance, gains.conj()).real
        waves = np.cos(np.outer(np.arange(HIGHEST_ORDER + 1), spectra.angles))
        covariances = waves @ (power * spectra.counts)
        taps = solve_toeplitz(covariances[:-1], covariances[1:])
        left = spectra.signals(spectra.values[:, :, target, None] - means @ gains[..., None])[:, 0]
        foreseen = np.convolve(left, np.append(0.0, taps))[: len(sizes)] * sizes
        return [*sources, Source("hidden driver", "colour", foreseen[:, None], 0.0)]

    def shares(self) -> np.ndarray:
        """[signal, driver]: the information on each driver in each signal's errors, per row."""
        ratios = (
            np.abs(self._gains) ** 2 / self.noise[:, None] / self._whitening(self.spectra.angles)[:, None]
        )
        return np.tensordot(self.spectra.counts, np.log1p(ratios), 1) / self.spectra.counts.sum()

    def _fewer(self) -> "Drivers | None":
        if not len(self):
            return None
        shares = self.shares()
        kept = np.arange(len(self)) != (shares.sum(axis=0) - shares.max(axis=0)).argmin()
        fewer = Drivers(
            self.spectra, self.loadings[:, kept], self.priors[:, kept], self.noise, self.colours[kept]
        )
        return fewer.fitted(self.spectra)

    def _more(self) -> "Drivers | None":
        """The new one starts as the principal component of what is left, and of its delayed copies."""
        spectra, signals, means = self.spectra, len(self.noise), self._posterior[0]
        left = spectra.signals(spectra.values - means @ self._gains.mT) / np.sqrt(self.noise)
        stack = np.column_stack([np.roll(left, lag, axis=0) for lag in range(TAPS // 2)])
        driver = stack[:, signals : 2 * signals].sum(axis=1) + stack[:, signals + left.var(axis=0).argmax()]
        for _ in range(12):
            driver = stack @ (driver @ stack)
            driver /= driver.std() + 1e-150
        means = np.concatenate([means, spectra.banded(np.roll(driver, -TAPS // 2 - 1)[:, None])], axis=2)
        doubt = 0.1 * np.eye(len(self) + 1) * (np.abs(means) ** 2).mean(axis=1)[:, None]
        priors = np.concatenate([self.priors, np.full((signals, 1, TAPS), 0.05)], axis=1)
        more = replace(self, priors=priors)._maximised(means, doubt).fitted(spectra, 2 * STEPS)
        # Two signals alone cannot tell a driver from a link within the sample.
        return more if np.sort(more.shares()[:, -1])[-3] * spectra.rows > THIRD_SIGNAL else None

    def _responses(self, angles: np.ndarray) -> np.ndarray:
        return np.tensordot(np.exp(-1j * np.outer(angles, np.arange(TAPS))), self.loadings, (1, 2))

    def _whitening(self, angles: np.ndarray) -> np.ndarray:
        """[frequency, driver] inverse spectra. The floor keeps a pure tone's power finite."""
        turns = np.exp(-1j * np.outer(angles, np.arange(HIGHEST_ORDER + 1)))
        return np.maximum(np.abs(turns @ self.colours.T) ** 2, 1e-10)

    @cached_property
    def _gains(self) -> np.ndarray:
        """[band, signal, driver]."""
        return self._responses(self.spectra.angles)

    @cached_property
    def _information(self) -> tuple[np.ndarray, np.ndarray]:
        """The drivers' precision in each band, and that times their mean at each frequency."""
        scaled = self._gains.conj() / self.noise[:, None]
        prior = self._whitening(self.spectra.angles)[:, None] * np.eye(len(self))
        return scaled.mT @ self._gains + prior, self.spectra.values @ scaled

    @cached_property
    def _posterior(self) -> tuple[np.ndarray, np.ndarray]:
        covariance = np.linalg.inv(self._information[0])
        return self._information[1] @ covariance.mT, covariance

    def _maximised(self, means: np.ndarray, covariance: np.ndarray) -> "Drivers":
        spectra, (signals, count, _) = self.spectra, self.priors.shape
        middle, size, share = HIGHEST_ORDER, count * TAPS, spectra.rows / spectra.counts.sum()
        # Sums over the rows, of the delayed drivers with each other and with the errors
        turns = np.exp(1j * np.outer(np.arange(-middle, middle + 1), spectra.angles)) * share
        moments = means.conj().mT @ means + spectra.counts[:, None, None] * covariance.conj()
        lagged = np.tensordot(turns, moments, 1).real
        gram = lagged[np.subtract.outer(np.arange(TAPS), np.arange(TAPS)) + middle]
        gram = gram.transpose(2, 0, 3, 1).reshape(size, size)
        cross = np.tensordot(turns[middle : middle + TAPS], means.conj().mT @ spectra.values, 1).real
        cross = cross.transpose(2, 1, 0).reshape(signals, size)

        priors = self.priors.reshape(signals, size)
        precisions = gram / self.noise[:, None, None] + np.eye(size) / priors[:, None]
        spread = np.linalg.inv(precisions)
        loadings = (spread @ cross[..., None])[..., 0] / self.noise[:, None]
        left = spectra.power + ((loadings @ gram - 2 * cross) * loadings).sum(axis=1) / spectra.rows
        occam = np.linalg.slogdet(precisions)[1].sum() + (np.log(priors) + loadings**2 / priors).sum()
        colours, order = _autoregressions(np.einsum("lkk->kl", lagged[middle:]) / spectra.rows, spectra.rows)
        # MacKay's update of the priors: a square, over the share of it that the data determine
        used = np.maximum(1 - np.einsum("iaa->ia", spread) / priors, 1e-9).reshape(self.priors.shape)
        loadings = loadings.reshape(self.priors.shape)
        pooled = (loadings**2).sum(axis=2, keepdims=True) / used.sum(axis=2, keepdims=True)
        priors = (
            POOLING * pooled + (1 - POOLING) * loadings**2 / used + 1e-2 / gram.diagonal().reshape(count, -1)
        )
        occam = (occam + order * np.log(spectra.rows)) / 2 + signals * count
        return Drivers(spectra, loadings, priors, np.maximum(left, LEAST_OWN_NOISE), colours, occam)


def _autoregressions(covariances: np.ndarray, rows: int) -> tuple[np.ndarray, int]:
    """Whitening filters from (drivers, lags) autocovariances, at the orders of least BIC; and their sum.

    The inverse of the Cholesky factor holds the filters of all orders, reversed, which a spectrum ignores.
    """
    lag = np.arange(HIGHEST_ORDER + 1)
    matrices = covariances[:, np.abs(np.subtract.outer(lag, lag))]
    matrices = matrices + (1e-9 * covariances[:, :1, None] + 1e-12) * np.eye(len(lag))
    filters = np.linalg.inv(np.linalg.cholesky(matrices))
    orders = (lag * np.log(rows) / 2 - rows * np.log(np.einsum("kaa->ka", filters))).argmin(axis=1)
    return filters[np.arange(len(orders)), orders], int(orders.sum())
