"""The two forms of y = A h + e: by its Gram matrix, or by A itself, which is smaller among many signals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .checks import check_memory

WIDE = 3
"""With more columns than this for each row, work on A is quicker than work on A'A."""


@dataclass(frozen=True)
class Regression:
    """y = A h + e by its products: `gram` = A'A, `cross` = A'y, `energy` = y'y, over `rows` rows.

    A has one group of `width` columns for each source, newest lag first.
    """

    gram: np.ndarray
    cross: np.ndarray
    energy: float
    rows: int
    width: int

    def gram_of(self, columns: np.ndarray) -> np.ndarray:
        return self.gram[columns][:, columns]

    def own_products(self) -> np.ndarray:
        """(sources, width, width): the diagonal blocks of A'A."""
        return np.einsum("ikil->ikl", self.gram.reshape((len(self.cross) // self.width, self.width) * 2))

    def squared_error(self, taps: np.ndarray) -> float:
        return float(self.energy - taps @ (2 * self.cross - self.gram @ taps))


@dataclass(frozen=True)
class Design:
    """`columns` is A as (sources, width, rows), and `target` is y. It answers as a `Regression` does."""

    columns: np.ndarray
    target: np.ndarray

    @property
    def rows(self) -> int:
        return len(self.target)

    @property
    def width(self) -> int:
        return self.columns.shape[1]

    @property
    def flat(self) -> np.ndarray:
        """A'."""
        return self.columns.reshape(-1, self.rows)

    @cached_property
    def cross(self) -> np.ndarray:
        return self.flat @ self.target

    @property
    def energy(self) -> float:
        return float(self.target @ self.target)

    def gram_of(self, columns: np.ndarray) -> np.ndarray:
        chosen = self.flat[columns]
        return chosen @ chosen.T

    def own_products(self) -> np.ndarray:
        return self.columns @ self.columns.mT

    def squared_error(self, taps: np.ndarray) -> float:
        return float(((self.target - taps @ self.flat) ** 2).sum())

    def compact(self) -> Regression | Design:
        """As it is if it is wide, and else by its products."""
        if len(flat := self.flat) > WIDE * self.rows:
            return self
        check_memory(len(self.columns), self.width)
        return Regression(flat @ flat.T, self.cross, self.energy, self.rows, self.width)
