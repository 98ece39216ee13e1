"""VARLiNGAM (Hyvärinen, Zhang, Shimizu and Hoyer, 2010) by lingam."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from estimators.data.checks import check_memory
from estimators.data.gram import windows
from estimators.data.problem import Problem
from estimators.data.signals import Signals
from estimators.models.model import Model

from .common import Peer, distinct_sources, jittered

LAGS = 10


@dataclass(frozen=True)
class VARLiNGAM(Peer):
    """Fit a VAR, order its residuals by DirectLiNGAM, and prune each equation by the adaptive lasso.

    The result is that of `lingam.VARLiNGAM(lags)`. Its steps are called one by one, since it allows no gaps.
    """

    min_effect: float = 0.1
    """The least coefficient, between standardised signals, that makes a link; 0 keeps all of lingam's."""
    library = "lingam"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.min_effect, Real) and self.min_effect >= 0):
            raise ValueError(f"min_effect must be a number of at least 0, not {self.min_effect!r}")

    def solve(self, problem: Problem) -> Model:
        from lingam.utils import predict_adaptive_lasso

        signals = problem.signals
        columns = np.union1d(problem.sources[distinct_sources(problem)], problem.target)
        longest = signals.choose_lags(self.lags, LAGS)
        check_memory(len(columns), longest)
        lagged, order = signals.shared(
            ("var_lingam", longest, columns.tobytes()), lambda: _ordered(signals, columns, longest)
        )
        target, direct = (
            int(np.searchsorted(columns, problem.target)),
            problem.spread(problem.direct)[columns],
        )
        width = lagged.shape[-1]
        live = np.ones((len(columns), width), bool)
        live[:, 0] = direct
        live[order[: order.index(target)], 0] = True
        taps = np.zeros(live.shape)
        taps[live] = predict_adaptive_lasso(
            lagged.reshape(len(lagged), -1), np.flatnonzero(live), target * width
        )
        taps[~direct, 0] = 0
        scores = np.zeros(len(signals))
        scores[columns] = np.abs(taps).max(axis=1)
        scores = scores[problem.sources]
        return self.refit(problem, scores > self.min_effect, scores, order=width - 1)


def _ordered(signals: Signals, columns: np.ndarray, longest: int) -> tuple[np.ndarray, list[int]]:
    """(rows, signals, lags + 1) at the VAR's order of least BIC, and the causal order of its residuals."""
    from lingam import DirectLiNGAM

    values, count, fits = jittered(signals.values[:, columns]), len(columns), []
    for lags in range(1, longest + 1):
        rows = signals.rows(lags)
        if len(rows) <= count * (lags + 1) + 2:
            break
        lagged = windows(values, rows, lags + 1).reshape(len(rows), count, lags + 1)
        now, past = lagged[:, :, 0], lagged[:, :, 1:].reshape(len(rows), -1)
        residuals = now - past @ np.linalg.lstsq(past, now)[0]
        misfit = np.linalg.slogdet(residuals.T @ residuals / len(rows))[1]
        fits.append((misfit + lags * count**2 * np.log(len(rows)) / len(rows), lagged, residuals))
    if not fits:
        raise ValueError(
            f"too few rows: VARLiNGAM on {count} signals needs {2 * count + 4} rows without gaps, and the "
            f"data give {len(signals.rows(1))} usable rows"
        )
    _, lagged, residuals = min(fits, key=lambda fit: fit[0])
    return lagged, [int(column) for column in DirectLiNGAM().fit(residuals).causal_order_]
