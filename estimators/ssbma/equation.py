"""One signal's equation: its links, and the unmeasured sources that act on it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from estimators.models.unmeasured import Kind

from .cells.replay import Dynamics
from .links.kernel import Links
from .regression import Regression
from .sources.source import UNSEEN, Chosen, Key


@dataclass(frozen=True, eq=False)
class Equation:
    taps: np.ndarray
    """(signals, lags + 1)."""
    noise: float
    constant: float = 0.0
    links: Links = field(default_factory=dict)
    chosen: Chosen = field(default_factory=dict)
    coefficients: dict[Key, np.ndarray] = field(default_factory=dict)
    parts: dict[Key, np.ndarray] = field(default_factory=dict)
    """What each source adds, row by row."""
    log_factors: dict[Key, float] = field(default_factory=dict)
    """Of each source that was on offer."""
    misfit: float = 0.0
    complexity: float = 0.0
    """With `misfit`, the negative log evidence; the `UNSEEN` are charged apart."""
    in_full: frozenset[Key] = frozenset()
    in_full_cost: float = 0.0
    """The pervasive sources, and their part of the `complexity`."""
    leeway: dict[int, np.ndarray] = field(default_factory=dict)
    """Of a final fit: each link's (variables, lags + 1) change for each standard normal of the posterior."""

    @classmethod
    def of(
        cls,
        regression: Regression,
        links: Links,
        chosen: Chosen,
        taps: np.ndarray,
        residual: float,
        occam: float,
    ) -> Equation:
        """From `links` and `taps` by their places in the regression."""
        contest, weights = regression.contest, regression.weights[regression.weights > 0]
        coefficients, rows = contest.coefficients(chosen, taps), contest.bare.rows
        parts = {key: contest.sources[key].columns @ values for key, values in coefficients.items()}
        misfit = (rows * np.log(residual / rows) - np.log(weights).sum()) / 2
        complexity = occam + contest.cost({k: v for k, v in chosen.items() if k[0] not in UNSEEN})
        in_full = {key: strength for key, strength in chosen.items() if contest.sources[key].pervasive}
        constant = regression.constant(taps, coefficients)
        noise = residual / rows * float(np.mean(1 / regression.view.weights[:, regression.target]))
        every = np.zeros((regression.view.filled.shape[1], taps.shape[1]))
        every[regression.signals] = taps
        return cls(
            every,
            noise,
            constant,
            {int(regression.signals[place]): link for place, link in links.items()},
            chosen,
            coefficients,
            parts | regression.known_parts,
            contest.log_factors,
            misfit,
            complexity,
            frozenset(in_full),
            contest.cost(in_full),
        )

    @property
    def cost(self) -> float:
        return self.misfit + self.complexity

    @property
    def structure(self) -> tuple[set[int], set[Key]]:
        return set(self.links), set(self.chosen)

    @property
    def lags(self) -> int:
        return self.taps.shape[1] - 1

    @property
    def used(self) -> list[int]:
        """The signals that it has taps on."""
        return np.flatnonzero(self.taps.any(axis=1)).tolist()

    def without(self, *names: Hashable) -> Equation:
        """With the sources of these names left in its errors."""
        kept: Any = {
            name: {key: value for key, value in getattr(self, name).items() if key[1] not in names}
            for name in ("chosen", "coefficients", "parts")
        }
        return replace(self, **kept)

    def has(self, *kinds: Kind) -> bool:
        return any(key[0] in kinds for key in self.chosen)

    def errors(self, values: np.ndarray, target: int, unseen: bool = True) -> np.ndarray:
        """They mean something only on rows with a whole window."""
        errors = values[:, target] - self.offset(len(values), unseen)
        for source in self.used:
            errors -= np.convolve(values[:, source], self.taps[source])[: len(errors)]
        return errors

    def offset(self, rows: int, unseen: bool = True) -> np.ndarray:
        parts = (part for key, part in self.parts.items() if unseen or key[0] not in UNSEEN)
        return sum(parts, np.full(rows, self.constant))


def joined(equations: Sequence[Equation], rows: int, unseen: bool = True) -> Dynamics:
    """`unseen=False` leaves hidden drivers and sensor noise in the errors."""
    sources = [np.flatnonzero(equation.taps.any(axis=1)) for equation in equations]
    starts = np.cumsum([0, *map(len, sources)])
    taps = np.zeros((starts[-1], max(equation.taps.shape[1] for equation in equations)))
    for start, mine, equation in zip(starts, sources, equations, strict=False):
        taps[start : start + len(mine), : equation.taps.shape[1]] = equation.taps[mine]
    width = np.flatnonzero(taps.any(axis=0)).max(initial=0) + 1
    at_once = {target: np.flatnonzero(e.taps[:, 0]).tolist() for target, e in enumerate(equations)}
    order = np.array(list(TopologicalSorter(at_once).static_order()))
    offsets = np.column_stack([equation.offset(rows, unseen) for equation in equations])
    return Dynamics(starts, np.concatenate(sources), taps[:, :width].copy(), offsets, order)
