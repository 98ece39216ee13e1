"""One target's regression frequency by frequency, as hidden drivers need it.

What the other signals do not show of the drivers colours an equation's error. Here each frequency is weighed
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
from estimators.ssbma.sources.drivers import Drivers
from estimators.ssbma.sources.source import Contest, Key, Source, dense


class SpectralRegression(Regression):
    """`drivers` must have been fitted to the errors of the `earlier` equation; no cell may be unknown.

    The `slowest` frequencies, as a share of all, are left out.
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
        spectra, sizes = drivers.spectra, view.row_sizes[:, None]
        step = drivers.linearised(target, view.row_sizes, max(lags, earlier.lags))
        self.weights, self.known_parts = spectra.known / view.row_sizes**2, step.known_parts
        kept = slice(int(slowest * len(step.scales)), None)

        def transformed(key: Hashable, columns: Callable[[], np.ndarray]) -> np.ndarray:
            return view.memo.get((key, spectra.rows), lambda: spectra.of(columns() / sizes)) * step.scales

        def lagged(signal: int) -> np.ndarray:
            columns = transformed((signal, lags), partial(_windows, view, signal, lags))
            return columns - step.misread[signal][: lags + 1] if signal in step.misread else columns

        sources = [source.among(self.places) for source in sources]
        offers = [transformed((s.key, s.by_signal and signals.tobytes()), partial(dense, s.columns)) for s in sources]
        explained = view.filled[:, target] - earlier.errors(view.filled, target, hidden=False) - earlier.constant
        fitted = step.fitted + spectra.of(explained[:, None] / sizes)[0] * step.scales
        for signal in step.misread.keys() & set(earlier.used):
            fitted -= earlier.taps[signal] @ step.misread[signal][: earlier.lags + 1]
        beside = np.ascontiguousarray(np.vstack([*offers, *step.slopes, step.errors + fitted])[:, kept]).view(float)
        base = _Gram(np.array([lagged(signal)[:, kept] for signal in self.places]))

        gram, products = beside @ beside.T, base.against(beside)
        rows, energy = spectra.rows * (1 - slowest), gram[-1, -1] + JITTER * spectra.rows
        bare = Products(base, products[:0], np.zeros(0), products[-1], energy, rows, self.places[target])
        self.contest = Contest(bare, [*sources, *step.sources], products[:-1], gram[:-1, :-1], gram[-1, :-1])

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
        self._columns = columns.view(float)
        jitter = JITTER * self._columns.shape[2] * np.eye(columns.shape[1])
        self.diagonal = self._columns @ self._columns.mT + jitter

    def against(self, others: np.ndarray) -> np.ndarray:
        flat = self._columns.reshape(-1, self._columns.shape[2])
        return (others @ flat.T).reshape(len(others), *self._columns.shape[:2])

    def row(self, source: int) -> np.ndarray:
        row = self.against(self._columns[source])
        row[:, source] = self.diagonal[source]
        return row
