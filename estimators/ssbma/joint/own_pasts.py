"""The equations that a survey starts from: each signal by its own past."""

import numpy as np

from estimators.ssbma.cells.log import Log
from estimators.ssbma.equation import Equation


def own_pasts(log: Log, order: int) -> list[Equation]:
    """By least squares; or where few windows are whole, as the first-order decay between readings."""
    equations, rows = [], np.flatnonzero(log.age >= order)
    for column, signal in enumerate(log.values.T):
        taps, windows = (
            np.zeros((log.values.shape[1], order + 1)),
            signal[rows[:, None] - np.arange(order + 1)],
        )
        whole = windows[~np.isnan(windows).any(axis=1)]
        if len(whole) > max(4 * order, np.count_nonzero(~np.isnan(signal)) / 4):
            means = whole.mean(axis=0)
            gram = (whole - means).T @ (whole - means) / len(whole)
            gram += 1e-11 * max(gram[0, 0], 1.0) * np.eye(order + 1)
            taps[column, 1:] = np.linalg.solve(gram[1:, 1:], gram[0, 1:])
            noise, constant = gram[0, 0] - gram[0] @ taps[column], means[0] - means @ taps[column]
        else:
            known = np.flatnonzero(~np.isnan(signal))
            apart = np.median(np.diff(known)) if len(known) > 1 else 1.0
            pairs = known[:-1][np.diff(known) <= apart], known[1:][np.diff(known) <= apart]
            likeness = signal[pairs[0]] @ signal[pairs[1]] / (signal[pairs[0]] @ signal[pairs[0]] + 1e-300)
            sign = -1 if likeness < -0.05 and apart % 2 == 1 else 1  # over an even step, no sign shows
            taps[column, 1] = sign * np.clip(sign * likeness, 0.05, 0.9999) ** (1 / apart)
            noise, constant = 1 - taps[column, 1] ** 2, 0.0
        equations.append(Equation(taps, max(noise, 0.0), constant))
    return equations
