"""Hidden drivers: r_i = L_i(q) f + e_i, for the errors r that the links leave.

The drivers f are autoregressions, each L_i has a few taps, and e_i is white. EM fits them on Whittle's
likelihood. As the links are strictly proper, p(r_i | the other errors) is all that signal i's equation
changes. So it is offered the drivers as the *other* signals show them, at leads and lags.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solve_toeplitz

from .readings import Sensors
from .source import Key, Source
from .spectra import Spectra

TAPS = 12
"""A driver may reach signals this many samples apart."""
HIGHEST_ORDER = 12
THIRD_SIGNAL = 10.0
"""The least that a driver must explain of a third signal, in noise variances over the whole log."""
STEPS = 10
POOLING = 0.1
"""The share of a tap's prior variance that it has in common with the other taps of its loading."""
FAINT = 0.02
"""An equation may use any tap of a loading, with at least this share of the largest one's variance."""
LEAST_OWN_NOISE = 0.02
"""A share of each error's news. Without it, a driver could be one signal's own noise."""


class Step(NamedTuple):
    """One signal's whitened error given the others, linear in its loadings. The last axis is frequency."""

    errors: np.ndarray
    scales: np.ndarray
    """What whitens it."""
    fitted: np.ndarray
    """What the present loadings explain."""
    slopes: np.ndarray
    """[driver, tap, frequency]: what each weight of the `sources` explains."""
    sources: list[Source]
    known_parts: dict[Key, np.ndarray]
    """What the whitening foretells of each row."""
    misread: dict[int, np.ndarray]
    """[lag, frequency]: what a noisy sensor's noise takes from each of its signal's columns."""


class _Beside(NamedTuple):
    """The drivers given all errors but one signal's. The first axis is the band."""

    means: np.ndarray
    spread: np.ndarray
    """Their covariance with that signal's error."""
    power: np.ndarray
    left: np.ndarray
    """The spectrum and the values of what they leave of that error."""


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
    def none(cls, spectra: Spectra, sensors: Sensors | None = None) -> "Drivers":
        empty = np.zeros((len(spectra.scales), 0, TAPS))
        return cls(spectra, empty, empty, spectra.power + 1e-150, np.zeros((0, HIGHEST_ORDER + 1)), sensors or Sensors.none(len(empty)))

    def __len__(self) -> int:
        return len(self.colours)

    def __bool__(self) -> bool:
        return bool(len(self) or len(self.sensors))

    def fitted(self, spectra: Spectra, steps: int = STEPS) -> "Drivers":
        if not self:
            return Drivers.none(spectra)
        ratio = self.spectra.scales / spectra.scales
        loadings, priors = self.loadings * ratio[:, None, None], self.priors * ratio[:, None, None] ** 2
        drivers = replace(
            self, spectra=spectra, loadings=loadings, priors=priors, noise=self.noise * ratio**2
        )
        for step in range(steps):
            if len(self) and (step % 2 == 0 or not self.sensors):
                drivers = drivers._maximised(*drivers._posterior)
            else:
                drivers = drivers._with_variances()
        return drivers

    def resized(self, most: int) -> "Drivers":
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
        spectra, (precision, evidence), means = self.spectra, self._information, self._posterior[0]
        determinants = np.linalg.slogdet(precision)[1] - np.log(self._precisions).sum(axis=1)
        ratios = (spectra.power + 1e-150) / self.noise
        fit = spectra.counts.sum() * (ratios - 1 - np.log(ratios)).sum() - np.vdot(evidence, means).real
        return float((fit + spectra.counts @ determinants) * spectra.rows / spectra.length + self.occam + self.sensors.occam(spectra, self._doubts))

    def sources(self, target: int, sizes: np.ndarray) -> list[Source]:
        """The drivers as the other signals show them; `sizes` undo a weighting of the rows."""
        return self._sources(target, self._beside(target), sizes)

    def linearised(self, target: int, sizes: np.ndarray, lags: int) -> Step:
        spectra, beside = self.spectra, self._beside(target)
        sources = self._sources(target, beside, sizes)
        logs, turns = np.log(beside.power), np.exp(-1j * np.outer(np.arange(max(TAPS, lags + 1)), spectra.angles))
        scales = np.exp((logs @ spectra.counts / spectra.counts.sum() - logs) / 2)[spectra.bands]
        errors = spectra.unbanded(beside.left, target)[0] * scales
        # A loading moves the error's mean, and its power.
        powers = 2 * (beside.spread.T[:, None] * turns).real / beside.power
        means = spectra.unbanded(beside.means, target)[:, None] * scales * turns[:, spectra.bands]
        every = means + errors * spectra.causal(powers)
        slopes = every[: len(self), :TAPS]
        misread = dict(zip(self.sensors.signals.tolist(), every[len(self) :] / spectra.scales[target], strict=True))
        shapes = self._shapes(target)[..., None] / spectra.scales[target]
        sources, rest = sources[: len(self)], sources[len(self) :]
        known = {source.key: source.columns[:, 0] * spectra.scales[target] for source in rest}
        return Step(errors, scales, np.tensordot(self.loadings[target], slopes), slopes * shapes, sources, known, misread)

    def _beside(self, target: int) -> _Beside:
        (precision, evidence), gains = self._information, self._gains[:, target]
        scaled, errors = gains.conj() / self.noise[target], self.spectra.values[:, :, target, None]
        covariance = np.linalg.inv(precision - scaled[..., None] * gains[:, None])
        means = (evidence - errors * scaled[:, None]) @ covariance.mT
        spread = (covariance @ gains.conj()[..., None])[..., 0]
        power = self.noise[target] + (gains * spread).sum(axis=1).real
        return _Beside(means, spread, power, errors - means @ gains[..., None])

    def _shapes(self, target: int) -> np.ndarray:
        """[driver, tap] prior deviations of the loadings, up to a factor for each driver."""
        priors = self.priors[target]
        return np.sqrt(priors / priors.max(axis=1, keepdims=True) + FAINT)

    def _sources(self, target: int, beside: _Beside, sizes: np.ndarray) -> list[Source]:
        spectra = self.spectra
        padded = np.pad(spectra.signals(beside.means[..., : len(self)]).T, ((0, 0), (TAPS - 1, 0)))
        windows = sliding_window_view(padded, TAPS, axis=1)[..., ::-1]
        sources = [
            Source("hidden driver", number, columns * sizes[:, None] * shape, 0.0)
            for number, (columns, shape) in enumerate(zip(windows, self._shapes(target), strict=True))
        ]
        if self.sensors:
            noise = beside.means[..., len(self) :] @ self._gains[:, target, len(self) :, None]
            sources.append(Source("hidden driver", "sensors", spectra.signals(noise) * sizes[:, None], 0.0))
        # What the others do not show of the drivers colours the error. If the own past took that up, the
        # errors would no longer be those of this model.
        waves = np.cos(np.outer(np.arange(HIGHEST_ORDER + 1), spectra.angles))
        covariances = waves @ (beside.power * spectra.counts)
        taps = solve_toeplitz(covariances[:-1], covariances[1:])
        foreseen = np.convolve(spectra.signals(beside.left)[:, 0], np.append(0.0, taps))[: len(sizes)] * sizes
        return [*sources, Source("hidden driver", "colour", foreseen[:, None], 0.0)]

    def shares(self) -> np.ndarray:
        """[signal, driver]: the information on each driver in each signal's errors, per row."""
        ratios = (
            np.abs(self._gains[..., : len(self)]) ** 2 / self.noise[:, None] / self._whitening(self.spectra.angles)[:, None]
        )
        return np.tensordot(self.spectra.counts, np.log1p(ratios), 1) / self.spectra.counts.sum()

    def _fewer(self) -> "Drivers | None":
        if not len(self):
            return None
        shares = self.shares()
        kept = np.arange(len(self)) != (shares.sum(axis=0) - shares.max(axis=0)).argmin()
        fewer = Drivers(
            self.spectra, self.loadings[:, kept], self.priors[:, kept], self.noise, self.colours[kept], self.sensors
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
        means = np.insert(means, len(self), spectra.banded(np.roll(driver, -TAPS // 2 - 1)), axis=2)
        doubt = 0.1 * np.eye(means.shape[2]) * (np.abs(means) ** 2).mean(axis=1)[:, None]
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
        return np.concatenate([self._responses(self.spectra.angles), self.sensors.gains(self.spectra)], axis=2)

    @cached_property
    def _precisions(self) -> np.ndarray:
        return np.hstack([self._whitening(self.spectra.angles), 1 / self.sensors.powers(self.spectra)])

    @property
    def _doubts(self) -> np.ndarray:
        return np.einsum("bkk->bk", self._posterior[1]).real[:, len(self) :]

    def _with_variances(self) -> "Drivers":
        spectra, (means, covariance), gains = self.spectra, self._posterior, self._gains
        left = (np.abs(spectra.values - means @ gains.mT) ** 2).sum(axis=(0, 1))
        shown = spectra.counts @ (1 - (gains @ covariance * gains.conj()).sum(axis=2).real / self.noise)
        noise = np.maximum(left / shown, LEAST_OWN_NOISE * spectra.news)
        sensors = self.sensors.updated(spectra, (np.abs(means[..., len(self) :]) ** 2).sum(axis=1), self._doubts)
        return replace(self, noise=noise, sensors=sensors)

    @cached_property
    def _information(self) -> tuple[np.ndarray, np.ndarray]:
        """The drivers' precision in each band, and that times their mean at each frequency."""
        scaled = self._gains.conj() / self.noise[:, None]
        prior = self._precisions[:, None] * np.eye(scaled.shape[2])
        return scaled.mT @ self._gains + prior, self.spectra.values @ scaled

    @cached_property
    def _posterior(self) -> tuple[np.ndarray, np.ndarray]:
        covariance = np.linalg.inv(self._information[0])
        return self._information[1] @ covariance.mT, covariance

    def _maximised(self, means: np.ndarray, covariance: np.ndarray) -> "Drivers":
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
        return Drivers(spectra, loadings, priors, np.maximum(left, LEAST_OWN_NOISE * spectra.news), colours, self.sensors, occam)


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
