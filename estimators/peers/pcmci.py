"""PCMCI (Runge and others, 2019) and PCMCI+ (Runge, 2020) by tigramite, with partial correlation tests."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.base import check_level
from estimators.data.checks import check_memory
from estimators.data.problem import Problem
from estimators.models.model import Model

from .common import TestingPeer, distinct_sources, jittered, surprise

LAGS = 5
PC_ALPHA = 0.2
CHANCE_PARENTS = 16
"""The search makes about the square of this many tests a signal on parents that pass by chance alone."""
MISSING = 1e9
"""Marks a gap for tigramite. No scaled signal comes near it."""


@dataclass(frozen=True)
class PCMCI(TestingPeer):
    """Find each signal's likely parents, then test each source and lag given the parents of both ends."""

    pc_alpha: float | None = None
    """The level of the search for parents: by default 0.2, or less where there are many candidates."""
    library = "tigramite"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pc_alpha is not None:
            check_level("pc_alpha", self.pc_alpha)

    def test(self, problem: Problem, level: float) -> Model:
        signals = problem.signals
        # A test reaches back to the parents of a source, so it takes twice the lags.
        span = signals.choose_lags(None if self.lags is None else 2 * self.lags, 2 * LAGS)
        lags = signals.choose_lags(2 * max(span // 2, 1), 0) // 2
        check_memory(len(signals), 2 * lags)
        usable = distinct_sources(problem)
        columns = np.union1d(problem.sources[usable], problem.target)
        direct = problem.spread(problem.direct)[columns]
        target = int(np.searchsorted(columns, problem.target))
        p_values = np.ones(len(signals))
        p_values[columns] = self.p_values(problem, columns, direct, target, lags).min(axis=1)
        p_values = np.where(usable, p_values[problem.sources], 1.0)
        return self.refit(problem, p_values < level / lags, surprise(p_values), tau_max=lags)

    def p_values(
        self, problem: Problem, columns: np.ndarray, direct: np.ndarray, target: int, lags: int
    ) -> np.ndarray:
        """(columns, lags) of the links into `columns[target]`."""
        method = _method(problem, columns, direct, lags)
        pc_alpha = self.pc_alpha or min(PC_ALPHA, CHANCE_PARENTS / (len(columns) * lags))
        parents = problem.signals.shared(
            ("pcmci", lags, pc_alpha, columns.tobytes(), direct.tobytes()),
            lambda: method.run_pc_stable(tau_max=lags, pc_alpha=pc_alpha),
        )
        sources = np.flatnonzero(np.isin(columns, problem.sources))
        tested: dict[int, dict[tuple[int, int], str]] = {column: {} for column in range(len(columns))}
        tested[target] = {(int(source), -lag): "-?>" for source in sources for lag in range(1, lags + 1)}
        result = method.run_mci(link_assumptions=tested, tau_min=1, tau_max=lags, parents=parents)
        return np.nan_to_num(result["p_matrix"][:, target, 1:], nan=1.0)


@dataclass(frozen=True)
class PCMCIPlus(PCMCI):
    """PCMCI that also finds links within a sample, and tests the lagged ones given those."""

    pc_alpha: float = 0.01
    """The level of all its tests; tigramite's default."""

    def p_values(
        self, problem: Problem, columns: np.ndarray, direct: np.ndarray, target: int, lags: int
    ) -> np.ndarray:
        result = problem.signals.shared(
            ("pcmci+", lags, self.pc_alpha, columns.tobytes(), direct.tobytes()),
            lambda: _method(problem, columns, direct, lags).run_pcmciplus(
                tau_max=lags, pc_alpha=self.pc_alpha
            ),
        )
        return np.nan_to_num(result["p_matrix"][:, target, 1:], nan=1.0)


def _method(problem: Problem, columns: np.ndarray, direct: np.ndarray, lags: int) -> Any:
    """tigramite's PCMCI on these columns, with more rows of `MISSING` at each gap than a test can span.

    Its own `remove_missing_upto_maxlag` raises an IndexError where a gap lies near the end.
    """
    from tigramite import pcmci
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr

    breaks = np.flatnonzero(problem.signals.age == 0)[1:]
    values = np.insert(
        jittered(problem.signals.values[:, columns]), breaks.repeat(2 * lags + 1), MISSING, axis=0
    )
    if direct.any():
        # PCMCI tests lags from 1, so signals that may act at lag 0 are moved one sample ahead.
        values = np.where(direct, values[1:], values[:-1])
    frame = DataFrame(values, missing_flag=MISSING if len(breaks) else None)
    return pcmci.PCMCI(frame, ParCorr())
