"""Whether positive signals are better modelled by their logarithms."""

from collections.abc import Callable

import numpy as np

from estimators.data.whitening import whitened
from estimators.ssbma.cells.log import Log

STRAYS = 0.02
"""The share of a positive signal's readings that may be zero or less; they are then not readings."""
LOG_ODDS, HARDLY_MINDS = -10.0, -30.0
ORDER, ROWS = 3, 3000


def on_the_best_scale(log: Log, cost: Callable[[Log], float]) -> Log:
    """Each signal's own past proposes, and the `cost` of the whole network decides.

    A skewed input may still act in proportion, which only its children's equations can tell.
    """
    strays = log.readings <= 0
    positive = np.flatnonzero(strays.sum(axis=0) <= STRAYS * (~np.isnan(log.readings)).sum(axis=0))
    gains = np.array([_gain(log, column) for column in positive.tolist()])
    proposed = positive[gains + LOG_ODDS > 0]
    if not len(proposed):
        return log
    # Signals of one log are often of one kind, so those that hardly mind are also tried along with these.
    willing = np.union1d(proposed, positive[(gains > HARDLY_MINDS) & ~strays[:, positive].any(axis=0)])
    plain = log.without(strays & np.isin(np.arange(strays.shape[1]), proposed))
    sample, choices = plain.at_most(ROWS), [proposed, willing][: 1 + (len(willing) > len(proposed))]
    costs = [cost(sample.with_logarithms(columns)) - LOG_ODDS * len(columns) for columns in choices]
    return plain.with_logarithms(choices[np.argmin(costs)]) if min(costs) < cost(sample) else log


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
