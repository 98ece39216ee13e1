"""What a set of links leaves unexplained, and the evidence for one more."""

from math import log

import numpy as np
from scipy.linalg.blas import dtrsm, dtrsv
from scipy.special import ndtri

from estimators.numerics.least_squares import ridge_cholesky

from . import prior
from .candidates import Candidates
from .kernel import Links, unseen_taps
from .products import FilteredProducts
from .scan import SIZE_STEP, Scan, log_factors, to_weights


class Cavity:
    """The data with `links` integrated out. Each link is judged in the cavity that the others leave."""

    def __init__(self, data: FilteredProducts, links: Links, candidates: Candidates) -> None:
        self.data, self.links, self.candidates = data, links, candidates
        self._scans: dict[int, Scan] = {}
        self._expectations: dict[bool, prior.Expectation] = {}
        self._rows = []
        precisions, columns = [np.zeros(0)], [np.zeros(0, int)]
        for source, link in links.items():
            variances = link.variances(data.information[source])
            self._rows.append(data.row(source)[link.onset : link.onset + len(variances)])
            precisions.append(1 / variances)
            columns.append(source * data.products.width + link.onset + np.arange(len(variances)))
        self.residual, self._columns = data.products.energy, np.concatenate(columns)
        self._precisions, self._fitted = np.concatenate(precisions), np.zeros(0)
        if links:
            chosen = self._columns
            inner = np.concatenate([rows.reshape(len(rows), -1).take(chosen, axis=1) for rows in self._rows])
            self._factor = ridge_cholesky(inner, self._precisions)
            self._fitted = self._whiten(data.cross.ravel()[chosen, None])[:, 0]
            self.residual = max(self.residual - float(self._fitted @ self._fitted), 1e-13 * self.residual)

    def _whiten(self, columns: np.ndarray) -> np.ndarray:
        return dtrsm(1.0, self._factor, columns.T, side=1, lower=1, trans_a=1, overwrite_b=1).T

    def explain(self, lagged: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The links' whitened products with other columns, as [column, signal, lag], and with the target."""
        if not self.links:
            return np.zeros((0, len(lagged))), self._fitted
        sources = list(self.links)
        filtered = np.zeros(lagged.shape)
        filtered[:, sources] = lagged[:, sources] @ self.data.shaping
        return self._whiten(filtered.reshape(len(lagged), -1)[:, self._columns].T), self._fitted

    @property
    def taps(self) -> np.ndarray:
        """(signals, lags + 1) mean responses."""
        taps = np.zeros(self.data.cross.shape)
        if self.links:
            taps.flat[self._columns] = dtrsv(self._factor, self._fitted, lower=1, trans=1)
        return taps @ self.data.shaping.T

    @property
    def occam(self) -> float:
        """What the freedom of the links' taps takes from the log evidence."""
        return float(np.log(self._factor.diagonal() ** 2 / self._precisions).sum() / 2) if self.links else 0.0

    def conditional(self, source: int) -> tuple[np.ndarray, np.ndarray]:
        """The source's products with itself and with the target, once the links are integrated out."""
        gram, cross = self.data.diagonal[source], self.data.cross[source]
        if not self.links:
            return gram, cross
        shared = self._whiten(np.concatenate([rows[:, source] for rows in self._rows]))
        return gram - shared.T @ shared, cross - self._fitted @ shared

    def rank(self, sources: list[int]) -> list[int]:
        """Most promising last, by the squared t statistics of single lags."""
        information, cross = self.data.information[sources], self.data.cross[sources]
        if self.links and sources:
            rows = np.concatenate([rows[:, sources] for rows in self._rows])
            shared = self._whiten(rows.reshape(len(rows), -1))
            information = information - np.einsum("ij,ij->j", shared, shared).reshape(cross.shape)
            cross = cross - (self._fitted @ shared).reshape(cross.shape)
        squares = cross**2 / (np.abs(information) + 1e-9 * self.data.information[sources] + 1e-300)
        promise = np.maximum(squares * self.data.products.rows / self.residual - 2.0, 0.0)
        promise[:, 0] *= [self.candidates.first_lags[source] == 0 for source in sources]
        return [sources[i] for i in np.argsort(promise @ (1 / (np.arange(promise.shape[1]) + 10.0)))]

    def scan(self, source: int) -> Scan:
        if source not in self._scans:
            self._scans[source] = self._scan(source)
        return self._scans[source]

    def _expectation(self, own: bool) -> prior.Expectation:
        if own not in self._expectations:
            self._expectations[own] = prior.Expectation.beside(self.links, self.candidates.target, own)
        return self._expectations[own]

    def _scan(self, source: int) -> Scan:
        products, own = self.data.products, source == self.candidates.target
        expected, first = self._expectation(own), self.candidates.first_lags[source]
        decays, (size, spread), lead = expected.decays, expected.size, expected.lead
        by_decay, by_onset = (
            expected.decay_weights,
            prior.onset_weights(first, products.width, expected.prompt),
        )
        if own and self.candidates.first_order:
            decays, by_decay = np.array([2.5]), np.ones(1)
        smallest = log(prior.SMALLEST_SIZE / (self.data.information[source, first] + 1e-3)) - max(lead, 0)
        largest = max(size + 3 * spread, log(products.energy / self.residual) + 3, smallest + 6)
        shape = (len(decays), products.width - first, int((largest - smallest) / SIZE_STEP) + 1)
        factors, sizes = np.full(shape, -1e300), np.full(shape, largest)
        (gram, cross), rates = self.conditional(source), np.exp(decays)
        log_factors(gram, cross, self.residual, products.rows, rates, lead, first, smallest, factors, sizes)
        log_factor = to_weights(factors, sizes, size, spread, by_decay, by_onset)
        return Scan(log_factor, factors, sizes, decays, lead, first)

    def log_odds(self, source: int) -> float:
        """Of having this link beside the others."""
        log_factor, candidates = self.scan(source).log_factor, self.candidates
        if source == candidates.target:
            return log_factor
        return prior.beyond(
            log_factor, candidates.toll * (source not in candidates.toll_free)
        ) + candidates.log_odds(self.links)

    def band(self, source: int, probability: float, tail: float) -> np.ndarray:
        """(2, lags + 1) quantiles of an absent link, which is zero but for this probability."""
        if probability <= tail:
            return np.zeros((2, 1))
        link = self.scan(source).best
        variances = link.variances(self.data.information[source])
        window = slice(link.onset, link.onset + len(variances))
        gram, cross = self.conditional(source)
        inverse = np.linalg.inv(ridge_cholesky(gram[window, window], 1 / variances))
        root = self.data.shaping[:, window] @ inverse.T
        mean = root @ (inverse @ cross[window])
        rows = self.data.products.rows
        unseen = unseen_taps([self.candidates.first_lags[source]], len(mean), rows)[0]
        spread = np.sqrt(((root**2).sum(axis=1) + unseen**2) * self.residual / rows)
        half = -ndtri(tail / probability) * spread
        return np.array([mean - half, mean + half])
