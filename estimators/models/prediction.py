"""Predictions from a one-step predictor's impulse responses."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from estimators.data.records import Record
from estimators.numerics.polynomials import all_pole


def predict_record(
    responses: np.ndarray, target: int, means: np.ndarray, record: Record, horizons: Sequence[int | None]
) -> np.ndarray:
    """(horizons, time). Each gap-free stretch starts from rest; rows with a needed value missing are NaN."""
    needed = np.count_nonzero(responses, axis=1) > 0
    if all(horizon is None for horizon in horizons):
        needed[target] = False
    complete = ~np.isnan(record.values[:, needed]).any(axis=1)
    rows = np.flatnonzero(complete)
    predictions = np.full((len(horizons), len(complete)), np.nan)
    for start, stop in pairwise([*np.flatnonzero(record.ages(complete) == 0), len(rows)]):
        stretch = slice(rows[start], rows[stop - 1] + 1)
        centred = {j: record.values[stretch, j] - means[j] for j in np.flatnonzero(needed).tolist()}
        predictions[:, stretch] = _from_rest(responses, target, centred, stop - start, horizons)
    return predictions + means[target]


def _from_rest(
    responses: np.ndarray,
    target: int,
    centred: dict[int, np.ndarray],
    length: int,
    horizons: Sequence[int | None],
) -> list[np.ndarray]:
    def convolve(taps: np.ndarray, signal: np.ndarray) -> np.ndarray:
        return np.convolve(signal, taps[:length])[:length]

    driven = sum((convolve(responses[j], x) for j, x in centred.items() if j != target), np.zeros(length))
    denominator = np.r_[1.0, -responses[target, 1:]]
    if target not in centred:
        return [all_pole(denominator, driven)] * len(horizons)
    one_step = driven + convolve(responses[target], centred[target])
    errors = centred[target] - one_step
    # k steps ahead the last k - 1 errors are unknown: y(t|t-k) = y(t|t-1) - sum_{0<j<k} g_j e(t-j),
    # where g is the impulse response of 1 / denominator.
    longest = min(length, max(horizon or 1 for horizon in horizons))
    echo = all_pole(denominator, np.eye(1, longest)[0])
    echo[0] = 0.0
    return [
        all_pole(denominator, driven) if horizon is None else one_step - convolve(echo[:horizon], errors)
        for horizon in horizons
    ]
