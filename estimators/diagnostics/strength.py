"""A strength for the links of estimators that give none."""

import dataclasses

import numpy as np

from estimators.data.problem import is_wide
from estimators.data.signals import Signals
from estimators.models.model import Model

NOISE_FLOOR = 1e-9
"""As a share of the target's energy. It keeps exact fits finite."""


def with_strengths(model: Model, signals: Signals) -> Model:
    """By what share the one-step error rises when a link goes and the model's other taps are refitted.

    The refit is a ridge regression in which each tap's prior variance is its fitted square. That tends to
    least squares as rows are added, and stays well posed with copies or more taps than rows.
    """
    if model.strengths is not None or not model.support.any():
        return model
    sources, lags = np.nonzero(model.impulse_responses)
    taps = model.impulse_responses[sources, lags] * (signals.scales[sources] / signals.scales[model.target])
    products, rows = _products(signals, model.lags, np.r_[sources, model.target], np.r_[lags, 0])
    # In units of the fitted taps, the fitted model is all ones and the prior is the identity.
    gram, cross, energy = (
        products[:-1, :-1] * np.outer(taps, taps),
        products[:-1, -1] * taps,
        products[-1, -1],
    )
    noise = max(energy - 2 * cross.sum() + gram.sum(), NOISE_FLOOR * energy) / max(rows, 1)
    if noise == 0:
        return model
    inverse = np.linalg.inv(gram + max(noise, 1e-13 * gram.trace()) * np.eye(len(taps)))
    refit = inverse @ cross
    loss = max(energy - cross @ refit, NOISE_FLOOR * energy)
    strengths = np.zeros(len(signals))
    for source in np.flatnonzero(model.support):
        own = sources == source
        strengths[source] = refit[own] @ np.linalg.solve(inverse[np.ix_(own, own)], refit[own]) / loss
    return dataclasses.replace(model, strengths=strengths)


def _products(signals: Signals, memory: int, sources: np.ndarray, lags: np.ndarray) -> tuple[np.ndarray, int]:
    """Of these lagged signals, and over how many rows. A fit to wide data formed no Gram matrix."""
    rows = signals.rows(memory)
    if is_wide(signals, memory):
        columns = signals.values[rows[:, None] - lags, sources]
        return columns.T @ columns, len(rows)
    return signals.gram(memory)[sources[:, None], lags[:, None], sources, lags], len(rows)
