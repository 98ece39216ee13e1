"""The sources that the search may choose from."""

from dataclasses import dataclass

import numpy as np

from estimators.data.problem import Problem

RIVALS, RESEMBLANCE = 3, 0.4


@dataclass(frozen=True)
class Candidates:
    target: int
    first_lags: dict[int, int]
    """For each allowed source, 0 if it may act at once and else 1."""
    required: frozenset[int]
    lookalikes: list[list[int]]
    """For each signal, those that resemble it enough to stand in for it, closest first."""
    toll: float = 0.0
    """Taken from the log odds of each link from another signal."""
    first_order: bool = False
    """Whether the own past is held to its first tap."""

    @classmethod
    def of(cls, problem: Problem, lookalikes: list[list[int]], scant: np.ndarray) -> "Candidates":
        sources = problem.sources
        first_lags = dict(zip(sources.tolist(), (~problem.direct).astype(int).tolist(), strict=True))
        required = frozenset(sources[problem.required].tolist())
        for end in np.flatnonzero(scant):
            if end in required or (end == problem.target and required):
                raise ValueError(
                    f"{problem.signals.names[end]} has too few readings for a link that is required"
                )
        allowed = {s: lag for s, lag in first_lags.items() if not (scant[s] or scant[problem.target])}
        return cls(problem.target, allowed, required, lookalikes)

    def rivals(self, source: int) -> list[int]:
        return [other for other in self.lookalikes[source] if other in self.first_lags][:RIVALS]


def find_lookalikes(products: np.ndarray) -> list[list[int]]:
    """From [signal, signal, lag] products, by the largest correlation of each pair over all shifts."""
    norms = np.sqrt(products[:, :, 0].diagonal()) + 1e-300
    largest = np.abs(products).max(axis=2) / norms / norms[:, None]
    np.fill_diagonal(largest, 0.0)
    largest = np.maximum(largest, largest.T)
    closest = np.argsort(-largest)[:, : 3 * RIVALS]
    return [order[row[order] > RESEMBLANCE].tolist() for row, order in zip(largest, closest, strict=True)]
