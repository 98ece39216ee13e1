"""The sources that the search may choose from."""

from dataclasses import dataclass

import numpy as np

from estimators.data.problem import Problem
from estimators.data.signals import Signals

RIVALS, RESEMBLANCE = 3, 0.4


@dataclass(frozen=True)
class Candidates:
    target: int
    first_lags: dict[int, int]
    """For each allowed source, 0 if it may act at once and else 1."""
    required: frozenset[int]
    rivals: dict[int, list[int]]
    """For each source, the few that resemble it enough to stand in for it."""

    @property
    def others(self) -> list[int]:
        return [source for source in self.first_lags if source != self.target]

    @classmethod
    def of(cls, problem: Problem, lags: int) -> "Candidates":
        signals, sources = problem.signals, problem.sources
        resemblance = signals.shared(("resemblance", lags), lambda: _resemblance(signals, lags))
        among = resemblance[np.ix_(sources, sources)]
        rivals = {
            int(source): sources[closest[row[closest] > RESEMBLANCE]].tolist()
            for source, row, closest in zip(sources, among, np.argsort(-among)[:, :RIVALS], strict=True)
        }
        first_lags = dict(zip(sources.tolist(), (~problem.direct).astype(int).tolist(), strict=True))
        return cls(problem.target, first_lags, frozenset(sources[problem.required].tolist()), rivals)


def _resemblance(signals: Signals, lags: int) -> np.ndarray:
    """The largest correlation of each pair of different signals, over all shifts."""
    largest = np.abs(signals.gram(lags)[:, 0]).max(axis=2) / len(signals.rows(lags))
    np.fill_diagonal(largest, 0.0)
    return np.maximum(largest, largest.T)
