"""Whether positive signals are better modelled by their logarithms."""

from collections.abc import Callable

import numpy as np

from estimators.data.whitening import whitened
from estimators.ssbma.cells.log import Log

STRAYS = 0.02
"""The share of a positive signal's readings that may be zero or less; they are then not readings."""
LOG_ODDS = -10.0
ORDER, ROWS = 3, 3000


def on_the_best_scale(log: Log, cost: Callable[[Log], float]) -> Log:
    """Each signal's own past proposes, and the `cost` of the whole network decides.

    A skewed input may still act in proportion, which only its children's equations can tell.
    """
    strays = log.readings <= 0
    positive = np.flatnonzero(strays.sum(axis=0) <= STRAYS * (~np.isnan(log.readings)).sum(axis=0))
    columns = positive[[_gain(log, column) + LOG_ODDS > 0 for column in positive.tolist()]]
    if not len(columns):
        return log
    plain = log.without(strays & np.isin(np.arange(strays.shape[1]), columns))
    sample = plain.at_most(ROWS)
    better = cost(sample.with_logarithms(columns)) - LOG_ODDS * len(columns) < cost(sample)
    return plain.with_logarithms(columns) if better else log


def _gain(log: Log, column: int) -> float:
    signal = log.readings[:, column]
    signal = signal[signal > 0]
    if len(np.unique(signal[:1000])) < 12 or len(signal) < 10 * ORDER:
        return 0.0
    logs = np.log(signal)
    both = np.column_stack([signal / np.exp(logs.mean()), logs])
    spreads = both.std(axis=0)
    errors = whitened((both - both.mean(axis=0)) / spreads, np.arange(ORDER, len(signal)), ORDER)
    plain, logged = np.abs(errors).mean(axis=0) * spreads + 1e-9
    return len(signal) * float(np.log(plain / logged))
