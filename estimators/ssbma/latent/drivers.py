"""Hidden drivers: r_i = L_i(q) f + e_i, for the errors r that the links leave.

The drivers f are autoregressions, each L_i has a few taps, and e_i is white. EM fits them on Whittle's
likelihood. The noises of any `sensors` follow the drivers in `gains` and in `posterior`.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .births import first_guess, single_taps
from .sensors import Sensors
from .spectra import Spectra

TAPS = 12
"""A driver may reach signals this many samples apart."""
HIGHEST_ORDER = 12
THIRD_SIGNAL = 10.0
"""The least that a driver must explain of a third signal, in noise variances over the whole log."""
STEPS = 10
POOLING = 0.1
"""The share of a tap's prior variance that it has in common with the other taps of its loading."""
CLEAR, NOISY = 6.0, (0.1, 0.002)
"""The information with which a sensor's noise is known to be there; and the shares of its equation's own
noise from which the white part and the walk's steps matter."""
LEAST_OWN_NOISE = 0.02
"""A share of each error's news. Without it, a driver could be one signal's own noise."""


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
    sensors: Sensors
    occam: float = 0.0

    @classmethod
    def none(cls, spectra: Spectra, sensors: Sensors | None = None) -> Drivers:
        empty = np.zeros((len(spectra.scales), 0, TAPS))
        return cls(
            spectra,
            empty,
            empty,
            spectra.power + 1e-150,
            np.zeros((0, HIGHEST_ORDER + 1)),
            sensors or Sensors.none(len(empty)),
        )

    def __len__(self) -> int:
        return len(self.colours)

    def __bool__(self) -> bool:
        return bool(len(self) or len(self.sensors))

    def fitted(self, spectra: Spectra, steps: int = STEPS) -> Drivers:
        if not self:
            return Drivers.none(spectra)
        ratio = self.spectra.scales / spectra.scales
        loadings, priors = self.loadings * ratio[:, None, None], self.priors * ratio[:, None, None] ** 2
        drivers = replace(
            self, spectra=spectra, loadings=loadings, priors=priors, noise=self.noise * ratio**2
        )
        for step in range(steps):
            if len(self) and (step % 2 == 0 or not self.sensors):
                drivers = drivers._maximised(*drivers.posterior)
            else:
                drivers = drivers._with_variances()
        return drivers

    def resized(self, most: int) -> Drivers:
        """With as many drivers as these errors bear out, up to `most`."""
        best = self
        for move in (Drivers._fewer, lambda drivers: drivers._more() if len(drivers) < most else None):
            while (trial := move(best)) is not None and trial.cost < best.cost:
                best = trial
            if best is not self:
                break
        return best

    @cached_property
    def cost(self) -> float:
        """The negative log evidence of the errors, less that of taking them as white and unrelated."""
        spectra, (precision, evidence), means = self.spectra, self._information, self.posterior[0]
        determinants = np.linalg.slogdet(precision)[1] - np.log(self._precisions).sum(axis=1)
        ratios = (spectra.power + 1e-150) / self.noise
        fit = spectra.counts.sum() * (ratios - 1 - np.log(ratios)).sum() - np.vdot(evidence, means).real
        occam = self.occam + self.sensors.occam(spectra, self._doubts)
        return float((fit + spectra.counts @ determinants) * spectra.rows / spectra.length + occam)

    def shares(self) -> np.ndarray:
        """[signal, driver]: the information on each driver in each signal's errors, per row."""
        ratios = (
            np.abs(self.gains[..., : len(self)]) ** 2
            / self.noise[:, None]
            / self._whitening(self.spectra.angles)[:, None]
        )
        return np.tensordot(self.spectra.counts, np.log1p(ratios), 1) / self.spectra.counts.sum()

    def score(self, sensors: Sensors) -> float:
        """In standard errors: how far different equations share what white noise in these would give."""
        spectra, (means, covariance), counts = self.spectra, self.posterior, self.spectra.counts
        gains, sizes, scaled = sensors.gains(spectra), sensors.variances[0], self.gains / self.noise[:, None]
        # The errors times their precision P, which is 1 / noise less a part of low rank
        left, squares = (spectra.values - means @ self.gains.mT) / self.noise, np.abs(gains) ** 2
        low, through = (scaled @ covariance * scaled.conj()).sum(axis=2).real, gains.conj().mT @ scaled
        # Each sum is over pairs of different equations: conj(g_i) g_j (left_i conj(left_j) - P_ij).
        shared = (np.abs(left @ gains.conj()) ** 2).sum(axis=(0, 1))
        shared += counts @ (through @ covariance * through.conj()).sum(axis=2).real
        shared -= np.tensordot((np.abs(left) ** 2).sum(axis=1) + counts[:, None] * low, squares)
        squares *= (1 / self.noise - low)[..., None]
        chance = counts @ (squares.sum(axis=1) ** 2 - (squares**2).sum(axis=1))
        return float(shared @ sizes / np.sqrt(np.abs(chance) @ sizes**2 + 1e-300))

    @property
    def noisy(self) -> np.ndarray:
        """(2, sensors): whether the white noise matters, and whether the walk does."""
        own = (self.noise * self.spectra.scales**2)[self.sensors.signals]
        is_clear = self.sensors.information(self.spectra, self._doubts) > CLEAR
        return is_clear & (self.sensors.variances >= np.outer(NOISY, own))

    def _fewer(self) -> Drivers | None:
        if not len(self):
            return None
        shares = self.shares()
        kept = np.arange(len(self)) != (shares.sum(axis=0) - shares.max(axis=0)).argmin()
        fewer = Drivers(
            self.spectra,
            self.loadings[:, kept],
            self.priors[:, kept],
            self.noise,
            self.colours[kept],
            self.sensors,
        )
        return fewer.fitted(self.spectra)

    def _more(self) -> Drivers | None:
        spectra, signals, means = self.spectra, len(self.noise), self.posterior[0]
        driver = first_guess(spectra.signals(spectra.values - means @ self.gains.mT), TAPS)
        means = np.insert(means, len(self), spectra.banded(driver), axis=2)
        doubt = 0.1 * np.eye(means.shape[2]) * (np.abs(means) ** 2).mean(axis=1)[:, None]
        priors = np.concatenate([self.priors, np.full((signals, 1, TAPS), 0.05)], axis=1)
        more = replace(self, priors=priors)._maximised(means, doubt, plain=True)
        for _ in range(STEPS):
            more = more._maximised(*more.posterior, plain=True)
        more = more.fitted(spectra)
        # Two signals alone cannot tell a driver from a link within the sample.
        return more if np.sort(more.shares()[:, -1])[-3] * spectra.rows > THIRD_SIGNAL else None

    def _responses(self, angles: np.ndarray) -> np.ndarray:
        return np.tensordot(np.exp(-1j * np.outer(angles, np.arange(TAPS))), self.loadings, (1, 2))

    def _whitening(self, angles: np.ndarray) -> np.ndarray:
        """[frequency, driver] inverse spectra. The floor keeps a pure tone's power finite."""
        turns = np.exp(-1j * np.outer(angles, np.arange(HIGHEST_ORDER + 1)))
        return np.maximum(np.abs(turns @ self.colours.T) ** 2, 1e-10)

    @cached_property
    def gains(self) -> np.ndarray:
        """[band, signal, driver]."""
        return np.concatenate(
            [self._responses(self.spectra.angles), self.sensors.gains(self.spectra)], axis=2
        )

    @cached_property
    def _precisions(self) -> np.ndarray:
        return np.hstack([self._whitening(self.spectra.angles), 1 / self.sensors.powers(self.spectra)])

    @property
    def _doubts(self) -> np.ndarray:
        """[band, sensor] posterior variances."""
        return np.einsum("bkk->bk", self.posterior[1]).real[:, len(self) :]

    def _with_variances(self) -> Drivers:
        """MacKay's step on the white noises and the sensors'. EM would crawl where one is near zero."""
        spectra, (means, covariance), gains = self.spectra, self.posterior, self.gains
        left = (np.abs(spectra.values - means @ gains.mT) ** 2).sum(axis=(0, 1))
        shown = spectra.counts @ (1 - (gains @ covariance * gains.conj()).sum(axis=2).real / self.noise)
        noise = np.maximum(left / shown, LEAST_OWN_NOISE * spectra.news)
        sensors = self.sensors.updated(
            spectra, (np.abs(means[..., len(self) :]) ** 2).sum(axis=1), self._doubts
        )
        return replace(self, noise=noise, sensors=sensors)

    @cached_property
    def _information(self) -> tuple[np.ndarray, np.ndarray]:
        """The drivers' precision in each band, and that times their mean at each frequency."""
        scaled = self.gains.conj() / self.noise[:, None]
        prior = self._precisions[:, None] * np.eye(scaled.shape[2])
        return scaled.mT @ self.gains + prior, self.spectra.values @ scaled

    @cached_property
    def posterior(self) -> tuple[np.ndarray, np.ndarray]:
        """[band, frequency, driver] means, and their covariance in each band."""
        covariance = np.linalg.inv(self._information[0])
        return self._information[1] @ covariance.mT, covariance

    def _maximised(self, means: np.ndarray, covariance: np.ndarray, plain: bool = False) -> Drivers:
        """EM's step. `plain` loadings have a single tap."""
        spectra, (signals, count, _) = self.spectra, self.priors.shape
        middle, size, share = HIGHEST_ORDER, count * TAPS, spectra.rows / spectra.counts.sum()
        values, power, hidden = spectra.values, spectra.power, 0.0
        if self.sensors:  # the errors less the sensors' noise, with its doubt
            gains, counts = self.sensors.gains(spectra), spectra.counts
            values = values - means[..., count:] @ gains.mT
            doubt = counts @ (gains @ covariance[:, count:, count:] * gains.conj()).sum(axis=2).real
            power = ((np.abs(values) ** 2).sum(axis=(0, 1)) + doubt) / counts.sum()
            hidden = counts[:, None, None] * covariance[:, :count, count:].conj() @ gains.mT
            means, covariance = means[..., :count], covariance[:, :count, :count]
        # Sums over the rows, of the delayed drivers with each other and with the errors
        turns = np.exp(1j * np.outer(np.arange(-middle, middle + 1), spectra.angles)) * share
        moments = means.conj().mT @ means + spectra.counts[:, None, None] * covariance.conj()
        lagged = np.tensordot(turns, moments, 1).real
        gram = lagged[np.subtract.outer(np.arange(TAPS), np.arange(TAPS)) + middle]
        gram = gram.transpose(2, 0, 3, 1).reshape(size, size)
        cross = np.tensordot(turns[middle : middle + TAPS], means.conj().mT @ values - hidden, 1).real
        cross = cross.transpose(2, 1, 0).reshape(signals, size)

        priors = self.priors.reshape(signals, size)
        if plain:
            priors = single_taps(gram, cross, TAPS) ** 2 + 1e-2 / gram.diagonal()
        precisions = gram / self.noise[:, None, None] + np.eye(size) / priors[:, None]
        spread = np.linalg.inv(precisions)
        loadings = (spread @ cross[..., None])[..., 0] / self.noise[:, None]
        left = power + ((loadings @ gram - 2 * cross) * loadings).sum(axis=1) / spectra.rows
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
        return Drivers(
            spectra,
            loadings,
            priors,
            np.maximum(left, LEAST_OWN_NOISE * spectra.news),
            colours,
            self.sensors,
            occam,
        )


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
