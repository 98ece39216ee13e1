"""The sums of products on which SSBMA's search and average work."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .kernel import filtered, shaping_matrix

JITTER = 1e-11
"""Variance added to every column, well above rounding error, so that exact fits stay definite."""


@dataclass(frozen=True)
class Products:
    """The shared Gram matrix, plus `extra` rows [row, signal, lag] with signed `weights`.

    The extra rows are one target's own business, so they are added only to the blocks that it asks for.
    """

    gram: np.ndarray
    extra: np.ndarray
    weights: np.ndarray
    rows: float
    target: int

    @property
    def width(self) -> int:
        return self.gram.shape[1]

    @cached_property
    def _weighted(self) -> np.ndarray:
        return self.extra * self.weights[:, None, None]

    @cached_property
    def cross(self) -> np.ndarray:
        """[signal, lag] against the target."""
        return self.gram[self.target, 0] + np.tensordot(self._weighted[:, self.target, 0], self.extra, 1)

    @cached_property
    def energy(self) -> float:
        return float(self.cross[self.target, 0] + JITTER * self.rows)

    @cached_property
    def diagonal(self) -> np.ndarray:
        """[signal, lag, lag]."""
        correction = self._weighted.transpose(1, 2, 0) @ self.extra.swapaxes(0, 1)
        return np.einsum("ikil->ikl", self.gram) + correction + JITTER * self.rows * np.eye(self.width)

    def row(self, source: int) -> np.ndarray:
        """[lag, signal, lag]."""
        correction = self._weighted[:, source].T @ self.extra.reshape(len(self.extra), -1)
        return self.gram[source] + correction.reshape(self.gram.shape[1:])

    def among(self, sources: Sequence[int]) -> np.ndarray:
        """[source, lag, source, lag]."""
        chosen, rows = list(sources), len(self.extra)
        blocks = np.ascontiguousarray(self.gram[chosen][:, :, chosen])
        correction = self._weighted[:, chosen].reshape(rows, -1).T @ self.extra[:, chosen].reshape(rows, -1)
        correction.flat[:: len(correction) + 1] += JITTER * self.rows
        return blocks + correction.reshape(blocks.shape)


class FilteredProducts:
    """The products after the shared filter. A source's row is filtered when it is first needed."""

    def __init__(self, products: Products, coefficients: np.ndarray) -> None:
        self.products, self.coefficients = products, coefficients
        self.shaping = shaping_matrix(coefficients, products.width)
        self.cross = products.cross @ self.shaping
        self.diagonal = self.shaping.T @ products.diagonal @ self.shaping
        self.information = np.einsum("ikk->ik", self.diagonal)
        self._rows: dict[int, np.ndarray] = {}

    def row(self, source: int) -> np.ndarray:
        if source not in self._rows:
            row = filtered(self.products.row(source)[None], self.shaping)[0]
            row[:, source] = self.diagonal[source]
            self._rows[source] = row
        return self._rows[source]
