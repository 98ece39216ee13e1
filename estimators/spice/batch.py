"""SPICE on whole records."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from estimators.base import Estimator, Run, check_level
from estimators.data.problem import Problem
from estimators.data.signals import Signals
from estimators.models.model import Model

from .node import Moments, Node

SHORTEST, LONGEST = 3, 20
ROWS_A_TAP = 3


@dataclass(frozen=True)
class SPICE(Estimator):
    """Minimise |w - A theta| + sum_k |a_k| / sqrt(N) * |theta_k| for each node, then choose the edges.

    `SPICE(lags=3, threshold=0.1)` is the paper's rule, and `threshold=0` the raw optimum. With no threshold,
    links are kept by F tests and refitted, which gives the same graph in any units. `scores` are then the F
    statistics.
    """

    threshold: float | None = None
    """Taps smaller than this, in the user's units, become zero. `scores` are then the largest taps."""
    level: float = 0.05
    """The F tests' chance of any false link: into the target for `fit`, and anywhere for a network."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_level("level", self.level)
        if self.threshold is not None and not (isinstance(self.threshold, Real) and self.threshold >= 0):
            raise ValueError(f"threshold must be a number of at least 0, or None, not {self.threshold!r}")

    def solve(self, problem: Problem) -> Model:
        return self._solve(problem, _candidates([problem]))

    def solve_all(self, problems: Sequence[Problem], run: Run) -> list[Model]:
        candidates = _candidates(problems)
        return run(lambda problem: self._solve(problem, candidates), problems)

    def _solve(self, problem: Problem, candidates: int) -> Model:
        signals = problem.signals
        lags = signals.choose_lags(self.lags, default_lags(signals))
        moments = signals.shared(("spice", lags), lambda: _moments(signals, lags))
        live = np.zeros((len(signals), lags + 1), bool)
        live[problem.sources, 1:], live[problem.sources, 0] = True, problem.direct
        node = Node(moments, problem.target, live, problem.spread(problem.required))
        return node.model(
            node.optimum(tested=self.threshold is None), self.threshold, self.level / candidates
        )


def _candidates(problems: Sequence[Problem]) -> int:
    """The links between two signals that share the level."""
    return max(sum(int(np.count_nonzero(problem.sources != problem.target)) for problem in problems), 1)


def default_lags(signals: Signals) -> int:
    """As long as a few rows for each tap allow."""
    return min(max(len(signals.values) // (ROWS_A_TAP * len(signals)), SHORTEST), LONGEST)


def _moments(signals: Signals, lags: int) -> Moments:
    gram, sums, rows = signals.gram(lags), signals.sums(lags), len(signals.rows(lags))
    return Moments(
        gram, sums, rows, signals.means, signals.scales, signals.names, signals.sample_time, signals.time_unit
    )
