"""The sums of products on which SSBMA's search and average work."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from .kernel import filtered, shaping_matrix


class Gram(Protocol):
    """Products of the lagged signals with each other."""

    @property
    def diagonal(self) -> np.ndarray:
        """[signal, lag, lag]."""

    def row(self, source: int, /) -> np.ndarray:
        """[lag, signal, lag]."""


@dataclass(frozen=True, eq=False)
class Products:
    """One target's regression: the `base` products plus those of `extra` rows with signed `weights`.

    The extra rows are added only to the blocks that are asked for. A row of weight -1 integrates
    something out: a constant, an unknown cell or an unmeasured source.
    """

    base: Gram
    extra: np.ndarray
    """[row, signal, lag]."""
    weights: np.ndarray
    cross: np.ndarray
    """[signal, lag] against the target."""
    energy: float
    rows: float
    target: int
    _rows: dict[int, np.ndarray] = field(default_factory=dict, init=False)

    @property
    def width(self) -> int:
        return self.cross.shape[1]

    @cached_property
    def diagonal(self) -> np.ndarray:
        extra = self.extra.swapaxes(0, 1)
        return self.base.diagonal + (extra * self.weights[:, None]).swapaxes(1, 2) @ extra

    def row(self, source: int) -> np.ndarray:
        if source not in self._rows:
            flat = self.extra.reshape(len(self.extra), self.cross.size)
            correction = (self.extra[:, source].T * self.weights) @ flat
            self._rows[source] = self.base.row(source) + correction.reshape(self.width, -1, self.width)
        return self._rows[source]

    def among(self, sources: Sequence[int]) -> np.ndarray:
        """[source, lag, source, lag]."""
        return np.array([self.row(source)[:, list(sources)] for source in sources])


class FilteredProducts:
    """The products after the shared filter. A source's row is filtered when it is first needed."""

    def __init__(self, products: Products, coefficients: np.ndarray) -> None:
        self.products, self.coefficients, self._plain = products, coefficients, not coefficients.any()
        self.shaping, self.cross, self.diagonal = np.eye(products.width), products.cross, products.diagonal
        if not self._plain:
            self.shaping = shaping_matrix(coefficients, products.width)
            self.cross = self.cross @ self.shaping
            self.diagonal = self.shaping.T @ self.diagonal @ self.shaping
        self.information = np.einsum("ikk->ik", self.diagonal)
        self._rows: dict[int, np.ndarray] = {}

    def row(self, source: int) -> np.ndarray:
        if source not in self._rows:
            row = self.products.row(source)
            row = row.copy() if self._plain else filtered(row[None], self.shaping)[0]
            row[:, source] = self.diagonal[source]
            self._rows[source] = row
        return self._rows[source]
