"""What the adapters share: explicit regressors going in, and a model that predicts coming out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np

from estimators.arx import ARX
from estimators.base import Estimator, Run, check_level
from estimators.data.checks import find_copies
from estimators.data.problem import Problem
from estimators.models.model import Model

DEPENDENT = 1e-9
JITTER = 1e-8


@dataclass(frozen=True)
class Peer(Estimator):
    library: ClassVar[str]

    def __post_init__(self) -> None:
        super().__post_init__()
        if find_spec(self.library) is None:
            raise ValueError(f"{type(self).__name__} needs {self.library}: install sparse-netid[peers]")

    def refit(self, problem: Problem, selected: np.ndarray, scores: np.ndarray, **details: Any) -> Model:
        """Least squares on the selected and the required sources, with the order chosen by AIC."""
        kept = selected | problem.required
        if kept.any():
            chosen = Problem(
                problem.signals, problem.target, problem.sources[kept], kept[kept], problem.direct[kept]
            )
            model = ARX(self.lags, screen=False).solve(chosen)
        else:
            model = self.solve_empty(problem)
        return replace(model, scores=problem.spread(scores), method=type(self).__name__, details=details)


@dataclass(frozen=True)
class TestingPeer(Peer):
    """A method that tests each link, with a Bonferroni correction over all the links asked about."""

    level: float = 0.05
    """The chance of any false link: into the target for `fit`, and anywhere for a network."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_level("level", self.level)

    def solve(self, problem: Problem) -> Model:
        return self.test(problem, self.level / len(problem.sources))

    def solve_all(self, problems: Sequence[Problem], run: Run) -> list[Model]:
        level = self.level / sum(len(problem.sources) for problem in problems)
        return run(lambda problem: self.test(problem, level), problems)

    def test(self, problem: Problem, level: float) -> Model:
        """Keep the links that pass at this level each."""
        raise NotImplementedError


def regressors(problem: Problem, lags: int) -> tuple[np.ndarray, np.ndarray]:
    """(rows, sources, width) lagged sources in the layout of `Problem.regression`, and the target."""
    design = problem.design(lags)
    return np.ascontiguousarray(design.columns.transpose(2, 0, 1)), design.target


def distinct_sources(problem: Problem) -> np.ndarray:
    """Of two copies neither would be needed given the other, so the first stands for both."""
    products = problem.signals.gram(0)[:, 0, :, 0][np.ix_(problem.sources, problem.sources)]
    return find_copies(products, 1 - DEPENDENT).sum(axis=0) == 0


def jittered(values: np.ndarray) -> np.ndarray:
    """Scaled signals with faint noise, so that an exact fit leaves no rounding pattern to be tested."""
    return values + JITTER * np.random.default_rng(0).standard_normal(values.shape)


def surprise(p_values: np.ndarray) -> np.ndarray:
    """-log10 p, which ranks links across targets whose tests differ in size."""
    return np.abs(np.log10(np.maximum(p_values, np.finfo(float).tiny)))
