"""The sources that the search may choose from."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from estimators.data.problem import Problem

from . import prior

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
    toll_free: frozenset[int] = frozenset()
    """Inputs that are set from outside. They carry nothing of what spoils the other signals."""
    first_order: bool = False
    """Whether the own past is held to its first tap."""
    first_link: float = prior.FIRST_LINK
    left_out: int = 0
    """How many more sources are allowed, and not on this list."""

    @classmethod
    def of(cls, problem: Problem, lookalikes: list[list[int]], scant: np.ndarray) -> Candidates:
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

    def among(self, places: dict[int, int]) -> Candidates:
        """Only these signals, numbered by their places."""
        if len(places) == len(self.lookalikes):
            return self
        first_lags = {place: self.first_lags[s] for s, place in places.items() if s in self.first_lags}
        return replace(
            self,
            target=places[self.target],
            first_lags=first_lags,
            required=frozenset(places[source] for source in self.required),
            toll_free=frozenset(places[source] for source in self.toll_free if source in places),
            lookalikes=[[places[other] for other in self.lookalikes[s] if other in places] for s in places],
            left_out=len(self.first_lags) - len(first_lags),
        )

    def log_odds(self, links: Collection[int]) -> float:
        """Before the data, of one more link from another signal beside these."""
        count = len(self.first_lags) - (self.target in self.first_lags) + self.left_out
        return prior.log_odds(len(links) - (self.target in links), count, self.first_link)

    def rivals(self, source: int) -> list[int]:
        return [other for other in self.lookalikes[source] if other in self.first_lags][:RIVALS]


def find_lookalikes(values: np.ndarray, age: np.ndarray, lags: int) -> list[list[int]]:
    """By the largest correlation of each pair over all shifts."""
    present = (values * (age >= lags)[:, None])[lags:].astype(np.float32)
    past, largest = values.astype(np.float32), np.zeros((values.shape[1],) * 2, np.float32)
    for lag in range(lags + 1):
        np.maximum(largest, np.abs(present.T @ past[lags - lag : len(past) - lag]), out=largest)
    norms = np.linalg.norm(present, axis=0) + 1e-15
    largest = largest / norms / norms[:, None]
    np.fill_diagonal(largest, 0.0)
    largest = np.maximum(largest, largest.T)
    closest = np.argsort(-largest)[:, : 3 * RIVALS]
    return [order[row[order] > RESEMBLANCE].tolist() for row, order in zip(largest, closest, strict=True)]
