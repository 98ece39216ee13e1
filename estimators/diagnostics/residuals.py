"""Tests of what the models leave unexplained. A right model leaves noise that no past signal predicts."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from estimators.data.signals import Signals
from estimators.data.whitening import whitened
from estimators.models.model import Model

MAX_ROWS = 100_000
"""The last rows are tested. This many already show far smaller correlations than `SMALL`."""
MIN_ROWS = 20
MAX_LAG = 20
MAX_WHITENING_ORDER = 10
LEVEL = 0.001
"""For the whole network, with a Bonferroni correction."""
SMALL = 0.1
"""Long records make any misfit significant. A correlation under this costs 1% of the error, and passes."""
EXACT = 1e-6
"""Residuals under this share of a signal's variance come from rounding or shrinkage, and are not tested."""


@dataclass(frozen=True, eq=False)
class Residuals:
    rows: int
    unexplained: np.ndarray
    """(signals,) share of each variance left by the model, or for an input by its own past."""
    innovations: np.ndarray
    """(rows, signals) those remainders, with unit variance; zero where the fit is exact."""
    lag_zero: np.ndarray
    """(signals, signals) their correlations."""
    autocorrelations: dict[str, np.ndarray]
    """Of each modelled signal's residual, from lag 1."""
    tests: pd.DataFrame
    """By signal: `white_p` (Ljung-Box); the largest correlation `cross` with the past innovations of another
    signal, its `source`, `lag` and corrected `cross_p`; and the verdicts `white` and `independent`."""


def prediction_errors(model: Model, values: np.ndarray, horizons: Sequence[int]) -> np.ndarray:
    """(horizons, rows) over stacked records. Only rows with a whole past behind them are right."""
    return values[:, model.target] - model.predict_horizons(values, horizons)


def examine_residuals(signals: Signals, models: Sequence[Model]) -> Residuals | None:
    """None if too few rows have a whole past."""
    order = int(np.clip(np.median(signals.age) // 4, 1, MAX_WHITENING_ORDER))
    memory = max(order, *(model.lags for model in models))
    rows = signals.rows(memory)[-MAX_ROWS:]
    if len(rows) < MIN_ROWS:
        return None
    errors = _remainders(signals, models, rows, memory, order)
    unexplained = errors.var(axis=0)
    innovations = (errors - errors.mean(axis=0)) / np.where(unexplained > EXACT, unexplained**0.5, np.inf)
    targets = [model.target for model in models]
    correlations, pairs = _lagged_correlations(innovations, signals.age[rows] - memory, targets)
    tests = [_tests(correlations[:, i], pairs, t, signals.names, len(targets)) for i, t in enumerate(targets)]
    return Residuals(
        len(rows),
        unexplained,
        innovations,
        innovations.T @ innovations / len(rows),
        {signals.names[target]: correlations[:, i, target] for i, target in enumerate(targets)},
        pd.DataFrame(tests),
    )


def _remainders(
    signals: Signals, models: Sequence[Model], rows: np.ndarray, memory: int, order: int
) -> np.ndarray:
    """One-step errors of every scaled signal at `rows`. An input gets an autoregression of `order`."""
    start = rows[0] - memory
    values, rows = np.asfortranarray(signals.values[start:]), rows - start
    errors = np.empty((len(rows), len(signals)))
    by_target = {model.target: model for model in models}
    for column in range(len(signals)):
        if column in by_target:
            errors[:, column] = prediction_errors(_scaled(by_target[column], signals), values, [1])[0, rows]
        else:
            errors[:, column] = whitened(values[:, [column]], rows, order)[rows, 0]
    return errors


def _scaled(model: Model, signals: Signals) -> Model:
    taps = model.impulse_responses * (signals.scales / signals.scales[model.target])[:, None]
    means = (model.means - signals.means) / signals.scales
    return dataclasses.replace(model, impulse_responses=taps, means=means)


def _lagged_correlations(
    innovations: np.ndarray, age: np.ndarray, targets: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """[lag - 1, target, source] over the pairs of rows that no gap divides, and the count of those pairs."""
    rows = len(age)
    lags = range(1, min(MAX_LAG, rows // 5, max(1, int(np.median(age)))) + 1)
    pairs = np.array([max(1, (age[lag:] >= lag).sum()) for lag in lags])
    present = innovations[:, targets]
    products = [(present[lag:] * (age[lag:, None] >= lag)).T @ innovations[:-lag] for lag in lags]
    return np.array(products) / pairs[:, None, None], pairs


def _tests(
    correlations: np.ndarray, pairs: np.ndarray, target: int, names: Sequence[str], tested: int
) -> dict[str, object]:
    # Under the hypothesis, each correlation is normal with variance 1 / pairs.
    own = correlations[:, target]
    white_p = float(chdtrc(len(own), pairs @ own**2))
    others = np.abs(correlations) * np.sqrt(pairs)[:, None]
    others[:, target] = 0.0
    lag, source = np.unravel_index(others.argmax(), others.shape)
    cross_p = min(1.0, 2 * ndtr(-others[lag, source]) * others.size)
    cross = float(correlations[lag, source]) if source != target else 0.0
    return {
        "signal": names[target],
        "white_p": white_p,
        "white": bool(white_p > LEVEL / tested or np.abs(own).max() < SMALL),
        "cross": cross,
        "source": names[source] if cross else "",
        "lag": int(lag) + 1,
        "cross_p": cross_p,
        "independent": bool(cross_p > LEVEL / tested or abs(cross) < SMALL),
    }
