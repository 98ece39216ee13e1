"""The Gaussian posterior of a set of links, and the evidence for their continuous parameters."""

from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrs, dtrtri

from estimators.numerics.least_squares import ridge_cholesky

from .kernel import POLES, ZEROS, Link, Links, filtered, is_minimum_phase, shaping_matrix, shaping_moves
from .prior import joint_prior
from .products import Products

FILTER = POLES + ZEROS
LOWEST, HIGHEST = np.array([[-25.0], [-5.0], [-8.0]]), np.array([[28.0], [2.5], [12.0]])
"""Bounds on a link's size, decay and lead that keep the arithmetic finite."""


class Selection:
    """The products among some sources, and the prior of their parameters."""

    def __init__(self, products: Products, sources: list[int], shapes: np.ndarray) -> None:
        self.products, self.sources = products, sources
        self.gram, self.cross = products.among(sources), products.cross[sources]
        self.prior_mean, self.prior_precision = joint_prior(shapes, [s == products.target for s in sources])


class Posterior:
    """b ~ N(0, s2 D) and y ~ N(A T b, s2 I), with the noise variance s2 integrated out.

    `parameters` are the filter's coefficients, then all sizes, all decays and all leads. `cost` is their
    negative log posterior: rows / 2 * log(residual) + log det(I + D G) / 2 + their prior, where G is the
    Gram matrix of the filtered signals. `columns` are the taps of b that are kept, `owner` their links,
    and `age` their distances from the onset.
    """

    def __init__(self, selection: Selection, onsets: list[int], parameters: np.ndarray) -> None:
        self.selection, self.onsets, self.parameters = selection, onsets, parameters
        products, count, width = selection.products, len(onsets), selection.products.width
        self.coefficients, self._shapes = parameters[:FILTER], parameters[FILTER:].reshape(3, count)
        self.links: Links = dict(
            zip(selection.sources, map(Link, onsets, *self._shapes.tolist(), strict=True), strict=True)
        )
        self.shaping = shaping_matrix(self.coefficients, width)
        self.full_gram = filtered(selection.gram, self.shaping).reshape(count * width, -1)
        self.full_cross = (selection.cross @ self.shaping).ravel()
        information = self.full_gram.diagonal().reshape(count, width)
        variances = list(map(Link.variances, self.links.values(), information, strict=True))
        lengths = np.array([len(taps) for taps in variances])
        self.variances, self.owner = np.concatenate(variances), np.repeat(np.arange(count), lengths)
        self.age = np.arange(len(self.owner)) - (np.cumsum(lengths) - lengths)[self.owner]
        self.columns = self.owner * width + np.array(onsets)[self.owner] + self.age
        self.rows = self.full_gram[self.columns]
        self.gram, self.cross = self.rows.take(self.columns, axis=1), self.full_cross[self.columns]
        self._factor = ridge_cholesky(self.gram, 1 / self.variances)
        self.mean = dpotrs(self._factor, self.cross, lower=1)[0]
        self.residual = max(products.energy - self.mean @ self.cross, 1e-13 * products.energy)
        self.noise_variance = self.residual / products.rows
        offset = parameters - selection.prior_mean
        self._prior_gradient = selection.prior_precision @ offset
        self.cost = 0.5 * float(
            products.rows * np.log(self.residual)
            + np.log(self._factor.diagonal() ** 2 * self.variances).sum()
            + offset @ self._prior_gradient
        )

    @classmethod
    def of(cls, products: Products, coefficients: np.ndarray, links: Links) -> Posterior:
        onsets, *shapes = zip(*links.values(), strict=True)
        selection = Selection(products, list(links), np.array(shapes))
        return cls(selection, list(onsets), np.concatenate([coefficients, *shapes]))

    def moved(self, step: np.ndarray, onsets: list[int] | None = None) -> Posterior | None:
        """The posterior a step away, unless its filter is not minimum phase."""
        parameters = self.parameters + step
        if not is_minimum_phase(parameters[:FILTER]):
            return None
        parameters[FILTER:] = parameters[FILTER:].reshape(3, -1).clip(LOWEST, HIGHEST).ravel()
        return Posterior(self.selection, onsets or self.onsets, parameters)

    @cached_property
    def root(self) -> np.ndarray:
        """R with R'R = the posterior covariance of the kept taps over the noise variance."""
        return dtrtri(self._factor, lower=1)[0]

    def scatter(self, taps: np.ndarray) -> np.ndarray:
        full = np.zeros((*taps.shape[:-1], len(self.full_cross)))
        full[..., self.columns] = taps
        return full.reshape(*taps.shape[:-1], len(self.onsets), -1)

    def responses(self, taps: np.ndarray) -> np.ndarray:
        """(..., links, lags + 1) responses h from (..., kept taps) of b."""
        full = self.scatter(taps)
        return (full.reshape(-1, len(self.shaping)) @ self.shaping.T).reshape(full.shape)

    @cached_property
    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of `cost`, and the average of its observed and expected Hessians."""
        count, width = len(self.onsets), len(self.shaping)
        covariance, taps = self.root.T @ self.root, self.scatter(self.mean)
        # Each column times the residual
        left = (self.full_cross - self.mean @ self.rows).reshape(count, width)

        member = self.owner == np.arange(count)[:, None]
        rates = np.exp(self._shapes[1])[self.owner]
        # d log(variance) by each size, decay and lead
        slopes = np.concatenate(
            [member, member * rates * (1 / np.expm1(rates) - self.age), member * (self.age == 0)]
        )
        moments = (covariance.diagonal() + self.mean**2 / self.noise_variance) / self.variances

        moves = shaping_moves(self.coefficients, width)
        pull = -left.T @ taps / self.noise_variance  # d cost / dM, where b moves to b + M b
        for link, (mine, onset) in enumerate(zip(member, self.onsets, strict=True)):
            coupling = covariance[mine] @ self.rows[:, link * width : (link + 1) * width]
            pull[:, onset : onset + len(coupling)] += coupling.T
        gradient = np.concatenate([moves.reshape(FILTER, -1) @ pull.ravel(), slopes @ (1 - moments) / 2])

        # With u = (d prior covariance / d parameter) A'r, the average information is u'A' V^-1 A u / (2 s2).
        by_filter = taps @ moves.swapaxes(1, 2) + self.scatter(self.variances) * (left @ moves)
        directions = np.concatenate([by_filter, self.scatter(slopes * self.mean)]).reshape(len(gradient), -1)
        pushed = np.concatenate([directions[:FILTER] @ self.full_gram, (slopes * self.mean) @ self.rows])
        explained, along = pushed[:, self.columns] @ self.root.T, directions @ left.ravel()
        information = pushed @ directions.T - explained @ explained.T - np.outer(along, along) / self.residual
        values, vectors = np.linalg.eigh(information / (2 * self.noise_variance))
        hessian = (vectors * values.clip(0.0, 1e9)) @ vectors.T + self.selection.prior_precision
        return gradient + self._prior_gradient, hessian
