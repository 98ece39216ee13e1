"""An unmeasured source as a few columns of a regression, and its contest with the links."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dtrsm
from scipy.linalg.lapack import dpotrs, dtrtri

from estimators.models.unmeasured import Kind
from estimators.numerics.least_squares import ridge_cholesky
from estimators.ssbma.links.cavity import Cavity
from estimators.ssbma.links.products import Products

UNSEEN: tuple[Kind, ...] = ("hidden driver", "sensor noise")
"""The sources that only the other signals' errors show."""
SWEEPS, SETTLED = 4, 15.0
"""Sweeps over the sources end when one moves the log likelihood by less."""
SIZES = np.exp(np.arange(1.5, 34.0))
"""How many noise variances a source's strongest direction explains. A trend may be vast beside the noise."""
WIDE = 1e3
"""The least variance of a pervasive source's weights, over the noise variance."""
SIZE_PRIOR = np.log(1 / (np.arange(len(SIZES)) + 4.0) / (1 / (np.arange(len(SIZES)) + 4.0)).sum())


@dataclass(frozen=True, eq=False)
class Source:
    """Adds columns @ b to an equation, or nothing. The b are independent, with one unknown variance."""

    kind: Kind
    name: Hashable
    """Tells it from the others of its kind."""
    columns: Any
    """(rows, columns), dense or sparse."""
    log_odds: float
    """That it acts on a given signal."""
    pervasive: bool = False
    """Whether it is taken out in full, whatever the evidence."""
    by_signal: bool = False
    """Whether it has a column for each signal."""

    def among(self, places: dict[int, int]) -> Source:
        """For a regression on these signals only."""
        return replace(self, columns=self.columns[:, list(places)]) if self.by_signal else self

    @property
    def is_shared(self) -> bool:
        """Whether its columns are the same for every target."""
        return not self.by_signal and self.kind not in UNSEEN

    @property
    def key(self) -> Key:
        return self.kind, self.name


Key = tuple[Kind, Hashable]


def dense(columns: Any) -> np.ndarray:
    return columns.toarray() if sparse.issparse(columns) else columns


class Strength(NamedTuple):
    variance: float
    """Of each b, over the noise variance."""
    cost: float
    """What the source's odds and the choice of that variance take from the log evidence."""
    needed: bool = True
    """False for a pervasive source that this signal shows no sign of."""


Chosen = dict[Key, Strength]


class Contest:
    """The sources on offer to one target, by their products with the lagged signals, it and each other."""

    def __init__(
        self,
        bare: Products,
        sources: Sequence[Source],
        lagged: np.ndarray,
        gram: np.ndarray,
        cross: np.ndarray,
    ) -> None:
        self.bare, self.sources = bare, {source.key: source for source in sources}
        self.log_factors: dict[Key, float] = {}
        """The log Bayes factor of each source, as it was last weighed."""
        self._lagged, self._gram, self._cross = lagged, gram, cross
        ends = np.cumsum([source.columns.shape[1] for source in sources])
        self._at = {
            s.key: np.arange(end - s.columns.shape[1], end) for s, end in zip(sources, ends, strict=True)
        }

    def choose(self, links: Cavity, start: Chosen) -> tuple[Chosen, float]:
        """The sources that gain beside these links of the bare products, and the log evidence they add."""
        if not self.sources:
            return {}, 0.0
        shared, fitted = links.explain(self._lagged)
        given = (self._gram - shared.T @ shared, self._cross - fitted @ shared, links.residual)
        self.log_factors = {}
        chosen = {key: strength for key, strength in start.items() if key in self.sources}
        left = self._left(chosen, *given)
        for _ in range(SWEEPS):
            before, residual = dict(chosen), left.residual
            for key, source in self.sources.items():
                self.log_factors[key], strength = _weigh(*left.without(self._at[key]), self.bare.rows, source)
                joins_or_leaves = (strength is None) == (key in chosen)
                if strength:
                    chosen[key] = strength
                elif joins_or_leaves:
                    del chosen[key]
                if joins_or_leaves:
                    left = self._left(chosen, *given)
            moves = [
                abs(np.log(before[key].variance / now.variance))
                for key, now in chosen.items()
                if key in before
            ]
            if max(moves, default=0.0) > 0.01:
                left = self._left(chosen, *given)
            moved = self.bare.rows / 2 * abs(np.log(residual / left.residual))
            if moved < SETTLED or (before.keys() == chosen.keys() and max(moves, default=0.0) < 1.5):
                break
        fit = self.bare.rows / 2 * np.log(links.residual / left.residual)
        return chosen, fit - left.occam - sum(strength.cost for strength in chosen.values())

    def change_terms(self, change: Callable[[Source], Source]) -> None:
        """`change` must leave a source's columns as they are, since their products are kept."""
        self.sources = {key: change(source) for key, source in self.sources.items()}

    def relaxed(self, links: Cavity, chosen: Chosen) -> Chosen:
        """With the pervasive sources, too, at the strengths that the evidence gives them."""
        self.change_terms(lambda source: replace(source, pervasive=False))
        return self.choose(links, chosen)[0]

    def removed(self, chosen: Chosen) -> Products:
        """The products with these sources integrated out."""
        if not chosen:
            return self.bare
        bare, left = self.bare, self._left(chosen, self._gram, self._cross, self.bare.energy)
        extra = left.whiten(self._lagged[left.columns].reshape(len(left.columns), -1))
        cross = bare.cross - (left.fitted @ extra).reshape(bare.cross.shape)
        extra = extra.reshape(len(extra), *cross.shape)
        return Products(bare, extra, -np.ones(len(extra)), cross, left.residual, bare.rows, bare.target)

    def coefficients(self, chosen: Chosen, taps: np.ndarray) -> dict[Key, np.ndarray]:
        """Each source's mean b, given the links' (signals, lags + 1) taps."""
        if not chosen:
            return {}
        left = self._left(chosen, self._gram, self._cross, self.bare.energy)
        cross = self._cross[left.columns] - np.tensordot(self._lagged[left.columns], taps)
        ends = np.cumsum([len(self._at[key]) for key in chosen])
        return dict(zip(chosen, np.split(dpotrs(left.factor, cross, lower=1)[0], ends[:-1]), strict=True))

    def spread(self, coefficients: dict[Key, np.ndarray]) -> np.ndarray:
        """Along all the columns on offer."""
        spread = np.zeros(len(self._cross))
        for key, values in coefficients.items():
            spread[self._at[key]] = values
        return spread

    def cost(self, chosen: Chosen) -> float:
        """What these sources' freedom takes from the log evidence."""
        left = self._left(chosen, self._gram, self._cross, self.bare.energy)
        return left.occam + sum(strength.cost for strength in chosen.values())

    def _left(self, chosen: Chosen, gram: np.ndarray, cross: np.ndarray, residual: float) -> _Left:
        columns = np.concatenate([np.zeros(0, int), *(self._at[key] for key in chosen)])
        variances = np.repeat(
            [s.variance for s in chosen.values()], [len(self._at[key]) for key in chosen] or 0
        )
        return _Left(gram, cross, residual, columns, variances)


class _Left:
    """What some columns with a Gaussian prior leave of a regression."""

    def __init__(
        self, gram: np.ndarray, cross: np.ndarray, residual: float, columns: np.ndarray, variances: np.ndarray
    ) -> None:
        self._rows, self._given, self.columns, self._variances = (
            gram[columns],
            (gram, cross),
            columns,
            variances,
        )
        self.factor, self.fitted = np.zeros((0, 0)), np.zeros(0)
        if len(columns):
            self.factor = ridge_cholesky(self._rows[:, columns], 1 / variances)
            self.fitted = self.whiten(cross[columns, None])[:, 0]
        self.residual = max(residual - float(self.fitted @ self.fitted), 1e-13 * residual)

    def whiten(self, block: np.ndarray) -> np.ndarray:
        return dtrsm(1.0, self.factor, block.T, side=1, lower=1, trans_a=1).T if len(block) else block

    @cached_property
    def occam(self) -> float:
        return float(np.log(self.factor.diagonal() ** 2 * self._variances).sum() / 2)

    @cached_property
    def _root(self) -> np.ndarray:
        return dtrtri(self.factor, lower=1)[0]

    def without(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The products of one source's columns, and the residual, beside all the others."""
        if (mine := (self.columns >= columns[0]) & (self.columns <= columns[-1])).any():
            root = self._root[:, mine]
            precision, mean = np.linalg.inv(root.T @ root), self.fitted @ root
            cross = precision @ mean
            return precision - np.diag(1 / self._variances[mine]), cross, self.residual + mean @ cross
        (gram, cross), shared = self._given, self.whiten(self._rows[:, columns])
        block = gram[columns[0] : columns[-1] + 1, columns[0] : columns[-1] + 1]
        return block - shared.T @ shared, cross[columns] - self.fitted @ shared, self.residual


def _weigh(
    gram: np.ndarray, cross: np.ndarray, residual: float, rows: float, source: Source
) -> tuple[float, Strength | None]:
    """The log Bayes factor, summed over variances; and the best of those, if the source is likely there."""
    values, vectors = np.linalg.eigh(gram)
    if not values[-1] > 1e-10:
        return 0.0, None
    values, variances = np.maximum(values, 1e-13 * values[-1]), SIZES / values[-1]
    gains = 1 + (variances := np.append(variances, WIDE))[:, None] * values
    shares = 1 - variances * ((cross @ vectors) ** 2 / gains).sum(axis=1) / residual
    fits = -0.5 * (rows * np.log(np.maximum(shares, 1e-13)) + np.log(gains).sum(axis=1))
    best = (weights := fits[:-1] + SIZE_PRIOR).argmax()
    log_factor = weights[best] + np.log(np.exp(weights - weights[best]).sum())
    total = source.log_odds + log_factor
    if source.pervasive and (total <= 0 or variances[best] < WIDE):
        return log_factor, Strength(WIDE, fits[-1] - max(total, 0.0), bool(total > 0))
    return log_factor, Strength(variances[best], fits[best] - total) if total > 0 else None
