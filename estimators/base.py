"""What the built-in estimators share. A plugin needs none of this: only `fit(data, target)`."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from .data.problem import Problem
from .data.records import Data, Signal
from .data.signals import Signals
from .models.model import Model
from .numerics.threads import one_blas_thread

Run = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
"""`run(function, items)` maps in order, on the caller's cores, and advances its progress bar."""


@dataclass(frozen=True)
class Estimator:
    lags: int | None = None
    """The predictor's memory. By default it follows from the method and the length of the records."""

    forks = False
    """Whether the tasks that it gives to `run` may go to other processes."""

    fills_gaps = False
    """Whether the method uses rows with missing values. If not, leaving them out is a doubt."""

    def __post_init__(self) -> None:
        lags: Any = self.lags
        if lags is not None and (not isinstance(lags, Integral) or isinstance(lags, bool) or int(lags) < 1):
            raise ValueError(f"lags must be a whole number of at least 1, not {lags!r}")

    def fit(
        self,
        data: Data,
        target: Signal = -1,
        *,
        required: Iterable[Signal] | None = None,
        forbidden: Iterable[Signal] | None = None,
        direct: Iterable[Signal] | None = None,
    ) -> Model:
        """Model one signal from the past of all.

        `data` is a DataFrame or a (time, signals) array, or a list of them for several records; NaN marks a
        gap. `target` is a name or a column number, as are the sources in `required` (always linked),
        `forbidden` (never linked) and `direct` (may also act at lag 0).
        """
        with one_blas_thread():
            problem = Problem.build(Signals.of(data), target, required, forbidden, direct)
            if not self.fills_gaps:
                problem.signals.doubt_gaps()
            return self.solve(problem) if len(problem.sources) else self.solve_empty(problem)

    def solve(self, problem: Problem) -> Model:
        """The method itself. There is at least one source, and the target is not constant."""
        raise NotImplementedError

    def solve_all(self, problems: Sequence[Problem], run: Run) -> list[Model]:
        """Solve for several targets of the same signals, each on a copy in case `solve` keeps state."""
        return run(lambda problem: copy.deepcopy(self).solve(problem), problems)

    def solve_empty(self, problem: Problem) -> Model:
        lags = problem.signals.choose_lags(self.lags, 1)
        return problem.empty_model(lags, method=type(self).__name__)

    def draw_priors(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Impulse responses from the method's priors, if a study's report is to show them."""
        return {}


def check_level(name: str, level: Any) -> None:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"{name} must lie between 0 and 1, not {level!r}")
