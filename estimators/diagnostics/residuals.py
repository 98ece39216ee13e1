"""Tests of what the models leave unexplained. A right model leaves noise that no past signal predicts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from estimators.dynamics.noise import FittedRows, fitted_errors
from estimators.models.model import Model

from .readings import LEVELS, Readings

MAX_ROWS = 100_000
"""The last rows are tested. This many already show far smaller correlations than `SMALL`."""
MIN_ROWS = 20
MAX_LAG = 20
LEVEL = 0.001
"""For the whole network, with a Bonferroni correction."""
SMALL = 0.1
"""Long records make any misfit significant. A correlation under this costs 1% of the error, and passes."""
EXACT = 1e-6
"""Residuals under this share of a signal's variance come from rounding or shrinkage, and are not tested."""
TINY = 1e-30
MOST_CORRELATIONS = 2 * 10**6
"""That are held at once."""


@dataclass(frozen=True, eq=False)
class Residuals:
    rows: int
    unexplained: np.ndarray
    """(signals,) share of each variance left by the model, or for an input by its own past."""
    deviations: np.ndarray
    """(signals,) the size of those remainders, in the user's units. Both are NaN for too few rows."""
    innovations: np.ndarray
    """(rows, signals) the remainders, with unit variance; zero where the fit is exact, NaN where unknown."""
    lag_zero: np.ndarray
    """(signals, signals) their correlations."""
    autocorrelations: dict[str, np.ndarray]
    """Of each modelled signal's residual, from lag 1."""
    tests: pd.DataFrame
    """By signal: `white_p` (Ljung-Box); the largest correlation `cross` with the past innovations of another
    signal, its `source`, `lag` and corrected `cross_p`; and the verdicts `white` and `independent`."""
    untested: tuple[str, ...]
    """Modelled signals with too few rows in which all that their equations need was read."""


def examine_residuals(readings: Readings, models: Sequence[Model]) -> Residuals | None:
    """Of the errors that are left beside cycles, levels and hidden drivers. None if there are too few."""
    return examine_errors(*_errors(readings, models), [model.target for model in models], readings.names)


def examine_errors(
    errors: np.ndarray, spreads: np.ndarray, modelled: Sequence[int], names: Sequence[str]
) -> Residuals | None:
    """(rows, signals) `errors`, NaN where unknown, of signals with the standard deviations `spreads`."""
    known = ~np.isnan(errors)
    known[:, known.sum(axis=0) < MIN_ROWS] = False
    targets = [target for target in modelled if known[:, target].any()]
    if not targets:
        return None
    counts = np.where(known.any(axis=0), known.sum(axis=0), np.nan)
    errors = np.where(known, errors / np.where(spreads > 0, spreads, np.inf), 0.0)
    errors = np.where(known, errors - errors.sum(axis=0) / counts, 0.0)
    unexplained = (errors**2).sum(axis=0) / counts
    innovations = errors / np.where(unexplained > EXACT, unexplained**0.5, np.inf)
    rows, present = int(known[:, targets].sum(axis=0).max()), known.astype(np.float32)
    tests, autocorrelations = [], dict[str, np.ndarray]()
    size = max(1, MOST_CORRELATIONS // (MAX_LAG * len(names)))
    for group in (targets[first : first + size] for first in range(0, len(targets), size)):
        correlations, sizes = _lagged_correlations(innovations, present, group, min(MAX_LAG, rows // 5))
        tests += [
            _tests(correlations[:, i], sizes[:, i], t, names, len(targets)) for i, t in enumerate(group)
        ]
        autocorrelations |= {names[t]: correlations[:, i, t].copy() for i, t in enumerate(group)}
    energies = (innovations**2).T @ present
    return Residuals(
        rows,
        unexplained,
        spreads * unexplained**0.5,
        np.where(known, innovations, np.nan),
        (present.T @ present >= MIN_ROWS)
        * (innovations.T @ innovations)
        / (np.sqrt(energies * energies.T) + TINY),
        autocorrelations,
        pd.DataFrame(tests),
        tuple(names[target] for target in modelled if target not in targets),
    )


def _errors(readings: Readings, models: Sequence[Model]) -> tuple[np.ndarray, np.ndarray]:
    """(rows, signals) one-step errors, NaN before each record and at unknown cells; and the spreads."""
    data = FittedRows.of(readings.records, max(MAX_LAG, *(model.lags for model in models)), MAX_ROWS)
    errors, guessed, spreads, _ = fitted_errors(models, data)
    for column in map(readings.names.index, readings.having(*LEVELS)):
        # Beside a steep trend any error would pass for rounding, so the signal's usual step is the measure.
        steps = np.abs(np.diff(readings.good[~np.isnan(readings.good[:, column]), column]))
        if len(steps):
            spreads[column] = min(spreads[column], 10 * np.median(steps) or np.inf)
    return np.where(guessed, np.nan, errors), spreads


def _lagged_correlations(
    innovations: np.ndarray, present: np.ndarray, targets: list[int], lags: int
) -> tuple[np.ndarray, np.ndarray]:
    """[lag - 1, target, source] over the pairs of known rows; and each in standard errors.

    A sum of products is set against the sum of their squares, which stays right as the noise's size changes.
    """
    values = innovations.astype(np.float32)

    def lagged(every: np.ndarray, sources: np.ndarray) -> np.ndarray:
        own = every[:, targets]
        return np.array([own[lag:].T @ sources[:-lag] for lag in range(1, lags + 1)])

    products, squares = (lagged(every, every).astype(float) for every in (values, values**2))
    # Most signals are known at the same rows, so each such pattern is counted once.
    patterns = [np.packbits(column > 0).tobytes() for column in present.T]
    firsts, which = np.unique(
        pd.factorize(np.array(patterns, object))[0], return_index=True, return_inverse=True
    )[1:]
    pairs = lagged(present, present[:, firsts])[..., which]
    return products / pairs.clip(1), products / np.sqrt(squares + TINY)


def _tests(
    correlations: np.ndarray, sizes: np.ndarray, target: int, names: Sequence[str], tested: int
) -> dict[str, object]:
    own = correlations[:, target]
    white_p = float(chdtrc(max(np.count_nonzero(own), 1), sizes[:, target] @ sizes[:, target]))
    others = np.abs(sizes)
    others[:, target] = 0.0
    lag, source = np.unravel_index(others.argmax(), others.shape)
    cross_p = min(1.0, 2 * ndtr(-others[lag, source]) * others.size)
    cross = float(correlations[lag, source]) if source != target else 0.0
    return {
        "signal": names[target],
        "white_p": white_p,
        "white": bool(white_p > LEVEL / tested or np.abs(own).max() < SMALL),
        "cross": cross,
        "source": names[int(source)] if cross else "",
        "lag": int(lag) + 1,
        "cross_p": cross_p,
        "independent": bool(cross_p > LEVEL / tested or abs(cross) < SMALL),
    }
