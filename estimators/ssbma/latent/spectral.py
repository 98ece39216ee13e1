"""One target's regression frequency by frequency, as hidden drivers and sensor noise need it.

What the other signals do not show of them colours an equation's error. Here each frequency is weighed
by that colour, and a change of the loadings changes the colour too. So a fit is a Gauss-Newton step on the
likelihood of the whole network. In time, the own past would take up the colour, and the steps would circle.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

import numpy as np

from estimators.ssbma.cells.lagged import JITTER, Windows
from estimators.ssbma.cells.view import View
from estimators.ssbma.equation import Equation
from estimators.ssbma.links.products import Products
from estimators.ssbma.regression import Regression
from estimators.ssbma.sources.source import Contest, Key, Source, dense

from .conditional import Conditional
from .drivers import TAPS, Drivers

MUTED = 0.03
"""What is left of the frequencies that are played down: enough to fit a cycle there."""


class SpectralRegression(Regression):
    """`drivers` must have been fitted to the errors of the `earlier` equation; no cell may be unknown.

    The `slowest` frequencies, as a share of all, are played down.
    """

    def __init__(
        self,
        view: View,
        target: int,
        lags: int,
        signals: np.ndarray,
        sources: Sequence[Source],
        drivers: Drivers,
        earlier: Equation,
        slowest: float = 0.0,
    ) -> None:
        self.view, self.target, self.lags, self.signals = view, target, lags, signals
        self.places = {signal: place for place, signal in enumerate(signals.tolist())}
        spectra, sizes, given = drivers.spectra, view.row_sizes[:, None], Conditional(drivers, target)
        count, scale, unseen = len(drivers), spectra.scales[target], given.sources(view.row_sizes)
        self.weights = spectra.known / view.row_sizes**2
        self.known_parts = {source.key: source.columns[:, 0] * scale for source in unseen[count:]}
        sources = [source.among(self.places) for source in sources]

        def transformed(key: Hashable, columns: Callable[[], np.ndarray]) -> np.ndarray:
            return view.memo.get((key, spectra.rows), lambda: spectra.of(columns() / sizes))

        lagged = np.array([transformed((s, lags), partial(_windows, view, s, lags)) for s in self.places])
        offers = [
            transformed((s.key, s.by_signal and signals.tobytes()), partial(dense, s.columns))
            for s in sources
        ]
        explained = (
            view.filled[:, target] - earlier.errors(view.filled, target, unseen=False) - earlier.constant
        )
        loadings = given.slopes(list(range(count)), TAPS)
        # The target is its present error, plus all that the present weights take from it.
        whole = given.errors + spectra.of(explained[:, None] / sizes)[0] * given.whitening
        whole += np.tensordot(drivers.loadings[target] * scale, loadings)
        lagged *= given.whitening
        noisy = np.flatnonzero(np.isin(drivers.sensors.signals, signals))
        misread = given.slopes((count + noisy).tolist(), max(lags, earlier.lags) + 1)
        for signal, noise in zip(drivers.sensors.signals[noisy].tolist(), misread, strict=True):
            lagged[self.places[signal]] -= noise[: lags + 1]
            whole -= earlier.taps[signal] @ noise[: earlier.lags + 1]

        beside = np.vstack(
            [*(c * given.whitening for c in offers), *loadings * given.shapes[..., None], whole]
        )
        for columns in (lagged, beside):
            columns[..., : int(slowest * len(whole))] *= MUTED
        base, beside = _Gram(lagged), np.ascontiguousarray(beside).view(float)
        gram, products = beside @ beside.T, base.against(beside)
        rows, energy = spectra.rows * (1 - slowest), gram[-1, -1] + JITTER * spectra.rows
        bare = Products(base, products[:0], np.zeros(0), products[-1], energy, rows, self.places[target])
        self.contest = Contest(
            bare, [*sources, *unseen[:count]], products[:-1], gram[:-1, :-1], gram[-1, :-1]
        )

    def constant(self, taps: np.ndarray, coefficients: dict[Key, np.ndarray]) -> float:
        values, sources = self.view.filled, self.contest.sources
        errors = values[:, self.target] - sum(sources[key].columns @ b for key, b in coefficients.items())
        for place in np.flatnonzero(taps.any(axis=1)):
            errors -= np.convolve(values[:, self.signals[place]], taps[place])[: len(errors)]
        return float(np.average(errors, weights=self.weights))


def _windows(view: View, signal: int, lags: int) -> np.ndarray:
    return Windows(view.filled[:, [signal]], view.log.age, lags).all[:, 0]


class _Gram:
    """Of complex [signal, lag, frequency] columns, whose real and imaginary parts are rows alike."""

    def __init__(self, columns: np.ndarray) -> None:
        self._columns = np.ascontiguousarray(columns).view(float)
        jitter = JITTER * self._columns.shape[2] * np.eye(columns.shape[1])
        self.diagonal = self._columns @ self._columns.mT + jitter

    def against(self, others: np.ndarray) -> np.ndarray:
        flat = self._columns.reshape(-1, self._columns.shape[2])
        return (others @ flat.T).reshape(len(others), *self._columns.shape[:2])

    def row(self, source: int) -> np.ndarray:
        row = self.against(self._columns[source])
        row[:, source] = self.diagonal[source]
        return row
