"""Hidden common drivers, as a faint response from every signal that a link must stand out from.

Each driven signal tells a little about the driver, so the best predictor is sparse links plus small
dense taps. These get one Gaussian prior with a learnt variance, and are integrated out.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular

from estimators.numerics.least_squares import ridge_cholesky

from .posterior import Posterior
from .products import Products

FEWEST_SOURCES = 9
"""With fewer there are too few absent links to learn the background from."""
MOST_COLUMNS = 400
LAGS, FALL = 10, 0.8
"""The background's lags, and the factor by which its variance falls with each."""
MARGIN = 6.0
"""Some of a driver's taps are far above their mean size, so links must stand out from this multiple."""
VARIANCES = np.exp(np.arange(-16.0, 4.0, 0.25))


class Background:
    def __init__(self, products: Products, sources: list[int]) -> None:
        self.products = products
        lags = np.arange(1, 1 + min(LAGS, products.width - 1, max(1, MOST_COLUMNS // len(sources))))
        columns = (np.array(sources)[:, None] * products.width + lags).ravel()
        deviations = np.tile(FALL ** ((lags - 1) / 2), len(sources))
        rows = np.concatenate([products.row(source)[lags] for source in sources])
        self.rows = rows * deviations[:, None, None]
        self.gram = self.rows.reshape(len(rows), -1)[:, columns] * deviations

    def removed(self, fitted: Posterior | None) -> Products:
        """The products without the background, at the variance that is most likely beside the links."""
        products = self.products
        gram, cross, residual = self.gram, self.rows[:, products.target, 0], products.energy
        if fitted:
            plain = Posterior.of(products, fitted.coefficients, fitted.links)
            whitened = plain.responses(plain.root).reshape(len(plain.root), -1)
            shared = self.rows[:, list(plain.links)].reshape(len(gram), -1) @ whitened.T
            gram, cross = gram - shared @ shared.T, cross - shared @ (plain.root @ plain.cross)
            residual = plain.residual
        values, vectors = np.linalg.eigh(gram)
        gains = 1 + VARIANCES[:, None] * np.maximum(values, 0.0)
        left = residual - VARIANCES * ((cross @ vectors) ** 2 / gains).sum(axis=1)
        costs = products.rows * np.log(np.maximum(left, 1e-13 * residual)) + np.log(gains).sum(axis=1)
        factor = ridge_cholesky(
            self.gram, np.full(len(gram), 1 / VARIANCES[costs.argmin()] / (MARGIN if fitted else 1))
        )
        explained = solve_triangular(factor, self.rows.reshape(len(gram), -1), lower=True)
        return replace(
            products,
            extra=np.concatenate([products.extra, explained.reshape(self.rows.shape)]),
            weights=np.concatenate([products.weights, np.full(len(gram), -1.0)]),
        )
